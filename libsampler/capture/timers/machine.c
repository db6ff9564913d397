#include "capture/timers/machine.h"

enum {
    MOST_PERIODS_UNSHOWN = 8,
    SLOW_TICKS = 16,
    PROBED_PERIODS = 16,
    MOST_WAITS_COUNTED = 8,
    PROBE_CPU_NS = 40000, /* waking a blocked thread takes less than this */
    LEAST_DELAY_NS = 2000,
    FIRST_LATENCY_NS = 20000,
    TICKS_PER_PREEMPTION = 8, /* a guess at the most that one keeps a thread off its core */
};

static uint64_t min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static uint64_t random_below(struct timer_machine *machine, uint64_t bound)
{
    machine->random = machine->random * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint64_t)((__uint128_t)machine->random * bound >> 64);
}

/* count * part / whole, rounded at random so that it is right on average. */
static uint64_t share_of(struct timer_machine *machine, uint64_t count, uint64_t part,
                         uint64_t whole)
{
    if (part >= whole)
        return count;
    double dither = (double)random_below(machine, 1024) / 1024;
    return min(count, (uint64_t)((double)count * (double)part / (double)whole + dither));
}

static void begin_period(struct timer_machine *machine, uint64_t start_ns)
{
    machine->period_start_ns = start_ns;
    machine->deadline_ns = start_ns + 1 + random_below(machine, machine->plan.period_ns);
}

/* The time between the old start and the new one has no deadline, so it is owed. */
static void skip_to_period(struct timer_machine *machine, uint64_t start_ns)
{
    machine->owed_ns += (int64_t)(start_ns - machine->period_start_ns);
    begin_period(machine, start_ns);
}

/* How many deadlines have passed by then. */
static uint64_t take_due(struct timer_machine *machine, uint64_t clock_ns)
{
    uint64_t period_ns = machine->plan.period_ns, due = 0;
    while (machine->deadline_ns <= clock_ns) {
        uint64_t periods = (clock_ns - machine->period_start_ns) / period_ns ?: 1;
        begin_period(machine, machine->period_start_ns + periods * period_ns);
        due += periods;
    }
    return due;
}

/* What is owed, or was overpaid, is spread over several samples, so that no line gets it all. */
static void add_running(struct timer_machine *machine, struct timer_actions *actions,
                        uint64_t count, uint64_t weight_ns)
{
    int64_t period_ns = (int64_t)machine->plan.period_ns, extra_ns = 0;
    if (count == 1 && machine->owed_ns > 2 * period_ns)
        extra_ns = period_ns;
    else if (count == 1 && machine->owed_ns < -2 * period_ns)
        extra_ns = -period_ns / 2;
    machine->owed_ns -= extra_ns;
    actions->running = count;
    actions->weight_ns = weight_ns + extra_ns;
}

/* A thread that nothing watched has been found running: that is all there is to go by. */
static void add_all_owed(struct timer_machine *machine, struct timer_actions *actions)
{
    if (machine->owed_ns < (int64_t)machine->plan.period_ns / 2)
        return;
    actions->running = 1;
    actions->weight_ns = machine->owed_ns;
    machine->owed_ns = 0;
}

/* The smaller of two, since either may include a preemption. */
static uint64_t usual_took_ns(const struct timer_machine *machine)
{
    return min(machine->took_ns[0], machine->took_ns[1]);
}

/* Lets the program run between two signals, however deep its stack or slow its tracer. */
static uint64_t least_delay_ns(const struct timer_machine *machine)
{
    return LEAST_DELAY_NS + 2 * usual_took_ns(machine);
}

static uint64_t lateness_ns(const struct timer_machine *machine, const struct timer_event *event)
{
    return excess(event->at.now_ns, machine->expiry_ns ?: machine->last.now_ns);
}

static bool is_on_time(const struct timer_machine *machine, const struct timer_event *event)
{
    return lateness_ns(machine, event) <= 5 * machine->latency_ns / 2;
}

static uint64_t ran_ns(const struct timer_machine *machine, const struct timer_event *event)
{
    return excess(event->at.cpu_ns, machine->last.cpu_ns);
}

static uint64_t off_core_ns(const struct timer_machine *machine, const struct timer_event *event)
{
    return excess(event->at.now_ns - machine->last.now_ns, ran_ns(machine, event));
}

