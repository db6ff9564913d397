/* sprof's own JSON, for scripts. Names are as recorded, not labels. */
#include "cli/export/facts.h"
#include "cli/export/formats.h"
#include "cli/export/json_stream.h"
#include "cli/export/labels.h"
#include "profile/compare.h"
#include "profile/summary.h"
#include "view/selection.h"

#include <inttypes.h>
#include <math.h>

static const char *const end_names[WALK_ENDS] = {
    [WALK_COMPLETE] = "complete",
    [WALK_NO_TABLE] = "no_table",
    [WALK_BAD_FRAME] = "bad_frame",
    [WALK_TOO_DEEP] = "too_deep",
    [WALK_BUSY] = "busy",
    [WALK_UNRECORDED] = "unrecorded",
    [WALK_COPY_ENDED] = "copy_ended",
};

static const char *const loss_names[LOSS_CAUSES] = {
    [LOSS_FULL] = "full",       [LOSS_NO_TIMER] = "no_timer",   [LOSS_WAITS] = "waits",
    [LOSS_ZONES] = "zones",     [LOSS_DAMAGED] = "damaged",     [LOSS_HEAP] = "heap",
    [LOSS_OVERRUN] = "overrun", [LOSS_THROTTLED] = "throttled", [LOSS_TRACKING] = "tracking",
};

/* One trace of the view. Those of one thread and node make one entry of "stacks". */
struct part {
    uint32_t thread, node, trace;
};

struct writer {
    const struct view *view;
    const struct profile *profile;
    json_stream *json;
    uint32_t *frame_numbers; /* in "frames", which leaves out those that no stack shows */
    GArray *stack;
};

static void put_amount(const struct writer *writer, struct amount amount)
{
    json_stream *json = writer->json;
    json_put_integer(json, "samples", amount.samples);
    json_put_integer(json, "weight", amount.weight);
    if (view_unit(writer->view) == UNIT_NS)
        json_put_integer(json, "weight_ns", amount.weight);
    if (measure_is_heap(writer->view->measure))
        json_put_integer(json, "standard_error", llround(sqrt(amount.variance)));
}

static void put_measures(const struct writer *writer)
{
    measure_set measures = profile_measures(writer->profile);
    json_open_array(writer->json, "measures");
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (measures & MEASURE_BIT(measure))
            json_put_text(writer->json, NULL,
                          measure_name(measure, profile_clock(writer->profile)));
    json_close(writer->json);
    json_put_text(writer->json, "measure", view_measure_name(writer->view));
    json_put_text(writer->json, "unit", unit_name(view_unit(writer->view)));
}

static void put_totals(const struct writer *writer)
{
    json_stream *json = writer->json;
    struct profile_summary summary = profile_summarize(writer->profile);
    json_put_text(json, "clock", clock_name(summary.clock));
    put_measures(writer);
    put_amount(writer, writer->view->total);
    json_put_integer(json, "lost", summary.lost_samples);
    json_open_object(json, "losses");
    for (int cause = 0; cause < LOSS_CAUSES; cause++)
        json_put_integer(json, loss_names[cause], summary.losses[cause]);
    json_close(json);
    json_put_integer(json, "recorded_samples", writer->view->recorded.samples);
    json_put_known(json, "rate_hz", summary.asked_hz, 0);
    json_put_decimal(json, "achieved_hz", llround(summary.achieved_hz * 100), 2);
    json_put_integer(json, "wall_ns", summary.wall_ns);
    json_put_integer(json, "cpu_ns", summary.cpu_ns);
    json_put_integer(json, "unsampled_ns", summary.unsampled_ns);
    json_put_bool(json, "full", summary.full != NOT_FULL);
    json_put_bool(json, "cut_short", summary.cut_short);
    json_put_bool(json, "live", summary.live);
}

static void put_usage(json_stream *json, const struct usage *usage)
{
    if (!usage->peak_bytes) {
        json_put_literal(json, "usage", "null");
        return;
    }
    json_open_object(json, "usage");
    json_put_integer(json, "user_ns", usage->user_ns);
    json_put_integer(json, "system_ns", usage->system_ns);
    json_put_integer(json, "faults", usage->faults);
    json_put_integer(json, "major_faults", usage->major_faults);
    json_put_integer(json, "voluntary_switches", usage->voluntary_switches);
    json_put_integer(json, "forced_switches", usage->forced_switches);
    json_put_integer(json, "peak_bytes", usage->peak_bytes);
    json_close(json);
}

