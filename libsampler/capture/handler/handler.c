#include "capture/handler/handler.h"

#include "capture/handler/off_tick.h"
#include "capture/handler/precise.h"
#include "capture/handler/program_signal.h"
#include "capture/handler/samples.h"
#include "capture/handler/tick.h"

#include <errno.h>

struct sampler sampler;
uint64_t forbidden_calls[CALL_WORDS];
__thread struct thread_local_state this_thread;

struct delivery {
    struct thread *thread;
    const siginfo_t *info;
    ucontext_t *context;
    bool from_tick_timer;
};

static void take_sample(void *argument)
{
    const struct delivery *delivery = argument;
    struct thread *thread = delivery->thread;
    /* libunwind's pool can fail to grow. A thread that others adopted may have no TLS of its own.
     */
    int error = thread->adopted_itself ? errno : 0;

    /* The kernel sets the alternate stack from the context when the handler returns. */
    if (delivery->context->uc_stack.ss_size == 0)
        delivery->context->uc_stack = signal_stack_of(thread);
    if (delivery->from_tick_timer)
        refresh_thread_name(thread);
    /* Even the tick timer's signal meets a call, if that blocked just after the tick. */
    struct interrupted_call call = interrupted_call_in(delivery->context, &thread->walk.memory);
    thread->failed_calls_met += call.outcome == CALL_FAILS;
    uint64_t sampled_ns = thread->sampled_ns;
    if (thread->precise)
        precise_on_signal(thread, delivery->context, delivery->from_tick_timer, call);
    else if (delivery->from_tick_timer)
        tick_on_signal(thread, delivery->context, delivery->info->si_overrun);
    if (thread->plan.may_promote && thread->sampled_ns != sampled_ns)
        off_tick_after_sample(thread, delivery->context);
    fail_call_for_next_signal(delivery->context, call);

    if (thread->adopted_itself)
        errno = error;
}

bool take_sent_sigprof(struct thread *thread, siginfo_t *info)
{
    if (!thread || !__atomic_exchange_n(&thread->sent_sigprof, false, __ATOMIC_ACQUIRE))
        return false;
    info->si_code = SI_TKILL;
    info->si_pid = sampler.pid;
    info->si_uid = KERNEL(SYS_getuid);
    info->si_value.sival_ptr = NULL;
    return true;
}

void handle_sigprof(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    if (!is_our_signal(info)) {
        deliver_to_program(info, context);
        return;
    }
    uintptr_t value = (uintptr_t)info->si_value.sival_ptr;
    struct thread *thread = (struct thread *)(value & (((uintptr_t)1 << TIMER_TAG_SHIFT) - 2));
    struct delivery delivery = {thread, info, context, !(value & 1)};
    /* The stack that the signal came on may have little room left. */
    if (info->si_code == SI_TIMER &&
        (__atomic_load_n(&sampler.running, __ATOMIC_ACQUIRE) || thread->bench))
        call_on_stack(take_sample, &delivery, thread);
    if (take_sent_sigprof(thread, info))
        deliver_to_program(info, context);
}
