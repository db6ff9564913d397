/* Follows a raw recording's refs to modules and stacks, each once. */
#include "profile/raw/reader.h"

static char *build_id_in_hex(const struct module_block *record)
{
    if (!record->build_id_size)
        return NULL;
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < record->build_id_size; i++)
        g_string_append_printf(hex, "%02x", record->build_id[i]);
    return g_string_free(hex, false);
}

static uint32_t add_module(struct raw_reader *reader, recording_ref ref)
{
    struct module_block record;
    if (!raw_copy_block(reader, ref, BLOCK_MODULE, &record, sizeof record) ||
        record.kind > MODULE_KERNEL || record.build_id_size > BUILD_ID_MAX)
        return NO_INDEX;
    struct cursor shared = raw_records(reader, &(struct raw_block){record.block, ref},
                                       offsetof(struct module_block, path), 1);
    g_autofree void *copy = g_memdup2(shared.data, shared.size);
    struct cursor text = cursor_over(copy, shared.size);
    const char *path = cursor_string(&text);
    if (!path || text.size < record.block.count)
        return NO_INDEX;

    g_autofree char *build_id = build_id_in_hex(&record);
    size_t image_size = record.kind == MODULE_VDSO ? cursor_left(&text) : 0;
    g_autoptr(GBytes) image =
        image_size ? g_bytes_new(cursor_take(&text, image_size), image_size) : NULL;
    bool is_one_process = record.kind == MODULE_ANONYMOUS || record.pid;
    struct profile_module module = {.kind = record.kind,
                                    .path = path,
                                    .build_id = build_id,
                                    .file_size = record.file_size,
                                    .file_mtime_ns = record.file_mtime_ns,
                                    .pid = record.pid,
                                    .recording_id = is_one_process ? reader->header.id : 0,
                                    .is_executable = record.is_executable,
                                    .image = image};
    if (record.kind == MODULE_FILE && cursor_left(&text) == sizeof module.provider)
        memcpy(&module.provider, cursor_take(&text, sizeof module.provider),
               sizeof module.provider);
    return profile_add_module(reader->profile, &module);
}

uint32_t raw_module(struct raw_reader *reader, recording_ref ref)
{
    struct raw_target *target = raw_target(reader, ref, BLOCK_MODULE);
    if (!target)
        return NO_INDEX;
    if (!target->row_after)
        target->row_after = add_module(reader, ref) + 1;
    if (!target->row_after)
        target->kind = BLOCK_FREE;
    return (uint32_t)target->row_after - 1;
}

/* Climbs to the first node that is known already, noting the refs on the way. Returns false at a
 * bad ref, and in a circle, which never gets there. */
static bool climb(struct raw_reader *reader, recording_ref ref, recording_ref *path, size_t *length,
                  uint32_t *known)
{
    for (*known = NO_INDEX; ref;) {
        const struct raw_target *target = raw_target(reader, ref, BLOCK_NODES);
        if (target && target->row_after) {
            *known = target->row_after - 1;
            break;
        }
        struct node_record record;
        if (!target || *length == PROFILE_MAX_DEPTH ||
            !cursor_copy(&reader->file, raw_offset(ref), &record, sizeof record))
            return false;
        path[(*length)++] = ref;
        ref = record.parent;
    }
    return true;
}

static uint32_t location_of(struct raw_reader *reader, const struct node_record *record)
{
    uint32_t module = raw_module(reader, record->module);
    return module == NO_INDEX ? NO_INDEX
                              : profile_add_location(reader->profile, module, record->address);
}

static uint32_t add_node(struct raw_reader *reader, recording_ref ref, uint32_t parent)
{
    struct node_record record;
    bool found = cursor_copy(&reader->file, raw_offset(ref), &record, sizeof record);
    uint32_t location = found ? location_of(reader, &record) : NO_INDEX;
    if (location == NO_INDEX)
        return NO_INDEX;
    uint32_t node = profile_add_node(reader->profile, parent, location);
    reader->targets[ref].row_after = node + 1;
    return node;
}

