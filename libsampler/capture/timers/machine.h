/* The state machine of one thread's two timers. It reads no clock and makes no call: it takes
 * events, and says which samples to record and how to set the timers. handler/timers.c drives it.
 *
 * The tick timer runs on the thread's CPU clock. The kernel sends its signal at a tick, on the way
 * back to user mode, so it meets no system call; but it is blind to work in step with the tick.
 *
 * The precise timer is a one-shot on the monotonic clock. Each period of CPU time, or of wall time,
 * has a deadline at a random point, and the timer is aimed at the next one. A thread cannot pass
 * that deadline before the signal comes, so the samples that are due then belong where it is. The
 * signal can find the thread blocked; the timer then rests, and the tick timer keeps watch. */
#pragma once

#include "capture/timers/choice.h"
#include "capture/timers/plan.h"

enum timer_state {
    TIMERS_ON_TICK, /* the tick timer takes the samples; in all other states, the precise one */
    TIMERS_AIMED,   /* at the next deadline */
    TIMERS_IN_CALL, /* a wrapped call waits, and its wrapper will report its return */
    TIMERS_PROBING, /* the thread waits outside wrappers, and is woken once a period */
    TIMERS_PARKED,  /* nothing is known of it until the next tick or wrapped call */
    TIMERS_PAUSED,  /* the recording takes no samples */
};

enum timer_event_kind {
    EVENT_TICK,   /* the tick timer's signal */
    EVENT_EXPIRY, /* the precise timer's */
    EVENT_CALL,   /* a wrapper is about to make a call that no signal may meet */
    EVENT_RETURN, /* a wrapped call has returned */
    EVENT_REVIEW, /* the choice of timer is to be made again */
    EVENT_PARK,   /* the precise timer is to rest */
};

/* Where the event finds the thread. */
enum timer_place {
    PLACE_CODE,
    PLACE_KERNEL,       /* just back from a system call or page fault that seldom waits */
    PLACE_WAIT_END,     /* just back from a call that often does */
    PLACE_UNARMED_CALL, /* inside a call during which the precise timer must not be armed */
    PLACE_WRAPPED_WAIT, /* blocked in a call that its wrapper will carry on */
    PLACE_OTHER_WAIT,   /* blocked in a call that the kernel restarts */
    PLACE_TIMED_WAIT,   /* blocked in a call whose time-out each signal would start again */
};

struct moment {
    uint64_t now_ns, cpu_ns;
    uint64_t active_ns;           /* see format/active_clock.h */
    uint64_t blocks, preemptions; /* how often it has left its core in each way */
};

struct timer_event {
    enum timer_event_kind kind;
    enum timer_place place;
    struct moment at;
    enum { RECORDING_ACTIVE, RECORDING_PAUSED, RECORDING_OVER } recording;
    uint64_t came_ns;      /* in wall mode, the time before the clocks were read; else 0 */
    uint64_t last_took_ns; /* how long it took to act on the event before, or 0 */
    uint32_t overruns;     /* EVENT_TICK */
    bool exposed;          /* the signal met a call that nothing guards */
    bool interrupted;      /* EVENT_RETURN: one of the program's handlers ran during the call */
    struct review review;  /* EVENT_REVIEW */
};

struct timer_setting {
    bool changes;
    uint64_t delay_ns, interval_ns; /* a delay of 0 disarms */
};

struct timer_actions {
    /* Where the thread is now: so many samples of that weight, and in wall mode so many periods. */
    uint64_t running, weight_ns, runnable, blocked;
    uint64_t waited; /* periods for the wait that was open */
    bool opens_wait; /* here, in place of that one */
    struct timer_setting precise, tick;
    bool wants_review;
    /* Estimates for the report: what this event cost, and the time spent waiting for a core. */
    uint64_t cost_ns, queued_ns;
};

struct timer_machine {
    struct plan plan;
    enum timer_state state;
    bool waiting;       /* wall mode: a wait has been open since `last` */
    bool tick_is_slow;  /* it only guards against a lost signal */
    struct moment last; /* of the last event that counted */
    uint64_t random;

    uint64_t period_start_ns, deadline_ns; /* on the CPU clock, or in wall mode the active one */
    uint64_t expiry_ns;                    /* of the precise timer, or 0 */
    int64_t owed_ns;                       /* running time that no sample stands for yet */
    int64_t unshown_ns;        /* in wall mode: CPU time of late, less its running samples */
    uint64_t blocked_since_ns; /* outside wrappers, or 0 */
    uint64_t took_ns[2];       /* the last two events */
    uint64_t latency_ns;       /* from an expiry to its signal, when nothing delays it */
    struct timer_choice choice;
};

/* Starts with the precise timer unarmed, so any thread may do it for another. */
struct timer_actions timers_begin(struct timer_machine *machine, const struct plan *plan,
                                  const struct moment *at, uint64_t seed);

struct timer_actions timers_step(struct timer_machine *machine, const struct timer_event *event);
