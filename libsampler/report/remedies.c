#include "report/remedies.h"

#include "profile/ending.h"
#include "report/heading.h"
#include "report/heap_advice.h"
#include "report/stack_advice.h"
#include "report/symbol_advice.h"
#include "report/vendored.h"
#include "view/names/paths.h"
#include "view/ownership.h"
#include "view/text.h"
#include "view/view_internals.h"

enum {
    FEW_SAMPLES = 100,
    NOTABLE_PERCENT = 10,
    NOTABLE_COST_PERCENT = 5,
    NOTABLE_COST_NS = 5 * 1000 * 1000,
    MOST_MODULE_NOTES = 3,
    MOST_PROGRAMS_NAMED = 3,
    NOTABLE_NS = 50 * 1000 * 1000,       /* less than this is start-up, or noise */
    LONGEST_START_NS = 20 * 1000 * 1000, /* of an exec and the dynamic loader */
};

G_GNUC_PRINTF(2, 3) static void say(GPtrArray *remedies, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(remedies, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void check_sample_count(GPtrArray *remedies, const struct view *view)
{
    uint64_t samples = view->total.samples;
    /* The totals of the heap state their errors, and say if there is nothing. */
    if (measure_is_heap(view->measure) && (samples || !view->recorded.samples))
        return;
    if (view->options->of_bench && view->recorded.samples < FEW_SAMPLES)
        say(remedies, "Too few samples to trust: raise min_samples or time_limit_ns, or for a body "
                      "that waits, set clock to SPROF_CLOCK_WALL.");
    else if (samples == 0)
        g_ptr_array_add(remedies, view_why_empty(view));
    else if (samples < FEW_SAMPLES)
        say(remedies,
            "Only %s sample%s, too few to trust: record for longer ('sprof run' has --min-samples "
            "1000), or at a higher rate (-F).",
            text_count(samples).text, text_plural(samples));
}

/* The time that a module spends in frames without a line, and the heaviest trace's frame. */
struct lineless {
    struct amount amount;
    uint64_t most_weight;
    const struct profile_frame *frame;
};

static char *module_remedy(const struct view *view, uint32_t index, const struct lineless *lineless)
{
    const struct profile_module *module = PROFILE_AT(view->profile, module, index);
    if (module->note)
        return g_strconcat(module->note, ".", NULL);
    return view_percent(view, lineless->amount) < NOTABLE_PERCENT
               ? NULL
               : symbol_advice(view->profile, module, lineless->frame);
}

static void add_lineless(struct lineless *lineless, const struct view *view,
                         const struct view_frame *frame, struct amount amount)
{
    /* Under the name that was called, a shared body may have no line that is true. */
    if (PROFILE_AT(view->profile, location, frame->location)->called_as)
        return;
    amount_add(&lineless->amount, amount);
    if (amount.weight > lineless->most_weight) {
        lineless->most_weight = amount.weight;
        lineless->frame = view_symbol_of(view, frame);
    }
}

static void check_modules(GPtrArray *remedies, const struct view *view)
{
    const struct profile *profile = view->profile;
    g_autofree struct lineless *lineless = g_new0(struct lineless, PROFILE_COUNT(profile, module));
    g_autofree bool *shown = g_new0(bool, PROFILE_COUNT(profile, module));
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, VIEW_AT(view, node, i)->frame);
        if (frame->kind == FRAME_CODE)
            shown[frame->module] = true;
    }
    bool has_files = view->options->granularity != GRANULARITY_MODULE;
    for (uint32_t i = 0; has_files && i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        const struct view_frame *frame =
            VIEW_AT(view, frame, VIEW_AT(view, node, trace->node)->frame);
        if (frame->kind == FRAME_CODE && !frame->file && (frame->user || view->unfolded))
            add_lineless(&lineless[frame->module], view, frame, trace->amount);
    }
    unsigned count = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, module); i++) {
        g_autofree char *remedy = shown[i] ? module_remedy(view, i, &lineless[i]) : NULL;
        if (remedy && !g_ptr_array_find_with_equal_func(remedies, remedy, g_str_equal, NULL) &&
            count++ < MOST_MODULE_NOTES)
            g_ptr_array_add(remedies, g_steal_pointer(&remedy));
    }
    if (count > MOST_MODULE_NOTES)
        say(remedies, "%u more module%s no good symbols: see 'sprof info'.",
            count - MOST_MODULE_NOTES, count == MOST_MODULE_NOTES + 1 ? " has" : "s have");
}

