/* The order of columns is part of the format: new ones go at the end of their list, and are
 * marked may_be_absent. */
#include "profile/finished/schema.h"

/* ROW names the struct that the next list describes. */
#define FIELD(field, ...)                                                                          \
    {                                                                                              \
        .name = #field, .offset = offsetof(ROW, field),                                            \
        .size = sizeof(__typeof__(((ROW *)0)->field)), __VA_ARGS__                                 \
    }
#define NUMBER(field) FIELD(field, .type = COLUMN_NUMBER)
#define UP_TO(field, limit) FIELD(field, .most = (limit))
#define FLAG(field) UP_TO(field, 1)
#define AMOUNT(field) UP_TO(field, PROFILE_MAX_TOTAL)
#define MOMENT(field) FIELD(field, .most = PROFILE_MAX_TOTAL, .delta = true)
/* Below these bits are exactly the doubles that are finite and not negative. */
#define LARGEST_DOUBLE UINT64_C(0x7fefffffffffffff)
#define LATER(field, limit) FIELD(field, .most = (limit), .may_be_absent = true)
#define TEXT(field) FIELD(field, .type = COLUMN_TEXT)
#define OPTIONAL_TEXT(field) FIELD(field, .type = COLUMN_TEXT, .optional = true)
#define INDEX(field, kind, ...) FIELD(field, .type = COLUMN_INDEX, .target = (kind), __VA_ARGS__)

#define ROW struct profile_module
static const struct column module_columns[] = {
    UP_TO(kind, MODULE_KERNEL),
    TEXT(path),
    OPTIONAL_TEXT(build_id),
    NUMBER(file_size),
    NUMBER(file_mtime_ns),
    NUMBER(pid),
    NUMBER(recording_id),
    FLAG(is_executable),
    FIELD(image, .type = COLUMN_BYTES),
    UP_TO(symbols, SYMBOL_SOURCES - 1),
    OPTIONAL_TEXT(debug_path),
    OPTIONAL_TEXT(note),
    LATER(lacks_debug_parts, 1),
    LATER(language, LANGUAGES - 1),
    LATER(provider, UINT32_MAX),
    LATER(asked_servers, 1),
    {0},
};
#undef ROW

#define ROW struct profile_frame
static const struct column frame_columns[] = {
    OPTIONAL_TEXT(function), OPTIONAL_TEXT(linkage_name),
    OPTIONAL_TEXT(file),     NUMBER(line),
    NUMBER(column),          OPTIONAL_TEXT(function_file),
    NUMBER(function_line),   FLAG(inlined),
    FLAG(generated),         FLAG(is_stub),
    LATER(is_shared, 1),     {0},
};
#undef ROW

#define ROW struct profile_location
static const struct column location_columns[] = {
    INDEX(module, SECTION_MODULES, .delta = false),
    NUMBER(address),
    NUMBER(function_address),
    UP_TO(frame_count, PROFILE_MAX_INLINED),
    FIELD(called_as, .type = COLUMN_TEXT, .optional = true, .may_be_absent = true),
    LATER(tail_call, 1),
    {0},
};
#undef ROW

#define ROW struct profile_node
static const struct column node_columns[] = {
    INDEX(parent, SECTION_NODES, .optional = true, .delta = true),
    INDEX(location, SECTION_LOCATIONS, .delta = false),
    {0},
};
#undef ROW

#define ROW struct profile_zone
static const struct column zone_columns[] = {
    INDEX(parent, SECTION_ZONES, .optional = true),
    TEXT(name),
    {0},
};
#undef ROW

#define ROW struct profile_source_line
static const struct column source_line_columns[] = {FIELD(number, .delta = true), TEXT(text), {0}};
#undef ROW

#define ROW struct profile_source
static const struct column source_columns[] = {
    TEXT(path), OPTIONAL_TEXT(checksum), FLAG(newer_than_binary), NUMBER(line_count), {0},
};
#undef ROW