static void put_runs(const struct writer *writer)
{
    json_stream *json = writer->json;
    json_open_array(json, "runs");
    for (uint32_t i = 0; i < PROFILE_COUNT(writer->profile, run); i++) {
        const struct profile_run *run = PROFILE_AT(writer->profile, run, i);
        json_open_object(json, NULL);
        json_put_text(json, "command", run->command);
        json_put_text(json, "host", run->host);
        json_put_text(json, "directory", run->directory);
        json_put_known(json, "machine", run->machine, 0);
        json_put_known(json, "rank", run->rank, -1);
        json_put_integer(json, "rate_hz", run->rate_hz);
        json_put_integer(json, "start_unix_ns", run->start_unix_ns);
        json_put_integer(json, "duration_ns", run->duration_ns);
        put_usage(json, &run->usage);
        json_put_known(json, "status", run->ending.kind == ENDING_EXIT ? run->ending.code : -1, -1);
        json_put_known(json, "signal", run->ending.kind == ENDING_SIGNAL ? run->ending.code : 0, 0);
        json_close(json);
    }
    json_close(json);
}

static void put_processes(const struct writer *writer)
{
    json_stream *json = writer->json;
    json_open_array(json, "processes");
    for (uint32_t i = 0; i < PROFILE_COUNT(writer->profile, process); i++) {
        const struct profile_process *process = PROFILE_AT(writer->profile, process, i);
        json_open_object(json, NULL);
        json_put_integer(json, "pid", process->pid);
        json_put_known(json, "parent_pid", process->parent_pid, 0);
        json_put_text(json, "name", process->name);
        json_put_text(json, "command", process->command);
        json_put_integer(json, "run", process->run);
        json_put_bool(json, "unsampled", process->unsampled);
        json_put_bool(json, "sandboxed", process->sandboxed);
        json_put_text(json, "cause",
                      process->unsampled || process->obstacle ? obstacle_text(process->obstacle)
                                                              : NULL);
        json_close(json);
    }
    json_close(json);
}

static void put_identity(const struct writer *writer, uint32_t index, const char *name_key)
{
    const struct profile_thread *thread = PROFILE_AT(writer->profile, thread, index);
    const struct profile_process *process = PROFILE_AT(writer->profile, process, thread->process);
    json_put_integer(writer->json, "pid", process->pid);
    json_put_known(writer->json, "tid", thread->tid, 0);
    json_put_text(writer->json, name_key, thread->name);
    json_put_text(writer->json, "process", process->name);
    json_put_integer(writer->json, "run", process->run);
}

static void put_threads(const struct writer *writer)
{
    json_stream *json = writer->json;
    uint32_t count = PROFILE_COUNT(writer->profile, thread);
    g_autofree struct amount *amounts = g_new0(struct amount, count);
    for (uint32_t i = 0; i < VIEW_COUNT(writer->view, trace); i++)
        amount_add(&amounts[view_source(writer->view, i)->thread],
                   VIEW_AT(writer->view, trace, i)->amount);
    json_open_array(json, "threads");
    for (uint32_t i = 0; i < count; i++) {
        if (!selects_thread(writer->view->options, writer->profile, i))
            continue;
        const struct profile_thread *thread = PROFILE_AT(writer->profile, thread, i);
        json_open_object(json, NULL);
        put_identity(writer, i, "name");
        put_amount(writer, amounts[i]);
        json_put_integer(json, "cpu_ns", thread->cpu_ns);
        json_put_integer(json, "start_ns", thread->start_ns);
        json_put_integer(json, "end_ns", thread->end_ns);
        json_put_text(json, "timer", profile_timer_of_thread(writer->view->profile, i));
        json_close(json);
    }
    json_close(json);
}

static void put_frame(const struct writer *writer, const struct view_frame *frame)
{
    json_stream *json = writer->json;
    const struct profile_module *module = view_module_of(writer->view, frame);
    char address[sizeof "0x" + 16];
    snprintf(address, sizeof address, "0x%" PRIx64, frame->address);

    json_open_object(json, NULL);
    json_put_text(json, "function", frame->named ? frame->full_name : NULL);
    json_put_text(json, "file", frame->file);
    json_put_known(json, "line", frame->line, 0);
    json_put_bool(json, "inlined", frame->inlined);
    json_put_bool(json, "tail_call", frame->tail_call);
    json_put_text(json, "module", module ? module->path : NULL);
    json_put_text(json, "address", has_address(writer->view, frame) ? address : NULL);
    json_put_bool(json, "user", frame->user);
    json_put_text(json, "name", frame->name);
    json_put_known(json, "column", frame->column, 0);
    json_put_text(json, "build_id", module ? module->build_id : NULL);
    json_close(json);
}

static void put_frames(const struct writer *writer)
{
    const struct view *view = writer->view;
    g_autofree bool *written = g_new0(bool, VIEW_COUNT(view, frame));
    uint32_t count = 0;
    json_open_array(writer->json, "frames");
    for (uint32_t node = 0; node < VIEW_COUNT(view, node); node++) {
        uint32_t frame = VIEW_AT(view, node, node)->frame;
        if (written[frame])
            continue;
        written[frame] = true;
        writer->frame_numbers[frame] = count++;
        put_frame(writer, VIEW_AT(view, frame, frame));
    }
    json_close(writer->json);
}

