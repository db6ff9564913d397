/* Raw recordings of version 1, whose header differs from today's and whose blocks do not. */
#pragma once

#include "format/recording.h"
#include "profile/cursor.h"

/* False if the file ends within its header. */
bool raw_copy_version_1_header(const struct cursor *file, struct recording_header *header);
