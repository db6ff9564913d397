/* The locks that a sample holds or waits for, which a recording keeps as nodes below its stack. */
#include "profile/raw/reader.h"

void raw_find_lock_modules(struct raw_reader *reader)
{
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        struct module_block record;
        reader->has_locks |=
            raw_copy_block(reader, g_array_index(reader->blocks, struct raw_block, i).ref,
                           BLOCK_MODULE, &record, sizeof record) &&
            record.kind == MODULE_LOCKS;
    }
}

static bool copy_lock_node(const struct raw_reader *reader, recording_ref ref,
                           struct node_record *node)
{
    struct module_block module;
    return raw_target(reader, ref, BLOCK_NODES) &&
           cursor_copy(&reader->file, raw_offset(ref), node, sizeof *node) &&
           raw_copy_block(reader, node->module, BLOCK_MODULE, &module, sizeof module) &&
           module.kind == MODULE_LOCKS;
}

uint32_t raw_take_locks(const struct raw_reader *reader, recording_ref *stack,
                        uint64_t marks[SAMPLE_MAX_LOCKS])
{
    uint32_t count = 0;
    struct node_record node;
    while (reader->has_locks && count < SAMPLE_MAX_LOCKS && copy_lock_node(reader, *stack, &node)) {
        marks[count++] = node.address;
        *stack = node.parent;
    }
    return count;
}

void raw_add_lock_events(struct raw_reader *reader, recording_ref stack,
                         const struct profile_event *sample)
{
    /* A thread that runs in the call for a lock may well have found it free. */
    bool is_blocked = PROFILE_AT(reader->profile, trace, sample->trace)->state == STATE_LOCK;
    uint64_t marks[SAMPLE_MAX_LOCKS];
    for (uint32_t i = raw_take_locks(reader, &stack, marks); i-- > 0;) {
        struct profile_lock_event event = {.time_ns = sample->time_ns,
                                           .weight = sample->weight,
                                           .address = lock_mark_address(marks[i]),
                                           .trace = sample->trace,
                                           .samples = sample->samples,
                                           .use = lock_mark_use(marks[i])};
        if (event.use == LOCK_HELD || (is_blocked && event.use < LOCK_USES))
            g_array_append_val(reader->profile->lock_event_table, event);
    }
}

void raw_drop_uncontended_locks(struct profile *profile)
{
    GArray *events = profile->lock_event_table;
    g_autoptr(GHashTable) awaited = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < events->len; i++)
        if (PROFILE_AT(profile, lock_event, i)->use != LOCK_HELD)
            g_hash_table_add(awaited,
                             GSIZE_TO_POINTER(PROFILE_AT(profile, lock_event, i)->address));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < events->len; i++)
        if (g_hash_table_contains(awaited,
                                  GSIZE_TO_POINTER(PROFILE_AT(profile, lock_event, i)->address)))
            *PROFILE_AT(profile, lock_event, kept++) = *PROFILE_AT(profile, lock_event, i);
    g_array_set_size(events, kept);
}
