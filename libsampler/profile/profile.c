#include "profile/profile.h"

#include "profile/compare.h"
#include "profile/row_index.h"

/* Rows may be appended behind its back; it catches up when it is next asked. */
struct interner {
    struct row_index index;
    uint32_t rows_seen;
    /* Most nodes have one child and one trace. The first row of each such group stands here, plus
     * one, and never enters the index: that spares most of the cache misses in a large profile. */
    uint32_t *firsts;
    size_t group_capacity;
};

struct row_kind {
    size_t size;
    uint32_t (*hash)(const void *row);
    row_equal *equal;
    uint32_t (*group)(const void *row); /* optional */
};

struct profile_indexes {
    GStringChunk *strings;
    GHashTable *sources; /* path -> index plus one */
    struct interner modules, locations, nodes, zones, traces;
};

G_DEFINE_QUARK(sprof_profile_error, profile_error)

#define NEW_TABLE(type) g_array_new(false, false, sizeof(struct type))

static void clear_module(void *module)
{
    g_bytes_unref(((struct profile_module *)module)->image);
}

struct profile *profile_create(void)
{
    struct profile *profile = g_new(struct profile, 1);
    *profile = (struct profile){
        .run_table = NEW_TABLE(profile_run),
        .process_table = NEW_TABLE(profile_process),
        .thread_table = NEW_TABLE(profile_thread),
        .module_table = NEW_TABLE(profile_module),
        .frame_table = NEW_TABLE(profile_frame),
        .location_table = NEW_TABLE(profile_location),
        .node_table = NEW_TABLE(profile_node),
        .trace_table = NEW_TABLE(profile_trace),
        .zone_table = NEW_TABLE(profile_zone),
        .zone_total_table = NEW_TABLE(profile_zone_total),
        .zone_buckets = NEW_TABLE(zone_bucket),
        .source_table = NEW_TABLE(profile_source),
        .source_line_table = NEW_TABLE(profile_source_line),
        .lock_event_table = NEW_TABLE(profile_lock_event),
        .heap_point_table = NEW_TABLE(profile_heap_point),
        .event_table = NEW_TABLE(profile_event),
        .zone_event_table = NEW_TABLE(profile_zone_event),
        .indexes = g_new0(struct profile_indexes, 1),
    };
    g_array_set_clear_func(profile->module_table, clear_module);
    profile->indexes->strings = g_string_chunk_new(16384);
    profile->indexes->sources = g_hash_table_new(g_str_hash, g_str_equal);
    return profile;
}

void profile_drop_indexes(struct profile *profile)
{
    struct profile_indexes *indexes = profile->indexes;
    struct interner *interners[] = {&indexes->modules, &indexes->locations, &indexes->nodes,
                                    &indexes->zones, &indexes->traces};
    for (size_t i = 0; i < G_N_ELEMENTS(interners); i++) {
        row_index_clear(&interners[i]->index);
        g_free(interners[i]->firsts);
        *interners[i] = (struct interner){0};
    }
}

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    GArray *tables[] = {
        profile->run_table,         profile->process_table,   profile->thread_table,
        profile->module_table,      profile->frame_table,     profile->location_table,
        profile->node_table,        profile->trace_table,     profile->zone_table,
        profile->zone_total_table,  profile->zone_buckets,    profile->source_table,
        profile->source_line_table, profile->event_table,     profile->zone_event_table,
        profile->heap_point_table,  profile->lock_event_table};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_array_unref(tables[i]);
    profile_drop_indexes(profile);
    g_string_chunk_free(profile->indexes->strings);
    g_hash_table_unref(profile->indexes->sources);
    g_free(profile->indexes);
    g_free(profile);
}

const char *profile_intern(struct profile *profile, const char *text)
{
    return text ? g_string_chunk_insert_const(profile->indexes->strings, text) : NULL;
}

static uint32_t append(GArray *table, const void *row)
{
    return g_array_append_vals(table, row, 1)->len - 1;
}

static void make_room_for_group(struct interner *interner, uint32_t group)
{
    size_t old = interner->group_capacity, capacity = (size_t)group + group / 4 + 256;
    interner->firsts = g_renew(uint32_t, interner->firsts, capacity);
    memset(interner->firsts + old, 0, (capacity - old) * sizeof(uint32_t));
    interner->group_capacity = capacity;
}