static bool is_signal(const struct timer_event *event)
{
    return event->kind == EVENT_TICK || event->kind == EVENT_EXPIRY;
}

static bool finds_blocked(const struct timer_event *event)
{
    return event->place >= PLACE_WRAPPED_WAIT;
}

static void sample_unwatched_cpu_time(struct timer_machine *machine,
                                      const struct timer_event *event,
                                      struct timer_actions *actions)
{
    uint64_t period_ns = machine->plan.period_ns, unwatched_ns = ran_ns(machine, event);
    bool probing = machine->state == TIMERS_PROBING;
    machine->period_start_ns += unwatched_ns;
    machine->deadline_ns += unwatched_ns;
    /* The CPU time of our own probes is not the program's. */
    if (!probing || !finds_blocked(event) || unwatched_ns >= PROBE_CPU_NS)
        machine->owed_ns += (int64_t)unwatched_ns;
    if (finds_blocked(event))
        return;
    if (!probing && event->kind == EVENT_TICK) {
        add_all_owed(machine, actions);
    } else if (probing && event->kind == EVENT_EXPIRY && is_on_time(machine, event)) {
        /* Probes come at random, once a period, so one that finds it running is a fair sample. */
        skip_to_period(machine, event->at.cpu_ns + period_ns / 2);
        machine->owed_ns -= (int64_t)period_ns;
        add_running(machine, actions, 1, period_ns);
    }
}

static void sample_cpu_time(struct timer_machine *machine, const struct timer_event *event,
                            struct timer_actions *actions)
{
    uint64_t period_ns = machine->plan.period_ns;
    /* Time in a call is the call's, unless one of the program's handlers ran meanwhile. */
    bool in_call = machine->state == TIMERS_IN_CALL && !is_signal(event) && !event->interrupted;
    if (machine->state == TIMERS_PAUSED || event->recording != RECORDING_ACTIVE) {
        begin_period(machine, event->at.cpu_ns);
    } else if (machine->state == TIMERS_AIMED || in_call) {
        /* A deadline too near to aim at falls within this signal. */
        uint64_t slack_ns = is_signal(event) ? min(least_delay_ns(machine) / 2, period_ns / 4) : 0;
        add_running(machine, actions, take_due(machine, event->at.cpu_ns + slack_ns), period_ns);
    } else {
        sample_unwatched_cpu_time(machine, event, actions);
    }
}

/* Nothing has looked at the thread since its wait was opened. Its CPU clock says how much it ran.
 */
static void settle_wait(struct timer_machine *machine, const struct timer_event *event,
                        struct timer_actions *actions, uint64_t due)
{
    uint64_t running_ns = ran_ns(machine, event), period_ns = machine->plan.period_ns;
    if (finds_blocked(event) && running_ns < PROBE_CPU_NS)
        running_ns = 0;
    uint64_t running =
        share_of(machine, due, running_ns, excess(event->at.now_ns, machine->last.now_ns));
    actions->waited = due - running;
    if (machine->state == TIMERS_IN_CALL && event->kind == EVENT_RETURN) {
        add_running(machine, actions, running, period_ns);
        return;
    }
    machine->owed_ns += (int64_t)(running * period_ns);
    if (is_signal(event) && !finds_blocked(event))
        add_all_owed(machine, actions);
}

/* A signal is late if the thread was in the kernel, waiting for a core, or in a wait that signals
 * do not end. The CPU clock tells the first from the others, and the kernel's counts tell those. */
static void split_lateness(struct timer_machine *machine, const struct timer_event *event,
                           struct timer_actions *actions, uint64_t due)
{
    uint64_t away = is_on_time(machine, event)
                        ? 0
                        : share_of(machine, due, off_core_ns(machine, event),
                                   lateness_ns(machine, event) - machine->latency_ns);
    bool has_blocked = event->at.blocks != machine->last.blocks;
    bool was_preempted = event->at.preemptions != machine->last.preemptions;
    bool waited = has_blocked && event->place != PLACE_CODE &&
                  (!was_preempted || event->place != PLACE_KERNEL);
    /* Reading its CPU clock can cost a thread its core, so a signal that came on time seems late.
     * It then ran for only a part of that period, and its clock says how many such count. */
    bool came_on_time = event->kind == EVENT_EXPIRY && event->came_ns &&
                        excess(event->came_ns, machine->expiry_ns) <= 3 * machine->latency_ns;
    if (came_on_time && away && away == due && machine->unshown_ns > 0)
        away--;
    actions->blocked = waited ? away : 0;
    actions->runnable = waited ? 0 : away;
    add_running(machine, actions, due - away, machine->plan.period_ns);
}

