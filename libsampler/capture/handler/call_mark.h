/* What a thread's wrappers and its handler tell each other of the call in progress.
 *
 * Most calls are left open to our signal, which costs nothing until one comes. The handler then
 * notes that it may have cut the call short, and the wrapper carries the call on. */
#pragma once

#include "format/recording.h"

#include <signal.h>

enum call_guard {
    GUARD_OPEN,
    GUARD_MASKED,  /* SIGPROF is blocked */
    GUARD_UNARMED, /* the precise timer is not armed, and must stay so */
};

/* What kind of call it is. */
enum {
    CALL_SLEEPS = STATE_SLEEP, /* these three say how a wait in it is shown */
    CALL_LOCKS = STATE_LOCK,
    CALL_DOES_IO = STATE_IO,
    CALL_STATE_BITS = 7,
    CALL_SELDOM_WAITS = 1 << 3,
    /* For an open call. Without this, libc or the handler must repeat it. */
    CALL_REPEATABLE = 1 << 4, /* after -1 and EINTR, with the same arguments */
    /* It takes a descriptor and then one of these, and a signal can end it part of the way. */
    CALL_MOVES_BYTES = 1 << 5,
    CALL_MOVES_VECTOR = 1 << 6,
    CALL_MOVES_MESSAGE = 1 << 7,
    CALL_MOVES = CALL_MOVES_BYTES | CALL_MOVES_VECTOR | CALL_MOVES_MESSAGE,
    CALL_AT_OFFSET = 1 << 8, /* which is its fourth argument */
    CALL_READS = 1 << 9,
    CALL_BY_NUMBER = 1 << 10, /* through syscall(), so each argument comes one later */
    /* A call that cannot be carried on is held: by masking, or where that is no use or would show,
     * by disarming. The last is for one that even the tick timer's signal can end. */
    CALL_MASKED = 1 << 11,
    CALL_DISARMED = 1 << 12,
    CALL_ALWAYS_MASKED = 1 << 13,
    CALL_NONZERO_IF_WOKEN = 1 << 14, /* by a signal; other calls say so by -1 and EINTR */
    CALL_HAS_MASK = 1 << 15,         /* which is thread_calls.wait_mask */
};

struct call_mark {
    uintptr_t frame; /* the wrapper's, or 0 */
    uintptr_t function;
    uint16_t traits;
    uint8_t guard;      /* enum call_guard */
    bool was_restarted; /* for our signal */
    bool was_ended;     /* by a signal of the program's, whatever ours has done */
    bool has_moved;     /* some of its data, so that any such signal ends it */
};

struct thread_calls {
    struct call_mark mark;
    bool needs_step;  /* the timers must be told when a call returns */
    bool was_cut;     /* our signal may have ended the marked call */
    int errno_before; /* that */
    long cut_result;  /* of the system call that it met, which may have been a handler's */
    bool interrupted; /* the program's own signal has ended a call, so none is left open again */
    const sigset_t *wait_mask;
    int32_t until_look;
    uint64_t counted_at_ns, looked_at_ns; /* when that last ran out; when it last led to a look */
    uint32_t failures_met; /* times that our signal came as any call failed with EINTR */

    /* For timers/choice.h. */
    uint64_t masked, unwrapped_blocks, blocks_seen;
};

/* A mark stays behind if a handler leaves the call by an exception or setcontext. */
static inline bool mark_is_above(const struct call_mark *mark, uintptr_t stack_pointer)
{
    const uintptr_t deepest_call = 1 << 20;
    return mark->frame && mark->frame - stack_pointer < deepest_call;
}