/* These three are inlined so that each kind's functions are too. */
__attribute__((always_inline)) static inline uint32_t claim(struct interner *interner,
                                                            struct row_kind kind,
                                                            const GArray *table, const void *key,
                                                            uint32_t new_row)
{
    if (kind.group) {
        uint32_t group = kind.group(key);
        if (group >= interner->group_capacity)
            make_room_for_group(interner, group);
        uint32_t first = interner->firsts[group];
        if (!first) {
            interner->firsts[group] = new_row + 1;
            return new_row;
        }
        if (kind.equal(table->data + (first - 1) * kind.size, key))
            return first - 1;
    }
    return row_index_claim(&interner->index, table->data, kind.size, key, kind.hash(key),
                           kind.equal, new_row);
}

__attribute__((always_inline)) static inline uint32_t
find_or_append(struct interner *interner, struct row_kind kind, GArray *table, const void *key)
{
    for (; interner->rows_seen < table->len; interner->rows_seen++)
        claim(interner, kind, table, table->data + interner->rows_seen * kind.size,
              interner->rows_seen);
    uint32_t row = claim(interner, kind, table, key, table->len);
    if (row == table->len)
        interner->rows_seen = append(table, key) + 1;
    return row;
}

/* Fetches what claim will look at: first where the rows' numbers are, and then the rows. */
__attribute__((always_inline)) static inline void expect(const struct interner *interner,
                                                         struct row_kind kind, const GArray *table,
                                                         const void *keys, size_t count)
{
    const char *end = (const char *)keys + count * kind.size;
    if (!interner->index.capacity)
        return;
    for (const char *key = keys; key < end; key += kind.size) {
        __builtin_prefetch(&interner->firsts[MIN(kind.group(key), interner->group_capacity)]);
        __builtin_prefetch(row_index_first_slot(&interner->index, kind.hash(key)));
    }
    for (const char *key = keys; key < end; key += kind.size) {
        uint32_t group = kind.group(key);
        uint32_t first = group < interner->group_capacity ? interner->firsts[group] : 0;
        uint32_t other = row_index_first_slot(&interner->index, kind.hash(key))->row_after;
        __builtin_prefetch(table->data + (MAX(first, 1) - 1) * kind.size);
        __builtin_prefetch(table->data + (MAX(other, 1) - 1) * kind.size);
    }
}

uint32_t profile_add_run(struct profile *profile, const struct profile_run *run)
{
    struct profile_run row = *run;
    row.command = profile_intern(profile, row.command);
    row.host = profile_intern(profile, row.host);
    row.directory = profile_intern(profile, row.directory);
    row.file = profile_intern(profile, row.file);
    return append(profile->run_table, &row);
}

measure_set profile_measures(const struct profile *profile)
{
    measure_set measures = 0;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, run); i++)
        measures |= profile_run_measures(PROFILE_AT(profile, run, i));
    return measures;
}

enum measure profile_main_measure(const struct profile *profile)
{
    measure_set measures = profile_measures(profile);
    return measures ? __builtin_ctz(measures) : MEASURE_TIME;
}

uint32_t profile_add_process(struct profile *profile, const struct profile_process *process)
{
    struct profile_process row = *process;
    row.name = profile_intern(profile, row.name);
    row.command = profile_intern(profile, row.command);
    return append(profile->process_table, &row);
}

uint32_t profile_add_thread(struct profile *profile, const struct profile_thread *thread)
{
    struct profile_thread row = *thread;
    row.name = profile_intern(profile, row.name);
    return append(profile->thread_table, &row);
}

static uint32_t hash_module(const void *row)
{
    const struct profile_module *module = row;
    uint64_t version = module->build_id ? (uintptr_t)module->build_id : module->file_mtime_ns;
    return row_hash((uintptr_t)module->path + module->pid, version ^ module->recording_id);
}

static bool modules_equal(const void *row, const void *key)
{
    const struct profile_module *a = row, *b = key;
    return a->kind == b->kind && a->path == b->path && a->build_id == b->build_id &&
           a->pid == b->pid && a->recording_id == b->recording_id &&
           (a->build_id || (a->file_size == b->file_size && a->file_mtime_ns == b->file_mtime_ns));
}

uint32_t profile_add_module(struct profile *profile, const struct profile_module *module)
{
    struct profile_module key = *module;
    key.path = profile_intern(profile, key.path);
    key.build_id = profile_intern(profile, key.build_id);
    key.debug_path = profile_intern(profile, key.debug_path);
    key.note = profile_intern(profile, key.note);
    key.image = NULL;
    GBytes *image = module->image;
    struct row_kind kind = {sizeof key, hash_module, modules_equal, NULL};
    uint32_t index = find_or_append(&profile->indexes->modules, kind, profile->module_table, &key);

    struct profile_module *row = PROFILE_AT(profile, module, index);
    row->is_executable |= key.is_executable;
    row->from_elsewhere |= key.from_elsewhere;
    row->provider = row->provider ?: key.provider;
    if (image && !row->image)
        row->image = g_bytes_ref(image);
    return index;
}

