/* Loads libunwind for the handler. */
#pragma once

#include "format/settings.h"

/* Does nothing the second time. Not thread-safe. */
bool unwinder_load(struct complaint *complaint);