static void sample_present_state(struct timer_machine *machine, const struct timer_event *event,
                                 struct timer_actions *actions, uint64_t due)
{
    machine->unshown_ns += (int64_t)ran_ns(machine, event);
    /* A signal can also end a call that has not had to wait. */
    if (finds_blocked(event) && event->at.blocks != machine->last.blocks)
        actions->blocked = due;
    else
        split_lateness(machine, event, actions, due);
    int64_t most_ns = (int64_t)(MOST_PERIODS_UNSHOWN * machine->plan.period_ns);
    int64_t left_ns = machine->unshown_ns - (int64_t)(actions->running * machine->plan.period_ns);
    machine->unshown_ns = left_ns > most_ns ? most_ns : left_ns < -most_ns ? -most_ns : left_ns;
}

static void sample_wall_time(struct timer_machine *machine, const struct timer_event *event,
                             struct timer_actions *actions)
{
    enum timer_state state = machine->state;
    if (!machine->waiting && (state == TIMERS_PARKED || state == TIMERS_PAUSED))
        begin_period(machine, event->at.active_ns);
    uint64_t due = take_due(machine, event->at.active_ns);
    if (machine->waiting && (state != TIMERS_PROBING || event->kind != EVENT_EXPIRY))
        settle_wait(machine, event, actions, due);
    else
        sample_present_state(machine, event, actions, due);
    actions->opens_wait = finds_blocked(event) || event->kind == EVENT_CALL;
    machine->waiting = actions->opens_wait ||
                       (machine->waiting && is_signal(event) && event->place == PLACE_UNARMED_CALL);
}

static void set_precise(struct timer_machine *machine, const struct timer_event *event,
                        struct timer_actions *actions, uint64_t delay_ns)
{
    if (delay_ns && delay_ns < least_delay_ns(machine))
        delay_ns = least_delay_ns(machine);
    actions->precise = (struct timer_setting){delay_ns || machine->expiry_ns, delay_ns, 0};
    machine->expiry_ns = delay_ns ? event->at.now_ns + delay_ns : 0;
}

/* In wall mode a pause may end while the thread is blocked, so its waits must still be found. */
static uint64_t time_to_deadline_ns(const struct timer_machine *machine,
                                    const struct timer_event *event)
{
    if (event->recording != RECORDING_ACTIVE)
        return machine->plan.tick_ns;
    uint64_t clock_ns = machine->plan.wall ? event->at.active_ns : event->at.cpu_ns;
    return excess(machine->deadline_ns, clock_ns) ?: 1;
}

static enum timer_state probe_or_park(struct timer_machine *machine,
                                      const struct timer_event *event,
                                      struct timer_actions *actions)
{
    const struct plan *plan = &machine->plan;
    uint64_t blocked_ns = event->at.now_ns - machine->blocked_since_ns;
    if (blocked_ns >= PROBED_PERIODS * plan->period_ns) {
        /* In wall mode it may move on to another wait without meeting a tick. */
        set_precise(machine, event, actions, plan->wall ? blocked_ns : 0);
        return TIMERS_PARKED;
    }
    set_precise(machine, event, actions,
                plan->wall ? time_to_deadline_ns(machine, event)
                           : plan->period_ns / 2 + random_below(machine, plan->period_ns));
    return TIMERS_PROBING;
}

