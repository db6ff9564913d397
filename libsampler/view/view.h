/* The one filter pipeline: a profile and view options give the selected samples, with their stacks
 * as a prefix tree of frames that are ready to show.
 *
 * Samples are selected, then stacks are re-rooted, then frames are hidden and folded, and merged
 * by the granularity. The profile must be symbolized, and it and the options must outlive the view,
 * which owns all else. Strings may hold any bytes: see view/text.h before printing one. */
#pragma once

#include "profile/profile.h"
#include "view/options.h"

#include <math.h>
#include <string.h>

#define VIEW_AT(view, table, index)                                                                \
    (&g_array_index((view)->table##_table, struct view_##table, index))
#define VIEW_COUNT(view, table) ((view)->table##_table->len)

struct amount {
    uint64_t samples, weight;
    double variance; /* as in a trace of the profile */
};

enum frame_kind {
    FRAME_CODE,
    FRAME_GAP,        /* frames that the recording left out */
    FRAME_INCOMPLETE, /* above a stack whose walk failed, with options->mark_incomplete */
    FRAME_GROUP,      /* a thread or a process, with --by */
    FRAME_OPENMP,     /* a folded stack that holds only the OpenMP runtime */
    FRAME_OMITTED,    /* a stack with every frame hidden, or what view_trim cut */
};

/* One function at one position: an inlined call has its own. Frames that the granularity does not
 * tell apart are one frame, with finer fields cleared. What is unknown is NULL, 0 or NO_INDEX. */
struct view_frame {
    enum frame_kind kind;
    const char *name;       /* short; whole with --full-names; else module+offset. Never NULL */
    const char *full_name;  /* never NULL. At file or module granularity both names are the path */
    const char *file;       /* as compiled */
    const char *short_path; /* under the working folder, else the shortest unique suffix */
    uint32_t line, column;
    uint32_t function; /* below view->function_count; shared by a function's lines and clones */
    uint32_t module;   /* in the profile */
    uint32_t location, profile_frame; /* in the profile: the first of those that were merged */
    uint64_t address;                 /* of that location */
    bool named;                       /* the name is a symbol's, not one that we made up */
    bool inlined;
    bool tail_call;    /* it had jumped away, and was restored; its line may be unknown */
    bool has_namesake; /* another function in its file has its name */
    bool user;
};

/* A parent comes before its children, and every node has a selected sample at or below it. */
struct view_node {
    uint32_t parent; /* NO_INDEX at a root */
    uint32_t frame;
    uint32_t via;   /* for a callback, the folded frame that the parent called; else NO_INDEX */
    uint32_t depth; /* 0 at a root */
};

/* The selected part of one trace of the profile, which has its thread, zone, state and end. */
struct view_trace {
    uint32_t source; /* in the profile */
    uint32_t node;   /* the innermost frame that shows; never NO_INDEX */
    /* If frames were folded below `node`: the one that it called, and the one where the time really
     * went. Both are NO_INDEX for the node's own time. */
    uint32_t callee, leaf;
    struct amount amount;
};

/* As struct profile_event, clipped to --time. */
struct view_event {
    uint64_t time_ns;
    uint32_t trace; /* in the view */
    struct amount amount;
};

enum recursion_state {
    RECURSION_WHOLE, /* no call was folded */
    REPEATS_MERGED,  /* only repeats went, so every function is still on all the stacks it was on */
    CYCLES_CUT,      /* the functions within a cycle lack the time of the calls that closed it */
};

struct view {
    const struct profile *profile;
    const struct view_options *options;
    enum measure measure; /* of every amount */
    GArray *frame_table;  /* may hold frames that no node shows */
    GArray *node_table, *trace_table;
    uint32_t function_count;
    struct amount total;    /* of the view's traces: what percentages are out of */
    struct amount recorded; /* of the whole profile, in that measure */
    bool folded;            /* library frames are folded */
    bool unfolded;          /* they are not, because most samples have no frame of the user's */
    const char *opened;     /* the library that view_open_libraries found the time in, or NULL */
    enum recursion_state recursion;
    bool gaps_folded;                 /* a FRAME_GAP went with the recursion around it */
    struct view_internals *internals; /* private to report/ */
};

/* Selecting nothing is no error: the view is empty. --time needs the profile's timeline. */
struct view *view_create(const struct profile *profile, const struct view_options *options);
void view_destroy(struct view *view);
typedef struct view view;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(view, view_destroy)

/* If nearly all is folded into one call of a library, and that says little, shows the functions of
 * all libraries that are no runtime. Renumbers the nodes. */
void view_open_libraries(struct view *view);

/* Merges every recursive call into the outermost call of its function, as RECURSION_FOLD does.
 * Renumbers the nodes. */
void view_fold_recursion(struct view *view);

/* What trees do by default: merges repeats, and goes on to view_fold_recursion only if the stacks
 * are still mostly recursion, as an interpreter's are. Renumbers the nodes. */
void view_tidy_recursion(struct view *view);

/* Applies --min-count, --min-percent, --noise-floor and --max-depth, for outputs that do not trim
 * as they print. What is cut stays counted, in one FRAME_OMITTED child. Renumbers the nodes. */
void view_trim(struct view *view);

/* Takes the traces for which `dropped` is true out of the view and its total. */
void view_drop_traces(struct view *view, const bool *dropped);

/* Whether a row is under the floors that the options give, or if they give none, under 1% or within
 * its error. */
bool view_is_below_floor(const struct view *view, struct amount row, struct amount parent);

/* Sets `frames`, an array of uint32_t, to the stack from the root down to `node`. */
void view_stack(const struct view *view, uint32_t node, GArray *frames);

/* The profile's event at `index`, if any of it is selected. */
bool view_event(const struct view *view, uint32_t index, struct view_event *event);

/* The name that patterns go by, which --full-names does not change. */
const char *view_short_name(const struct view *view, uint32_t frame);

/* Whether a frame matches a list of view/patterns.h, as it would for --focus. */
bool view_frame_matches(const struct view *view, uint32_t frame, const GPtrArray *patterns);

/* The options that select samples, as they could be typed; or "". The caller frees it. */
char *view_describe_filters(const struct view *view);

/* Why the view has no samples, and the remedy, in one line safe for a terminal. The caller frees
 * it. */
char *view_why_empty(const struct view *view);

/* How many rows before its turn a row of a large table is prefetched. */
enum { LOOK_AHEAD = 16 };

/* `count` times NO_INDEX. The caller frees it. */
static inline uint32_t *index_array_new(size_t count)
{
    return memset(g_new(uint32_t, count + 1), 0xff, count * sizeof(uint32_t));
}

static inline const struct profile_trace *view_source(const struct view *view, uint32_t trace)
{
    return PROFILE_AT(view->profile, trace, VIEW_AT(view, trace, trace)->source);
}

/* NULL if the frame is not code of one module. */
static inline const struct profile_module *view_module_of(const struct view *view,
                                                          const struct view_frame *frame)
{
    if (frame->kind != FRAME_CODE || frame->module == NO_INDEX)
        return NULL;
    return PROFILE_AT(view->profile, module, frame->module);
}

/* What the symbols say of the frame's function. NULL if the frame is not one function. */
static inline const struct profile_frame *view_symbol_of(const struct view *view,
                                                         const struct view_frame *frame)
{
    if (frame->kind != FRAME_CODE || frame->profile_frame == NO_INDEX ||
        granularity_is_place(view->options->granularity))
        return NULL;
    return PROFILE_AT(view->profile, frame, frame->profile_frame);
}

static inline bool view_is_wall(const struct view *view)
{
    return view->measure == MEASURE_TIME && profile_clock(view->profile) == SAMPLING_WALL;
}

static inline enum measure_unit view_unit(const struct view *view)
{
    return measure_unit(view->measure);
}

static inline const char *view_measure_name(const struct view *view)
{
    return measure_name(view->measure, profile_clock(view->profile));
}

static inline struct amount amount_of(const struct profile_trace *trace)
{
    return (struct amount){trace->samples, trace->weight, trace->variance};
}

/* What chance may add to an estimate or take from it, 19 times in 20. */
static inline double amount_error(struct amount amount)
{
    return 2 * sqrt(amount.variance);
}

static inline void amount_add(struct amount *sum, struct amount more)
{
    sum->samples += more.samples;
    sum->weight += more.weight;
    sum->variance += more.variance;
}

static inline void amount_subtract(struct amount *from, struct amount part)
{
    from->samples -= part.samples;
    from->weight -= part.weight;
    from->variance = MAX(from->variance - part.variance, 0);
}

static inline double view_percent(const struct view *view, struct amount amount)
{
    return view->total.weight ? 100.0 * amount.weight / view->total.weight : 0;
}
