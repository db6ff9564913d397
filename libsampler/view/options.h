/* The view options: one struct, and one table from which the command line, its help, the man pages,
 * the completions and sprof_print all set it by name and text.
 *
 * A command with other defaults assigns the plain fields before it parses. A shallow copy with
 * some plain fields changed is valid for as long as the original lives. */
#pragma once

#include "symbols/sources.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum view_layout { LAYOUT_TREE, LAYOUT_FLAT, LAYOUT_INVERTED, LAYOUT_CALLERS, LAYOUT_LOCKS };

enum view_frames {
    FRAMES_AUTO, /* fold library frames, unless most samples would be left with none */
    FRAMES_MINE,
    FRAMES_ALL,
};

enum view_grouping { BY_NOTHING, BY_THREAD, BY_PROCESS };

enum granularity {
    GRANULARITY_LINE,
    GRANULARITY_FUNCTION,
    GRANULARITY_FILE,
    GRANULARITY_MODULE,
    GRANULARITY_ADDRESS, /* merges nothing; no option sets it, but a command may start from it */
};

/* Whether frames stand for whole files or modules, and so have no function. */
static inline bool granularity_is_place(enum granularity granularity)
{
    return granularity == GRANULARITY_FILE || granularity == GRANULARITY_MODULE;
}

enum recursion {
    RECURSION_AUTO, /* a view keeps it; the text trees call view_tidy_recursion */
    RECURSION_FOLD,
    RECURSION_KEEP,
};

enum view_order { ORDER_AUTO, ORDER_TOTAL, ORDER_SELF, ORDER_NAME, ORDER_SOURCE };

struct path_rule {
    bool mine;
    char glob[];
};

struct view_options {
    const char *measure; /* a static name, or NULL for the profile's main measure */
    enum view_layout layout;
    enum view_frames frames;
    enum view_grouping by;
    enum granularity granularity;
    enum recursion recursion;
    enum view_order order;
    bool full_names;
    bool keep_idle;       /* the text report does not set idle pool threads aside */
    bool keep_slow_runs;  /* in a comparison */
    bool mark_incomplete; /* stacks that did not reach their root go under a FRAME_INCOMPLETE */
    bool of_bench; /* the profile is from sprof_bench, which has other remedies than sprof run */
    int width;     /* 0 leaves it to the terminal */

    GPtrArray *path_rules;  /* of struct path_rule, in the order given */
    GPtrArray *source_maps; /* of "FROM=TO" */

    /* Lists of view/patterns.h; an option that is given again adds to its list. */
    GPtrArray *root, *focus, *ignore, *hide, *callers, *threads, *zones;
    GArray *pids; /* of int32_t */
    bool has_time;
    uint64_t from_ns, to_ns; /* on the profile's timeline; 0 and UINT64_MAX by default */

    uint64_t min_count;
    double min_percent; /* negative unless given */
    uint32_t max_depth; /* 0 for no limit */
    double noise_floor;
    bool has_floor; /* one of the floors was given, so the report does not choose its own */
};

/* What an option is about. Each command offers the kinds that make sense for it. */
enum view_option_kind {
    VIEW_OPTION_LAYOUT = 1 << 0,   /* --flat, --inverted, --callers, --locks */
    VIEW_OPTION_WHOSE = 1 << 1,    /* --all, --mine, --mine-path, --library-path */
    VIEW_OPTION_NAMES = 1 << 2,    /* --full-names */
    VIEW_OPTION_WIDTH = 1 << 3,    /* --width */
    VIEW_OPTION_SOURCE = 1 << 4,   /* --source-map */
    VIEW_OPTION_STACKS = 1 << 5,   /* --root, --focus, --ignore, --hide */
    VIEW_OPTION_SELECT = 1 << 6,   /* --thread, --pid, --time, --zone */
    VIEW_OPTION_GROUP = 1 << 7,    /* --by */
    VIEW_OPTION_MERGE = 1 << 8,    /* --granularity, --recursion */
    VIEW_OPTION_TRIM = 1 << 9,     /* --min-count, --min-percent, --max-depth, --noise-floor */
    VIEW_OPTION_ORDER = 1 << 10,   /* --sort */
    VIEW_OPTION_IDLE = 1 << 11,    /* --idle */
    VIEW_OPTION_MEASURE = 1 << 12, /* --measure */
    VIEW_OPTION_EVERY = (1 << 13) - 1,
};

struct view_option {
    const char *name;     /* without the dashes */
    const char *argument; /* NULL for a switch; choices are written "a|b" */
    const char *help;
    enum view_option_kind kind;
    bool (*parse)(struct view_options *options, const char *text, GError **error);
};

/* Ends with an entry that has no name. */
extern const struct view_option view_option_table[];

struct view_options *view_options_create(void);
void view_options_destroy(struct view_options *options);
typedef struct view_options view_options;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(view_options, view_options_destroy)

/* `text` is NULL for a switch. Errors are G_OPTION_ERRORs that name the option and the remedy. */
bool view_options_set(struct view_options *options, const char *name, const char *text,
                      GError **error);

enum measure view_options_measure(const struct view_options *options,
                                  const struct profile *profile);

/* Whether the profile has the measure that is asked for, and the options can apply to it. */
bool view_options_fit(const struct view_options *options, const struct profile *profile,
                      GError **error);

/* Whether the profile must be loaded with its timeline. */
bool view_options_need_timeline(const struct view_options *options);

/* sources_create with the --source-map options. */
struct sources *view_options_sources(const struct view_options *options,
                                     const struct profile *profile);

/* These two also serve the commands' own options. The index of `word` in "a|b|c", or -1. */
int choice_index(const char *choices, const char *word);

/* A number from 0 to `most`, which `unit` may follow. */
bool parse_fraction(const char *text, const char *unit, double most, double *value);
