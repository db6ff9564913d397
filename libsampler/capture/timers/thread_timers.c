#include "capture/timers/thread_timers.h"

#include "capture/handler/handler.h"
#include "capture/handler/interrupted_call.h"
#include "capture/handler/precise.h"
#include "capture/handler/samples.h"
#include "capture/handler/tick.h"
#include "capture/threads/tasks.h"

#include <string.h>

static void delete_timer(int *timer)
{
    int deleted = __atomic_exchange_n(timer, NO_TIMER, __ATOMIC_RELAXED);
    if (deleted != NO_TIMER)
        KERNEL(SYS_timer_delete, deleted);
}

/* A thread that is blocked already may never wake, so in wall mode its wait is found from outside.
 */
static void find_wait_in_progress(void *argument)
{
    struct thread *thread = argument;
    struct registers before, after;
    enum thread_state state = state_in_system_call(task_blocked_in(thread->tid, &before));
    if (state == STATE_RUNNING)
        return;
    struct registers walked = before;
    walk_stack(&thread->walk, &walked);
    if (task_blocked_in(thread->tid, &after) >= 0 && memcmp(&before, &after, sizeof after) == 0)
        precise_adopt_wait(thread, record_walk(thread), state);
}

void thread_timers_start(struct thread *thread)
{
    clockid_t clock = cpu_clock_of_thread(thread->tid);
    if (!thread->bench)
        thread->plan = sampler.plan;
    thread->counted_cpu_ns = cpu_clock_ns(clock);
    thread->schedule.stale = thread->schedule.parked = true;
    if (thread->plan.wall && !thread->wait.state && thread->tid != KERNEL(SYS_gettid))
        call_on_stack(find_wait_in_progress, thread, thread);
    thread->tick_timer = create_timer(thread, clock, false);
    if (thread->tick_timer == NO_TIMER) {
        if (!thread->writer.record->no_timer && task_is_alive(thread->tid)) {
            thread->writer.record->no_timer = true;
            count_loss(LOSS_NO_TIMER, 1);
        }
        return;
    }
    if (thread->plan.always_precise)
        thread->writer.record->precise |= precise_add_timer(thread);
    tick_arm(thread, 0);
}

void thread_timers_stop(struct thread *thread)
{
    delete_timer(&thread->tick_timer);
    delete_timer(&thread->precise_timer);
    thread->careful = thread->precise = false;
}
