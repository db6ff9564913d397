#include "profile/files/merged_file.h"

#include "profile/files/check.h"
#include "profile/files/draft.h"
#include "profile/finished/writer.h"
#include "profile/merge.h"

struct merged_file {
    struct profile *shared; /* its tables that belong to runs are emptied after each profile */
    /* The first run, whose clock the others must have, and a trace for each node and measure. */
    struct profile *first;
    struct totals totals;
    draft spool; /* the parts so far */
    finished_writer spool_writer;
};

struct merged_file *merged_file_create(const char *path, GError **error)
{
    g_autoptr(MergedFile) file = g_new0(struct merged_file, 1);
    file->shared = profile_create();
    file->first = profile_create();
    if (!draft_open(&file->spool, path, error))
        return NULL;
    draft_unlink(&file->spool);
    file->spool_writer = finished_writer_start(file->spool.stream);
    return g_steal_pointer(&file);
}

void merged_file_destroy(struct merged_file *file)
{
    finished_writer_clear(&file->spool_writer);
    draft_clear(&file->spool);
    profile_destroy(file->first);
    profile_destroy(file->shared);
    g_free(file);
}

static void sum_by_node(struct merged_file *file)
{
    for (uint32_t i = 0; i < PROFILE_COUNT(file->shared, trace); i++) {
        const struct profile_trace *trace = PROFILE_AT(file->shared, trace, i);
        struct profile_trace sum = {.node = trace->node,
                                    .zone = NO_INDEX,
                                    .measure = trace->measure,
                                    .samples = trace->samples,
                                    .weight = trace->weight};
        profile_add_trace(file->first, &sum);
    }
}

bool merged_file_add(struct merged_file *file, const struct profile *profile, GError **error)
{
    if (!profile_can_merge(file->first, profile, error) ||
        !check_merge(&file->totals, file->shared, profile, error) ||
        !profile_merge(file->shared, profile, error))
        return false;
    if (!PROFILE_COUNT(file->first, run))
        profile_add_run(file->first, PROFILE_AT(profile, run, 0));
    write_part(&file->spool_writer, file->shared);
    sum_by_node(file);
    forget_part(file->shared);
    return !file->spool_writer.error || draft_failed(&file->spool, file->spool_writer.error, error);
}

struct profile *merged_file_stacks(struct merged_file *file)
{
    struct profile *shared = file->shared;
    profile_drop_indexes(shared);
    profile_add_run(shared, PROFILE_AT(file->first, run, 0));
    profile_add_process(shared, &(struct profile_process){.name = "", .executable = NO_INDEX});
    profile_add_thread(shared, &(struct profile_thread){.name = ""});
    const GArray *sums = file->first->trace_table;
    g_array_append_vals(shared->trace_table, sums->data, sums->len);
    return shared;
}

/* Symbolizing may add frames to stacks, which renumbers the nodes. NULL if it did not. */
static uint32_t *new_node_numbers(const struct merged_file *file)
{
    uint32_t count = MIN(PROFILE_COUNT(file->first, trace), PROFILE_COUNT(file->shared, trace));
    uint32_t old_count = 0;
    bool moved = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t old = PROFILE_AT(file->first, trace, i)->node;
        old_count = MAX(old_count, old + 1);
        moved |= old != PROFILE_AT(file->shared, trace, i)->node;
    }
    uint32_t *numbers = moved ? g_new0(uint32_t, old_count) : NULL;
    for (uint32_t i = 0; numbers && i < count; i++)
        numbers[PROFILE_AT(file->first, trace, i)->node] = PROFILE_AT(file->shared, trace, i)->node;
    return numbers;
}

char *merged_file_finish(struct merged_file *file, GError **error)
{
    g_auto(draft) draft = {0};
    if (!draft_open(&draft, file->spool.path, error))
        return NULL;
    g_auto(finished_writer) writer = finished_writer_start(draft.stream);
    write_shared_tables(&writer, file->shared);
    g_autofree uint32_t *new_nodes = new_node_numbers(file);
    write_spooled_parts(&writer, file->spool.stream, new_nodes);
    write_end(&writer);
    if (writer.error) {
        draft_failed(&draft, writer.error, error);
        return NULL;
    }
    return draft_publish(&draft, -1, error);
}
