/* Finishes a read or write that our signal may have ended part of the way. Signal-safe. */
#pragma once

#include "capture/wrappers/calls.h"

#include <unistd.h>

/* For standard output or error, as it was at the first write. */
bool is_terminal_stream(int descriptor);

/* A terminal keeps other writers out for the whole of one call, so such a write is held. Asking
 * about every descriptor would cost as much as holding. */
static inline unsigned traits_of_write(long descriptor, unsigned traits)
{
    bool is_standard = (int)descriptor == STDOUT_FILENO || (int)descriptor == STDERR_FILENO;
    return is_standard && is_terminal_stream((int)descriptor) ? CALL_DOES_IO | CALL_MASKED : traits;
}

/* Whether a call that has moved this much would have gone on without a signal. */
bool transfer_is_unfinished(const struct blocking_call *call, long moved);

/* Returns how much has been moved in all. The caller keeps our signal away, and restores errno. */
long transfer_finish(const struct blocking_call *call, long moved);
