/* Recognises, from a signal's context, a system call that the signal cut short. Signal-safe. */
#pragma once

#include "capture/handler/call_number.h"
#include "format/recording.h"

#include <ucontext.h>

struct interrupted_call {
    enum { CALL_NONE, CALL_RESTARTS, CALL_FAILS } outcome; /* CALL_FAILS means with EINTR */
    long number;                                           /* or UNKNOWN_CALL */
    uint64_t entries; /* of one that fails; see handler/call_number.h */
};

#define NO_CALL ((struct interrupted_call){CALL_NONE, UNKNOWN_CALL, 0})

struct interrupted_call interrupted_call_in(const ucontext_t *context, struct memory *memory);

/* STATE_RUNNING for a call that is not known to block. */
enum thread_state state_in_system_call(long number);

/* Turn one outcome into the other, where that is known to be safe. */
void restart_call(ucontext_t *context, struct interrupted_call call, struct memory *memory);
void fail_call(ucontext_t *context, struct interrupted_call call);

/* When two signals end a call, the flags of the first decide whether it restarts, and ours comes
 * first. This lets the program's decide. */
void fail_call_for_next_signal(ucontext_t *context, struct interrupted_call call);
