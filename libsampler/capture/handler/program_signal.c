#include "capture/handler/program_signal.h"

#include "capture/handler/interruption.h"
#include "capture/handler/signal_stack.h"

enum { ACTIONS_KEPT = 8 };

/* A new action goes into the next slot, so a handler that is reading the last one sees it whole. */
static struct sigaction actions[ACTIONS_KEPT];
static uint32_t actions_set, current_action;

static const struct sigaction *action_in_force(void)
{
    return &actions[__atomic_load_n(&current_action, __ATOMIC_ACQUIRE)];
}

struct sigaction program_action(void)
{
    return *action_in_force();
}

void set_program_action(const struct sigaction *action)
{
    uint32_t slot = __atomic_add_fetch(&actions_set, 1, __ATOMIC_RELAXED) % ACTIONS_KEPT;
    actions[slot] = *action;
    __atomic_store_n(&current_action, slot, __ATOMIC_RELEASE);
    /* Its handlers may then block ours, which would take their EINTR for its own doing. */
    if (program_handles_sigprof())
        sampler.holds_every_call = true;
}

bool program_handles_sigprof(void)
{
    void (*handler)(int) = action_in_force()->sa_handler;
    return handler != SIG_DFL && handler != SIG_IGN;
}

void set_real_disposition(void (*disposition)(int))
{
    const struct kernel_action action = {.handler = disposition};
    KERNEL(SYS_rt_sigaction, SIGPROF, &action, NULL, sizeof(signal_mask));
}

void send_again(siginfo_t *info)
{
    long pid = KERNEL(SYS_getpid), tid = KERNEL(SYS_gettid);
    if (info->si_code == SI_TKILL)
        KERNEL(SYS_rt_tgsigqueueinfo, pid, tid, SIGPROF, info);
    else if (KERNEL(SYS_rt_sigqueueinfo, tid, SIGPROF, info) != 0)
        KERNEL(SYS_kill, pid, SIGPROF);
}

bool make_block_real(ucontext_t *context)
{
    signal_mask mask = mask_of(&context->uc_sigmask);
    if (!program_blocks_sigprof(mask))
        return false;
    set_mask_of(&context->uc_sigmask, mask | SIGNAL_BIT(SIGPROF));
    return true;
}

void deliver_to_program(siginfo_t *info, ucontext_t *context)
{
    if (make_block_real(context)) {
        /* The kernel finds another thread, or keeps it pending. */
        send_again(info);
        return;
    }
    const struct sigaction action = program_action();
    if (action.sa_handler == SIG_IGN)
        return;
    if (action.sa_handler == SIG_DFL) {
        set_real_disposition(SIG_DFL);
        send_again(info);
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        set_program_action(&(struct sigaction){.sa_handler = SIG_DFL});
    if (!(action.sa_flags & SA_RESTART))
        interruption_fail_call(context);
    signal_mask mask = mask_at_signal(context) | mask_of(&action.sa_mask) |
                       (action.sa_flags & SA_NODEFER ? 0 : SIGNAL_BIT(SIGPROF));
    run_program_handler(action.sa_sigaction, action.sa_flags, mask, SIGPROF, info, context);
}
