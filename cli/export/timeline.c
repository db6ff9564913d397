#include "cli/export/timeline.h"

#include "cli/common/messages.h"
#include "cli/export/facts.h"
#include "view/selection.h"
#include "view/text.h"

enum { LINUX_PID_LIMIT = 1 << 22 };

static void track_destroy(void *data)
{
    g_autofree struct track *track = data;
    g_array_unref(track->events);
    g_array_unref(track->zones);
}

/* `tracks` has a place for each of the profile's threads. */
static struct track *track_of_thread(struct track **tracks, uint32_t thread)
{
    if (!tracks[thread]) {
        tracks[thread] = g_new0(struct track, 1);
        tracks[thread]->thread = thread;
        tracks[thread]->events = g_array_new(false, false, sizeof(uint32_t));
        tracks[thread]->zones = g_array_new(false, false, sizeof(uint32_t));
    }
    return tracks[thread];
}

static struct track *track_of_trace(const struct view *view, struct track **tracks, uint32_t trace)
{
    return track_of_thread(tracks, view_source(view, trace)->thread);
}

/* Untimed events are numbered after the profile's own. */
static void add_untimed(struct timeline *timeline, struct track **tracks,
                        const struct amount *timed)
{
    const struct view *view = timeline->view;
    uint64_t samples = 0;
    bool of_heap = measure_is_heap(view->measure);
    uint64_t time_ns = of_heap ? 0 : timeline->end_ns;
    for (uint32_t trace = 0; trace < VIEW_COUNT(view, trace); trace++) {
        struct amount all = VIEW_AT(view, trace, trace)->amount;
        if (all.samples <= timed[trace].samples)
            continue;
        struct amount rest = {.samples = all.samples - timed[trace].samples,
                              .weight = all.weight - MIN(all.weight, timed[trace].weight)};
        struct view_event event = {time_ns += rest.weight, trace, rest};
        uint32_t index = PROFILE_COUNT(view->profile, event) + timeline->untimed->len;
        g_array_append_val(timeline->untimed, event);
        g_array_append_val(track_of_trace(view, tracks, trace)->events, index);
        samples += rest.samples;
    }
    timeline->end_ns = MAX(timeline->end_ns, time_ns);
    if (samples && !of_heap)
        note("%s samples were kept without their times, so they are shown after the end of the run",
             text_count(samples).text);
}

static void add_events(struct timeline *timeline, struct track **tracks)
{
    const struct view *view = timeline->view;
    g_autofree struct amount *timed = g_new0(struct amount, VIEW_COUNT(view, trace));
    for (uint32_t i = 0; i < PROFILE_COUNT(view->profile, event); i++) {
        struct view_event event;
        if (!view_event(view, i, &event))
            continue;
        g_array_append_val(track_of_trace(view, tracks, event.trace)->events, i);
        amount_add(&timed[event.trace], event.amount);
        timeline->end_ns = MAX(timeline->end_ns, event.time_ns);
    }
    add_untimed(timeline, tracks, timed);
}

static void add_zones(struct timeline *timeline, struct track **tracks)
{
    const struct profile *profile = timeline->view->profile;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_event); i++) {
        const struct profile_zone_event *event = PROFILE_AT(profile, zone_event, i);
        timeline->end_ns = MAX(timeline->end_ns, event->start_ns + event->duration_ns);
    }
    g_autoptr(GArray) selected = selected_zone_events(timeline->view->options, profile);
    for (guint i = 0; i < selected->len; i++) {
        uint32_t index = g_array_index(selected, uint32_t, i);
        uint32_t thread = PROFILE_AT(profile, zone_event, index)->thread;
        g_array_append_val(track_of_thread(tracks, thread)->zones, index);
    }
}

uint32_t timeline_spare_id(struct timeline *timeline)
{
    return ++timeline->last_spare_id;
}

static uint32_t claim_id(struct timeline *timeline, GHashTable *taken, int32_t id)
{
    if (id > 0 && id < LINUX_PID_LIMIT && g_hash_table_add(taken, GINT_TO_POINTER(id)))
        return id;
    return timeline_spare_id(timeline);
}

static void give_ids(struct timeline *timeline)
{
    const struct profile *profile = timeline->view->profile;
    g_autoptr(GHashTable) pids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    g_autofree uint32_t *process_ids = g_new0(uint32_t, PROFILE_COUNT(profile, process));
    for (guint i = 0; i < timeline->tracks->len; i++) {
        struct track *track = timeline->tracks->pdata[i];
        const struct profile_thread *thread = PROFILE_AT(profile, thread, track->thread);
        uint32_t *pid = &process_ids[thread->process];
        if (!*pid)
            *pid = claim_id(timeline, pids, PROFILE_AT(profile, process, thread->process)->pid);
        track->pid = *pid;
        track->tid = claim_id(timeline, tids, thread->tid);
    }
}

struct timeline *timeline_create(const struct view *view)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){
        .view = view,
        .tracks = g_ptr_array_new_with_free_func(track_destroy),
        .end_ns = timeline_end_ns(view->profile),
        .untimed = g_array_new(false, false, sizeof(struct view_event)),
        .last_spare_id = LINUX_PID_LIMIT,
    };
    g_autofree struct track **tracks = g_new0(struct track *, PROFILE_COUNT(view->profile, thread));
    add_zones(timeline, tracks);
    add_events(timeline, tracks);
    for (uint32_t i = 0; i < PROFILE_COUNT(view->profile, thread); i++) {
        if (tracks[i])
            g_ptr_array_add(timeline->tracks, tracks[i]);
    }
    give_ids(timeline);
    return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
    g_ptr_array_unref(timeline->tracks);
    g_array_unref(timeline->untimed);
    g_free(timeline);
}

struct view_event track_event(const struct timeline *timeline, const struct track *track,
                              uint32_t position)
{
    uint32_t index = g_array_index(track->events, uint32_t, position);
    uint32_t timed_count = PROFILE_COUNT(timeline->view->profile, event);
    if (index >= timed_count)
        return g_array_index(timeline->untimed, struct view_event, index - timed_count);
    struct view_event event;
    view_event(timeline->view, index, &event);
    return event;
}

const struct profile_zone_event *track_zone(const struct timeline *timeline,
                                            const struct track *track, uint32_t position)
{
    return PROFILE_AT(timeline->view->profile, zone_event,
                      g_array_index(track->zones, uint32_t, position));
}
