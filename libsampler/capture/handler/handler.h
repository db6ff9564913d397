/* The SIGPROF handler. This folder and those that it includes hold all that it can reach, and the
 * build checks what that may call:
 * it never allocates, takes no loader lock, uses no descriptor and leaves errno alone. */
#pragma once

#include "capture/handler/thread.h"

/* Our timers carry their thread's state under a tag, since raw clones can share their TLS. */
enum { TIMER_TAG = 0x5350, TIMER_TAG_SHIFT = 48 };

static inline void *timer_value(struct thread *thread, bool precise)
{
    return (void *)((uintptr_t)TIMER_TAG << TIMER_TAG_SHIFT | (uintptr_t)thread | precise);
}

/* A timer's, or one from send_own_signal. */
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
void send_own_signal(struct thread *thread);

/* If the program has sent the thread a SIGPROF, makes `info` describe it; see wrappers/sending.c.
 */
bool take_sent_sigprof(struct thread *thread, siginfo_t *info);

/* Runs with every signal blocked. */
void handle_sigprof(int signal, siginfo_t *info, void *context);
