#include "tests/unit/support/profile_text.h"

#include "profile/finished/writer.h"

#include <inttypes.h>

static const char *shown(const char *text)
{
    return text ? text : "-";
}

static void append_stack(GString *out, const struct profile *profile, uint32_t node)
{
    for (; node != NO_INDEX; node = PROFILE_AT(profile, node, node)->parent) {
        const struct profile_location *location =
            PROFILE_AT(profile, location, PROFILE_AT(profile, node, node)->location);
        const struct profile_module *module = PROFILE_AT(profile, module, location->module);
        g_string_append_printf(out, " %s/%s/%d+%" PRIx64 "/%" PRIx64, module->path,
                               shown(module->build_id), module->symbols, location->address,
                               location->function_address);
        for (uint32_t i = 0; i < location->frame_count; i++) {
            const struct profile_frame *frame =
                PROFILE_AT(profile, frame, location->first_frame + i);
            const struct profile_source *source = profile_find_source(profile, frame->file);
            g_string_append_printf(
                out, "(%s %s %s:%u:%u %s:%u %d '%s')", shown(frame->function),
                shown(frame->linkage_name), shown(frame->file), frame->line, frame->column,
                shown(frame->function_file), frame->function_line, frame->inlined,
                shown(source && !i ? profile_source_text(profile, source, frame->line) : NULL));
        }
    }
}

static void append_place(GString *out, const struct profile *profile, uint32_t index, uint32_t zone)
{
    const struct profile_thread *thread = PROFILE_AT(profile, thread, index);
    const struct profile_process *process = PROFILE_AT(profile, process, thread->process);
    const struct profile_run *run = PROFILE_AT(profile, run, process->run);
    g_string_append_printf(out, "\n%" PRIx64 " %s %s %u Hz %" PRIu64 " ns", run->recording_id,
                           shown(run->command), shown(run->host), run->rate_hz, run->cpu_ns);
    g_string_append_printf(out, " %s/%d %s/%d %" PRIu64 "..%" PRIu64, process->name, process->pid,
                           thread->name, thread->tid, thread->start_ns - run->offset_ns,
                           thread->end_ns - run->offset_ns);
    for (; zone != NO_INDEX; zone = PROFILE_AT(profile, zone, zone)->parent)
        g_string_append_printf(out, " in %s", PROFILE_AT(profile, zone, zone)->name);
}

static uint64_t offset_of(const struct profile *profile, uint32_t thread)
{
    return PROFILE_AT(profile, run, profile_run_of_thread(profile, thread))->offset_ns;
}

static void append_samples(GString *out, const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(profile, trace, i);
        append_place(out, profile, trace->thread, trace->zone);
        g_string_append_printf(out, " %d %d %" PRIu64 " %" PRIu64, trace->state, trace->end,
                               trace->samples, trace->weight);
        g_string_append_printf(out, " %d %a", trace->measure, trace->variance);
        append_stack(out, profile, trace->node);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, heap_point); i++) {
        const struct profile_heap_point *point = PROFILE_AT(profile, heap_point, i);
        const struct profile_process *process = PROFILE_AT(profile, process, point->process);
        uint64_t time_ns = point->time_ns - PROFILE_AT(profile, run, process->run)->offset_ns;
        g_string_append_printf(out, "\nheap of %d at %" PRIu64 ": %" PRIu64, process->pid, time_ns,
                               point->bytes);
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, event); i++) {
        const struct profile_event *event = PROFILE_AT(profile, event, i);
        const struct profile_trace *trace = PROFILE_AT(profile, trace, event->trace);
        append_place(out, profile, trace->thread, trace->zone);
        g_string_append_printf(out, " at %" PRIu64 " %u %" PRIu64 " of %" PRIu64,
                               event->time_ns - offset_of(profile, trace->thread), event->samples,
                               event->weight, trace->weight);
    }
}

static void append_zones(GString *out, const struct profile *profile)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_total); i++) {
        const struct profile_zone_total *total = PROFILE_AT(profile, zone_total, i);
        append_place(out, profile, total->thread, total->zone);
        g_string_append_printf(
            out, " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %a", total->count,
            total->sum_ns, total->self_ns, total->min_ns, total->max_ns, total->squared_deviations);
        for (uint32_t n = 0; n < total->bucket_count; n++) {
            struct zone_bucket bucket =
                g_array_index(profile->zone_buckets, struct zone_bucket, total->first_bucket + n);
            g_string_append_printf(out, " %" PRIu64 "*%" PRIu64, bucket.count, bucket.value_ns);
        }
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, zone_event); i++) {
        const struct profile_zone_event *event = PROFILE_AT(profile, zone_event, i);
        append_place(out, profile, event->thread, event->zone);
        g_string_append_printf(out, " from %" PRIu64 " for %" PRIu64,
                               event->start_ns - offset_of(profile, event->thread),
                               event->duration_ns);
    }
}

char *profile_as_text(const struct profile *profile)
{
    GString *out = g_string_new(NULL);
    append_samples(out, profile);
    append_zones(out, profile);
    return g_string_free(out, false);
}

GBytes *profile_as_bytes(const struct profile *profile)
{
    char *bytes;
    size_t size;
    FILE *stream = open_memstream(&bytes, &size);
    g_auto(finished_writer) writer = finished_writer_start(stream);
    write_finished(&writer, profile);
    fclose(stream);
    g_assert(!writer.error);
    return g_bytes_new_with_free_func(bytes, size, free, bytes);
}
