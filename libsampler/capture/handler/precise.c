#include "capture/handler/precise.h"

#include "capture/handler/handler.h"
#include "capture/handler/samples.h"
#include "capture/handler/tick.h"

enum {
    FIRST_PROBES = 2,
    MOST_PROBES = 64,
    BURST_NS = 5000,
    MOST_FORK_WAITS = 64,
    FORK_WAIT_STEP_NS = 50000,
    PROBE_COST_NS = 40000, /* waking a blocked thread takes less CPU time than this */
    /* A thread that was moved to this timer goes back once holding the signal would slow it. */
    MOST_CALLS_PER_TICK = 256,
};

struct moment {
    uint64_t now_ns, cpu_ns;
    uint64_t clock_ns; /* on the clock that the deadline is on */
    bool active;
};

/* One sample at a random point of each period gives the exact rate, out of step with any loop. */
static void begin_period(struct thread *thread, uint64_t start_ns)
{
    thread->schedule.period_start_ns = start_ns;
    thread->schedule.deadline_ns = start_ns + 1 + random_below(thread, thread->plan.period_ns);
}

static struct moment read_moment(struct thread *thread)
{
    /* In this order, because reading the CPU clock is a likely moment to be preempted. */
    struct moment moment = {.cpu_ns = cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID)};
    moment.now_ns = monotonic_ns();
    moment.clock_ns =
        thread->plan.wall ? active_clock_ns(activity_of(thread), moment.now_ns) : moment.cpu_ns;
    moment.active = recording_is_active(activity_of(thread), moment.now_ns);
    count_cpu_time(thread, moment.cpu_ns, moment.now_ns);

    /* What a parked thread did with its wall time is known only if it was seen to wait. */
    struct schedule *schedule = &thread->schedule;
    bool lost_track = thread->plan.wall
                          ? (schedule->stale || schedule->parked) && !thread->wait.state
                          : schedule->stale || !moment.active;
    if (lost_track) {
        begin_period(thread, moment.clock_ns);
        schedule->unwatched = thread->plan.wall ? schedule->unwatched : 0;
    }
    schedule->stale = !thread->plan.wall && !moment.active;
    return moment;
}

/* How many samples have come due by then. */
static uint64_t take_due(struct thread *thread, uint64_t clock_ns)
{
    struct schedule *schedule = &thread->schedule;
    uint64_t period_ns = thread->plan.period_ns, due = 0;
    while (schedule->deadline_ns <= clock_ns) {
        uint64_t periods = (clock_ns - schedule->period_start_ns) / period_ns ?: 1;
        begin_period(thread, schedule->period_start_ns + periods * period_ns);
        due += periods;
    }
    return due;
}

/* The least delay that lets the program run before the next signal. Under a tracer that is long. */
static uint64_t least_delay_ns(const struct schedule *schedule)
{
    const uint64_t *took_ns = schedule->arming_ns;
    return 2000 + 4 * (took_ns[0] < took_ns[1] ? took_ns[0] : took_ns[1]);
}

static void arm(struct thread *thread, uint64_t delay_ns)
{
    struct schedule *schedule = &thread->schedule;
    uint64_t before_ns = monotonic_ns(), least_ns = least_delay_ns(schedule);
    delay_ns = delay_ns > least_ns ? delay_ns : least_ns;
    set_timer(thread->precise_timer, delay_ns, 0);
    schedule->arming_ns[1] = schedule->arming_ns[0];
    schedule->arming_ns[0] = monotonic_ns() - before_ns;
    schedule->expiry_ns = before_ns + delay_ns;
}

static void arm_for_deadline(struct thread *thread, struct moment moment, uint64_t least_ns)
{
    struct schedule *schedule = &thread->schedule;
    /* A pause in wall mode may end while the thread is blocked, so its waits must still be seen. */
    schedule->parked = !moment.active &&
                       (!thread->plan.wall || moment.now_ns >= activity_of(thread)->window_end_ns);
    if (schedule->parked)
        return;
    uint64_t delay_ns =
        schedule->deadline_ns > moment.clock_ns ? schedule->deadline_ns - moment.clock_ns : 0;
    delay_ns = moment.active ? delay_ns : sampler.tick_ns;
    arm(thread, delay_ns > least_ns ? delay_ns : least_ns);
}

