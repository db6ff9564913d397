/* Finishes a read or write that our signal may have ended part of the way. Signal-safe. */
#pragma once

#include "capture/wrappers/calls.h"

/* Whether a call that has moved this much would have gone on without a signal. */
bool transfer_is_unfinished(const struct blocking_call *call, long moved);

/* Returns how much has been moved in all. The caller keeps our signal away, and restores errno. */
long transfer_finish(const struct blocking_call *call, long moved);
