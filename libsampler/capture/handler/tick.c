#include "capture/handler/tick.h"

#include "capture/handler/samples.h"

/* Beside the precise timer it only keeps watch. */
static uint64_t interval_ns(const struct thread *thread)
{
    return thread->plan.always_precise ? sampler.tick_ns : thread->plan.period_ns;
}

void tick_arm(struct thread *thread)
{
    /* It fires on one of the first period's ticks, each as likely as the next, which gives even the
     * briefest threads their true time. */
    uint64_t first_ns =
        random_below(thread, interval_ns(thread)) / sampler.tick_ns * sampler.tick_ns;
    set_timer(thread->tick_timer, first_ns + 1, interval_ns(thread));
}

void tick_on_signal(struct thread *thread, const ucontext_t *context, int overruns)
{
    uint64_t now_ns = monotonic_ns();
    count_cpu_time(thread, cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID), now_ns);
    if (!recording_is_active(activity_of(thread), now_ns))
        return;
    struct registers registers;
    registers_from_context(&registers, context);
    sample_running(thread, sample_stack(thread, &registers), now_ns, 1,
                   interval_ns(thread) * (1 + (uint64_t)overruns));
}
