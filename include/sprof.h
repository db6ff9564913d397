/* sprof: a sampling profiler with timed zones. This header is the reference for its C API.
 *
 *     sprof_profile *profile;
 *     sprof_start(NULL);
 *     work();
 *     sprof_stop();
 *     sprof_retrieve(&profile);
 *     sprof_print(profile, stdout, NULL);
 *     sprof_profile_free(profile);
 *
 * Build as C99, C++11 or later, with -g and `pkg-config --cflags --libs sprof` (or -lsampler).
 *
 * These rules hold for every call:
 *   - It returns 0 or a negative errno, and sprof_error() then has the cause in words. It never
 *     prints or exits on its own. A NULL where none is allowed gives -EINVAL.
 *   - Any thread may make it, also in a forked child. A signal handler may not.
 *   - Set a struct's `size` to its sizeof, for results as well as for options, so that later
 *     releases can add members. A zero option means its default; NULL means all defaults.
 *     Options with a size of 0 are taken to have the first release's members.
 *   - Strings in results belong to the profile, and last until it is freed. What is unknown is NULL
 *     or 0. Times are nanoseconds. */
#ifndef SPROF_H
#define SPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Why this thread's last failed call failed, or "". Lasts until its next one fails. */
const char *sprof_error(void);

/* ---- Recording ------------------------------------------------------------------------------- */

enum sprof_clock {
    SPROF_CLOCK_CPU, /* time on a CPU */
    SPROF_CLOCK_WALL /* time spent blocked as well */
};

enum sprof_timer { SPROF_TIMER_AUTO, SPROF_TIMER_TICK, SPROF_TIMER_PRECISE };

/* As the options of `sprof run`. The SPROF_ variables play no part in them. */
struct sprof_options {
    size_t size;
    uint32_t rate_hz; /* samples a second on each thread, up to 20,000; by default the tick rate */
    enum sprof_clock clock;
    enum sprof_timer timer;
    uint64_t max_size; /* bytes that the recording may grow to; by default 1 GiB */
    /* The heap is recorded too if the program is linked with -lsampler-heap, ahead of any
     * allocator. This is as --heap-interval; without that library it gives -ELIBACC. */
    uint64_t heap_interval;
};

/* Starts to sample every thread, running or yet to come, and to time zones. After sprof_stop, adds
 * to the same samples.
 *
 * Under `sprof run`, LD_PRELOAD or SPROF_OUTPUT there is a recording already, with its own options.
 * Start and stop then resume and pause it; `sprof run --paused` waits for the first start.
 *
 * -EALREADY: it was started, and not stopped since.
 * -EBUSY: the samples so far have another rate or clock, so call sprof_clear first; or max_size is
 * not that of the first start, which fixes it (as does sprof_bench, at the default). */
int sprof_start(const struct sprof_options *options);

/* -EALREADY: nothing is being recorded. */
int sprof_stop(void);

/* Forgets the samples and zone timings so far, whether running or stopped. Profiles that were
 * retrieved stay as they are.
 *
 * -EBUSY: the recording belongs to `sprof run --rotate`, or a sprof_bench is under way. */
int sprof_clear(void);

/* Names the calling thread, in profiles and for the system. Linux keeps the first 15 bytes. */
int sprof_name_thread(const char *name);

/* ---- Profiles -------------------------------------------------------------------------------- */

/* A snapshot, which the caller frees. A call that fails sets *profile to NULL. */
typedef struct sprof_profile sprof_profile;

/* What was recorded so far, whether running or stopped, with functions, files and lines.
 *
 * -ENODATA: recording was never started.
 * -ELIBACC: libsampler-reader.so, which belongs beside libsampler.so, could not be loaded. */
int sprof_retrieve(sprof_profile **profile);

/* The same, but reads no symbols: frames have only modules and addresses, until the profile is
 * printed or saved. */
int sprof_retrieve_raw(sprof_profile **profile);

