/* Two profiles side by side: which functions and lines are the same ones, and how their time for
 * one run changed. The profiles and the options must outlive the comparison, which owns all else.
 * Strings may hold any bytes. */
#pragma once

#include "cli/diff/noise.h"
#include "profile/summary.h"
#include "symbols/sources.h"
#include "view/view.h"

#define COMPARED_AT(comparison, table, index)                                                      \
    (&g_array_index((comparison)->table##_table, struct compared_##table, index))
#define COMPARED_COUNT(comparison, table) ((comparison)->table##_table->len)

struct compared_side {
    struct view *view; /* both views fold library frames, or neither does */
    struct view_options options;
    struct profile_summary summary;
    struct sources *sources;
    uint32_t *batch_of_run; /* for each run of the profile; NO_INDEX if it was set aside */
    /* For each frame of the view, its row in the comparison's tables. Two frames, of either side,
     * are the same function or line when their rows are equal. */
    uint32_t *function_of_frame, *line_of_frame;
};

/* In both tables, `frame` is the hottest of the side's frames in the row, or NO_INDEX. Own time
 * includes the library frames that were folded into the row. */
struct compared_function {
    const char *name;
    const char *former_name; /* if it was renamed, else NULL */
    bool pooled;             /* the row is all of a module's code that could not be matched */
    uint32_t frame[SIDES];
    uint32_t first_line, line_count; /* its rows in the line table */
    struct change own;
};

struct compared_line {
    uint32_t function;
    uint32_t frame[SIDES];
    bool known; /* else the row is all of the function's code that has no line to match by */
    struct change own;
};

struct comparison {
    struct compared_side sides[SIDES];
    struct series series[SIDES];
    struct change total, states[THREAD_STATES]; /* of the selected samples */
    struct change wall;                         /* from start to end */
    bool idle_left_out;                         /* in wall mode: see view/idle.h */
    GArray *function_table, *line_table;
    GStringChunk *strings;
};

/* The profiles must be symbolized, and of one clock and measure. */
struct comparison *comparison_create(const struct profile *before, const struct profile *after,
                                     const struct view_options *options);
void comparison_destroy(struct comparison *comparison);
typedef struct comparison Comparison;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_destroy)

/* The functions that have own time on either side, in change_order. The caller frees the array. */
GPtrArray *comparison_ranked_functions(const struct comparison *comparison);

/* Adds one of the traces of a side's view to `tally`. */
void comparison_tally(const struct comparison *comparison, enum side side, uint32_t trace,
                      struct tally *tally);

static inline enum measure comparison_measure(const struct comparison *comparison)
{
    return comparison->sides[AFTER].view->measure;
}

static inline uint32_t batch_of_thread(const struct compared_side *side, uint32_t thread)
{
    return side->batch_of_run[profile_run_of_thread(side->view->profile, thread)];
}

/* The time for one run that a weight of one side's view stands for. */
static inline double comparison_per_run(const struct comparison *comparison, enum side side,
                                        uint64_t weight)
{
    return (double)weight / comparison->series[side].runs;
}
