#include "perf/tuning.h"

#include "format/nanoseconds.h"

enum {
    SAMPLES_TO_JUDGE_DEPTH = 100,
    SMALLEST_STACK_COPY = 4096,
    SPEED_UP = 4,
    SHORTEST_PERIOD_NS = 200000, /* a sample then takes a few percent of the program's time */
    PERIODS_TO_JUDGE_COVERAGE = 8,
    MOST_UNSAMPLED_PERCENT = 5,
    FIRST_FAULT_PERIOD = 31,
    MOST_EVENT_SAMPLES_A_SECOND = 20000,
    FEW_SAMPLES = 5, /* in a second, or in a thread's life */
};

/* Primes, so as to keep step with no loop. The kernel could fit the period of a software event by
 * itself, but then reports weights that are out by orders of magnitude. */
static const uint32_t event_periods[] = {1, 7, FIRST_FAULT_PERIOD, 127, 509, 2039, 8191};

/* The kernel's period cannot be jittered. One that is a little off a round number drifts through
 * any rhythm of the program's, which an exact one could keep step with. */
#define DETUNING 0.9887

struct tuning tuning_at_start(const struct perf_request *request)
{
    uint32_t event_period = request->measure == MEASURE_PAGE_FAULTS
                                ? FIRST_FAULT_PERIOD
                                : request->measure == MEASURE_CONTEXT_SWITCHES;
    uint64_t period_ns = (uint64_t)(DETUNING * NS_PER_SECOND / request->rate_hz);
    return (struct tuning){LARGEST_STACK_COPY, period_ns, event_period};
}

void tuner_observe(struct tuner *tuner, const struct tracker *tracker, uint64_t time_ns)
{
    tuner->now = (struct tuner_mark){time_ns,         tracker->samples,    tracker->ended_threads,
                                     tracker->cpu_ns, tracker->sampled_ns, tracker->tails_ns};
    bool has_gaps = tracker->has_gaps || tracker->events->rings.was_full;
    tuner->rings_are_busy |= tracker->events->rings.was_busy;
    tuner->had_gaps |= has_gaps;
    if (has_gaps || !tracker->active)
        tuner->last_gap = tuner->now;
    if (!tracker->active)
        tuner->last_change = tuner->now;
}

/* The kernel copies only as far as the stack goes, but takes the whole size out of the ring. So the
 * copy shrinks only when the rings fill fast, and grows back at the first stack that it cuts. */
static uint32_t choose_stack_bytes(const struct tuner *tuner, const struct tracker *tracker)
{
    uint32_t now = tracker->events->tuning.stack_bytes;
    uint64_t enough = MAX((2 * tracker->deepest_stack + 7) / 8 * 8, SMALLEST_STACK_COPY);
    if (tracker->needs_more_stack && now < LARGEST_STACK_COPY)
        return LARGEST_STACK_COPY;
    bool knows_depth = tuner->now.samples - tuner->last_growth.samples >= SAMPLES_TO_JUDGE_DEPTH;
    return tuner->rings_are_busy && knows_depth && enough <= now / 2 ? enough : now;
}

/* A thread's first sample on each CPU comes only after a whole period there, so short threads would
 * get none. */
static uint64_t choose_period(const struct tuner *tuner, const struct tracker *tracker)
{
    const struct events *events = tracker->events;
    uint64_t now_ns = events->tuning.period_ns, shorter_ns = now_ns / SPEED_UP;
    const struct tuner_mark *now = &tuner->now, *then = &tuner->last_gap;
    uint64_t cpu_ns = now->cpu_ns - then->cpu_ns;
    uint64_t unsampled_ns = cpu_ns - MIN(cpu_ns, now->sampled_ns - then->sampled_ns);
    /* Threads that live on need a while to come to their first samples. */
    if (now->time_ns - then->time_ns < NS_PER_SECOND)
        unsampled_ns = now->tails_ns - then->tails_ns;
    uint64_t periods = PERIODS_TO_JUDGE_COVERAGE + tracker->cpu_count;
    if (events->request.measure != MEASURE_TIME || shorter_ns < SHORTEST_PERIOD_NS ||
        unsampled_ns < periods * now_ns || unsampled_ns * 100 < MOST_UNSAMPLED_PERCENT * cpu_ns)
        return now_ns;
    uint64_t highest_hz = kernel_setting("perf_event_max_sample_rate", G_MAXINT);
    return 2 * NS_PER_SECOND / shorter_ns > highest_hz ? now_ns : shorter_ns;
}

static bool events_are_sparse(struct tuner *tuner, const struct events *events, uint64_t samples)
{
    const struct tuner_mark *now = &tuner->now, *then = &tuner->last_change;
    uint64_t ended = now->ended_threads - then->ended_threads;
    if (ended >= 2 * (uint64_t)FEW_SAMPLES && samples < FEW_SAMPLES * ended)
        return true;
    if (now->time_ns - MAX(then->time_ns, tuner->counted_ns) < NS_PER_SECOND)
        return false;
    tuner->counted_ns = now->time_ns;
    /* A process that has none at all may be about to have a flood. */
    return samples < FEW_SAMPLES * ((now->time_ns - then->time_ns) / NS_PER_SECOND) &&
           events_count(events).events > 0;
}

static uint32_t choose_event_period(struct tuner *tuner, const struct events *events)
{
    uint32_t period = events->tuning.event_period, level = 0;
    if (!period)
        return 0;
    while (event_periods[level] != period)
        level++;
    uint64_t samples = tuner->now.samples - tuner->last_change.samples;
    uint64_t elapsed_ns = tuner->now.time_ns - tuner->last_change.time_ns;
    /* A short burst is for the rings to take. */
    bool floods = samples >= MOST_EVENT_SAMPLES_A_SECOND / 10 &&
                  samples * NS_PER_SECOND / MOST_EVENT_SAMPLES_A_SECOND > elapsed_ns;
    if ((floods || tuner->had_gaps) && level + 1 < G_N_ELEMENTS(event_periods))
        return tuner->least_event_period = event_periods[level + 1];
    bool may_shorten = level > 0 && event_periods[level - 1] >= tuner->least_event_period;
    return may_shorten && events_are_sparse(tuner, events, samples) ? event_periods[level - 1]
                                                                    : period;
}

bool tuner_advise(struct tuner *tuner, struct tracker *tracker, struct tuning *tuning)
{
    if (tuner->gave_up)
        return false;
    const struct tuning now = *tuning = tracker->events->tuning;
    tuning->stack_bytes = choose_stack_bytes(tuner, tracker);
    tuning->period_ns = choose_period(tuner, tracker);
    if (tuning->stack_bytes >= now.stack_bytes)
        tuning->event_period = choose_event_period(tuner, tracker->events);
    tracker->needs_more_stack = false;
    if (tuning->stack_bytes == now.stack_bytes && tuning->period_ns == now.period_ns &&
        tuning->event_period == now.event_period)
        return false;
    if (tuning->stack_bytes > now.stack_bytes)
        tuner->last_growth = tuner->now;
    tuner->rings_are_busy = tuner->had_gaps = false;
    tuner->last_change = tuner->last_gap = tuner->now;
    return true;
}