/* Reads a file from sprof_save, `sprof run` or SPROF_OUTPUT.
 *
 * -EBADMSG: it is no profile, is damaged, or comes from a newer release. */
int sprof_load(const char *path, sprof_profile **profile);

/* Writes a file that every sprof command reads, symbols included. A profile that is at `path` moves
 * to `path`.old.
 *
 * -EEXIST: something else is at `path`, and was left alone.
 * -EBUSY: `path` is still being recorded; sprof_error() has the name that was used instead. */
int sprof_save(const sprof_profile *profile, const char *path);

/* Takes NULL too. */
void sprof_profile_free(sprof_profile *profile);

struct sprof_print_options {
    size_t size;
    /* The command's options, up to a NULL: {"--flat", "--root", "solve", "--all", NULL}. */
    const char *const *arguments;
};

/* Print what `sprof report` and `sprof zones` print, and flush `out`. An option that the command
 * would refuse gives -EINVAL, and prints nothing. */
int sprof_print(const sprof_profile *profile, FILE *out, const struct sprof_print_options *options);
int sprof_print_zones(const sprof_profile *profile, FILE *out,
                      const struct sprof_print_options *options);

/* ---- Walking a profile
 * ---------------------------------------------------------------------------
 *
 *     struct sprof_stack stack = {.size = sizeof stack};
 *     struct sprof_frame frame = {.size = sizeof frame};
 *     for (size_t i = 0; sprof_get_stack(profile, i, &stack) == 0; i++)
 *         for (uint64_t id = stack.innermost; sprof_get_frame(profile, id, &frame) == 0;
 *              id = frame.caller)
 *             puts(frame.function ? frame.function : frame.module);
 *
 * Each call takes constant time, and gives -ENOENT past the end. */

struct sprof_summary {
    size_t size;
    enum sprof_clock clock;
    uint32_t rate_hz;
    uint64_t samples, lost_samples;
    uint64_t weight_ns;       /* the time that the samples stand for */
    uint64_t wall_ns, cpu_ns; /* while recording, by the kernel's clocks */
    size_t stack_count, sample_count, zone_count, zone_event_count; /* where the indexes end */
    const char *measure,
        *unit;             /* as "cpu" and "ns", "leaked" and "bytes", or "cycles" and "count" */
    uint64_t weight;       /* in that unit; here and below, weight_ns is 0 unless that is "ns" */
    double standard_error; /* of `weight`, for the heap's measures */
};

struct sprof_measure {
    size_t size;
    const char *name, *unit;
};

enum sprof_state {
    SPROF_STATE_RUNNING,
    SPROF_STATE_LOCK,
    SPROF_STATE_SLEEP,
    SPROF_STATE_IO,
    SPROF_STATE_RUNNABLE /* waiting for a core */
};

/* All the samples that agree in everything but their time. */
struct sprof_stack {
    size_t size;
    int32_t pid, tid;
    const char *thread;
    const char *zone; /* the innermost open zone */
    uint64_t samples, weight_ns;
    uint64_t innermost; /* the id of the frame that was running */
    enum sprof_state state;
    bool complete; /* the walk reached the thread's outermost frame */
    uint64_t weight;
};

/* An inlined call has a frame of its own, at the same address as its caller. */
struct sprof_frame {
    size_t size;
    uint64_t caller; /* the id of the next frame outwards; 0 at the root */
    const char *function, *file, *module;
    uint32_t line, column;
    uint64_t address; /* in the module's ELF file; for a caller, the return address minus one */
    uint64_t runtime_address; /* the same in this process's memory; 0 after sprof_load or dlclose */
    bool inlined;             /* into its caller */
    bool tail_call;           /* it had jumped away, and was restored from the debug data */
};

/* One sample on the timeline, or a stretch of blocked ones. Each thread's are in order of time. */
struct sprof_sample {
    size_t size;
    size_t stack;     /* for sprof_get_stack */
    uint64_t time_ns; /* since the profile's start */
    uint64_t samples, weight_ns;
    uint64_t weight;
};

