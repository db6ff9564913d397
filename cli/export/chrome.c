/* Chrome's trace event format, for Perfetto: zones as slices, and samples as a flame chart of
 * slices. Times are in microseconds. */
#include "cli/export/formats.h"
#include "cli/export/json_stream.h"
#include "cli/export/labels.h"
#include "cli/export/timeline.h"

enum { MICROSECOND_DIGITS = 3 };

struct writer {
    const struct view *view;
    json_stream *json;
    struct timeline *timeline;
    char **frame_labels;
    uint32_t pid, tid; /* of the events being written */
};

/* A sample's place in the chart. */
struct column {
    uint64_t start_ns, end_ns;
    uint32_t node;
    uint32_t continued; /* how many frames go on from the column before */
};

static void open_event(const struct writer *writer, const char *phase, const char *category,
                       const char *name)
{
    json_open_object(writer->json, NULL);
    json_put_text(writer->json, "name", name);
    json_put_text(writer->json, "cat", category);
    json_put_text(writer->json, "ph", phase);
    json_put_integer(writer->json, "pid", writer->pid);
    json_put_integer(writer->json, "tid", writer->tid);
}

static void put_name(const struct writer *writer, const char *kind, const char *name)
{
    open_event(writer, "M", "__metadata", kind);
    json_put_integer(writer->json, "ts", 0);
    json_open_object(writer->json, "args");
    json_put_label(writer->json, "name", name);
    json_close(writer->json);
    json_close(writer->json);
}

static void put_slice(const struct writer *writer, const char *category, const char *label,
                      uint64_t start_ns, uint64_t duration_ns)
{
    open_event(writer, "X", category, label);
    json_put_decimal(writer->json, "ts", start_ns, MICROSECOND_DIGITS);
    json_put_decimal(writer->json, "dur", duration_ns, MICROSECOND_DIGITS);
    json_close(writer->json);
}

static uint32_t frames_in_common(const struct view *view, uint32_t one, uint32_t other)
{
    while (one != other && one != NO_INDEX && other != NO_INDEX) {
        if (one > other) /* so it cannot be above the other */
            one = VIEW_AT(view, node, one)->parent;
        else
            other = VIEW_AT(view, node, other)->parent;
    }
    return one == other ? VIEW_AT(view, node, one)->depth + 1 : 0;
}

/* A column is exactly as wide as the time that it stands for. It joins the one before unless the
 * thread was away for a whole period, since a gap of any size would split every slice. */
static struct column *lay_out_columns(const struct writer *writer, const struct track *track)
{
    struct column *columns = g_new0(struct column, track->events->len + 1);
    for (guint i = 0; i < track->events->len; i++) {
        struct view_event event = track_event(writer->timeline, track, i);
        uint64_t width_ns = event.amount.weight_ns;
        uint64_t period_ns = width_ns / MAX(event.amount.samples, 1);
        struct column *column = &columns[i];
        column->node = node_of_event(writer->view, &event);
        column->start_ns = event.time_ns - MIN(width_ns, event.time_ns);
        if (i && column->start_ns <= columns[i - 1].end_ns + period_ns) {
            column->start_ns = columns[i - 1].end_ns;
            column->continued = frames_in_common(writer->view, columns[i - 1].node, column->node);
        }
        column->end_ns = column->start_ns + width_ns;
    }
    return columns;
}

/* The slices that start at a column, outermost first: readers nest equal slices in that order. */
static void put_column(const struct writer *writer, const struct column *column, GArray *stack,
                       GArray *ends)
{
    view_stack(writer->view, column->node, stack);
    g_array_set_size(ends, stack->len);
    const struct column *last = column;
    for (guint depth = stack->len; depth-- > column->continued;) {
        while (last[1].continued > depth)
            last++;
        g_array_index(ends, uint64_t, depth) = last->end_ns;
    }
    for (guint depth = column->continued; depth < stack->len; depth++) {
        uint32_t frame = g_array_index(stack, uint32_t, depth);
        put_slice(writer, VIEW_AT(writer->view, frame, frame)->user ? "user" : "library",
                  writer->frame_labels[frame], column->start_ns,
                  g_array_index(ends, uint64_t, depth) - column->start_ns);
    }
}

static void put_samples(const struct writer *writer, const struct track *track)
{
    g_autofree struct column *columns = lay_out_columns(writer, track);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) ends = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < track->events->len; i++)
        put_column(writer, &columns[i], stack, ends);
}

static void put_track(struct writer *writer, const struct track *track, char **zone_labels)
{
    const struct profile *profile = writer->view->profile;
    const struct profile_thread *thread = PROFILE_AT(profile, thread, track->thread);
    writer->tid = track->tid;
    if (writer->pid != track->pid) {
        g_autofree char *process = label_process(profile, thread->process);
        writer->pid = track->pid;
        put_name(writer, "process_name", process);
    }
    put_name(writer, "thread_name", thread->name);
    for (guint i = 0; i < track->zones->len; i++) {
        const struct profile_zone_event *zone = track_zone(writer->timeline, track, i);
        put_slice(writer, "zone", zone_labels[zone->zone], zone->start_ns, zone->duration_ns);
    }
    /* The slices of one row must nest, and sampled frames do not nest with zones. */
    if (track->zones->len && track->events->len) {
        g_autofree char *name = g_strconcat(thread->name ?: "", " (samples)", NULL);
        writer->tid = timeline_spare_id(writer->timeline);
        put_name(writer, "thread_name", name);
    }
    put_samples(writer, track);
}

void export_chrome(const struct view *view, FILE *out)
{
    g_auto(json_stream) json = json_stream_start(out);
    g_autoptr(Timeline) timeline = timeline_create(view);
    g_auto(GStrv) frame_labels = label_frames(view);
    g_auto(GStrv) zone_labels = label_zones(view->profile);
    struct writer writer = {view, &json, timeline, frame_labels, 0, 0};
    json_open_object(&json, NULL);
    json_open_array(&json, "traceEvents");
    for (guint i = 0; i < timeline->tracks->len; i++)
        put_track(&writer, timeline->tracks->pdata[i], zone_labels);
}