#define ROW struct profile_run
static const struct column run_columns[] = {
    OPTIONAL_TEXT(command),
    OPTIONAL_TEXT(host),
    OPTIONAL_TEXT(directory),
    NUMBER(rank),
    NUMBER(recording_id),
    UP_TO(clock, SAMPLING_WALL),
    UP_TO(timer, TIMER_PERF),
    UP_TO(rate_hz, 1000000000),
    AMOUNT(start_unix_ns),
    AMOUNT(offset_ns),
    AMOUNT(duration_ns),
    AMOUNT(wall_ns),
    AMOUNT(cpu_ns),
    UP_TO(full, FULL_DISK),
    FLAG(cut_short),
    FLAG(live),
    AMOUNT(losses[LOSS_FULL]),
    AMOUNT(losses[LOSS_NO_TIMER]),
    AMOUNT(losses[LOSS_WAITS]),
    AMOUNT(losses[LOSS_ZONES]),
    AMOUNT(losses[LOSS_DAMAGED]),
    LATER(losses[5], PROFILE_MAX_TOTAL),
    LATER(losses[6], PROFILE_MAX_TOTAL),
    LATER(losses[7], PROFILE_MAX_TOTAL),
    LATER(losses[8], PROFILE_MAX_TOTAL),
    LATER(losses[9], PROFILE_MAX_TOTAL),
    LATER(losses[10], PROFILE_MAX_TOTAL),
    LATER(losses[11], PROFILE_MAX_TOTAL),
    LATER(losses[12], PROFILE_MAX_TOTAL),
    LATER(losses[13], PROFILE_MAX_TOTAL),
    LATER(losses[14], PROFILE_MAX_TOTAL),
    LATER(losses[15], PROFILE_MAX_TOTAL),
    LATER(machine, UINT16_MAX),
    LATER(measures, MEASURE_BIT(MEASURES) - 1),
    LATER(heap_interval, PROFILE_MAX_TOTAL),
    LATER(ending.kind, ENDING_KINDS - 1),
    LATER(ending.code, UINT8_MAX),
    LATER(usage.user_ns, PROFILE_MAX_TOTAL),
    LATER(usage.system_ns, PROFILE_MAX_TOTAL),
    LATER(usage.faults, PROFILE_MAX_TOTAL),
    LATER(usage.major_faults, PROFILE_MAX_TOTAL),
    LATER(usage.voluntary_switches, PROFILE_MAX_TOTAL),
    LATER(usage.forced_switches, PROFILE_MAX_TOTAL),
    LATER(usage.peak_bytes, PROFILE_MAX_TOTAL),
    LATER(cost_ns, PROFILE_MAX_TOTAL),
    LATER(queued_ns, PROFILE_MAX_TOTAL),
    {0},
};
_Static_assert(LOSS_SLOTS == 16, "each slot has a column");
#undef ROW

#define ROW struct profile_process
static const struct column process_columns[] = {
    INDEX(run, SECTION_RUNS, .delta = false),
    FIELD(pid, .delta = true),
    NUMBER(parent_pid),
    TEXT(name),
    OPTIONAL_TEXT(command),
    INDEX(executable, SECTION_MODULES, .optional = true),
    FLAG(unsampled),
    FIELD(sandboxed, .most = 1, .may_be_absent = true),
    LATER(heap, HEAP_UNSEEN),
    LATER(obstacle, OBSTACLES - 1),
    {0},
};
#undef ROW

#define ROW struct profile_thread
static const struct column thread_columns[] = {
    INDEX(process, SECTION_PROCESSES, .delta = true),
    FIELD(tid, .delta = true),
    TEXT(name),
    MOMENT(start_ns),
    MOMENT(end_ns),
    AMOUNT(cpu_ns),
    FLAG(precise),
    FLAG(no_timer),
    {0},
};
#undef ROW

#define ROW struct profile_trace
static const struct column trace_columns[] = {
    INDEX(thread, SECTION_THREADS, .delta = true),
    INDEX(node, SECTION_NODES, .delta = true),
    INDEX(zone, SECTION_ZONES, .optional = true),
    UP_TO(state, THREAD_STATES - 1),
    UP_TO(end, WALK_ENDS - 1),
    AMOUNT(samples),
    AMOUNT(weight),
    LATER(measure, MEASURES - 1),
    LATER(variance, LARGEST_DOUBLE),
    FIELD(mode, .most = SAMPLE_MODES - 1, .may_be_absent = true),
    {0},
};
#undef ROW

