#include "profile/files/check.h"

#include "profile/finished/schema.h"

/* Views unfold every node into its inlined calls. Real programs average two or three. */
enum { INLINED_PER_NODE = 64, INLINED_BESIDES = 1 << 20 };

_Static_assert(offsetof(struct profile_node, parent) == 0 &&
                   offsetof(struct profile_zone, parent) == 0,
               "check_tree serves both");

static bool check_tree(struct input *input, GArray *table, const char *what)
{
    g_autofree uint16_t *depths = g_try_new(uint16_t, table->len + 1);
    if (!depths)
        return input_out_of_memory(input);
    size_t row_size = g_array_get_element_size(table);
    for (uint32_t i = 0; i < table->len; i++) {
        uint32_t parent = G_STRUCT_MEMBER(uint32_t, table->data, i * row_size);
        if (parent != NO_INDEX && parent >= i)
            return input_damaged(input, "one of its %s contains itself", what);
        depths[i] = parent == NO_INDEX ? 1 : depths[parent] + 1;
        if (depths[i] > PROFILE_MAX_DEPTH)
            return input_damaged(input, "one of its %s is over %d deep, which sprof never records",
                                 what, PROFILE_MAX_DEPTH);
    }
    return true;
}

static bool check_inlining(struct input *input, const struct profile *profile)
{
    uint64_t frames = 0, nodes = PROFILE_COUNT(profile, node);
    for (uint32_t i = 0; i < nodes; i++)
        frames +=
            PROFILE_AT(profile, location, PROFILE_AT(profile, node, i)->location)->frame_count;
    return frames <= nodes * INLINED_PER_NODE + INLINED_BESIDES ||
           input_too_large(input, "inlined calls");
}

static bool check_runs(struct input *input, const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++) {
        const struct profile_run *run = PROFILE_AT(profile, run, i);
        if (run->clock != PROFILE_AT(profile, run, 0)->clock || !run->rate_hz ||
            run->wall_ns > run->duration_ns)
            return input_damaged(input, "its runs disagree with their clocks");
    }
    return true;
}

static bool check_measures(struct input *input, const struct profile *profile)
{
    bool sound = true;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        uint32_t run = profile_run_of_thread(profile, trace->thread);
        sound &= profile_run_measures(PROFILE_AT(profile, run, run)) >> trace->measure & 1;
        sound &= trace->measure == MEASURE_TIME || trace->state == STATE_RUNNING;
        sound &= trace->variance <= (double)PROFILE_MAX_TOTAL * (double)PROFILE_MAX_TOTAL;
    }
    return sound || input_damaged(input, "its stacks disagree with its measures");
}

static bool in_its_run(const struct profile *profile, uint32_t thread, uint64_t time_ns)
{
    return time_ns >= PROFILE_AT(profile, run, profile_run_of_thread(profile, thread))->offset_ns;
}

static bool check_lifetimes(struct input *input, const struct profile *profile)
{
    bool sound = true;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        sound &= in_its_run(profile, i, thread->start_ns) && thread->end_ns >= thread->start_ns;
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_event); i++) {
        const struct profile_zone_event *event = PROFILE_AT(profile, zone_event, i);
        sound &= in_its_run(profile, event->thread, event->start_ns);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, heap_point); i++) {
        const struct profile_heap_point *point = PROFILE_AT(profile, heap_point, i);
        uint32_t run = PROFILE_AT(profile, process, point->process)->run;
        sound &= point->time_ns >= PROFILE_AT(profile, run, run)->offset_ns;
        if (i && point[-1].process == point->process)
            sound &= point[-1].time_ns <= point->time_ns;
    }
    return sound || input_damaged(input, "a thread or a zone lies outside its run");
}

/* Each thread's events are in order, and hold no more than its traces do. */
static bool check_events(struct input *input, const struct profile *profile)
{
    struct progress {
        uint64_t time_ns, samples_left, weight_left_ns;
    };
    if (!PROFILE_COUNT(profile, event))
        return true;
    g_autofree struct progress *threads = g_new0(struct progress, PROFILE_COUNT(profile, thread));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        threads[trace->thread].samples_left += trace->samples;
        threads[trace->thread].weight_left_ns += trace->weight;
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, event); i++) {
        const struct profile_event *event = PROFILE_AT(profile, event, i);
        uint32_t index = PROFILE_AT(profile, trace, event->trace)->thread;
        struct progress *thread = &threads[index];
        if (event->time_ns < thread->time_ns || !in_its_run(profile, index, event->time_ns) ||
            !event->samples || event->samples > thread->samples_left ||
            event->weight > thread->weight_left_ns)
            return input_damaged(input, "its timeline disagrees with its stacks");
        *thread = (struct progress){event->time_ns, thread->samples_left - event->samples,
                                    thread->weight_left_ns - event->weight};
    }
    return true;
}

static bool check_sources(struct input *input, const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, source); i++) {
        const struct profile_source *source = PROFILE_AT(profile, source, i);
        uint32_t previous = 0;
        for (uint32_t n = 0; n < source->line_count; n++) {
            uint32_t number = PROFILE_AT(profile, source_line, source->first_line + n)->number;
            if (number <= previous)
                return input_damaged(input, "its source lines are out of order");
            previous = number;
        }
    }
    return true;
}

static bool add(uint64_t *total, uint64_t more)
{
    if (more > PROFILE_MAX_TOTAL - *total)
        return false;
    *total += more;
    return true;
}

static bool add_totals(struct totals *totals, const struct profile *profile)
{
    bool fits = true;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++) {
        const struct profile_run *run = PROFILE_AT(profile, run, i);
        fits &= add(&totals->cpu_ns, run->cpu_ns) && add(&totals->duration_ns, run->duration_ns);
        for (int cause = 0; cause < LOSS_CAUSES; cause++)
            fits &= add(&totals->losses, run->losses[cause]);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++)
        fits &= add(&totals->thread_cpu_ns, PROFILE_AT(profile, thread, i)->cpu_ns);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        fits &= add(&totals->samples, trace->samples) && add(&totals->weight, trace->weight);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_total); i++) {
        const struct profile_zone_total *total = PROFILE_AT(profile, zone_total, i);
        fits &= add(&totals->zone_count, total->count) && add(&totals->zone_ns, total->sum_ns);
    }
    return fits;
}

bool check_profile(struct input *input, const struct profile *profile)
{
    if (!add_totals(&(struct totals){0}, profile))
        return input_damaged(input, "its counts or times add up to more than any run can reach");
    return check_tree(input, profile->node_table, "stacks") &&
           check_tree(input, profile->zone_table, "zones") && check_inlining(input, profile) &&
           check_runs(input, profile) && check_measures(input, profile) &&
           check_lifetimes(input, profile) && check_events(input, profile) &&
           check_sources(input, profile);
}

bool check_merge(struct totals *totals, const struct profile *all, const struct profile *more,
                 GError **error)
{
    g_autofree char *name = g_strdup_printf("the merge with %s", PROFILE_AT(more, run, 0)->file);
    struct input input = {.name = name, .error = error};
    size_t size = 0;
    for (int kind = SECTION_MODULES; all && kind < SECTION_KINDS; kind++) {
        size_t rows = (size_t)section_table(all, kind)->len + section_table(more, kind)->len;
        if (rows > PROFILE_MAX_ROWS)
            return input_too_large(&input, schemas[kind].name);
        size += rows * schemas[kind].row_size;
    }
    if (!add_totals(totals, more))
        return input_too_large(&input, "total time");
    return input_can_afford(&input, 2 * size);
}
