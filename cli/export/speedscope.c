/* speedscope's own format: a sampled profile for each thread, in order of time. */
#include "cli/export/facts.h"
#include "cli/export/formats.h"
#include "cli/export/json_stream.h"
#include "cli/export/labels.h"
#include "cli/export/timeline.h"

static void put_frames(json_stream *json, const struct view *view)
{
    g_auto(GStrv) labels = label_frames(view);
    json_open_object(json, "shared");
    json_open_array(json, "frames");
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, i);
        uint32_t line = frame->line ?: first_line_of(view, frame);
        json_open_object(json, NULL);
        json_put_text(json, "name", labels[i]);
        if (frame->file)
            json_put_label(json, "file", frame->file);
        if (line)
            json_put_integer(json, "line", line);
        json_close(json);
    }
    json_close(json);
    json_close(json);
}

/* Every entry spells out its stack, so samples in a row with the same stack share one. Returns the
 * entries' weights. */
static GArray *put_samples(json_stream *json, const struct timeline *timeline,
                           const struct track *track)
{
    GArray *weights = g_array_new(false, true, sizeof(uint64_t));
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint32_t));
    uint32_t node = NO_INDEX;
    json_open_array(json, "samples");
    for (guint i = 0; i < track->events->len; i++) {
        struct view_event event = track_event(timeline, track, i);
        if (node != node_of_event(timeline->view, &event)) {
            node = node_of_event(timeline->view, &event);
            view_stack(timeline->view, node, stack);
            json_put_indexes(json, NULL, stack);
            g_array_set_size(weights, weights->len + 1);
        }
        g_array_index(weights, uint64_t, weights->len - 1) += event.amount.weight;
    }
    json_close(json);
    return weights;
}

/* Returns the profile's total weight. */
static uint64_t put_profile(json_stream *json, const struct timeline *timeline,
                            const struct track *track, const char *name)
{
    static const char *const units[] = {
        [UNIT_NS] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "none"};
    json_open_object(json, NULL);
    json_put_text(json, "type", "sampled");
    json_put_text(json, "name", name);
    json_put_text(json, "unit", units[view_unit(timeline->view)]);
    g_autoptr(GArray) weights = put_samples(json, timeline, track);
    uint64_t total_ns = 0;
    json_open_array(json, "weights");
    for (guint i = 0; i < weights->len; i++) {
        json_put_integer(json, NULL, g_array_index(weights, uint64_t, i));
        total_ns += g_array_index(weights, uint64_t, i);
    }
    json_close(json);
    json_put_integer(json, "startValue", 0);
    json_put_integer(json, "endValue", total_ns);
    json_close(json);
    return total_ns;
}

static char *label_track(const struct profile *profile, const struct track *track)
{
    const struct profile_thread *thread = PROFILE_AT(profile, thread, track->thread);
    g_autofree char *name = label_text(thread->name);
    g_autofree char *process = label_process(profile, thread->process);
    return g_strdup_printf("%s (thread %d of %s)", name, thread->tid, process);
}

static void put_profiles(json_stream *json, const struct view *view)
{
    g_autoptr(Timeline) timeline = timeline_create(view);
    uint32_t count = 0, busiest = 0;
    uint64_t most_ns = 0;
    json_open_array(json, "profiles");
    for (guint i = 0; i < timeline->tracks->len; i++) {
        const struct track *track = timeline->tracks->pdata[i];
        if (!track->events->len)
            continue;
        g_autofree char *name = label_track(view->profile, track);
        uint64_t total_ns = put_profile(json, timeline, track, name);
        if (total_ns > most_ns) {
            most_ns = total_ns;
            busiest = count;
        }
        count++;
    }
    if (!count) { /* speedscope cannot open a file with no profile at all */
        g_autoptr(GArray) none = g_array_new(false, false, sizeof(uint32_t));
        put_profile(json, timeline, &(struct track){.events = none}, "no samples");
    }
    json_close(json);
    json_put_integer(json, "activeProfileIndex", busiest);
}

void export_speedscope(const struct view *view, FILE *out)
{
    g_auto(json_stream) json = json_stream_start(out);
    g_autofree char *name = label_profile(view->profile);
    json_open_object(&json, NULL);
    json_put_text(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_put_text(&json, "exporter", "sprof@" SPROF_VERSION_TEXT);
    json_put_text(&json, "name", name);
    put_frames(&json, view);
    put_profiles(&json, view);
}
