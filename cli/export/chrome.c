/* Chrome's trace event format, for Perfetto: zones as slices, and samples as a flame chart of
 * slices. Times are in microseconds. */
#include "cli/common/messages.h"
#include "cli/export/formats.h"
#include "cli/export/json_stream.h"
#include "cli/export/labels.h"
#include "cli/export/timeline.h"
#include "view/text.h"

enum { MICROSECOND_DIGITS = 3, SLICES_FOR_A_BROWSER = 5000000 };
/* Readers take times as doubles, and nest wrongly if an end comes out a hair after its parent's or
 * after the next start. Eighths of a microsecond are exact, so each edge is moved to one. */
enum { EXACT_STEP_NS = 125 };

/* Slices come by the million, so the members that they share are put into text only once. */
struct writer {
    const struct view *view;
    json_stream *json;
    struct timeline *timeline;
    char **frame_members, **zone_members;
    char row_members[sizeof "\"pid\":4294967295,\"tid\":4294967295"];
    uint64_t slice_count;
    uint64_t ns_per_unit; /* of the measure */
};

/* A sample's place in the chart. */
struct column {
    uint64_t start_ns, end_ns;
    uint32_t node;
    uint32_t continued; /* how many frames go on from the column before */
};

static void turn_into_members(char **label, const char *category, bool tail_call)
{
    g_autofree char *name = json_quote(*label);
    g_free(*label);
    *label = g_strdup_printf("\"name\":%s,\"cat\":\"%s\",\"ph\":\"X\"%s", name, category,
                             tail_call ? ",\"args\":{\"tail_call\":true}" : "");
}

static void put_name(const struct writer *writer, const char *kind, const char *name)
{
    json_open_object(writer->json, NULL);
    json_put_text(writer->json, "name", kind);
    json_put_text(writer->json, "cat", "__metadata");
    json_put_text(writer->json, "ph", "M");
    json_put_literal(writer->json, NULL, writer->row_members);
    json_put_integer(writer->json, "ts", 0);
    json_open_object(writer->json, "args");
    json_put_label(writer->json, "name", name);
    json_close(writer->json);
    json_close(writer->json);
}

static void begin_row(struct writer *writer, uint32_t pid, uint32_t tid, const char *name)
{
    snprintf(writer->row_members, sizeof writer->row_members, "\"pid\":%u,\"tid\":%u", pid, tid);
    put_name(writer, "thread_name", name);
}

static void put_slice(struct writer *writer, const char *members, uint64_t start_ns,
                      uint64_t duration_ns)
{
    json_open_object(writer->json, NULL);
    json_put_literal(writer->json, NULL, members);
    json_put_literal(writer->json, NULL, writer->row_members);
    json_put_decimal(writer->json, "ts", start_ns, MICROSECOND_DIGITS);
    json_put_decimal(writer->json, "dur", duration_ns, MICROSECOND_DIGITS);
    json_close(writer->json);
    writer->slice_count++;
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

/* Small counts would vanish between two steps, so each is drawn as a microsecond. */
static uint64_t choose_ns_per_unit(const struct view *view, const struct timeline *timeline)
{
    for (guint i = 0; view_unit(view) != UNIT_NS && i < timeline->tracks->len; i++) {
        const struct track *track = timeline->tracks->pdata[i];
        for (guint j = 0; j < track->events->len; j++)
            if (track_event(timeline, track, j).amount.weight < 100 * EXACT_STEP_NS)
                return 1000;
    }
    return 1;
}

/* A column is as wide as the time that it stands for, to within a step. It joins the one before
 * unless the thread was away for a whole period, since a gap of any size would split every slice.
 * One with no width is left out, and an empty one follows the last. */
static struct column *lay_out_columns(const struct writer *writer, const struct track *track)
{
    struct column *columns = g_new0(struct column, track->events->len + 1);
    struct column *column = columns;
    uint64_t end_ns = 0; /* not moved to a step, so that errors do not add up */
    for (guint i = 0; i < track->events->len; i++) {
        struct view_event event = track_event(writer->timeline, track, i);
        uint64_t width_ns = event.amount.weight * writer->ns_per_unit;
        uint64_t start_ns = event.time_ns - MIN(width_ns, event.time_ns);
        if (i && start_ns <= end_ns + width_ns / MAX(event.amount.samples, 1))
            start_ns = end_ns;
        else
            start_ns -= start_ns % EXACT_STEP_NS;
        end_ns = start_ns + width_ns;
        struct column next = {start_ns - start_ns % EXACT_STEP_NS, end_ns - end_ns % EXACT_STEP_NS,
                              node_of_event(writer->view, &event), 0};
        if (column > columns && column[-1].end_ns == next.start_ns)
            next.continued = frames_in_common(writer->view, column[-1].node, next.node);
        if (next.end_ns > next.start_ns)
            *column++ = next;
    }
    return columns;
}

/* The slices that start at a column, outermost first: readers nest equal slices in that order. */
static void put_column(struct writer *writer, const struct column *column, GArray *stack,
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
    for (guint depth = column->continued; depth < stack->len; depth++)
        put_slice(writer, writer->frame_members[g_array_index(stack, uint32_t, depth)],
                  column->start_ns, g_array_index(ends, uint64_t, depth) - column->start_ns);
}

static void put_samples(struct writer *writer, const struct track *track)
{
    g_autofree struct column *columns = lay_out_columns(writer, track);
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(uint64_t));
    for (const struct column *column = columns; column->end_ns; column++)
        put_column(writer, column, stack, ends);
}

