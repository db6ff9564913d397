/* One thread's state. capture/threads/threads.h makes and ends it.
 *
 * Unless a field says otherwise only the thread itself writes it, in the handler or with signals
 * blocked. The memory is never unmapped, but serves another thread after this one has ended. */
#pragma once

#include "capture/handler/lockstep.h"
#include "capture/handler/openmp.h"
#include "capture/handler/sampler.h"
#include "capture/handler/walk.h"
#include "record/samples.h"

/* Blocked time in wall mode, from the moment that it was noticed. */
struct wait {
    struct stack stack;
    uint8_t state; /* enum thread_state; STATE_RUNNING means no wait */
    recording_ref zone;
    uint64_t since_active_ns, since_cpu_ns;
};

/* When the precise timer takes its samples; see handler/precise.h. */
struct schedule {
    /* On the thread's CPU clock, or in wall mode on the active clock. */
    uint64_t period_start_ns, deadline_ns;
    uint64_t expiry_ns;               /* when the timer fires, CLOCK_MONOTONIC */
    uint64_t unwatched;               /* samples that came due while the thread was parked */
    uint64_t owed;                    /* and those that the tick timer missed */
    uint64_t read_at_ns, read_cpu_ns; /* when a wait last read the CPU clock */
    uint64_t arming_ns[2];            /* what setting the timer took, the last two times */
    uint64_t blocked_since_ns, blocked_cpu_ns; /* if the last signal found the thread blocked */
    uint32_t probes;                           /* how often it may be woken to see if it still is */
    bool parked;                               /* only the tick timer is watching */
    bool stale;     /* sampling was off, so the deadline means nothing; set by whoever starts it */
    bool set_aside; /* a wrapper has disarmed the timer for its call */
    uint8_t ticks_aside;
};

enum { PHASES_KEPT = 12 };

/* Whether the thread wakes in step with the tick; see capture/timers/phase_lock.h. */
struct phase_watch {
    uint32_t quick_calls, count, unlocked_windows, failures;
    uint32_t harmonics; /* a bit for each that the last window was locked to */
    bool on_trial;
    uint64_t next_phase_ns, next_trial_ns, switches;
    uint16_t phases[PHASES_KEPT];
};

/* For how long the thread has not blocked; see handler/off_tick.c. */
struct run {
    uint64_t switches, since_ns;
    uint32_t samples_in_libc; /* in a row */
};

struct thread {
    struct thread *next, *next_spare; /* in the lists of capture/threads/thread_pool.c */
    struct thread_zones *zones; /* capture/zones/ owns this, and keeps it for the next thread */

    /* What every wrapper reads. A call gets a closer look if `careful`, or when the count runs out.
     */
    bool careful, precise; /* also set by whoever starts or stops sampling */
    int32_t calls_to_skip;
    uint32_t chances_to_look_around;
    bool sent_sigprof;         /* by the program, and not yet delivered; atomic */
    uint32_t failed_calls_met; /* times that our signal came as a call failed with EINTR */
    uint32_t held_calls;       /* since the last sample */

    recording_ref zone; /* the innermost open zone, which goes into each sample */
    bool muted;         /* its samples are dropped and its CPU time is not counted */

    /* Only in a thread's second state, for sprof_bench; see capture/threads/threads.h. */
    struct recording_header *bench; /* stands in for the recording's pauses and window */
    struct thread *usual;           /* the first state, or NULL */
    uint64_t sample_count;

    struct plan plan;
    int tid;
    int tick_timer, precise_timer; /* or NO_TIMER; set under the pool's lock */
    bool in_use, adopted_itself;
    bool lends_tls;        /* it has made a raw clone, whose wrappers find this state too */
    uintptr_t handle;      /* its pthread_t, once it has adopted itself */
    stack_t program_stack; /* the alternate stack that it asked for; see handler/signal_stack.h */
    struct {
        void *(*function)(void *);
        void *argument;
        bool blocks_sigprof;
    } start; /* from pthread_create to the new thread */

    struct thread_writer writer;
    uint64_t counted_cpu_ns;            /* how far its CPU clock has been accounted for; atomic */
    uint64_t tick_sampled_to_ns;        /* how far the tick timer's samples stand for that clock */
    uint64_t active_cpu_ns, sampled_ns; /* in all; the first is atomic */
    uint64_t random;
    struct schedule schedule;
    struct wait wait;
    struct phase_watch phase_watch;
    struct run run;
    struct {
        int32_t clock_reads_left;
        uint64_t late_at_ns, switches; /* when the tick timer was last seen to be late */
    } starvation;                      /* see wrappers/clocks.c */
    struct lockstep lockstep;
    struct membership openmp;

    /* This ends in a large array, which is touched only as deep as its stacks go. */
    struct walk walk;
} __attribute__((aligned(64)));

/* The header that says when this thread is sampled. */
static inline struct recording_header *activity_of(const struct thread *thread)
{
    return thread->bench ?: sampler.writer.recording;
}

/* Below each state lie the stack that walks run on, then the alternate signal stack, then a guard.
 * Handlers that no wrapper saw run on the second, so it is large. Its odd size marks it as ours. */
enum { WALK_STACK_SIZE = 48 << 10, SIGNAL_STACK_ROOM = 256 << 10 };
enum { SIGNAL_STACK_SIZE = SIGNAL_STACK_ROOM - 7 * 64 };

static inline stack_t signal_stack_of(struct thread *thread)
{
    return (stack_t){.ss_sp = (char *)thread - WALK_STACK_SIZE - SIGNAL_STACK_ROOM,
                     .ss_size = SIGNAL_STACK_SIZE};
}

/* Initial-exec TLS is scarce under dlopen, so this is all that the library takes. */
struct thread_local_state {
    struct thread *thread; /* NULL until the thread has adopted itself, and after its end */
    /* If not 0, the program believes that SIGPROF is blocked, along with these signals. */
    signal_mask blocked_with_sigprof;
    signal_mask held_for_fork;
    uint8_t forking; /* how many of the fork handlers have begun */
    bool ended;
};
extern __thread struct thread_local_state this_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* Uniform in [0, bound). */
static inline uint64_t random_below(struct thread *thread, uint64_t bound)
{
    thread->random = thread->random * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint64_t)((__uint128_t)thread->random * bound >> 64);
}
