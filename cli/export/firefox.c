/* The Firefox Profiler's processed format. Its tables are objects of columns, and its times are in
 * milliseconds. The profiler upgrades older versions of the format as it loads them. */
#include "cli/export/facts.h"
#include "cli/export/firefox_tables.h"
#include "cli/export/formats.h"
#include "cli/export/labels.h"
#include "cli/export/timeline.h"

#define MARKER_TYPE "Text" /* one of those in the profiler's own types */

enum {
    PROCESSED_VERSION = 70,
    GECKO_VERSION = 36,
    MILLISECOND_DIGITS = 6,
    INTERVAL_MARKER = 1,
    PIECES_IN_A_PROFILE = 256,
};

struct writer {
    const struct view *view;
    json_stream *json;
    const struct timeline *timeline;
    struct numbering *strings;
    char **zone_labels;
    bool counts_samples; /* else weights are times */
};

static void put_time(json_stream *json, const char *key, uint64_t ns)
{
    json_put_decimal(json, key, ns, MILLISECOND_DIGITS);
}

static void put_marker_schema(json_stream *json)
{
    json_open_array(json, "markerSchema");
    json_open_object(json, NULL);
    json_put_text(json, "name", MARKER_TYPE);
    json_put_text(json, "chartLabel", "{marker.name}");
    json_put_literal(json, "display", "[\"marker-chart\",\"marker-table\",\"timeline-overview\"]");
    json_put_literal(json, "fields",
                     "[{\"key\":\"name\",\"label\":\"Zone\",\"format\":\"string\"}]");
    json_put_bool(json, "isStackBased", true);
    json_close(json);
    json_close(json);
}