bool precise_add_timer(struct thread *thread)
{
    if (thread->precise_timer == NO_TIMER && thread->tick_timer != NO_TIMER)
        thread->precise_timer = create_timer(thread, CLOCK_MONOTONIC, true);
    if (thread->precise_timer != NO_TIMER)
        thread->careful = thread->precise = true;
    return thread->precise;
}

static struct moment begin_schedule(struct thread *thread)
{
    thread->schedule = (struct schedule){.stale = true, .probes = FIRST_PROBES};
    thread->held_calls = 0;
    return read_moment(thread);
}

void precise_start(struct thread *thread)
{
    /* A wait that was found from outside is settled by the next wrapper or tick. */
    if (!thread->wait.state || !thread->schedule.parked)
        arm_for_deadline(thread, begin_schedule(thread), 0);
}

void precise_take_over(struct thread *thread)
{
    struct moment moment = begin_schedule(thread);
    uint64_t period_ns = thread->plan.period_ns, from_ns = thread->tick_sampled_to_ns;
    thread->schedule.owed = moment.cpu_ns > from_ns ? (moment.cpu_ns - from_ns) / period_ns : 0;
    begin_period(thread, from_ns + thread->schedule.owed * period_ns);
    arm_for_deadline(thread, moment, 0);
}

void precise_resume(struct thread *thread, struct registers *registers)
{
    struct schedule *schedule = &thread->schedule;
    struct moment moment = read_moment(thread);
    uint64_t due = take_due(thread, moment.clock_ns);
    if (schedule->parked)
        schedule->unwatched += due;
    else if (due > 0)
        sample_running(thread, sample_stack(thread, registers), moment.now_ns, due,
                       thread->plan.period_ns);
    schedule->set_aside = false;
    schedule->blocked_since_ns = 0;
    arm_for_deadline(thread, moment, 0);
}

void precise_park(struct thread *thread)
{
    set_timer(thread->precise_timer, 0, 0);
    thread->schedule.parked = true;
}

static void return_to_tick(struct thread *thread, uint64_t after_ns)
{
    thread->precise = thread->careful = false;
    set_timer(thread->precise_timer, 0, 0);
    /* Its overruns would count again what has been sampled. */
    tick_arm(thread, after_ns);
}

void precise_abandon(struct thread *thread)
{
    thread->phase_watch.failures++;
    return_to_tick(thread, 0);
}

void precise_hand_back(struct thread *thread)
{
    uint64_t sampled_to_ns = thread->schedule.period_start_ns, cpu_ns = thread->counted_cpu_ns;
    return_to_tick(thread, sampled_to_ns > cpu_ns ? sampled_to_ns - cpu_ns : 0);
}

/* Records the blocked part of a wait's samples, and returns the number that it spent running. */
static uint64_t settle_wait(struct thread *thread, const struct wait *wait, struct moment moment)
{
    uint64_t due = take_due(thread, moment.clock_ns), running = 0;
    if (due > 0 && moment.clock_ns > wait->since_active_ns) {
        double share = (double)(int64_t)(moment.cpu_ns - wait->since_cpu_ns) /
                       (double)(moment.clock_ns - wait->since_active_ns);
        double dither = (double)random_below(thread, 1024) / 1024;
        running = share <= 0 ? 0 : share < 1 ? (uint64_t)(share * (double)due + dither) : due;
    }
    sample_blocked(thread, wait, moment.now_ns, due - running);
    publish_wait(thread, NULL);
    return running;
}

static struct wait open_wait(struct thread *thread, struct stack stack, enum thread_state state,
                             struct moment moment)
{
    struct wait wait = {stack, state, thread->zone, moment.clock_ns, moment.cpu_ns};
    publish_wait(thread, &wait);
    return wait;
}

void precise_adopt_wait(struct thread *thread, struct stack stack, enum thread_state state)
{
    struct moment moment = {.cpu_ns = thread->counted_cpu_ns,
                            .clock_ns = active_clock_ns(activity_of(thread), monotonic_ns())};
    begin_period(thread, moment.clock_ns);
    open_wait(thread, stack, state, moment);
}

/* A wait's stack stands for all of it, so it is worth a moment's delay while another thread forks.
 * The delay is bounded, since that thread may need a lock that this one holds. */