#define ROW struct zone_bucket
static const struct column zone_bucket_columns[] = {MOMENT(value_ns), AMOUNT(count), {0}};
#undef ROW

#define ROW struct profile_zone_total
static const struct column zone_total_columns[] = {
    INDEX(thread, SECTION_THREADS, .delta = true),
    INDEX(zone, SECTION_ZONES, .delta = false),
    AMOUNT(count),
    AMOUNT(sum_ns),
    AMOUNT(self_ns),
    AMOUNT(min_ns),
    AMOUNT(max_ns),
    UP_TO(squared_deviations, LARGEST_DOUBLE),
    NUMBER(bucket_count),
    {0},
};
#undef ROW

#define ROW struct profile_event
static const struct column event_columns[] = {
    MOMENT(time_ns),
    AMOUNT(weight),
    INDEX(trace, SECTION_TRACES, .delta = true),
    NUMBER(samples),
    {0},
};
#undef ROW

#define ROW struct profile_zone_event
static const struct column zone_event_columns[] = {
    INDEX(thread, SECTION_THREADS, .delta = true),
    INDEX(zone, SECTION_ZONES, .delta = false),
    MOMENT(start_ns),
    AMOUNT(duration_ns),
    {0},
};
#undef ROW

#define ROW struct profile_heap_point
static const struct column heap_point_columns[] = {
    INDEX(process, SECTION_PROCESSES, .delta = true),
    MOMENT(time_ns),
    MOMENT(bytes),
    {0},
};
#undef ROW

#define ROW struct profile_lock_event
static const struct column lock_event_columns[] = {
    MOMENT(time_ns),
    AMOUNT(weight),
    MOMENT(address),
    INDEX(trace, SECTION_TRACES, .delta = true),
    NUMBER(samples),
    UP_TO(use, LOCK_USES - 1),
    {0},
};
#undef ROW

#define TABLE(text, table)                                                                         \
    .name = (text), .table_offset = offsetof(struct profile, table##_table),                       \
    .row_size = sizeof(struct profile_##table), .columns = table##_columns
#define OWNS(table, kind, first, count)                                                            \
    .ownership = {kind, offsetof(struct profile_##table, first),                                   \
                  offsetof(struct profile_##table, count)}

const struct schema schemas[SECTION_KINDS] = {
    [SECTION_MODULES] = {TABLE("modules", module)},
    [SECTION_FRAMES] = {TABLE("frames", frame)},
    [SECTION_LOCATIONS] = {TABLE("addresses", location),
                           OWNS(location, SECTION_FRAMES, first_frame, frame_count)},
    [SECTION_NODES] = {TABLE("stack nodes", node)},
    [SECTION_ZONES] = {TABLE("zones", zone)},
    [SECTION_SOURCE_LINES] = {TABLE("source lines", source_line)},
    [SECTION_SOURCES] = {TABLE("source files", source),
                         OWNS(source, SECTION_SOURCE_LINES, first_line, line_count)},
    [SECTION_RUNS] = {TABLE("runs", run)},
    [SECTION_PROCESSES] = {TABLE("processes", process)},
    [SECTION_THREADS] = {TABLE("threads", thread)},
    [SECTION_TRACES] = {TABLE("stacks", trace)},
    [SECTION_ZONE_BUCKETS] = {.name = "zone histograms",
                              .table_offset = offsetof(struct profile, zone_buckets),
                              .row_size = sizeof(struct zone_bucket),
                              .columns = zone_bucket_columns},
    [SECTION_ZONE_TOTALS] = {TABLE("zone totals", zone_total),
                             OWNS(zone_total, SECTION_ZONE_BUCKETS, first_bucket, bucket_count)},
    [SECTION_EVENTS] = {TABLE("samples", event)},
    [SECTION_ZONE_EVENTS] = {TABLE("zone timings", zone_event)},
    [SECTION_LOCK_EVENTS] = {TABLE("uses of locks", lock_event)},
    [SECTION_HEAP_POINTS] = {TABLE("sizes of the heap", heap_point)},
};
