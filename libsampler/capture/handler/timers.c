#include "capture/handler/timers.h"

#include "arch/float_state.h"
#include "capture/handler/brief_threads.h"
#include "capture/handler/code_survey.h"
#include "capture/handler/handler.h"
#include "capture/handler/samples.h"
#include "format/hash.h"

enum { LEAST_SWITCH_NS = 3000, MOST_FORK_WAITS = 64, FORK_WAIT_STEP_NS = 50000 };

static int create_timer(struct thread *thread, clockid_t clock, bool precise)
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

static void delete_timer(int *timer)
{
    int deleted = __atomic_exchange_n(timer, NO_TIMER, __ATOMIC_RELAXED);
    if (deleted != NO_TIMER)
        KERNEL(SYS_timer_delete, deleted);
}

static void set_timers(struct thread *thread, const struct timer_actions *actions)
{
    struct thread_timers *timers = &thread->timers;
    enum timer_state state = timers->machine.state;
    if (actions->tick.changes)
        set_timer(timers->tick, actions->tick.delay_ns, actions->tick.interval_ns);
    if (actions->precise.changes)
        set_timer(timers->precise, actions->precise.delay_ns, 0);
    thread->calls.needs_step =
        state == TIMERS_IN_CALL || state == TIMERS_PROBING || state == TIMERS_PARKED;
    if (state != TIMERS_ON_TICK && !thread->writer.record->precise)
        thread->writer.record->precise = true;
}

bool timers_create(struct thread *thread, const struct plan *asked)
{
    struct thread_timers *timers = &thread->timers;
    struct plan plan = *asked;
    clockid_t clock = cpu_clock_of_thread(thread->tid);
    timers->tick = create_timer(thread, clock, false);
    if (timers->tick != NO_TIMER && plan.timer != TIMER_TICK)
        timers->precise = create_timer(thread, CLOCK_MONOTONIC, true);
    if (timers->precise == NO_TIMER)
        plan.timer = TIMER_TICK;
    struct moment at = {.cpu_ns = cpu_clock_ns(clock)};
    at.now_ns = monotonic_ns();
    if (!plan.wall && thread->account.wait.state)
        publish_wait(thread, NULL);
    const struct recorded_wait *wait = &thread->account.wait;
    at.active_ns =
        wait->state ? wait->since_active_ns : active_clock_ns(activity_of(thread), at.now_ns);
    thread->account.counted_cpu_ns = at.cpu_ns;
    thread->calls.looked_at_ns = at.now_ns;
    struct timer_actions actions =
        timers_begin(&timers->machine, &plan, &at, mix_hash(at.now_ns, thread->tid));
    timers->machine.waiting = wait->state;
    timers->took_ns = 0;
    thread->calls.masked = thread->calls.unwrapped_blocks = 0;
    set_timers(thread, &actions);
    return timers->tick != NO_TIMER;
}

void timers_delete(struct thread *thread)
{
    delete_timer(&thread->timers.tick);
    delete_timer(&thread->timers.precise);
    thread->calls.needs_step = thread->timers.machine.waiting;
}

static void read_clocks(struct thread *thread, struct timer_event *event)
{
    const struct moment *last = &thread->timers.machine.last;
    const struct recording_header *activity = activity_of(thread);
    event->came_ns = plan_of(thread)->wall ? monotonic_ns() : 0;
    /* In this order, because reading the CPU clock is a likely moment to be preempted. */
    struct moment at = *last;
    at.cpu_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    at.now_ns = monotonic_ns();
    at.active_ns = active_clock_ns(activity, at.now_ns);
    if (at.now_ns - last->now_ns > at.cpu_ns - last->cpu_ns + LEAST_SWITCH_NS) {
        struct rusage usage = thread_usage();
        at.blocks = usage.ru_nvcsw;
        at.preemptions = usage.ru_nivcsw;
    }
    event->at = at;
    event->recording = recording_is_active(activity, at.now_ns) ? RECORDING_ACTIVE
                       : at.now_ns < activity->window_end_ns    ? RECORDING_PAUSED
                                                                : RECORDING_OVER;
    if (thread->timers.tick == NO_TIMER)
        event->recording = RECORDING_OVER;
    else
        count_cpu_time(thread, at.cpu_ns, at.now_ns);
}

/* A wait's stack stands for all of it, so it is worth a moment's delay while another thread forks.
 * The delay is bounded, since that thread may need a lock that this one holds. */
static struct stack stack_at(struct thread *thread, const struct interruption *where, bool for_wait)
{
    for (int tries = 1;; tries++) {
        struct registers walked = where->registers;
        struct stack stack = sample_stack(thread, &walked);
        if (stack.end != WALK_BUSY || !for_wait || this_thread.forking || tries == MOST_FORK_WAITS)
            return stack;
        sleep_briefly(tries * FORK_WAIT_STEP_NS);
    }
}

