/* sprof_bench. Its samples go into the process's recording, under a thread's record that no other
 * reader looks at, so it needs no second sampler and disturbs no profile. */
#include "api/sampler/control.h"

#include "api/sampler/errors.h"
#include "api/sampler/reader.h"
#include "capture/handler/timers.h"
#include "capture/heap/heap.h"
#include "capture/signals/signals.h"
#include "capture/threads/threads.h"
#include "format/zones.h"

#include <errno.h>
#include <stdlib.h>

/* An exception from the body ends the bench, if the program has an unwinder to call us. */
__asm__(".weak __gcc_personality_v0, _Unwind_Resume");

#define DEFAULT_TIME_LIMIT_NS (10 * NS_PER_SECOND)
enum {
    DEFAULT_SAMPLES = 1000,
    DEFAULT_WARM_UP_NS = 50000000,
    USUAL_RATE_HZ = 2000,
    SHORTEST_BATCH_NS = 2000, /* about a hundred readings of the clock */
    OVERHEAD_TRIALS = 100,
    ROOM_FOR_ZONE_EVENTS = 4 << 20, /* as in a recording of this size */
};

struct bench {
    void (*body)(void *);
    void *argument;
    struct sprof_bench_options options;
    uint64_t deadline_ns;
    uint64_t batch;       /* calls between two readings of the clock */
    uint64_t overhead_ns; /* what a batch of no calls takes */

    bool unblocked_sigprof;
    struct bench_run run;
    struct recording_header activity;

    uint64_t allocations, allocated_bytes;
    uint64_t batches, sum_ns, min_ns, max_ns;
    uint64_t histogram[ZONE_BUCKETS];
};

static int take_options(struct sprof_bench_options *options,
                        const struct sprof_bench_options *given)
{
    int result = api_take_options(options, API_SIZES(sprof_bench_options), given);
    options->min_samples = options->min_samples ?: DEFAULT_SAMPLES;
    options->time_limit_ns = options->time_limit_ns ?: DEFAULT_TIME_LIMIT_NS;
    uint64_t tenth_ns = options->time_limit_ns / 10;
    if (!options->warm_up_ns)
        options->warm_up_ns = tenth_ns < DEFAULT_WARM_UP_NS ? tenth_ns : DEFAULT_WARM_UP_NS;
    if (result == 0 && options->warm_up_ns > options->time_limit_ns)
        return api_fail(EINVAL, "warm_up_ns is longer than the time limit");
    return result < 0 ? result : control_check_sampling(options->rate_hz, options->clock);
}

/* Returns the time that the calls took. Only they are sampled, and stacks end at this frame. */
__attribute__((noinline)) static uint64_t call_body(const struct bench *bench, uint64_t calls)
{
    void (*body)(void *) = bench->body;
    void *argument = bench->argument;
    volatile uint64_t start_ns = monotonic_ns();
    struct thread *thread = thread_in_bench();
    if (thread) {
        thread->walk.floor = (uintptr_t)&start_ns;
        __atomic_store_n(&thread->account.muted, false, __ATOMIC_RELEASE);
    }
    while (calls--)
        body(argument);
    if ((thread = thread_in_bench()))
        __atomic_store_n(&thread->account.muted, true, __ATOMIC_RELEASE);
    return monotonic_ns() - start_ns;
}

static uint64_t time_batch(struct bench *bench)
{
    if (bench->options.setup)
        bench->options.setup(bench->argument);
    const struct heap_thread none = {0}, *heap = heap_this_thread() ?: &none;
    uint64_t calls_before = heap->calls, bytes_before = heap_thread_bytes(heap);
    uint64_t took_ns = call_body(bench, bench->batch);
    bench->allocations += heap->calls - calls_before;
    bench->allocated_bytes += heap_thread_bytes(heap) - bytes_before;
    if (bench->options.teardown)
        bench->options.teardown(bench->argument);
    return took_ns > bench->overhead_ns ? took_ns - bench->overhead_ns : 0;
}

/* Also finds the size of a batch. Returns the share of the time that went to the body. */
static double warm_up(struct bench *bench)
{
    bench->overhead_ns = UINT64_MAX;
    for (int i = 0; i < OVERHEAD_TRIALS; i++) {
        uint64_t took_ns = call_body(bench, 0);
        bench->overhead_ns = took_ns < bench->overhead_ns ? took_ns : bench->overhead_ns;
    }
    bool may_batch = !bench->options.setup && !bench->options.teardown;
    uint64_t start_ns = monotonic_ns(), body_ns = 0, elapsed_ns, quick = 0;
    do {
        uint64_t took_ns = time_batch(bench);
        body_ns += took_ns;
        /* A body that is only sometimes quick is timed singly, so that its slow calls show. */
        quick = took_ns < SHORTEST_BATCH_NS ? quick + 1 : 0;
        if (may_batch && quick == 16) {
            bench->batch *= 2;
            quick = 0;
        }
        elapsed_ns = monotonic_ns() - start_ns;
    } while (elapsed_ns < bench->options.warm_up_ns);
    return (double)body_ns / elapsed_ns;
}

/* A higher rate disturbs the timings more, so it is for when the usual one would take over half of
 * the time that is left. */
static uint32_t choose_rate(const struct bench *bench, double body_share)
{
    uint64_t now_ns = monotonic_ns();
    double left_ns = bench->deadline_ns > now_ns ? bench->deadline_ns - now_ns : 0;
    double needed_hz =
        2.0 * bench->options.min_samples * NS_PER_SECOND / (left_ns * body_share + 1);
    return needed_hz < USUAL_RATE_HZ ? USUAL_RATE_HZ
           : needed_hz < RATE_MAX_HZ ? (uint32_t)needed_hz
                                     : RATE_MAX_HZ;
}