static void check_stacks(GPtrArray *remedies, const struct view *view)
{
    if (view->gaps_folded)
        say(remedies, "Stacks deeper than %s frames kept only their two ends.",
            text_count(STACK_MAX_FRAMES).text);

    char *advice = stack_advice(view);
    if (advice)
        g_ptr_array_add(remedies, advice);
}

static void check_openmp(GPtrArray *remedies, const struct view *view)
{
    struct amount waiting = {0};
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct profile_trace *source = view_source(view, i);
        if (source->state != STATE_RUNNING || source->node == NO_INDEX)
            continue;
        uint32_t location = PROFILE_AT(view->profile, node, source->node)->location, count;
        if (frames_of_location(view->internals->frames, location, &count)->marks & MARK_OPENMP)
            amount_add(&waiting, VIEW_AT(view, trace, i)->amount);
    }
    if (view_percent(view, waiting) >= 2 * NOTABLE_PERCENT)
        say(remedies,
            "%.0f%% of the time is in the OpenMP runtime, where idle threads spin: look for uneven "
            "loops, serial parts, or more threads than free cores.",
            view_percent(view, waiting));
}

static void check_ending(GPtrArray *remedies, const struct profile *profile)
{
    g_autofree char *text = endings_describe(profile);
    if (profile_endings(profile).failed)
        say(remedies, "%s.", text);
}

static void check_recording(GPtrArray *remedies, const struct profile_summary *summary)
{
    if (summary->cut_short)
        say(remedies, "The file is cut short, so this is only the part that was saved. If it "
                      "is a copy, copy it again.");
    if (summary->live)
        say(remedies, "The program is still being recorded; these are the samples so far.");
    if (summary->full != NOT_FULL)
        say(remedies, "The %s full, so later samples have no time or thread: %s.",
            summary->full == FULL_DISK ? "disk was" : "recording was",
            summary->full == FULL_DISK ? "free some space, or record elsewhere with -o"
                                       : "raise --max-size, or use --rotate");
    if (summary->lost_samples)
        say(remedies, "%s sample%s lost: 'sprof info' gives the causes.",
            text_count(summary->lost_samples).text, summary->lost_samples == 1 ? " was" : "s were");
    if (summary->losses[LOSS_NO_TIMER])
        say(remedies, "%s thread%s got no timer, and so no samples: raise 'ulimit -i'.",
            text_count(summary->losses[LOSS_NO_TIMER]).text,
            text_plural(summary->losses[LOSS_NO_TIMER]));
}

enum { SANDBOXED = OBSTACLES, SAMPLED };

static int obstacle_of(const struct profile_process *process)
{
    if (process->sandboxed)
        return SANDBOXED;
    return process->unsampled || process->obstacle ? process->obstacle : SAMPLED;
}

/* The names of those that met this obstacle, and how many there are. */
static char *name_programs(const struct profile *profile, int obstacle, unsigned *count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GString *names = g_string_new(NULL);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, process); i++) {
        const struct profile_process *process = PROFILE_AT(profile, process, i);
        if (obstacle_of(process) == obstacle && process->name &&
            g_hash_table_add(seen, (void *)process->name) &&
            g_hash_table_size(seen) <= MOST_PROGRAMS_NAMED)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", process->name);
    }
    *count = g_hash_table_size(seen);
    if (*count > MOST_PROGRAMS_NAMED)
        g_string_append(names, " and others");
    return g_string_free(names, false);
}

static void check_unsampled_programs(GPtrArray *remedies, const struct profile *profile)
{
    for (int obstacle = 0; obstacle <= SANDBOXED; obstacle++) {
        unsigned count;
        g_autofree char *names = name_programs(profile, obstacle, &count);
        if (count && obstacle == SANDBOXED)
            say(remedies,
                "Sampling of %s ended at a seccomp filter that would not let it go on: to see the "
                "rest, turn the program's sandbox off.",
                names);
        else if (count)
            say(remedies, "%s ran unsampled, as %s %s: %s%s.", names, count > 1 ? "each" : "it",
                obstacle_text(obstacle),
                obstacle_yields_to_perf(obstacle) ? "use --engine perf, or " : "",
                obstacle_remedy(obstacle));
    }
}

