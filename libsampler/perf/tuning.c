#include "perf/tuning.h"

#include "format/nanoseconds.h"

enum {
    SAMPLES_TO_JUDGE_DEPTH = 100,
    SMALLEST_STACK_COPY = 4096,
    SPEED_UP = 4,
    SHORTEST_PERIOD_NS = 200000, /* a sample then takes a few percent of the program's time */
    PERIODS_TO_JUDGE_COVERAGE = 8,
    MOST_UNSAMPLED_PERCENT = 5,
};

/* The kernel's period cannot be jittered. One that is a little off a round number drifts through
 * any rhythm of the program's, which an exact one could keep step with. */
#define DETUNING 0.9887

struct tuning tuning_at_start(uint32_t rate_hz)
{
    uint64_t period_ns = (uint64_t)(DETUNING * NS_PER_SECOND / rate_hz);
    return (struct tuning){LARGEST_STACK_COPY, period_ns};
}

static void forget_coverage(struct tuner *tuner, const struct tracker *tracker)
{
    tuner->gap_ns = tuner->now_ns;
    tuner->tails_ns = tracker->tails_ns;
    tuner->cpu_ns = tracker->cpu_ns;
    tuner->sampled_ns = tracker->sampled_ns;
}

void tuner_observe(struct tuner *tuner, const struct tracker *tracker, uint64_t time_ns)
{
    tuner->now_ns = time_ns;
    tuner->rings_are_busy |= tracker->events->rings.was_busy;
    if (tracker->has_gaps || tracker->events->rings.was_full || !tracker->active)
        forget_coverage(tuner, tracker);
}

/* The kernel copies only as far as the stack goes, but takes the whole size out of the ring. So the
 * copy shrinks only when the rings fill fast, and grows back at the first stack that it cuts. */
static uint32_t choose_stack_bytes(const struct tuner *tuner, const struct tracker *tracker)
{
    uint32_t now = tracker->events->tuning.stack_bytes;
    uint64_t enough = MAX((2 * tracker->deepest_stack + 7) / 8 * 8, SMALLEST_STACK_COPY);
    if (tracker->needs_more_stack && now < LARGEST_STACK_COPY)
        return LARGEST_STACK_COPY;
    bool knows_depth = tracker->samples - tuner->samples >= SAMPLES_TO_JUDGE_DEPTH;
    return tuner->rings_are_busy && knows_depth && enough <= now / 2 ? enough : now;
}

/* A thread's first sample on each CPU comes only after a whole period there, so short threads would
 * get none. */
static uint64_t choose_period(const struct tuner *tuner, const struct tracker *tracker)
{
    const struct events *events = tracker->events;
    uint64_t now_ns = events->tuning.period_ns, shorter_ns = now_ns / SPEED_UP;
    uint64_t cpu_ns = tracker->cpu_ns - tuner->cpu_ns;
    uint64_t unsampled_ns = cpu_ns - MIN(cpu_ns, tracker->sampled_ns - tuner->sampled_ns);
    /* Threads that live on need a while to come to their first samples. */
    if (tuner->now_ns - tuner->gap_ns < NS_PER_SECOND)
        unsampled_ns = tracker->tails_ns - tuner->tails_ns;
    uint64_t periods = PERIODS_TO_JUDGE_COVERAGE + tracker->cpu_count;
    if (events->request.measure != MEASURE_TIME || shorter_ns < SHORTEST_PERIOD_NS ||
        unsampled_ns < periods * now_ns || unsampled_ns * 100 < MOST_UNSAMPLED_PERCENT * cpu_ns)
        return now_ns;
    uint64_t highest_hz = kernel_setting("perf_event_max_sample_rate", G_MAXINT);
    return 2 * NS_PER_SECOND / shorter_ns > highest_hz ? now_ns : shorter_ns;
}

bool tuner_advise(struct tuner *tuner, struct tracker *tracker, struct tuning *tuning)
{
    if (tuner->gave_up)
        return false;
    const struct tuning now = tracker->events->tuning;
    *tuning = (struct tuning){choose_stack_bytes(tuner, tracker), choose_period(tuner, tracker)};
    tracker->needs_more_stack = false;
    if (tuning->stack_bytes == now.stack_bytes && tuning->period_ns == now.period_ns)
        return false;
    if (tuning->stack_bytes > now.stack_bytes)
        tuner->samples = tracker->samples;
    tuner->rings_are_busy = false;
    forget_coverage(tuner, tracker);
    return true;
}