static uint32_t add_stack(struct raw_reader *reader, recording_ref ref)
{
    recording_ref path[PROFILE_MAX_DEPTH];
    size_t length = 0;
    uint32_t node;
    bool sound = climb(reader, ref, path, &length, &node);
    input_touch(reader->input, length * sizeof(struct node_record));
    for (; sound && length; length -= sound) {
        node = add_node(reader, path[length - 1], node);
        sound = node != NO_INDEX;
    }
    /* Forgetting what is bad keeps the work linear, however many samples lead to it. */
    while (length)
        reader->targets[path[--length]].kind = BLOCK_FREE;
    return sound ? node : NO_INDEX;
}

uint32_t raw_node(struct raw_reader *reader, recording_ref ref)
{
    const struct raw_target *target = raw_target(reader, ref, BLOCK_NODES);
    if (!target)
        return NO_INDEX;
    return target->row_after ? target->row_after - 1U : add_stack(reader, ref);
}

/* One stack of a batch. Nearly all are within a few nodes of one that is known already. */
enum { LANE_LENGTH = 12 };
struct lane {
    struct {
        recording_ref ref;
        uint32_t location;
    } new_nodes[LANE_LENGTH]; /* from the innermost */
    uint32_t length;
    recording_ref next; /* where the climb has got to */
    uint32_t known;     /* the node that it ended at */
};

/* Returns whether to climb on. What is long or bad is left, with no length, to raw_node. */
static bool climb_one(struct raw_reader *reader, struct lane *lane)
{
    const struct raw_target *target = raw_target(reader, lane->next, BLOCK_NODES);
    if (target && target->row_after) {
        lane->known = target->row_after - 1;
        return false;
    }
    struct node_record record;
    bool found = target && lane->length < LANE_LENGTH &&
                 cursor_copy(&reader->file, raw_offset(lane->next), &record, sizeof record);
    uint32_t location = found ? location_of(reader, &record) : NO_INDEX;
    if (location == NO_INDEX) {
        lane->length = 0;
        return false;
    }
    lane->new_nodes[lane->length].ref = lane->next;
    lane->new_nodes[lane->length++].location = location;
    lane->next = record.parent;
    return true;
}

static void climb_together(struct raw_reader *reader, struct lane *lanes, size_t count)
{
    struct lane *busy[RAW_BATCH_SIZE];
    for (size_t i = 0; i < count; i++)
        busy[i] = &lanes[i];
    for (size_t left; count; count = left) {
        for (size_t i = 0; i < count; i++) {
            if (raw_offset(busy[i]->next) >= reader->file.size)
                continue;
            __builtin_prefetch(&reader->targets[busy[i]->next]);
            __builtin_prefetch(reader->file.data + raw_offset(busy[i]->next));
        }
        left = 0;
        for (size_t i = 0; i < count; i++)
            if (climb_one(reader, busy[i]))
                busy[left++] = busy[i];
    }
}

static void descend_together(struct raw_reader *reader, struct lane *lanes, size_t count)
{
    struct lane *busy[RAW_BATCH_SIZE];
    struct profile_node nodes[RAW_BATCH_SIZE];
    size_t left = 0;
    for (size_t i = 0; i < count; i++)
        if (lanes[i].length)
            busy[left++] = &lanes[i];
    while ((count = left)) {
        for (size_t i = 0; i < count; i++)
            nodes[i] = (struct profile_node){busy[i]->known,
                                             busy[i]->new_nodes[--busy[i]->length].location};
        profile_expect_nodes(reader->profile, nodes, count);
        input_touch(reader->input, count * sizeof(struct node_record));
        left = 0;
        for (size_t i = 0; i < count; i++) {
            struct lane *lane = busy[i];
            lane->known = profile_add_node(reader->profile, nodes[i].parent, nodes[i].location);
            reader->targets[lane->new_nodes[lane->length].ref].row_after = lane->known + 1;
            if (lane->length)
                busy[left++] = lane;
        }
    }
}

void raw_prepare_nodes(struct raw_reader *reader, const recording_ref *refs, size_t count)
{
    struct lane lanes[RAW_BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        lanes[i].next = refs[i];
        lanes[i].length = 0;
    }
    climb_together(reader, lanes, count);
    descend_together(reader, lanes, count);
}