static void record_samples(struct thread *thread, const struct timer_event *event,
                           const struct timer_actions *actions, const struct interruption *where)
{
    const struct timer_machine *machine = &thread->timers.machine;
    uint64_t now_ns = event->at.now_ns;
    struct recorded_wait wait = thread->account.wait;
    sample_off_core(thread, &wait, now_ns, actions->waited);
    if (actions->running || actions->runnable || actions->blocked || actions->opens_wait) {
        struct recorded_wait here = {stack_at(thread, where, actions->opens_wait),
                                     where->wait_state, thread->zone, 0};
        wait = actions->opens_wait ? here : wait;
        sample_off_core(thread, &here, now_ns, actions->blocked);
        here.state = STATE_RUNNABLE;
        sample_off_core(thread, &here, now_ns, actions->runnable);
        bool is_first_tick = machine->state == TIMERS_ON_TICK && !thread->account.sampled_ns;
        int64_t drawn_ns = is_first_tick ? brief_threads_draw(thread) : 0;
        sample_running(thread, here.stack, where->mode, now_ns, actions->running,
                       actions->weight_ns + drawn_ns);
        thread->account.sampled_ns -= drawn_ns;
    }
    wait.since_active_ns = machine->last.active_ns;
    if (wait.state)
        publish_wait(thread, machine->waiting ? &wait : NULL);
}

void timers_count_unwrapped_blocks(struct thread *thread)
{
    uint64_t before = thread->calls.blocks_seen;
    thread->calls.blocks_seen = thread_usage().ru_nvcsw;
    thread->calls.unwrapped_blocks += thread->calls.blocks_seen - before;
}

/* Returns what that cost. */
static uint64_t review_choice(struct thread *thread, struct timer_event event)
{
    struct thread_calls *calls = &thread->calls;
    uint64_t cost_ns = survey_advance();
    if (cost_ns)
        read_clocks(thread, &event);
    enum survey_result code = survey_result();
    if (code != CODE_CLEAN && (!is_on_trial(thread) || !calls->mark.frame))
        timers_count_unwrapped_blocks(thread);
    event.kind = EVENT_REVIEW;
    event.review = (struct review){cpu_clock_ns(OWN_TICKED_CLOCK), calls->unwrapped_blocks,
                                   calls->masked, code == CODE_CLEAN};
    struct timer_actions actions = timers_step(&thread->timers.machine, &event);
    set_timers(thread, &actions);
    return cost_ns;
}

static bool needs_review(const struct thread *thread, const struct timer_event *event,
                         const struct timer_actions *actions)
{
    const struct timer_machine *machine = &thread->timers.machine;
    /* Only its own wrappers can guard a thread, and not from the middle of a call. */
    if (machine->plan.timer != TIMER_AUTO || !thread->adopted_itself ||
        event->place == PLACE_UNARMED_CALL || event->recording != RECORDING_ACTIVE)
        return false;
    enum survey_result code = survey_result();
    return actions->wants_review || code == CODE_UNREAD ||
           (code == CODE_CLEAN) != machine->choice.last.code_is_clean;
}

void timers_handle(struct thread *thread, struct timer_event event,
                   const struct interruption *where)
{
    struct thread_timers *timers = &thread->timers;
    event.place = where->place;
    event.exposed = where->exposed && event.kind == EVENT_EXPIRY;
    event.last_took_ns = timers->took_ns;
    read_clocks(thread, &event);
    struct timer_actions actions = timers_step(&timers->machine, &event);
    record_samples(thread, &event, &actions, where);
    if (event.kind == EVENT_TICK && !thread->adopted_itself)
        refresh_thread_name(thread);
    set_timers(thread, &actions);
    timers->took_ns = actions.precise.changes ? monotonic_ns() - event.at.now_ns : 0;
    if (needs_review(thread, &event, &actions))
        actions.cost_ns += review_choice(thread, event);
    if (event.recording == RECORDING_ACTIVE)
        count_overheads(thread, actions.cost_ns, actions.queued_ns);
}

struct local_event {
    struct thread *thread;
    struct timer_event event;
    struct interruption where;
};

static void handle_local_event(void *argument)
{
    const struct local_event *local = argument;
    timers_handle(local->thread, local->event, &local->where);
}

void timers_handle_here(struct thread *thread, struct timer_event event, enum thread_state state)
{
    struct local_event local = {
        thread, event, {.place = event.place, .wait_state = state, .mode = MODE_SYSCALL}};
    registers_of_caller(&local.where.registers);
    uint32_t float_state = float_state_enter();
    call_on_stack(handle_local_event, &local, thread);
    float_state_leave(float_state);
}

void timers_park(struct thread *thread)
{
    struct timer_actions actions =
        timers_step(&thread->timers.machine, &(struct timer_event){.kind = EVENT_PARK});
    set_timers(thread, &actions);
}

void timers_settle(struct thread *thread)
{
    const struct timer_machine *machine = &thread->timers.machine;
    /* A wait is still open if the thread was cancelled in it. */
    if (machine->waiting)
        timers_handle_here(thread, (struct timer_event){.kind = EVENT_RETURN}, STATE_IO);
    if (!sampler.running)
        return;
    count_cpu_time(thread, cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID), monotonic_ns());
    if (machine->plan.timer != TIMER_PRECISE && thread->timers.tick != NO_TIMER)
        brief_threads_settle(thread);
}
