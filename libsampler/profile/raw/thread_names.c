/* A thread that was renamed has a row in the profile for each name that it has samples under. */
#include "format/search.h"
#include "profile/compare.h"
#include "profile/raw/reader.h"

struct former_name {
    recording_ref thread;
    uint32_t row; /* in the profile, or NO_INDEX */
    uint64_t until_ns;
    const char *name; /* the profile's */
};

static int compare_moments(const void *left, const void *right)
{
    const struct former_name *a = left, *b = right;
    return ASCENDING(a->thread, b->thread) ?: ASCENDING(a->until_ns, b->until_ns);
}

void raw_list_former_names(struct raw_reader *reader)
{
    reader->former_names = g_array_new(false, false, sizeof(struct former_name));
    reader->rows_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < reader->blocks->len; i++) {
        struct former_name_block record;
        if (!raw_copy_block(reader, g_array_index(reader->blocks, struct raw_block, i).ref,
                            BLOCK_FORMER_NAME, &record, sizeof record))
            continue;
        g_autofree char *name = g_strndup(record.name, THREAD_NAME_SIZE);
        struct former_name former = {record.block.owner, NO_INDEX, record.until_ns,
                                     profile_intern(reader->profile, name)};
        g_array_append_val(reader->former_names, former);
    }
    g_array_sort(reader->former_names, compare_moments);
}

/* The first name that the thread gave up after that time, or NULL. */
static struct former_name *name_at(const struct raw_reader *reader, recording_ref thread,
                                   uint64_t time_ns)
{
    struct former_name *names = (struct former_name *)reader->former_names->data;
    const struct former_name moment = {.thread = thread, .until_ns = time_ns};
    size_t count = reader->former_names->len;
    size_t next = PARTITION_POINT(i, count, compare_moments(&names[i], &moment) <= 0);
    return next < count && names[next].thread == thread ? &names[next] : NULL;
}

static uint32_t row_under(struct raw_reader *reader, uint32_t last_row, const char *name)
{
    struct profile_thread row = *PROFILE_AT(reader->profile, thread, last_row);
    if (row.name == name)
        return last_row;
    g_autofree char *key = g_strdup_printf("%u %s", last_row, name);
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(reader->rows_by_name, key));
    if (!index) {
        row.name = name;
        row.cpu_ns = 0;
        index = profile_add_thread(reader->profile, &row);
        g_hash_table_insert(reader->rows_by_name, g_steal_pointer(&key), GUINT_TO_POINTER(index));
    }
    return index;
}

uint32_t raw_row_of_sample(struct raw_reader *reader, const struct raw_thread *thread,
                           const struct sample_record *sample)
{
    struct former_name *former = name_at(reader, thread->ref, sample->time_ns);
    if (!former)
        return thread->row;
    if (former->row == NO_INDEX)
        former->row = row_under(reader, thread->row, former->name);
    if (sample->state == STATE_RUNNING && reader->header.measure == MEASURE_TIME) {
        uint64_t *last_ns = &PROFILE_AT(reader->profile, thread, thread->row)->cpu_ns;
        uint64_t moved_ns = MIN(*last_ns, (uint64_t)sample->weight);
        *last_ns -= moved_ns;
        PROFILE_AT(reader->profile, thread, former->row)->cpu_ns += moved_ns;
    }
    return former->row;
}
