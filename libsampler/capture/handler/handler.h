/* The SIGPROF handler. This folder holds all that it can reach, and the build checks what that may
 * call: it never allocates, takes no loader lock, uses no descriptor and leaves errno alone. */
#pragma once

#include "capture/handler/thread.h"

/* Our timers carry their thread's state under a tag, since raw clones can share their TLS. */
enum { TIMER_TAG = 0x5350, TIMER_TAG_SHIFT = 48 };

static inline void *timer_value(struct thread *thread, bool precise)
{
    return (void *)((uintptr_t)TIMER_TAG << TIMER_TAG_SHIFT | (uintptr_t)thread | precise);
}

/* NO_TIMER if the kernel gives it none. */
static inline int create_timer(struct thread *thread, clockid_t clock, bool precise)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SIGPROF,
                             .sigev_value.sival_ptr = timer_value(thread, precise),
                             ._sigev_un._tid = thread->tid};
    int timer = NO_TIMER;
    if (KERNEL(SYS_timer_create, clock, &event, &timer) != 0)
        return NO_TIMER;
    /* Programs delete timers that they never made, and those are 0. */
    if (timer == 0 && KERNEL(SYS_timer_create, clock, &event, &timer) == 0)
        KERNEL(SYS_timer_delete, 0);
    return timer;
}

/* A timer's, or a knock. */
static inline bool is_our_signal(const siginfo_t *info)
{
    return info->si_signo == SIGPROF && (info->si_code == SI_TIMER || info->si_code == SI_QUEUE) &&
           (uintptr_t)info->si_value.sival_ptr >> TIMER_TAG_SHIFT == TIMER_TAG;
}

/* NULL unless the signal is from one of our timers. */
static inline struct thread *thread_of_timer(const siginfo_t *info)
{
    uintptr_t value = (uintptr_t)info->si_value.sival_ptr;
    return info->si_code == SI_TIMER && value >> TIMER_TAG_SHIFT == TIMER_TAG
               ? (struct thread *)(value & (((uintptr_t)1 << TIMER_TAG_SHIFT) - 2))
               : NULL;
}

/* Makes sure that some SIGPROF is on its way to the thread. */
void knock(struct thread *thread);

/* If the program has sent the thread a SIGPROF, makes `info` describe it; see wrappers/sending.c.
 */
bool take_sent_sigprof(struct thread *thread, siginfo_t *info);

/* Runs with every signal blocked. */
void handle_sigprof(int signal, siginfo_t *info, void *context);
