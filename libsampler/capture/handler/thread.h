/* One thread's state. capture/threads/threads.h makes and ends it.
 *
 * Unless a field says otherwise only the thread itself writes it, in the handler or with signals
 * blocked. The memory is never unmapped, but serves another thread after this one has ended. */
#pragma once

#include "capture/handler/call_mark.h"
#include "capture/handler/held_locks.h"
#include "capture/handler/openmp.h"
#include "capture/handler/sampler.h"
#include "capture/handler/walk.h"
#include "capture/timers/machine.h"
#include "record/samples.h"

/* handler/timers.h looks after these. */
struct thread_timers {
    int tick, precise; /* or NO_TIMER; set under the pool's lock */
    uint64_t took_ns;  /* for the machine's next event */
    uint64_t faults;   /* how many page faults the thread had taken when that was last asked */
    struct timer_machine machine;
};

/* What has been recorded for the thread; see handler/samples.h. */
struct thread_account {
    uint64_t counted_cpu_ns;            /* how far its CPU clock has been accounted for; atomic */
    uint64_t active_cpu_ns, sampled_ns; /* in all; the first is atomic */
    uint64_t sample_count;
    struct recorded_wait wait; /* in progress, unless its state is STATE_RUNNING */
    bool muted;                /* its samples are dropped and its CPU time is not counted */
};

/* What pthread_create passes to the new thread. */
struct thread_start {
    void *(*function)(void *);
    void *argument;
    bool blocks_sigprof;
};

/* For threads/thread_pool.c. */
struct pool_entry {
    struct thread *next, *next_spare;
    bool in_use;
};

struct thread {
    /* These two are kept for the next thread; the rest starts as zeros. */
    struct pool_entry pool;
    struct thread_zones *zones; /* capture/zones/ owns this */

    int tid;
    bool adopted_itself;
    bool lends_tls;     /* it has made a raw clone, whose wrappers find this state too */
    bool sent_sigprof;  /* by the program, and not yet delivered; atomic */
    recording_ref zone; /* the innermost open zone, which goes into each sample */
    uintptr_t handle;   /* its pthread_t, once it has adopted itself */

    struct thread_calls calls;
    struct thread_timers timers;
    struct thread_account account;
    struct thread_writer writer;
    struct thread_start start;
    struct membership openmp;
    struct held_locks locks;
    stack_t program_stack; /* the alternate stack that it asked for; see handler/signal_stack.h */

    /* sprof_bench gives a thread a second state; see capture/threads/threads.h. */
    struct recording_header *bench; /* in that one, stands in for the recording's pauses */
    struct thread *usual;           /* in that one, the first state or NULL */
    bool has_bench;                 /* in the first */

    /* This ends in a large array, which is touched only as deep as its stacks go. */
    struct walk walk;
} __attribute__((aligned(64)));

/* How many threads have a second state. */
extern uint32_t threads_in_bench;

static inline const struct plan *plan_of(const struct thread *thread)
{
    return &thread->timers.machine.plan;
}

static inline void call_set_mark(struct thread *thread, struct call_mark mark)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->calls.mark = mark;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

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
