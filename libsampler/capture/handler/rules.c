#include "capture/handler/rules.h"

#include "capture/handler/kernel.h"

enum { PAUSE_NS = 10000 };

static uint32_t decoders, suspensions;

bool (*rules_start_decoder)(void);

/* Whoever starts it has signals blocked and waits for nothing, so the others may wait for that. */
static bool decoder_is_ready(void)
{
    static enum { NOT_STARTED, STARTING, READY } state;
    for (__typeof__(state) seen;; sleep_briefly(PAUSE_NS)) {
        if ((seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE)) == READY)
            return true;
        if (seen == NOT_STARTED && __atomic_compare_exchange_n(&state, &seen, STARTING, false,
                                                               __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            break;
    }
    bool started = rules_start_decoder();
    __atomic_store_n(&state, started ? READY : NOT_STARTED, __ATOMIC_RELEASE);
    return started;
}

bool rules_begin_decoding(void)
{
    __atomic_fetch_add(&decoders, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&suspensions, __ATOMIC_SEQ_CST) == 0 && decoder_is_ready())
        return true;
    rules_end_decoding();
    return false;
}

void rules_end_decoding(void)
{
    __atomic_fetch_sub(&decoders, 1, __ATOMIC_RELEASE);
}

void rules_suspend_decoding(void)
{
    __atomic_fetch_add(&suspensions, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&decoders, __ATOMIC_SEQ_CST) != 0)
        sleep_briefly(PAUSE_NS);
}

void rules_resume_decoding(bool in_fork_child)
{
    if (in_fork_child)
        decoders = suspensions = 0;
    else
        __atomic_fetch_sub(&suspensions, 1, __ATOMIC_RELEASE);
}