static void put_meta(const struct writer *writer)
{
    json_stream *json = writer->json;
    const struct profile *profile = writer->view->profile;
    struct profile_summary summary = profile_summarize(profile);
    g_autofree char *command = label_profile(profile);
    json_open_object(json, "meta");
    json_put_integer(json, "version", GECKO_VERSION);
    json_put_integer(json, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_put_text(json, "product", command);
    json_put_text(json, "importedFrom", "sprof " SPROF_VERSION_TEXT);
    put_time(json, "interval", period_ns(&summary));
    put_time(json, "startTime", timeline_origin_unix_ns(profile));
    /* Without these, the timeline would start at the first sample, and lose the zones before it. */
    const struct view_options *options = writer->view->options;
    uint64_t end_ns = MIN(writer->timeline->end_ns, options->to_ns);
    put_time(json, "profilingStartTime", MIN(options->from_ns, end_ns));
    put_time(json, "profilingEndTime", end_ns + 1); /* the range leaves its end out */
    json_put_integer(json, "processType", 0);
    json_put_integer(json, "stackwalk", 1);
    json_put_bool(json, "symbolicated", true);
    json_put_bool(json, "symbolicationNotSupported", true);
    json_put_bool(json, "usesOnlyOneStackType", true);
    json_put_bool(json, "sourceCodeIsNotOnSearchfox", true);
    json_put_literal(json, "sampleUnits",
                     "{\"time\":\"ms\",\"eventDelay\":\"ms\","
                     "\"threadCPUDelta\":\"ns\"}");
    firefox_put_categories(json);
    put_marker_schema(json);
    json_close(json);
}

/* The profiler's samples are moments, so a long wait is cut into pieces: a range that is selected
 * in the middle of it would otherwise hold nothing. */
static GArray *cut_into_samples(const struct timeline *timeline, const struct track *track)
{
    GArray *samples =
        g_array_sized_new(false, false, sizeof(struct view_event), track->events->len);
    uint64_t piece_ns = timeline->end_ns / PIECES_IN_A_PROFILE + 1, last_ns = 0;
    for (guint i = 0; i < track->events->len; i++) {
        struct view_event event = track_event(timeline, track, i);
        struct amount rest = event.amount;
        uint64_t pieces = MIN(rest.weight / piece_ns, PIECES_IN_A_PROFILE) + 1;
        for (pieces = MIN(pieces, MAX(rest.samples, 1)); pieces; pieces--) {
            struct view_event piece = {
                .trace = event.trace,
                .amount = {.samples = rest.samples / pieces, .weight = rest.weight / pieces}};
            rest.samples -= piece.amount.samples;
            rest.weight -= piece.amount.weight;
            last_ns = MAX(last_ns, event.time_ns - MIN(event.time_ns, rest.weight));
            piece.time_ns = last_ns;
            g_array_append_val(samples, piece);
        }
    }
    return samples;
}

static uint64_t cpu_time_of(const struct view *view, const struct view_event *sample)
{
    bool running = view_source(view, sample->trace)->state == STATE_RUNNING;
    return running && view->measure == MEASURE_TIME ? sample->amount.weight : 0;
}

static void put_samples(const struct writer *writer, const struct track *track)
{
    json_stream *json = writer->json;
    g_autoptr(GArray) cut = cut_into_samples(writer->timeline, track);
    const struct view_event *samples = (const struct view_event *)cut->data;
    firefox_open_table(json, "samples", cut->len);
    FIREFOX_COLUMN(json, "stack", i, cut->len)
        json_put_integer(json, NULL, node_of_event(writer->view, &samples[i]));
    FIREFOX_COLUMN(json, "time", i, cut->len)
        put_time(json, NULL, samples[i].time_ns);
    FIREFOX_COLUMN(json, "threadCPUDelta", i, cut->len)
        json_put_integer(json, NULL, cpu_time_of(writer->view, &samples[i]));
    enum measure_unit unit = view_unit(writer->view);
    json_put_text(json, "weightType",
                  unit == UNIT_BYTES                             ? "bytes"
                  : unit == UNIT_COUNT || writer->counts_samples ? "samples"
                                                                 : "tracing-ms");
    FIREFOX_COLUMN(json, "weight", i, cut->len) {
        if (unit != UNIT_NS)
            json_put_integer(json, NULL, samples[i].amount.weight);
        else if (writer->counts_samples)
            json_put_integer(json, NULL, samples[i].amount.samples);
        else
            put_time(json, NULL, samples[i].amount.weight);
    }
    json_close(json);
}

static void put_markers(const struct writer *writer, const struct track *track)
{
    json_stream *json = writer->json;
    uint32_t count = track->zones->len;
    firefox_open_table(json, "markers", count);
    FIREFOX_COLUMN(json, "name", i, count) {
        uint32_t zone = track_zone(writer->timeline, track, i)->zone;
        const char *name = PROFILE_AT(writer->view->profile, zone, zone)->name;
        json_put_integer(json, NULL, number_of_text(writer->strings, name ?: ""));
    }
    FIREFOX_COLUMN(json, "startTime", i, count)
        put_time(json, NULL, track_zone(writer->timeline, track, i)->start_ns);
    FIREFOX_COLUMN(json, "endTime", i, count) {
        const struct profile_zone_event *zone = track_zone(writer->timeline, track, i);
        put_time(json, NULL, zone->start_ns + zone->duration_ns);
    }
    FIREFOX_COLUMN(json, "phase", i, count)
        json_put_integer(json, NULL, INTERVAL_MARKER);
    FIREFOX_COLUMN(json, "category", i, count)
        json_put_integer(json, NULL, CATEGORY_ZONE);
    FIREFOX_COLUMN(json, "data", i, count) {
        json_open_object(json, NULL);
        json_put_text(json, "type", MARKER_TYPE);
        json_put_text(json, "name",
                      writer->zone_labels[track_zone(writer->timeline, track, i)->zone]);
        json_close(json);
    }
    json_close(json);
}

static void put_identity(const struct writer *writer, const struct track *track)
{
    const struct profile *profile = writer->view->profile;
    const struct profile_thread *thread = PROFILE_AT(profile, thread, track->thread);
    g_autofree char *process = label_process(profile, thread->process);
    json_put_label(writer->json, "name", thread->name);
    json_put_text(writer->json, "processName", process);
    json_put_bool(writer->json, "isMainThread",
                  thread->tid == PROFILE_AT(profile, process, thread->process)->pid);
    put_time(writer->json, "registerTime", thread->start_ns);
}

static void put_thread(const struct writer *writer, const struct track *track)
{
    json_stream *json = writer->json;
    g_autofree char *pid = g_strdup_printf("%u", track->pid);
    json_open_object(json, NULL);
    if (track->thread != NO_INDEX)
        put_identity(writer, track);
    else
        json_put_literal(json, NULL,
                         "\"name\":\"no samples\",\"isMainThread\":true,\"registerTime\":0");
    json_put_text(json, "processType", "default");
    json_put_text(json, "pid", pid);
    json_put_integer(json, "tid", track->tid);
    json_put_integer(json, "processStartupTime", 0);
    json_put_literal(json, "processShutdownTime", "null");
    json_put_literal(json, "unregisterTime", "null");
    json_put_literal(json, "pausedRanges", "[]");
    json_put_bool(json, "showMarkersInTimeline", track->zones->len > 0);
    put_samples(writer, track);
    put_markers(writer, track);
    json_close(json);
}

void export_firefox(const struct view *view, FILE *out)
{
    g_auto(json_stream) json = json_stream_start(out);
    g_autoptr(Timeline) timeline = timeline_create(view);
    g_auto(numbering) strings = {0};
    g_auto(GStrv) zone_labels = label_zones(view->profile);
    /* The profiler has one weight. Counts serve as long as they give the same shares as times do.
     */
    bool counts_samples = misplaced_by_counts(view) <= 0.5;
    struct writer writer = {view, &json, timeline, &strings, zone_labels, counts_samples};
    json_open_object(&json, NULL);
    put_meta(&writer);
    json_open_array(&json, "threads");
    for (guint i = 0; i < timeline->tracks->len; i++)
        put_thread(&writer, timeline->tracks->pdata[i]);
    if (!timeline->tracks->len) { /* the profiler cannot open a file with no thread at all */
        g_autoptr(GArray) none = g_array_new(false, false, sizeof(uint32_t));
        put_thread(&writer, &(struct track){.thread = NO_INDEX, .events = none, .zones = none});
    }
    json_close(&json);
    firefox_put_tables(&json, view, &strings);
}