/* Sets the precise timer for what follows the event. */
static enum timer_state next_state(struct timer_machine *machine, const struct timer_event *event,
                                   struct timer_actions *actions)
{
    bool wall = machine->plan.wall;
    machine->blocked_since_ns =
        event->place == PLACE_OTHER_WAIT ? machine->blocked_since_ns ?: event->at.now_ns : 0;
    if (event->recording == RECORDING_OVER || (event->recording == RECORDING_PAUSED && !wall)) {
        set_precise(machine, event, actions, 0);
        return TIMERS_PAUSED;
    }
    if (event->place == PLACE_OTHER_WAIT)
        return probe_or_park(machine, event, actions);
    if (event->place >= PLACE_UNARMED_CALL) {
        set_precise(machine, event, actions, 0);
        return event->place == PLACE_TIMED_WAIT ? TIMERS_PARKED : TIMERS_IN_CALL;
    }
    /* The wrapper masks the signal, so the timer may run on. */
    if (event->kind == EVENT_CALL)
        return TIMERS_IN_CALL;
    bool still_aimed = machine->state == TIMERS_IN_CALL && machine->expiry_ns > event->at.now_ns &&
                       machine->expiry_ns - event->at.now_ns <= time_to_deadline_ns(machine, event);
    if (!still_aimed)
        set_precise(machine, event, actions, time_to_deadline_ns(machine, event));
    return TIMERS_AIMED;
}

static void set_tick_watch(struct timer_machine *machine, struct timer_actions *actions, bool slow)
{
    uint64_t interval_ns = machine->plan.tick_ns * (slow ? SLOW_TICKS : 1);
    actions->tick = (struct timer_setting){true, slow ? interval_ns : 1, interval_ns};
    machine->tick_is_slow = slow;
}

/* It fires on one of the first period's ticks, each as likely as the next, which gives even the
 * briefest threads their true time. */
static void use_tick(struct timer_machine *machine, uint64_t cpu_ns, struct timer_actions *actions)
{
    const struct plan *plan = &machine->plan;
    if (machine->period_start_ns < cpu_ns)
        skip_to_period(machine, cpu_ns);
    uint64_t ticks = random_below(machine, plan->period_ns) / plan->tick_ns;
    actions->tick = (struct timer_setting){
        true, machine->period_start_ns - cpu_ns + ticks * plan->tick_ns + 1, plan->period_ns};
    machine->state = TIMERS_ON_TICK;
}

static void review(struct timer_machine *machine, const struct timer_event *event,
                   struct timer_actions *actions)
{
    uint64_t cpu_ns = event->at.cpu_ns, period_ns = machine->plan.period_ns;
    bool is_precise = machine->state != TIMERS_ON_TICK;
    bool precise = choice_review(&machine->choice, machine->plan.tick_ns, is_precise,
                                 event->at.now_ns, cpu_ns, &event->review);
    if (is_precise && !precise) {
        set_precise(machine, event, actions, 0);
        use_tick(machine, cpu_ns, actions);
    } else if (precise && !is_precise) {
        /* It goes on from where the tick's samples end, and owes what they have missed. */
        uint64_t missed = excess(cpu_ns, machine->period_start_ns) / period_ns;
        skip_to_period(machine, machine->period_start_ns + missed * period_ns);
        machine->owed_ns += (int64_t)(take_due(machine, cpu_ns) * period_ns);
        machine->last = event->at;
        machine->state = next_state(machine, event, actions);
        set_tick_watch(machine, actions, machine->state == TIMERS_AIMED);
    }
}

/* All the time off the core if the thread never blocked, and otherwise a guess. */
static uint64_t time_queued_ns(const struct timer_machine *machine, const struct timer_event *event)
{
    uint64_t blocks = event->at.blocks - machine->last.blocks;
    uint64_t preemptions = event->at.preemptions - machine->last.preemptions;
    uint64_t off_ns = off_core_ns(machine, event);
    if (blocks == 0)
        return preemptions ? off_ns : 0;
    return min(off_ns / (blocks + preemptions), TICKS_PER_PREEMPTION * machine->plan.tick_ns) *
           preemptions;
}

static void count_waste(struct timer_machine *machine, const struct timer_event *event,
                        const struct timer_actions *actions)
{
    /* Where several waits pass between two signals, many more signals will be wasted. */
    uint64_t waits = min(event->at.blocks - machine->last.blocks ?: 1, MOST_WAITS_COUNTED);
    if (event->kind == EVENT_EXPIRY && !actions->running)
        machine->choice.wasted +=
            machine->state == TIMERS_PROBING ? WASTED_PROBE : waits * WASTED_SIGNAL;
    else if (event->kind == EVENT_CALL)
        machine->choice.wasted += WASTED_SIGNAL;
}

