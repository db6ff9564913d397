/* Copies a loaded object's whole file into the recording, even one that has been deleted. Takes no
 * descriptor, and leaves no mapping behind. Signal-safe; needs Linux 5.14. */
#pragma once

#include "format/recording.h"

#include <stddef.h>

/* `first_page` must be a read-only mapping of the start of the file, and stay loaded meanwhile.
 * False if the file is larger than `limit`, or than the recording can spare. */
bool file_copy(recording_ref module, void *first_page, size_t limit);