/* The amount and circumstances of some parts. Where they disagree, the value is null. */
static void put_sum(const struct writer *writer, const struct part *parts, size_t count)
{
    json_stream *json = writer->json;
    const struct profile_trace *first = view_source(writer->view, parts[0].trace);
    struct amount amount = {0};
    bool same_state = true, same_mode = true, same_end = true, same_zone = true;
    for (size_t i = 0; i < count; i++) {
        const struct profile_trace *trace = view_source(writer->view, parts[i].trace);
        amount_add(&amount, VIEW_AT(writer->view, trace, parts[i].trace)->amount);
        same_state &= trace->state == first->state;
        same_mode &= trace->mode == first->mode;
        same_end &= trace->end == first->end;
        same_zone &= trace->zone == first->zone;
    }
    put_amount(writer, amount);
    json_put_bool(json, "complete", same_end && first->end == WALK_COMPLETE);
    json_put_text(json, "end", same_end ? end_names[first->end] : NULL);
    json_put_text(json, "state", same_state ? state_name(first->state) : NULL);
    json_put_text(json, "mode", same_mode ? mode_name(first->mode) : NULL);
    if (!same_zone) {
        json_put_literal(json, "zones", "null");
        return;
    }
    g_autoptr(GPtrArray) zones = zone_path(writer->profile, first->zone);
    json_open_array(json, "zones");
    for (guint i = 0; i < zones->len; i++)
        json_put_text(json, NULL, zones->pdata[i]);
    json_close(json);
}

static int compare_circumstances(const struct writer *writer, const struct part *a,
                                 const struct part *b)
{
    const struct profile_trace *one = view_source(writer->view, a->trace);
    const struct profile_trace *other = view_source(writer->view, b->trace);
    int order = ASCENDING(one->zone, other->zone) ?: one->state - other->state;
    return order ?: one->end - other->end ?: one->mode - other->mode;
}

static int compare_parts(const void *one, const void *other, void *writer)
{
    const struct part *a = one, *b = other;
    int order = ASCENDING(a->thread, b->thread) ?: ASCENDING(a->node, b->node);
    return order ?: compare_circumstances(writer, a, b);
}

static void put_split(const struct writer *writer, const struct part *parts, size_t count)
{
    json_open_array(writer->json, "parts");
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && compare_circumstances(writer, &parts[first], &parts[next]) == 0)
            next++;
        json_open_object(writer->json, NULL);
        put_sum(writer, parts + first, next - first);
        json_close(writer->json);
    }
    json_close(writer->json);
}

static void put_stack(const struct writer *writer, const struct part *parts, size_t count)
{
    json_stream *json = writer->json;
    json_open_object(json, NULL);
    put_identity(writer, parts[0].thread, "thread");
    put_sum(writer, parts, count);
    if (compare_circumstances(writer, &parts[0], &parts[count - 1]) != 0)
        put_split(writer, parts, count);
    view_stack(writer->view, parts[0].node, writer->stack);
    uint32_t *frames = (uint32_t *)writer->stack->data;
    for (guint i = 0; i < writer->stack->len; i++)
        frames[i] = writer->frame_numbers[frames[i]];
    json_put_indexes(json, "frames", writer->stack);
    json_close(json);
}

static void put_stacks(struct writer *writer)
{
    uint32_t count = VIEW_COUNT(writer->view, trace);
    g_autofree struct part *parts = g_new(struct part, count + 1);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = (struct part){view_source(writer->view, i)->thread,
                                 VIEW_AT(writer->view, trace, i)->node, i};
    qsort_r(parts, count, sizeof *parts, compare_parts, writer);
    json_open_array(writer->json, "stacks");
    for (uint32_t first = 0, next = 0; first < count; first = next) {
        while (next < count && parts[next].thread == parts[first].thread &&
               parts[next].node == parts[first].node)
            next++;
        put_stack(writer, parts + first, next - first);
    }
    json_close(writer->json);
}

void export_json(const struct view *view, FILE *out)
{
    g_auto(json_stream) json = json_stream_start(out);
    g_autofree uint32_t *frame_numbers = g_new(uint32_t, VIEW_COUNT(view, frame));
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint32_t));
    struct writer writer = {view, view->profile, &json, frame_numbers, stack};
    json_open_object(&json, NULL);
    put_totals(&writer);
    put_runs(&writer);
    put_processes(&writer);
    put_threads(&writer);
    put_frames(&writer);
    put_stacks(&writer);
}
