#include "view/selection.h"

#include "view/patterns.h"

#include <math.h>

static bool selects_pid(const struct view_options *options, int32_t pid)
{
    for (unsigned i = 0; i < options->pids->len; i++)
        if (g_array_index(options->pids, int32_t, i) == pid)
            return true;
    return options->pids->len == 0;
}

bool selects_thread(const struct view_options *options, const struct profile *profile,
                    uint32_t thread)
{
    const struct profile_thread *candidate = PROFILE_AT(profile, thread, thread);
    if (!selects_pid(options, PROFILE_AT(profile, process, candidate->process)->pid))
        return false;
    return options->threads->len == 0 || patterns_match(options->threads, candidate->name) ||
           patterns_have_number(options->threads, candidate->tid);
}

bool selects_zone(const struct view_options *options, const struct profile *profile, uint32_t zone)
{
    if (options->zones->len == 0)
        return true;
    for (; zone != NO_INDEX; zone = PROFILE_AT(profile, zone, zone)->parent)
        if (patterns_match(options->zones, PROFILE_AT(profile, zone, zone)->name))
            return true;
    return false;
}

bool *selected_threads(const struct view_options *options, const struct profile *profile)
{
    bool *selected = g_new(bool, PROFILE_COUNT(profile, thread));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++)
        selected[i] = selects_thread(options, profile, i);
    return selected;
}

bool *selected_zones(const struct view_options *options, const struct profile *profile)
{
    bool *selected = g_new(bool, PROFILE_COUNT(profile, zone));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone); i++)
        selected[i] = selects_zone(options, profile, i);
    return selected;
}

GArray *selected_zone_events(const struct view_options *options, const struct profile *profile)
{
    g_autofree bool *threads = selected_threads(options, profile);
    g_autofree bool *zones = selected_zones(options, profile);
    GArray *selected = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_event); i++) {
        const struct profile_zone_event *event = PROFILE_AT(profile, zone_event, i);
        if (threads[event->thread] && zones[event->zone] && event->start_ns < options->to_ns &&
            event->start_ns + event->duration_ns >= options->from_ns)
            g_array_append_val(selected, i);
    }
    return selected;
}

/* How many of a stretch's evenly spread samples come before a moment in it. Counting from the
 * stretch's start makes the parts of a split stretch add up to the whole. */
static uint32_t samples_before(const struct profile_event *event, uint64_t ns_before_end)
{
    return event->samples -
           (uint32_t)llround((double)event->samples * ns_before_end / event->weight);
}

bool clip_event(const struct view_options *options, const struct profile *profile,
                struct profile_event *event)
{
    if (!options->has_time)
        return true;
    if (PROFILE_AT(profile, trace, event->trace)->state == STATE_RUNNING || !event->weight)
        return event->time_ns >= options->from_ns && event->time_ns < options->to_ns;
    if (event->time_ns <= options->from_ns)
        return false;
    uint64_t end = MIN(event->time_ns, options->to_ns);
    uint64_t after = event->time_ns - end;
    uint64_t since_start =
        options->from_ns ? MIN(event->weight, event->time_ns - options->from_ns) : event->weight;
    if (since_start <= after)
        return false;
    event->samples = samples_before(event, after) - samples_before(event, since_start);
    event->weight = since_start - after;
    event->time_ns = end;
    return true;
}