/* It drifts towards the median, leaving out signals that have clearly waited for a core. */
static void learn_latency(struct timer_machine *machine, const struct timer_event *event)
{
    uint64_t late_ns = lateness_ns(machine, event), usual_ns = machine->latency_ns;
    if (event->place != PLACE_CODE ||
        (!is_on_time(machine, event) && off_core_ns(machine, event) > usual_ns))
        return;
    machine->latency_ns += late_ns < usual_ns ? -(usual_ns / 16) : usual_ns / 16 + 1;
}

/* Returns false for an event that says nothing new. */
static bool step_precise(struct timer_machine *machine, const struct timer_event *event,
                         struct timer_actions *actions)
{
    if (event->kind == EVENT_TICK && machine->state == TIMERS_AIMED) {
        uint64_t delay_ns = excess(machine->expiry_ns, machine->last.now_ns);
        if (ran_ns(machine, event) < delay_ns + 2 * machine->plan.tick_ns) {
            if (!machine->tick_is_slow)
                set_tick_watch(machine, actions, true);
            return false;
        }
    }
    /* This one was on its way when the timer was disarmed. */
    if (event->kind == EVENT_EXPIRY && !machine->expiry_ns)
        return false;

    if (machine->plan.wall)
        sample_wall_time(machine, event, actions);
    else
        sample_cpu_time(machine, event, actions);
    count_waste(machine, event, actions);
    if (event->kind == EVENT_EXPIRY && event->at.now_ns >= machine->expiry_ns) {
        learn_latency(machine, event);
        machine->expiry_ns = 0;
    }
    machine->state = next_state(machine, event, actions);
    if (machine->state != TIMERS_AIMED && machine->tick_is_slow)
        set_tick_watch(machine, actions, false);
    return true;
}

static bool step_on_tick(struct timer_machine *machine, const struct timer_event *event,
                         struct timer_actions *actions)
{
    if (event->kind != EVENT_TICK)
        return false;
    uint64_t weight_ns = machine->plan.period_ns * (1 + (uint64_t)event->overruns);
    machine->period_start_ns += weight_ns;
    if (event->recording == RECORDING_ACTIVE)
        add_running(machine, actions, 1, weight_ns);
    return true;
}

struct timer_actions timers_begin(struct timer_machine *machine, const struct plan *plan,
                                  const struct moment *at, uint64_t seed)
{
    *machine = (struct timer_machine){
        .plan = *plan, .last = *at, .random = seed, .latency_ns = FIRST_LATENCY_NS};
    struct timer_actions actions = {0};
    begin_period(machine, plan->wall ? at->active_ns : at->cpu_ns);
    if (plan->timer == TIMER_PRECISE) {
        machine->state = TIMERS_PARKED;
        set_tick_watch(machine, &actions, false);
    } else {
        use_tick(machine, at->cpu_ns, &actions);
    }
    return actions;
}

struct timer_actions timers_step(struct timer_machine *machine, const struct timer_event *event)
{
    struct timer_actions actions = {0};
    bool on_tick = machine->state == TIMERS_ON_TICK;
    if (event->kind == EVENT_REVIEW) {
        review(machine, event, &actions);
        return actions;
    }
    if (event->kind == EVENT_PARK) {
        if (!on_tick) {
            set_precise(machine, event, &actions, 0);
            set_tick_watch(machine, &actions, false);
            machine->state = TIMERS_PARKED;
        }
        return actions;
    }
    if (event->last_took_ns) {
        machine->took_ns[1] = machine->took_ns[0];
        machine->took_ns[0] = event->last_took_ns;
    }
    if ((on_tick ? step_on_tick : step_precise)(machine, event, &actions)) {
        actions.queued_ns = time_queued_ns(machine, event);
        machine->last = event->at;
    }
    actions.cost_ns = usual_took_ns(machine) + (event->kind == EVENT_EXPIRY) * machine->latency_ns;
    machine->choice.exposed |= event->exposed;
    actions.wants_review = machine->plan.timer == TIMER_AUTO &&
                           (event->exposed || choice_is_due(&machine->choice, machine->plan.tick_ns,
                                                            event->at.cpu_ns));
    return actions;
}