static struct stack stack_despite_forks(struct thread *thread, const struct registers *registers)
{
    for (int tries = 1;; tries++) {
        struct registers walked = *registers;
        struct stack stack = sample_stack(thread, &walked);
        if (stack.end != WALK_BUSY || this_thread.forking || tries == MOST_FORK_WAITS)
            return stack;
        KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = tries * FORK_WAIT_STEP_NS}, NULL);
    }
}

/* In a burst of quick calls the thread has been running, which saves reading its CPU clock. */
static struct moment moment_of_wait(struct thread *thread)
{
    struct schedule *schedule = &thread->schedule;
    struct moment moment = {.now_ns = monotonic_ns()};
    uint64_t since_reading_ns = moment.now_ns - schedule->read_at_ns;
    if (since_reading_ns > BURST_NS || schedule->stale || schedule->parked || thread->wait.state) {
        moment = read_moment(thread);
        schedule->read_at_ns = moment.now_ns;
        schedule->read_cpu_ns = moment.cpu_ns;
        return moment;
    }
    moment.cpu_ns = schedule->read_cpu_ns + since_reading_ns;
    moment.clock_ns = active_clock_ns(activity_of(thread), moment.now_ns);
    return moment;
}

struct wait precise_begin_wait(struct thread *thread, struct registers *registers,
                               enum thread_state state)
{
    struct stack stack = stack_despite_forks(thread, registers);
    struct moment moment = moment_of_wait(thread);
    if (thread->wait.state) {
        const struct wait earlier = thread->wait;
        thread->schedule.unwatched += settle_wait(thread, &earlier, moment);
    }
    return open_wait(thread, stack, state, moment);
}

void precise_end_wait(struct thread *thread, const struct wait *wait)
{
    uint64_t clock_ns = active_clock_ns(activity_of(thread), monotonic_ns());
    if (clock_ns < thread->schedule.deadline_ns) {
        publish_wait(thread, NULL);
        return;
    }
    thread->wait = *wait; /* a signal handler's own wait may have displaced it */
    struct moment moment = read_moment(thread);
    sample_running(thread, wait->stack, moment.now_ns, settle_wait(thread, wait, moment),
                   thread->plan.period_ns);
}

static struct stack interrupted_stack(struct thread *thread, const ucontext_t *context)
{
    struct registers registers;
    registers_from_context(&registers, context);
    return sample_stack(thread, &registers);
}

/* A watched thread was right here at each deadline, in one long system call or page fault. Where a
 * parked one ran is unknown, so all such time goes to wherever it is next found running. */
static void sample_here(struct thread *thread, const ucontext_t *context, struct moment moment,
                        uint64_t due, bool was_watched)
{
    if (due > 0 && thread->schedule.owed > 0) {
        due += thread->schedule.owed;
        thread->schedule.owed = 0;
        was_watched = false;
    }
    if (!was_watched) {
        due += thread->schedule.unwatched;
        thread->schedule.unwatched = 0;
    }
    if (due == 0)
        return;
    sample_running(thread, interrupted_stack(thread, context), moment.now_ns, was_watched ? due : 1,
                   thread->plan.period_ns * (was_watched ? 1 : due));
    thread->held_calls = 0;
}

static void sample_cpu_time(struct thread *thread, const ucontext_t *context, struct moment moment,
                            bool blocked)
{
    struct schedule *schedule = &thread->schedule;
    if (!moment.active)
        return;
    /* The CPU time of our own probes is not the program's. */
    uint64_t since_probe_ns = moment.cpu_ns - schedule->blocked_cpu_ns;
    if (blocked && schedule->blocked_since_ns && since_probe_ns < PROBE_COST_NS) {
        schedule->period_start_ns += since_probe_ns;
        schedule->deadline_ns += since_probe_ns;
    }
    /* A deadline too near to arm the timer for falls within this signal. */
    uint64_t slack_ns = least_delay_ns(schedule) / 2;
    slack_ns = slack_ns < thread->plan.period_ns / 4 ? slack_ns : thread->plan.period_ns / 4;
    sample_here(thread, context, moment, take_due(thread, moment.clock_ns + slack_ns),
                !schedule->parked);
}