/* A row of `sprof zones`: every timing of one name. The largest sum comes first. */
struct sprof_zone {
    size_t size;
    const char *name;
    uint64_t count, sum_ns;
    uint64_t self_ns; /* the sum, less the zones inside */
    uint64_t min_ns, max_ns;
    uint64_t p50_ns, p99_ns; /* to within 1% */
    double mean_ns, std_ns;  /* std_ns is NAN for one timing */
};

/* A row of `sprof zones --events`: one timing. */
struct sprof_zone_event {
    size_t size;
    int32_t pid, tid;
    const char *thread, *name;
    uint64_t start_ns; /* since the profile's start */
    uint64_t duration_ns;
};

/* The summary, the stacks and the samples are those of one measure: the profile's first, until
 * another is selected by its name for --measure. The heap's measures have stacks but no samples.
 *
 * -ENOENT: the profile has no such measure. */
int sprof_select_measure(sprof_profile *profile, const char *name);

int sprof_get_measure(const sprof_profile *profile, size_t index, struct sprof_measure *measure);
int sprof_get_summary(const sprof_profile *profile, struct sprof_summary *summary);
int sprof_get_stack(const sprof_profile *profile, size_t index, struct sprof_stack *stack);
int sprof_get_frame(const sprof_profile *profile, uint64_t id, struct sprof_frame *frame);
int sprof_get_sample(const sprof_profile *profile, size_t index, struct sprof_sample *sample);
int sprof_get_zone(const sprof_profile *profile, size_t index, struct sprof_zone *zone);
int sprof_get_zone_event(const sprof_profile *profile, size_t index,
                         struct sprof_zone_event *event);

/* ---- Profiling one function ------------------------------------------------------------------ */

struct sprof_bench_options {
    size_t size;
    /* Run before and after each call of the body, with its argument; neither timed nor sampled. */
    void (*setup)(void *);
    void (*teardown)(void *);
    uint64_t min_samples;   /* by default 1,000 */
    uint64_t time_limit_ns; /* by default 10 s; the body is called at least twice even so */
    uint64_t warm_up_ns;    /* by default 50 ms, or a tenth of the limit if that is less */
    uint32_t rate_hz;       /* by default 2,000, or more if time is short */
    enum sprof_clock clock;
};

/* Calls body(argument) on this thread: first to warm up, then until there are enough samples or the
 * time is up. The profile holds the samples and zones of those calls alone, and its stacks start at
 * the body. It needs no sprof_start, and the samples so far stay as they are. The body may throw,
 * but must not longjmp out.
 *
 * -EBUSY: this thread is in a sprof_bench already.
 * -ECHILD: the body forked, and this is the child. */
int sprof_bench(void (*body)(void *), void *argument, const struct sprof_bench_options *options,
                sprof_profile **profile);

/* Wall time for one call. Calls too short for the clock are timed in batches, and the figures are
 * then those of the batches' means. */
struct sprof_timings {
    size_t size;
    uint64_t calls, calls_per_batch;
    double min_ns, median_ns, mean_ns, max_ns;
    bool has_heap; /* with -lsampler-heap or `sprof run --heap`; else the rest is 0 */
    double allocations, allocated_bytes; /* the means for one call, counted exactly */
};

/* sprof_print shows these too. -ENODATA: the profile is not from sprof_bench. */
int sprof_get_timings(const sprof_profile *profile, struct sprof_timings *timings);

/* ---- Zones
 * ---------------------------------------------------------------------------------------
 *
 *     SPROF_ZONE("parse");        times the rest of the enclosing scope, however it is left
 *     SPROF_FUNCTION();           the same, named by __func__
 *     SPROF_ZONE_BEGIN("frame");  times what is no scope, up to
 *     SPROF_ZONE_END("frame");    the next end of that name on the same thread
 *
 * A name is any string, and is copied; a literal is fastest. Zones nest, and may recurse. One that
 * begins while the profiler is recording is timed to its end, and the others are not timed.
 *
 * Unless SPROF_ENABLE_ZONES is defined, the macros compile to nothing, do not evaluate their
 * argument, and need no library. */

