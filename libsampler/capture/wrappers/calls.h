/* Makes a call that may block, so that our signal cannot disturb it and wall mode can see it.
 * handler/call_mark.h has the ways.
 *
 * Every wrapped function takes only integers and pointers and returns one, so a single signature
 * passes them all through unchanged. Signal-safe; keeps errno as the call left it. */
#pragma once

#include "capture/handler/timers.h"
#include "capture/linking/real.h"

enum { MOST_ARGUMENTS = 7 };
typedef long any_function(long, long, long, long, long, long);
typedef long any_system_call(long, long, long, long, long, long, long);

enum {
    CALL_INPUT = CALL_DOES_IO | CALL_REPEATABLE | CALL_READS,
    CALL_OUTPUT = CALL_DOES_IO | CALL_REPEATABLE | CALL_SELDOM_WAITS,
    CALL_TIMED_SLEEP = CALL_SLEEPS | CALL_DISARMED | CALL_NONZERO_IF_WOKEN,
};

struct blocking_call {
    void *function;
    unsigned traits;
    long arguments[MOST_ARGUMENTS];
};

/* These two are for call_blocking. `outer` is the mark as it was before the call. */
long call_with_guard(struct blocking_call *call);
long call_finish_open(struct thread *thread, struct blocking_call *call, long result,
                      const struct call_mark *outer);

/* For a jump out of a signal handler, which may leave a call that never returns. */
void calls_abandon(void);

/* Does now and then what no signal would: looks for unknown threads, and lets the timers see a
 * thread that misses every tick. */
void calls_look_around(struct thread *thread);

static inline void calls_count_towards_look(struct thread *thread)
{
    if (__builtin_expect(--thread->calls.until_look < 0, 0))
        calls_look_around(thread);
}

static inline long call_plainly(const struct blocking_call *call)
{
    const long *a = call->arguments;
    return ((any_system_call *)call->function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}

static inline struct call_mark mark_of(const struct blocking_call *call, enum call_guard guard)
{
    return (struct call_mark){.frame = (uintptr_t)call,
                              .function = (uintptr_t)call->function,
                              .traits = call->traits,
                              .guard = guard};
}

static inline bool must_be_held(const struct thread *thread, unsigned traits)
{
    return traits & (CALL_MASKED | CALL_DISARMED) || thread->calls.interrupted ||
           sampler.holds_every_call;
}

/* The usual case is inlined, because the CPU mispredicts each return that follows a system call. */
__attribute__((always_inline)) static inline long call_blocking(struct blocking_call *call)
{
    static const struct call_mark none;
    struct thread *thread = this_thread.thread;
    if (__builtin_expect(!thread || must_be_held(thread, call->traits) || thread->lends_tls ||
                             thread->calls.mark.frame || is_on_trial(thread),
                         0))
        return call_with_guard(call);
    call_set_mark(thread, mark_of(call, GUARD_OPEN));
    long result = call_plainly(call);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (__builtin_expect(thread->calls.was_cut || thread->calls.needs_step ||
                             ((int)result == -1 && errno == EINTR),
                         0))
        result = call_finish_open(thread, call, result, &none);
    call_set_mark(thread, none);
    calls_count_towards_look(thread);
    return result;
}

/* For a poll with a relative time-out in that argument, where `no_wait` means none. Repeating it
 * would start the time-out again, so it is left open only to see whether it has to wait at all. */
__attribute__((always_inline)) static inline long call_polling(struct blocking_call *call,
                                                               int argument, long no_wait)
{
    const struct thread *thread = this_thread.thread;
    long timeout = call->arguments[argument];
    if (thread && uses_precise_timer(thread) && !must_be_held(thread, call->traits)) {
        call->arguments[argument] = no_wait;
        long result = call_blocking(call);
        if ((int)result != 0)
            return result;
        call->arguments[argument] = timeout;
    }
    call->traits |= CALL_MASKED;
    return call_with_guard(call);
}

#define PARAMETERS long a, long b, long c, long d, long e, long f
#define ARGUMENTS a, b, c, d, e, f

/* Defines the wrapper of `function`, whose result is `expression`. That can use `call`, and the
 * arguments a to f. */
#define WRAP_AS(function, its_traits, expression)                                                  \
    DECLARE_REAL(function);                                                                        \
    EXPORT long wrap_##function(PARAMETERS) __asm__(#function);                                    \
    EXPORT long wrap_##function(PARAMETERS)                                                        \
    {                                                                                              \
        struct blocking_call call = {address_of_real(&real_##function), its_traits, {ARGUMENTS}};  \
        return expression;                                                                         \
    }
#define WRAP(function, traits) WRAP_AS(function, traits, call_blocking(&call))

/* The same for a function that mostly does not block, and is then only a test and a jump away. */
#define WRAP_IF(function, traits, condition)                                                       \
    DECLARE_REAL(function);                                                                        \
    __attribute__((noinline)) static long blocking_##function(PARAMETERS)                          \
    {                                                                                              \
        return call_blocking(                                                                      \
            &(struct blocking_call){address_of_real(&real_##function), traits, {ARGUMENTS}});      \
    }                                                                                              \
    EXPORT long wrap_##function(PARAMETERS) __asm__(#function);                                    \
    EXPORT long wrap_##function(PARAMETERS)                                                        \
    {                                                                                              \
        if (__builtin_expect(!real_##function.address || (condition), 0))                          \
            return blocking_##function(ARGUMENTS);                                                 \
        return ((any_function *)real_##function.address)(ARGUMENTS);                               \
    }