static const char *unsampled_remedy(const struct profile *profile,
                                    const struct profile_summary *summary)
{
    if (PROFILE_AT(profile, run, 0)->timer == TIMER_PERF)
        return summary->lost_samples ? "its samples were lost"
                                     : "threads ran for less than a period; try a higher -F";
    bool on_tick = false;
    uint64_t outside_threads_ns = summary->cpu_ns;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        on_tick |= !PROFILE_AT(profile, thread, i)->precise;
        outside_threads_ns -= MIN(outside_threads_ns, PROFILE_AT(profile, thread, i)->cpu_ns);
    }
    if (outside_threads_ns > summary->unsampled_ns / 2)
        return outside_threads_ns <= (uint64_t)PROFILE_COUNT(profile, process) * LONGEST_START_NS
                   ? "most of it is the start of processes and their exit, when no timer can run"
                   : "most of it is in threads or programs that never ran the sampler; try "
                     "--engine perf";
    if (on_tick && summary->clock == SAMPLING_CPU &&
        PROFILE_AT(profile, run, 0)->timer != TIMER_PRECISE)
        return "try --timer precise";
    return "'sprof info' shows in which threads";
}

static void check_cost(GPtrArray *remedies, const struct profile_summary *summary, uint64_t cost_ns,
                       const char *cause, const char *cure)
{
    if (cost_ns >= NOTABLE_COST_NS &&
        100.0 * cost_ns > (double)NOTABLE_COST_PERCENT * summary->cpu_ns)
        say(remedies, "%s took about %.0f%% of the CPU time, which is counted in the rows: %s.",
            cause, MIN(100, 100.0 * cost_ns / summary->cpu_ns), cure);
}

static void check_time_off_core(GPtrArray *remedies, const struct profile_summary *summary)
{
    bool wall = summary->clock == SAMPLING_WALL;
    /* Version 1 counted such time as running. */
    uint64_t ready_ns = wall ? summary->state_ns[STATE_RUNNING] + summary->state_ns[STATE_RUNNABLE]
                             : summary->cpu_ns + summary->queued_ns;
    uint64_t queued_ns = ready_ns - MIN(ready_ns, summary->cpu_ns);
    bool mostly_off = !wall && summary->wall_ns >= 2 * summary->cpu_ns + NOTABLE_NS;
    bool starved = wall ? summary->samples >= FEW_SAMPLES && ready_ns >= summary->weight / 4 &&
                              queued_ns >= summary->cpu_ns + NOTABLE_NS
                        : mostly_off && queued_ns >= (summary->wall_ns - summary->cpu_ns) / 2;
    if (starved)
        say(remedies,
            "Only %.0f%% of the time that threads were ready to run was on a CPU: the rest waited "
            "for a core, so use fewer threads or a quieter machine.",
            100.0 * summary->cpu_ns / ready_ns);
    else if (mostly_off)
        say(remedies,
            "On a CPU only %.0f%% of the time: if it is mostly blocked, --clock wall shows where.",
            100.0 * summary->cpu_ns / summary->wall_ns);
}

static void check_time(GPtrArray *remedies, const struct profile *profile,
                       const struct profile_summary *summary)
{
    check_cost(remedies, summary, summary->cost_ns, "Sampling", "a lower rate (-F) costs less");
    check_cost(remedies, summary, time_recording_heap_ns(profile), "Recording the heap",
               "for true times, leave out --heap");
    if (summary->unsampled_programs)
        return;
    check_time_off_core(remedies, summary);
    uint64_t unsampled_ns = heading_unsampled_ns(summary);
    if (unsampled_ns < NOTABLE_NS ||
        100.0 * unsampled_ns < (double)NOTABLE_PERCENT * summary->cpu_ns)
        return;
    say(remedies, "%s of CPU has no samples and is in no row: %s.",
        text_duration(unsampled_ns).text, unsampled_remedy(profile, summary));
}

GPtrArray *remedies_of(const struct view *view)
{
    GPtrArray *remedies = g_ptr_array_new_with_free_func(g_free);
    struct profile_summary summary = profile_summarize(view->profile);
    check_sample_count(remedies, view);
    check_ending(remedies, view->profile);
    check_recording(remedies, &summary);
    check_unsampled_programs(remedies, view->profile);
    check_modules(remedies, view);
    check_stacks(remedies, view);
    if (measure_is_heap(view->measure))
        advise_on_heap(remedies, view->profile, &summary);
    if (view->measure != MEASURE_TIME)
        return remedies;
    check_openmp(remedies, view);
    char *vendored = vendored_remedy(view);
    if (vendored)
        g_ptr_array_add(remedies, vendored);
    /* The clocks of a bench also count the loop around its body. */
    if (summary.samples && !view->options->of_bench)
        check_time(remedies, view->profile, &summary);
    return remedies;
}