#ifdef SPROF_ENABLE_ZONES
#define SPROF_ZONE(name) SPROF_SCOPE_(name, __builtin_constant_p(name), __COUNTER__)
#define SPROF_FUNCTION() SPROF_SCOPE_(__func__, true, __COUNTER__)
#define SPROF_ZONE_BEGIN(name) SPROF_MARK_(sprof_recording_(), sprof_zone_begin_, name)
#define SPROF_ZONE_END(name) SPROF_MARK_(sprof_pairs_begun_(), sprof_zone_end_, name)
#else
#define SPROF_ZONE(name) (void)sizeof((name)[0])
#define SPROF_FUNCTION() (void)0
#define SPROF_ZONE_BEGIN(name) (void)sizeof((name)[0])
#define SPROF_ZONE_END(name) (void)sizeof((name)[0])
#endif

/* ---- The rest serves those macros, and is not for direct use --------------------------------- */

struct sprof_site_ { /* filled in at the first use of a constant name */
    uint64_t key;
    const char *name;
};

struct sprof_gate_ {
    const uint64_t *pause_word; /* odd unless recording */
    bool pairs_begun;
};

extern struct sprof_gate_ sprof_zone_gate_;
uint64_t sprof_zone_enter_(struct sprof_site_ *site, const char *name);
void sprof_zone_leave_(struct sprof_site_ *site, uint64_t start_ns);
void sprof_zone_begin_(struct sprof_site_ *site, const char *name);
void sprof_zone_end_(struct sprof_site_ *site, const char *name);

#pragma GCC visibility pop

#ifdef SPROF_ENABLE_ZONES
#define SPROF_INLINE_ static inline __attribute__((always_inline, artificial, unused))

struct sprof_scope_ {
    struct sprof_site_ *site;
    uint64_t start_ns; /* 0 if the zone is not timed */
};

SPROF_INLINE_ bool sprof_recording_(void)
{
    const uint64_t *word = __atomic_load_n(&sprof_zone_gate_.pause_word, __ATOMIC_RELAXED);
    return __builtin_expect(!(__atomic_load_n(word, __ATOMIC_RELAXED) & 1), 0);
}

SPROF_INLINE_ bool sprof_pairs_begun_(void)
{
    return __builtin_expect(__atomic_load_n(&sprof_zone_gate_.pairs_begun, __ATOMIC_RELAXED), 0);
}

SPROF_INLINE_ void sprof_scope_end_(const struct sprof_scope_ *scope)
{
    if (scope->start_ns)
        sprof_zone_leave_(scope->site, scope->start_ns);
}

#define SPROF_SCOPE_(name, constant, number) SPROF_NUMBERED_SCOPE_(name, constant, number)
#define SPROF_NUMBERED_SCOPE_(name, constant, number)                                              \
    static struct sprof_site_ sprof_site_##number;                                                 \
    const struct sprof_scope_ sprof_scope_##number                                                 \
        __attribute__((cleanup(sprof_scope_end_), unused)) = {                                     \
            (constant) ? &sprof_site_##number : NULL,                                              \
            sprof_recording_() ? sprof_zone_enter_((constant) ? &sprof_site_##number : NULL, name) \
                               : 0}

#define SPROF_MARK_(wanted, call, name)                                                            \
    do {                                                                                           \
        static struct sprof_site_ sprof_mark_site_;                                                \
        if (wanted)                                                                                \
            call(__builtin_constant_p(name) ? &sprof_mark_site_ : NULL, name);                     \
    } while (0)
#endif

#ifdef __cplusplus
}
#endif

#endif
