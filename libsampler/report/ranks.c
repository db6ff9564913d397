/* Each row's least, mean and greatest time across the ranks of a merged MPI profile. */
#include "report/rows.h"
#include "view/numbering.h"
#include "view/selection.h"

/* Numbers the ranks that have a selected thread, since one with no samples in a row is its minimum.
 * Returns each thread's number, or NO_INDEX. */
static uint32_t *number_ranks(const struct view *view, numbering *ranks)
{
    const struct profile *profile = view->profile;
    uint32_t *rank_of_thread = index_array_new(PROFILE_COUNT(profile, thread));
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, thread); i++) {
        int32_t rank = PROFILE_AT(profile, run, profile_run_of_thread(profile, i))->rank;
        if (rank >= 0 && selects_thread(view->options, profile, i))
            rank_of_thread[i] = number_of_integer(ranks, rank);
    }
    return rank_of_thread;
}

static void add_rank(GArray *rows, uint64_t *row_ns, int32_t rank, uint32_t rank_count, bool first)
{
    for (uint32_t i = rows->len; i-- > 0;) {
        struct row *row = ROW_AT(rows, i);
        double time_ns = row_ns[i];
        if (row->parent != NO_INDEX)
            row_ns[row->parent] += row_ns[i];
        row_ns[i] = 0;
        if (first || time_ns < row->spread.min_ns)
            row->spread.min_ns = time_ns;
        if (time_ns > row->spread.max_ns) {
            row->spread.max_ns = time_ns;
            row->spread.max_rank = rank;
            row->spread.known = true;
        }
        row->spread.mean_ns += time_ns / rank_count;
    }
}

void rows_spread(GArray *rows, const struct view *view, const uint32_t *row_of_node)
{
    g_auto(numbering) ranks = {0};
    g_autofree uint32_t *rank_of_thread = number_ranks(view, &ranks);
    if (ranks.count < 2 || rows->len == 0)
        return;
    g_autofree uint32_t *first_trace = index_array_new(ranks.count);
    g_autofree uint32_t *next_trace = index_array_new(VIEW_COUNT(view, trace));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        uint32_t rank = rank_of_thread[view_source(view, i)->thread];
        if (rank == NO_INDEX)
            continue;
        next_trace[i] = first_trace[rank];
        first_trace[rank] = i;
    }
    g_autofree uint64_t *row_ns = g_new0(uint64_t, rows->len);
    for (uint32_t rank = 0; rank < ranks.count; rank++) {
        for (uint32_t i = first_trace[rank]; i != NO_INDEX; i = next_trace[i]) {
            const struct view_trace *trace = VIEW_AT(view, trace, i);
            if (row_of_node[trace->node] != NO_INDEX)
                row_ns[row_of_node[trace->node]] += trace->amount.weight;
        }
        add_rank(rows, row_ns, (int32_t)numbered_integer(&ranks, rank), ranks.count, rank == 0);
    }
}