static uint32_t hash_location(const void *row)
{
    const struct profile_location *location = row;
    return row_hash(location->module, location->address);
}

static bool locations_equal(const void *row, const void *key)
{
    const struct profile_location *a = row, *b = key;
    return a->module == b->module && a->address == b->address && a->called_as == b->called_as &&
           a->tail_call == b->tail_call;
}

uint32_t profile_add_location(struct profile *profile, uint32_t module, uint64_t address)
{
    return profile_add_location_like(profile, module,
                                     &(struct profile_location){.address = address});
}

uint32_t profile_add_location_like(struct profile *profile, uint32_t module,
                                   const struct profile_location *location)
{
    struct profile_location key = {.module = module,
                                   .address = location->address,
                                   .called_as = profile_intern(profile, location->called_as),
                                   .tail_call = location->tail_call};
    struct row_kind kind = {sizeof key, hash_location, locations_equal, NULL};
    return find_or_append(&profile->indexes->locations, kind, profile->location_table, &key);
}

static uint32_t hash_node(const void *row)
{
    const struct profile_node *node = row;
    return row_hash(node->parent, node->location);
}

static bool nodes_equal(const void *row, const void *key)
{
    const struct profile_node *a = row, *b = key;
    return a->parent == b->parent && a->location == b->location;
}

static uint32_t group_of_node(const void *row)
{
    return ((const struct profile_node *)row)->parent + 1; /* roots wrap round to 0 */
}

static const struct row_kind node_kind = {sizeof(struct profile_node), hash_node, nodes_equal,
                                          group_of_node};

uint32_t profile_add_node(struct profile *profile, uint32_t parent, uint32_t location)
{
    struct profile_node key = {parent, location};
    return find_or_append(&profile->indexes->nodes, node_kind, profile->node_table, &key);
}

void profile_expect_nodes(const struct profile *profile, const struct profile_node *nodes,
                          size_t count)
{
    expect(&profile->indexes->nodes, node_kind, profile->node_table, nodes, count);
}

static uint32_t hash_zone(const void *row)
{
    const struct profile_zone *zone = row;
    return row_hash(zone->parent, (uintptr_t)zone->name);
}

static bool zones_equal(const void *row, const void *key)
{
    const struct profile_zone *a = row, *b = key;
    return a->parent == b->parent && a->name == b->name;
}

uint32_t profile_add_zone(struct profile *profile, uint32_t parent, const char *name)
{
    struct profile_zone key = {parent, profile_intern(profile, name)};
    struct row_kind kind = {sizeof key, hash_zone, zones_equal, NULL};
    return find_or_append(&profile->indexes->zones, kind, profile->zone_table, &key);
}

static uint32_t hash_trace(const void *row)
{
    const struct profile_trace *trace = row;
    return row_hash((uint64_t)trace->thread << 32 | trace->node,
                    (uint64_t)trace->zone << 32 | trace->measure << 24 | trace->mode << 16 |
                        trace->state << 8 | trace->end);
}

static bool traces_equal(const void *row, const void *key)
{
    const struct profile_trace *a = row, *b = key;
    return a->thread == b->thread && a->node == b->node && a->zone == b->zone &&
           a->measure == b->measure && a->state == b->state && a->end == b->end &&
           a->mode == b->mode;
}

static uint32_t group_of_trace(const void *row)
{
    return ((const struct profile_trace *)row)->node;
}

static const struct row_kind trace_kind = {sizeof(struct profile_trace), hash_trace, traces_equal,
                                           group_of_trace};

uint32_t profile_add_trace(struct profile *profile, const struct profile_trace *trace)
{
    uint32_t count = PROFILE_COUNT(profile, trace);
    uint32_t index =
        find_or_append(&profile->indexes->traces, trace_kind, profile->trace_table, trace);
    if (index < count) {
        PROFILE_AT(profile, trace, index)->samples += trace->samples;
        PROFILE_AT(profile, trace, index)->weight += trace->weight;
        PROFILE_AT(profile, trace, index)->variance += trace->variance;
    }
    return index;
}