/* What can be known to fail does so before the body is called. */
static int prepare(void)
{
    WITH_READER(reader);
    WITH_SESSION();
    return reader.ops
               ? control_create_recording(&(struct settings){.heap = heap_this_thread() != NULL})
               : -ELIBACC;
}

static int begin_sampling(struct bench *bench, uint32_t rate_hz)
{
    WITH_SESSION();
    signals_take_sigprof();
    bench->run =
        (struct bench_run){0, (enum sampling_clock)bench->options.clock, rate_hz, monotonic_ns()};
    bench->activity.window_end_ns = UINT64_MAX;
    bench->activity.capacity = ROOM_FOR_ZONE_EVENTS;
    const struct plan plan = {.period_ns = NS_PER_SECOND / rate_hz,
                              .wall = bench->options.clock == SPROF_CLOCK_WALL,
                              .tick_ns = sampler.tick_ns,
                              .timer = TIMER_PRECISE};
    struct thread *thread = thread_begin_bench(&plan, &bench->activity);
    if (!thread)
        return api_fail(ENOMEM, "there is no memory for sampling");
    bench->unblocked_sigprof =
        change_signal_mask(SIG_UNBLOCK, SIGNAL_BIT(SIGPROF)) & SIGNAL_BIT(SIGPROF);
    thread->walk.body = (uintptr_t)bench->body;
    bench->run.thread = thread->writer.ref;
    if (!uses_precise_timer(thread))
        return api_fail(EAGAIN, "cannot create a timer; raise ulimit -i");
    return thread->writer.ref ? 0
                              : api_fail(ENOSPC, "the recording is full; call sprof_clear first");
}

static void add_timing(struct bench *bench, uint64_t took_ns)
{
    bench->min_ns = !bench->batches || took_ns < bench->min_ns ? took_ns : bench->min_ns;
    bench->max_ns = took_ns > bench->max_ns ? took_ns : bench->max_ns;
    bench->sum_ns += took_ns;
    bench->batches++;
    bench->histogram[zone_bucket_of(took_ns)]++;
}

static int measure(struct bench *bench)
{
    /* One sample more, since a reader clips a first wait to the start of the recording. */
    const struct thread *thread;
    bench->allocations = bench->allocated_bytes = 0;
    do
        add_timing(bench, time_batch(bench));
    while ((thread = thread_in_bench()) &&
           __atomic_load_n(&thread->account.sample_count, __ATOMIC_RELAXED) <=
               bench->options.min_samples &&
           monotonic_ns() < bench->deadline_ns);
    return thread ? 0 : api_fail(ECHILD, "the body forked, and the bench goes on in the parent");
}

static uint64_t median_batch_ns(const struct bench *bench)
{
    uint32_t bucket = 0;
    for (uint64_t seen = bench->histogram[0]; 2 * seen < bench->batches;)
        seen += bench->histogram[++bucket];
    uint64_t middle_ns = zone_bucket_middle_ns(bucket);
    return middle_ns < bench->min_ns   ? bench->min_ns
           : middle_ns > bench->max_ns ? bench->max_ns
                                       : middle_ns;
}

/* In one step, since nobody may clear the recording while a thread is in a bench. */
static int end_and_read(const struct bench *bench, const struct reader_ops *ops,
                        sprof_profile **profile)
{
    WITH_SESSION();
    thread_end_bench();
    int result = control_read_recording(ops, &bench->run, profile);
    control_tidy_recording();
    return result;
}

static int make_profile(const struct bench *bench, sprof_profile **profile)
{
    WITH_READER(reader);
    int result = end_and_read(bench, reader.ops, profile);
    double batch = bench->batch;
    const struct sprof_timings timings = {
        .calls = bench->batches * bench->batch,
        .calls_per_batch = bench->batch,
        .min_ns = bench->min_ns / batch,
        .median_ns = median_batch_ns(bench) / batch,
        .mean_ns = bench->sum_ns / batch / bench->batches,
        .max_ns = bench->max_ns / batch,
        .has_heap = heap_this_thread() != NULL,
        .allocations = bench->allocations / batch / bench->batches,
        .allocated_bytes = bench->allocated_bytes / batch / bench->batches};
    if (result == 0)
        reader.ops->finish_bench(*profile, &timings);
    return result;
}

static void destroy(struct bench *const *owner)
{
    struct bench *bench = *owner;
    thread_end_bench();
    if (bench && bench->unblocked_sigprof)
        change_signal_mask(SIG_BLOCK, SIGNAL_BIT(SIGPROF));
    free(bench);
}

int sprof_bench(void (*body)(void *), void *argument, const struct sprof_bench_options *options,
                sprof_profile **profile)
{
    if (profile)
        *profile = NULL;
    if (!body || !profile)
        return api_fail(EINVAL, "sprof_bench needs a body, and a place for the profile");
    if (thread_in_bench())
        return api_fail(EBUSY, "this thread is in sprof_bench already");
    struct bench *bench __attribute__((cleanup(destroy))) = calloc(1, sizeof *bench);
    if (!bench)
        return api_fail(ENOMEM, "there is no memory for the timings");
    int result = take_options(&bench->options, options);
    if (result < 0 || (result = prepare()) < 0)
        return result;
    bench->body = body;
    bench->argument = argument;
    bench->batch = 1;
    if (__builtin_add_overflow(monotonic_ns(), bench->options.time_limit_ns, &bench->deadline_ns))
        bench->deadline_ns = UINT64_MAX;

    double body_share = warm_up(bench);
    result = begin_sampling(bench, bench->options.rate_hz ?: choose_rate(bench, body_share));
    if (result < 0 || (result = measure(bench)) < 0)
        return result;
    return make_profile(bench, profile);
}
