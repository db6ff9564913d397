/* A text report's rows: each layout makes them, and report/row_table.h prints them. */
#pragma once

#include "view/attribution.h"
#include "view/view.h"

enum { SCREEN_ROWS = 36, HELPER_CALLERS = 3 };

enum row_kind {
    ROW_FRAME,
    ROW_FUNCTION, /* a frame's whole function, so without its line */
    ROW_MORE,     /* `count` rows that are too small to show */
    ROW_SKIPPED,  /* `count` calls in the middle of a long chain */
    ROW_TEXT,     /* figures, and `text` */
    ROW_TITLE,    /* only `text` */
};

enum connector { CONNECT_NONE, CONNECT_MIDDLE, CONNECT_LAST };

/* Where a row hangs in the drawing of a tree. */
struct indent {
    uint32_t levels;
    uint64_t guides; /* bit N: a line runs down the level that is N before the last */
    enum connector connector;
};

/* A row's time in each MPI rank. */
struct spread {
    bool known;
    int32_t max_rank;
    double min_ns, mean_ns, max_ns;
};

/* A line that a helper works for: a tiny inlined function, or a wrapper of malloc. */
struct helper_caller {
    uint32_t frame;
    uint64_t weight; /* 0 if there is none */
};

struct row {
    enum row_kind kind;
    uint32_t frame, count;
    const char *text;     /* also, for a hot function with no name, a caller that has one */
    uint32_t parent;      /* the row whose total holds this one's, or NO_INDEX */
    bool is_chain;        /* it also stands for calls that only pass its time on */
    const char *leads_to; /* the function that those end in, if it is another; or NULL */
    struct indent indent;
    bool on_line_above; /* a ROW_MORE that ends its parent's line, to save a row */
    bool terse;         /* and gives only its share there */
    struct amount total;
    struct attribution attribution; /* of its own time */
    struct spread spread;
    struct helper_caller callers[HELPER_CALLERS]; /* the heaviest first */
    uint64_t allocations;                         /* behind a row of allocated bytes, or 0 */
};

#define ROW_AT(rows, index) (&g_array_index(rows, struct row, index))

static inline struct amount row_own(const struct row *row)
{
    struct amount own = row->attribution.self;
    amount_add(&own, row->attribution.folded);
    return own;
}

/* Each of these returns an array of struct row, which the caller frees. */
GArray *tree_rows(const struct view *view);
GArray *inverted_rows(const struct view *view);
GArray *flat_rows(const struct view *view);
GArray *callers_rows(const struct view *view);
GArray *hottest_rows(const struct view *view);
/* Empty unless time is spread so thinly over lines that functions say more than `lines` do. */
GArray *hottest_function_rows(const struct view *view, const GArray *lines);

GArray *rows_create(void);
uint32_t rows_add(GArray *rows, struct row row);

/* Gives rows their own time and its reasons. `row_of_node` says, for each of the view's nodes,
 * which row has its own time, or NO_INDEX. */
void rows_explain(GArray *rows, const struct view *view, const uint32_t *row_of_node);

/* Gives rows their spread, if the view has several ranks. A row counts the time that `row_of_node`
 * gives to it, and to the rows of which it is the parent. */
void rows_spread(GArray *rows, const struct view *view, const uint32_t *row_of_node);

/* The names that some rows need to be told apart, for row_name. The caller owns the table. */
GHashTable *rows_distinct_names(const struct view *view, const GArray *rows);
const char *row_name(const struct view *view, const struct row *row, GHashTable *distinct);

/* Whether a row passes the floors. Threads and processes were asked for, so the default spares
 * them. */
bool row_may_show(const struct view *view, uint32_t frame, struct amount total,
                  struct amount parent);

/* Something that may become a row. */
struct candidate {
    uint32_t id, frame;
    struct amount total, own;
};

/* For g_array_sort_with_data and the like: by --sort, or else by `usual`. */
struct ordering {
    const struct view *view;
    enum view_order order;
};
struct ordering ordering_of(const struct view *view, enum view_order usual);
int candidates_compare(const void *first, const void *second, void *ordering);

/* Leaves in `candidates` those that make a list's rows, in their order: those above the floors, and
 * unless a floor was given, only the `limit` heaviest by `weighed_by`. */
void candidates_choose(GArray *candidates, const struct view *view, enum view_order weighed_by,
                       uint32_t limit);

/* For each of the view's nodes, the frame of its thread or process with --by; else NO_INDEX. The
 * caller frees it. */
uint32_t *groups_of_nodes(const struct view *view);
