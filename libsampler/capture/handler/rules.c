#include "capture/handler/rules.h"

#include "capture/handler/kernel.h"

static uint32_t decoders, suspensions;

bool rules_begin_decoding(void)
{
    __atomic_fetch_add(&decoders, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&suspensions, __ATOMIC_SEQ_CST) == 0)
        return true;
    rules_end_decoding();
    return false;
}

void rules_end_decoding(void)
{
    __atomic_fetch_sub(&decoders, 1, __ATOMIC_RELEASE);
}

bool rules_may_be_calling(void)
{
    return __atomic_load_n(&decoders, __ATOMIC_RELAXED) != 0 &&
           (change_signal_mask(SIG_BLOCK, 0) & SIGNAL_BIT(SIGPROF));
}

void rules_suspend_decoding(void)
{
    __atomic_fetch_add(&suspensions, 1, __ATOMIC_SEQ_CST);
    /* Sleeping lets a decoder of lower priority finish. */
    while (__atomic_load_n(&decoders, __ATOMIC_SEQ_CST) != 0)
        KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = 10000}, NULL);
}

void rules_resume_decoding(bool in_fork_child)
{
    if (in_fork_child)
        decoders = suspensions = 0;
    else
        __atomic_fetch_sub(&suspensions, 1, __ATOMIC_RELEASE);
}