static void sample_wall_time(struct thread *thread, const ucontext_t *context, struct moment moment,
                             enum thread_state state)
{
    const struct wait earlier = thread->wait;
    bool watched = !earlier.state || !thread->schedule.parked;
    uint64_t due =
        watched ? take_due(thread, moment.clock_ns) : settle_wait(thread, &earlier, moment);
    if (state == STATE_RUNNING) {
        if (earlier.state)
            publish_wait(thread, NULL);
        sample_here(thread, context, moment, due, watched);
        return;
    }
    struct wait wait = open_wait(thread, interrupted_stack(thread, context), state, moment);
    /* Between two probes that found it blocked, little but the probe itself has run. */
    if (watched || moment.cpu_ns - earlier.since_cpu_ns < PROBE_COST_NS)
        sample_blocked(thread, &wait, moment.now_ns, due);
    else
        thread->schedule.unwatched += due;
}

/* Waking a blocked thread keeps it watched, should its wait be short. It earns that by running. */
static void probe_or_park(struct thread *thread, struct moment moment, bool may_probe)
{
    struct schedule *schedule = &thread->schedule;
    schedule->blocked_since_ns = schedule->blocked_since_ns ?: moment.now_ns;
    schedule->blocked_cpu_ns = moment.cpu_ns;
    if (may_probe && schedule->probes > 0) {
        schedule->probes--;
        arm_for_deadline(thread, moment, thread->plan.wall ? 0 : thread->plan.period_ns / 2);
        return;
    }
    /* In wall mode it may move on to another wait without meeting a tick. */
    if (may_probe && thread->plan.wall)
        arm_for_deadline(thread, moment, moment.now_ns - schedule->blocked_since_ns);
    schedule->parked = true;
}

/* The program gets at least as long as a sample took, however deep its stack. */
static uint64_t cost_of_sample_ns(struct moment begun)
{
    uint64_t elapsed_ns = monotonic_ns() - begun.now_ns;
    bool perhaps_preempted = elapsed_ns > PROBE_COST_NS;
    return perhaps_preempted ? cpu_clock_ns(CLOCK_THREAD_CPUTIME_ID) - begun.cpu_ns : elapsed_ns;
}

static bool tick_is_needed(struct schedule *schedule)
{
    bool overdue = monotonic_ns() >= schedule->expiry_ns + 2 * sampler.tick_ns;
    schedule->parked |= overdue || schedule->set_aside;
    /* A wrapper that stays away for several ticks has been left by a longjmp. */
    if (schedule->set_aside && ++schedule->ticks_aside >= 3)
        schedule->set_aside = false;
    return schedule->parked;
}

void precise_on_signal(struct thread *thread, ucontext_t *context, bool from_tick_timer,
                       struct interrupted_call call)
{
    struct schedule *schedule = &thread->schedule;
    if (from_tick_timer ? !tick_is_needed(schedule) : schedule->set_aside)
        return;
    /* The wait that the wrapper has published may not have begun yet. */
    if (schedule->set_aside && thread->plan.wall)
        return;
    if (from_tick_timer)
        call = NO_CALL;
    bool blocked = call.outcome != CALL_NONE;
    bool too_busy =
        thread->held_calls > MOST_CALLS_PER_TICK * thread->plan.period_ns / sampler.tick_ns;

    struct moment moment = read_moment(thread);
    if (thread->plan.wall)
        sample_wall_time(thread, context, moment,
                         blocked ? state_in_system_call(call.number) ?: STATE_IO : STATE_RUNNING);
    else
        sample_cpu_time(thread, context, moment, blocked);
    restart_call(context, call, &thread->walk.memory);
    if (schedule->set_aside)
        return;

    if (!thread->plan.always_precise && (too_busy || (blocked && call.number != SYS_futex))) {
        if (blocked)
            lockstep_give_up(&thread->lockstep);
        precise_abandon(thread);
    } else if (blocked) {
        /* Each restart of a failed call would begin its time-out anew. */
        probe_or_park(thread, moment, call.outcome == CALL_RESTARTS);
    } else {
        schedule->blocked_since_ns = 0;
        schedule->probes += schedule->probes < MOST_PROBES;
        arm_for_deadline(thread, moment, cost_of_sample_ns(moment));
    }
}