static void put_track(struct writer *writer, const struct track *track, bool name_process)
{
    const struct profile *profile = writer->view->profile;
    const struct profile_thread *thread = PROFILE_AT(profile, thread, track->thread);
    begin_row(writer, track->pid, track->tid, thread->name);
    if (name_process) {
        g_autofree char *process = label_process(profile, thread->process);
        put_name(writer, "process_name", process);
    }
    for (guint i = 0; i < track->zones->len; i++) {
        const struct profile_zone_event *zone = track_zone(writer->timeline, track, i);
        put_slice(writer, writer->zone_members[zone->zone], zone->start_ns, zone->duration_ns);
    }
    /* The slices of one row must nest, and sampled frames do not nest with zones. */
    if (track->zones->len && track->events->len) {
        g_autofree char *name = g_strconcat(thread->name ?: "", " (samples)", NULL);
        begin_row(writer, track->pid, timeline_spare_id(writer->timeline), name);
    }
    put_samples(writer, track);
}

void export_chrome(const struct view *view, FILE *out)
{
    g_auto(GStrv) frames = label_frames(view);
    for (uint32_t i = 0; frames[i]; i++)
        turn_into_members(&frames[i], VIEW_AT(view, frame, i)->user ? "user" : "library",
                          VIEW_AT(view, frame, i)->tail_call);
    g_auto(GStrv) zones = label_zones(view->profile);
    for (uint32_t i = 0; zones[i]; i++)
        turn_into_members(&zones[i], "zone", false);

    g_auto(json_stream) json = json_stream_start(out);
    g_autoptr(Timeline) timeline = timeline_create(view);
    struct writer writer = {view,  &json, timeline, frames,
                            zones, "",    0,        choose_ns_per_unit(view, timeline)};
    struct track **tracks = (struct track **)timeline->tracks->pdata;
    json_open_object(&json, NULL);
    json_open_array(&json, "traceEvents");
    for (guint i = 0; i < timeline->tracks->len; i++)
        put_track(&writer, tracks[i], i == 0 || tracks[i - 1]->pid != tracks[i]->pid);
    if (view_unit(view) != UNIT_NS)
        note("this format knows only time, so a %ssecond of a slice stands for one %sof '%s'",
             writer.ns_per_unit == 1 ? "nano" : "micro",
             view_unit(view) == UNIT_BYTES ? "byte " : "", view_measure_name(view));
    if (writer.slice_count > SLICES_FOR_A_BROWSER)
        note("this trace has %s slices, which may be more than a browser can open; narrow it with "
             "--time, --thread, --mine or --max-depth, or use --format firefox",
             text_count(writer.slice_count).text);
}
