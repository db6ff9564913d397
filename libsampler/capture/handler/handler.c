#include "capture/handler/handler.h"

#include "capture/handler/program_signal.h"
#include "capture/handler/timers.h"

#include <errno.h>

uint64_t forbidden_calls[CALL_WORDS];
__thread struct thread_local_state this_thread __attribute__((tls_model("initial-exec")));

struct delivery {
    struct thread *thread;
    const siginfo_t *info;
    ucontext_t *context;
    bool from_tick;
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
    struct interruption where = interruption_read(thread, delivery->context, delivery->from_tick);
    timers_handle(thread,
                  (struct timer_event){.kind = delivery->from_tick ? EVENT_TICK : EVENT_EXPIRY,
                                       .overruns = delivery->info->si_overrun},
                  &where);
    interruption_yield(thread, delivery->context);

    if (thread->adopted_itself)
        errno = error;
}

void send_own_signal(struct thread *thread)
{
    siginfo_t info = {.si_signo = SIGPROF, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = timer_value(NULL, false);
    KERNEL(SYS_rt_tgsigqueueinfo, sampler.pid, thread->tid, SIGPROF, &info);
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

/* The program has blocked the signal that it sent, so the mark stays and one of ours waits with it.
 * That would merge with a signal of the precise timer's, and newer kernels drop both if that timer
 * is then set again. */
__attribute__((noinline)) static void keep_sent_sigprof(struct thread *thread)
{
    timers_park(thread);
    const signal_mask sigprof = SIGNAL_BIT(SIGPROF);
    siginfo_t other = {0};
    while (KERNEL(SYS_rt_sigtimedwait, &sigprof, &other, &(struct timespec){0}, sizeof sigprof) > 0)
        if (!is_our_signal(&other)) {
            send_again(&other);
            break;
        }
    send_own_signal(thread);
}

/* One from send_own_signal can outlive an exec, so it names no state. */
static struct thread *thread_meant_by(const siginfo_t *info)
{
    if (info->si_code == SI_TIMER)
        return thread_of_timer(info);
    struct thread *own = this_thread.thread;
    return own && own->usual ? own->usual : own;
}

void handle_sigprof(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    if (!is_our_signal(info)) {
        deliver_to_program(info, context);
        return;
    }
    struct thread *thread = thread_meant_by(info);
    struct delivery delivery = {thread, info, context, !((uintptr_t)info->si_value.sival_ptr & 1)};
    /* The stack that the signal came on may have little room left. */
    if (info->si_code == SI_TIMER &&
        (__atomic_load_n(&sampler.running, __ATOMIC_ACQUIRE) || thread->bench))
        call_on_stack(take_sample, &delivery, thread);
    if (!thread || !__atomic_load_n(&thread->sent_sigprof, __ATOMIC_RELAXED))
        return;
    if (make_block_real(context))
        keep_sent_sigprof(thread);
    else if (take_sent_sigprof(thread, info))
        deliver_to_program(info, context);
}