void profile_expect_traces(const struct profile *profile, const struct profile_trace *traces,
                           size_t count)
{
    expect(&profile->indexes->traces, trace_kind, profile->trace_table, traces, count);
}

uint32_t profile_add_sample(struct profile *profile, const struct profile_trace *trace,
                            uint64_t time_ns)
{
    struct profile_event event = {time_ns, trace->weight, profile_add_trace(profile, trace),
                                  trace->samples};
    append(profile->event_table, &event);
    return event.trace;
}

void profile_set_frames(struct profile *profile, uint32_t location,
                        const struct profile_frame *frames, uint32_t count)
{
    PROFILE_AT(profile, location, location)->first_frame = PROFILE_COUNT(profile, frame);
    PROFILE_AT(profile, location, location)->frame_count = count;
    for (uint32_t i = 0; i < count; i++) {
        struct profile_frame row = frames[i];
        row.function = profile_intern(profile, row.function);
        row.linkage_name = profile_intern(profile, row.linkage_name);
        row.file = profile_intern(profile, row.file);
        row.function_file = profile_intern(profile, row.function_file);
        append(profile->frame_table, &row);
    }
}

uint32_t profile_add_zone_total(struct profile *profile, const struct profile_zone_total *total,
                                const struct zone_bucket *buckets)
{
    struct profile_zone_total row = *total;
    row.first_bucket = profile->zone_buckets->len;
    g_array_append_vals(profile->zone_buckets, buckets, row.bucket_count);
    return append(profile->zone_total_table, &row);
}

const struct profile_source *profile_find_source(const struct profile *profile, const char *path)
{
    void *found = path ? g_hash_table_lookup(profile->indexes->sources, path) : NULL;
    return found ? PROFILE_AT(profile, source, GPOINTER_TO_UINT(found) - 1) : NULL;
}

void profile_index_sources(struct profile *profile)
{
    for (uint32_t i = PROFILE_COUNT(profile, source); i; i--)
        g_hash_table_insert(profile->indexes->sources,
                            (char *)PROFILE_AT(profile, source, i - 1)->path, GUINT_TO_POINTER(i));
}

static int compare_line_numbers(const void *left, const void *right)
{
    const struct profile_source_line *a = left, *b = right;
    return ASCENDING(a->number, b->number);
}

const char *profile_source_text(const struct profile *profile, const struct profile_source *source,
                                uint32_t number)
{
    if (!source->line_count)
        return NULL;
    struct profile_source_line key = {.number = number};
    const struct profile_source_line *line =
        bsearch(&key, PROFILE_AT(profile, source_line, source->first_line), source->line_count,
                sizeof key, compare_line_numbers);
    return line ? line->text : NULL;
}

/* A source's lines stay together, so one that gains any moves to the end of the table. */
static void add_missing_lines(struct profile *profile, struct profile_source *source,
                              const struct profile_source_line *lines, uint32_t count)
{
    GArray *table = profile->source_line_table;
    uint32_t first = table->len;
    for (uint32_t i = 0; i < count; i++) {
        if (profile_source_text(profile, source, lines[i].number))
            continue;
        struct profile_source_line line = {lines[i].number, profile_intern(profile, lines[i].text)};
        append(table, &line);
    }
    if (table->len == first)
        return;
    for (uint32_t i = 0; i < source->line_count; i++) {
        struct profile_source_line line = *PROFILE_AT(profile, source_line, source->first_line + i);
        append(table, &line);
    }
    source->first_line = first;
    source->line_count = table->len - first;
    qsort(PROFILE_AT(profile, source_line, first), source->line_count, sizeof *lines,
          compare_line_numbers);
}

uint32_t profile_add_source(struct profile *profile, const struct profile_source *source,
                            const struct profile_source_line *lines)
{
    struct profile_source fresh = {.path = profile_intern(profile, source->path),
                                   .checksum = profile_intern(profile, source->checksum)};
    GHashTable *sources = profile->indexes->sources;
    if (!g_hash_table_contains(sources, fresh.path))
        g_hash_table_insert(sources, (char *)fresh.path,
                            GUINT_TO_POINTER(append(profile->source_table, &fresh) + 1));
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(sources, fresh.path)) - 1;

    struct profile_source *row = PROFILE_AT(profile, source, index);
    row->newer_than_binary |= source->newer_than_binary || row->checksum != fresh.checksum;
    if (row->checksum == fresh.checksum)
        add_missing_lines(profile, row, lines, source->line_count);
    return index;
}
