#include "view/options.h"

#include "format/settings.h"
#include "view/patterns.h"

#include <inttypes.h>
#include <string.h>

enum { WIDTH_MIN = 20, WIDTH_MAX = 100000 };

static bool expected(GError **error, const char *what)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "give %s", what);
    return false;
}

static bool parse_whole(const char *text, uint64_t least, uint64_t most, uint64_t *value,
                        GError **error)
{
    if (g_ascii_string_to_unsigned(text, 10, least, most, value, NULL))
        return true;
    g_autofree char *what =
        most < INT32_MAX
            ? g_strdup_printf("a whole number from %" PRIu64 " to %" PRIu64, least, most)
            : g_strdup_printf("a whole number, %" PRIu64 " or more", least);
    return expected(error, what);
}

bool parse_fraction(const char *text, const char *unit, double most, double *value)
{
    char *end;
    double parsed = g_ascii_strtod(text, &end);
    if (end == text || (*end && strcmp(end, unit) != 0) || !(parsed >= 0 && parsed <= most))
        return false;
    *value = parsed;
    return true;
}

int choice_index(const char *choices, const char *word)
{
    g_auto(GStrv) words = g_strsplit(choices, "|", 0);
    for (int i = 0; words[i]; i++)
        if (strcmp(words[i], word) == 0)
            return i;
    return -1;
}

static int parse_choice(const char *text, const char *choices, GError **error)
{
    int index = choice_index(choices, text);
    if (index >= 0)
        return index;
    g_auto(GStrv) names = g_strsplit(choices, "|", 0);
    g_autofree char *list = g_strjoinv(", ", names);
    g_autofree char *what = g_strconcat("one of ", list, NULL);
    expected(error, what);
    return -1;
}

static bool set_layout(struct view_options *options, enum view_layout layout, GError **error)
{
    if (options->layout != LAYOUT_TREE && options->layout != layout)
        return expected(error, "only one of --flat, --inverted, --callers and --locks");
    options->layout = layout;
    return true;
}

static bool add_path_rule(struct view_options *options, const char *glob, bool mine, GError **error)
{
    while (g_str_has_prefix(glob, "./"))
        glob += 2;
    size_t length = strlen(glob);
    while (length > 1 && glob[length - 1] == '/')
        length--;
    if (length == 0)
        return expected(error, "a file, a folder or a pattern such as 'src/*'");
    struct path_rule *rule = g_malloc0(sizeof *rule + length + 1);
    rule->mine = mine;
    memcpy(rule->glob, glob, length);
    g_ptr_array_add(options->path_rules, rule);
    return true;
}

/* Every parser has the table's signature, whether or not it needs all of it. */
#define PARSER(name)                                                                               \
    static bool name(struct view_options *options, G_GNUC_UNUSED const char *text,                 \
                     G_GNUC_UNUSED GError **error)

PARSER(parse_flat)
{
    return set_layout(options, LAYOUT_FLAT, error);
}

PARSER(parse_locks)
{
    return set_layout(options, LAYOUT_LOCKS, error);
}

PARSER(parse_inverted)
{
    return set_layout(options, LAYOUT_INVERTED, error);
}

PARSER(parse_callers)
{
    return set_layout(options, LAYOUT_CALLERS, error) &&
           patterns_add(options->callers, text, error);
}

PARSER(parse_idle)
{
    options->keep_idle = true;
    return true;
}

PARSER(parse_all)
{
    options->frames = FRAMES_ALL;
    return true;
}

PARSER(parse_mine)
{
    options->frames = FRAMES_MINE;
    return true;
}

PARSER(parse_mine_path)
{
    return add_path_rule(options, text, true, error);
}

PARSER(parse_library_path)
{
    return add_path_rule(options, text, false, error);
}

PARSER(parse_full_names)
{
    options->full_names = true;
    return true;
}

PARSER(parse_width)
{
    uint64_t width;
    if (!parse_whole(text, WIDTH_MIN, WIDTH_MAX, &width, error))
        return false;
    options->width = (int)width;
    return true;
}

PARSER(parse_source_map)
{
    if (text[0] == '=' || !strchr(text, '='))
        return expected(error, "FROM=TO, such as /build/app=/home/me/app");
    g_ptr_array_add(options->source_maps, g_strdup(text));
    /* Reports print paths from the working folder, so FROM may be one of those. */
    g_autofree char *from = g_strndup(text, strcspn(text, "="));
    if (!g_path_is_absolute(from)) {
        g_autofree char *absolute = g_canonicalize_filename(from, NULL);
        g_ptr_array_add(options->source_maps, g_strconcat(absolute, strchr(text, '='), NULL));
    }
    return true;
}

PARSER(parse_root)
{
    return patterns_add(options->root, text, error);
}

PARSER(parse_focus)
{
    return patterns_add(options->focus, text, error);
}

PARSER(parse_ignore)
{
    return patterns_add(options->ignore, text, error);
}

PARSER(parse_hide)
{
    return patterns_add(options->hide, text, error);
}

PARSER(parse_thread)
{
    return patterns_add(options->threads, text, error);
}

PARSER(parse_zone)
{
    return patterns_add(options->zones, text, error);
}

PARSER(parse_pid)
{
    uint64_t number;
    if (!parse_whole(text, 1, INT32_MAX, &number, error))
        return false;
    int32_t pid = (int32_t)number;
    g_array_append_val(options->pids, pid);
    return true;
}

PARSER(parse_time)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    uint64_t from = 0, to = UINT64_MAX;
    if (g_strv_length(ends) != 2 || (*ends[0] && !parse_duration(ends[0], &from)) ||
        (*ends[1] && !parse_duration(ends[1], &to)))
        return expected(error, "FROM..TO with units, such as 250ms..2s; either may be left out");
    if (from >= to)
        return expected(error, "a start that comes before the end");
    options->has_time = true;
    options->from_ns = from;
    options->to_ns = to;
    return true;
}

/* In the order of their enums. */
#define GROUPINGS "thread|process"
#define GRANULARITIES "line|function|file|module"
#define RECURSIONS "fold|keep"
#define ORDERS "total|self|name|source"

PARSER(parse_measure)
{
    enum measure measure;
    if (parse_choice(text, MEASURE_NAMES, error) < 0 || !measure_find(text, &measure))
        return false;
    bool wall = g_str_equal(text, measure_name(MEASURE_TIME, SAMPLING_WALL));
    options->measure = measure_name(measure, wall ? SAMPLING_WALL : SAMPLING_CPU);
    return true;
}

PARSER(parse_by)
{
    int choice = parse_choice(text, GROUPINGS, error);
    if (choice >= 0)
        options->by = BY_THREAD + choice;
    return choice >= 0;
}

PARSER(parse_granularity)
{
    int choice = parse_choice(text, GRANULARITIES, error);
    if (choice >= 0)
        options->granularity = GRANULARITY_LINE + choice;
    return choice >= 0;
}

PARSER(parse_recursion)
{
    int choice = parse_choice(text, RECURSIONS, error);
    if (choice >= 0)
        options->recursion = RECURSION_FOLD + choice;
    return choice >= 0;
}

PARSER(parse_sort)
{
    int choice = parse_choice(text, ORDERS, error);
    if (choice >= 0)
        options->order = ORDER_TOTAL + choice;
    return choice >= 0;
}

PARSER(parse_min_count)
{
    if (!parse_whole(text, 0, UINT64_MAX, &options->min_count, error))
        return false;
    options->has_floor = true;
    return true;
}

PARSER(parse_min_percent)
{
    if (!parse_fraction(text, "%", 100, &options->min_percent))
        return expected(error, "a number from 0 to 100, such as 0.5");
    options->has_floor = true;
    return true;
}

PARSER(parse_noise_floor)
{
    if (!parse_fraction(text, "", G_MAXFLOAT, &options->noise_floor))
        return expected(error, "a number, 0 or more, such as 2");
    options->has_floor = true;
    return true;
}

PARSER(parse_max_depth)
{
    uint64_t depth;
    if (!parse_whole(text, 1, INT32_MAX, &depth, error))
        return false;
    options->max_depth = (uint32_t)depth;
    return true;
}

const struct view_option view_option_table[] = {
    {"measure", "NAME",
     "What to show: cpu, wall, an event, or the heap's allocated, allocations, peak or leaked",
     VIEW_OPTION_MEASURE, parse_measure},
    {"flat", NULL, "List lines by their own time instead of as a tree", VIEW_OPTION_LAYOUT,
     parse_flat},
    {"inverted", NULL, "Start from the lines that were running, with their callers below",
     VIEW_OPTION_LAYOUT, parse_inverted},
    {"callers", "RE", "Show the callers and callees of the functions that match",
     VIEW_OPTION_LAYOUT, parse_callers},
    {"locks", NULL, "Show who waited for each lock, and what its holder was doing",
     VIEW_OPTION_LAYOUT, parse_locks},
    {"idle", NULL, "Count the waits of idle pool threads like any other wall time",
     VIEW_OPTION_IDLE, parse_idle},
    {"all", NULL, "Show system and library frames", VIEW_OPTION_WHOSE, parse_all},
    {"mine", NULL, "Fold system and library frames into the lines that call them",
     VIEW_OPTION_WHOSE, parse_mine},
    {"mine-path", "GLOB", "Treat this source path or module as yours", VIEW_OPTION_WHOSE,
     parse_mine_path},
    {"library-path", "GLOB", "Treat this source path or module as a library", VIEW_OPTION_WHOSE,
     parse_library_path},
    {"full-names", NULL, "Keep parameters and template arguments in names", VIEW_OPTION_NAMES,
     parse_full_names},
    {"width", "N", "Fit the text to N columns", VIEW_OPTION_WIDTH, parse_width},
    {"source-map", "FROM=TO", "Look in folder TO for the sources that were built in FROM",
     VIEW_OPTION_SOURCE, parse_source_map},
    {"root", "RE", "Start at this function, and drop everything above it", VIEW_OPTION_STACKS,
     parse_root},
    {"focus", "RE", "Keep only the samples that pass through a match", VIEW_OPTION_STACKS,
     parse_focus},
    {"ignore", "RE", "Drop the samples that pass through a match", VIEW_OPTION_STACKS,
     parse_ignore},
    {"hide", "RE", "Drop the frames that match; their time goes to the caller", VIEW_OPTION_STACKS,
     parse_hide},
    {"thread", "RE", "Keep only the threads with this name or id", VIEW_OPTION_SELECT,
     parse_thread},
    {"pid", "N", "Keep only this process", VIEW_OPTION_SELECT, parse_pid},
    {"time", "FROM..TO", "Keep only this part of the run, such as 250ms..2s", VIEW_OPTION_SELECT,
     parse_time},
    {"zone", "RE", "Keep only the samples taken inside this zone", VIEW_OPTION_SELECT, parse_zone},
    {"by", GROUPINGS, "Keep each thread or process apart", VIEW_OPTION_GROUP, parse_by},
    {"granularity", GRANULARITIES, "What one row stands for", VIEW_OPTION_MERGE, parse_granularity},
    {"recursion", RECURSIONS, "Cut every recursive cycle out of the tree, or keep every level",
     VIEW_OPTION_MERGE, parse_recursion},
    {"min-count", "N", "Sum up the rows with fewer samples than N", VIEW_OPTION_TRIM,
     parse_min_count},
    {"min-percent", "P", "Sum up the rows below P percent; 0 shows every row", VIEW_OPTION_TRIM,
     parse_min_percent},
    {"max-depth", "N", "Show at most N levels of calls", VIEW_OPTION_TRIM, parse_max_depth},
    {"noise-floor", "K", "Sum up the rows below K times the square root of their parent's samples",
     VIEW_OPTION_TRIM, parse_noise_floor},
    {"sort", ORDERS, "The order of rows", VIEW_OPTION_ORDER, parse_sort},
    {0},
};

struct view_options *view_options_create(void)
{
    struct view_options *options = g_new(struct view_options, 1);
    *options = (struct view_options){
        .path_rules = g_ptr_array_new_with_free_func(g_free),
        .source_maps = g_ptr_array_new_with_free_func(g_free),
        .root = patterns_create(),
        .focus = patterns_create(),
        .ignore = patterns_create(),
        .hide = patterns_create(),
        .callers = patterns_create(),
        .threads = patterns_create(),
        .zones = patterns_create(),
        .pids = g_array_new(false, false, sizeof(int32_t)),
        .to_ns = UINT64_MAX,
        .min_percent = -1,
    };
    return options;
}

void view_options_destroy(struct view_options *options)
{
    if (!options)
        return;
    GPtrArray *lists[] = {options->path_rules, options->source_maps, options->root,
                          options->focus,      options->ignore,      options->hide,
                          options->callers,    options->threads,     options->zones};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_array_unref(options->pids);
    g_free(options);
}

bool view_options_set(struct view_options *options, const char *name, const char *text,
                      GError **error)
{
    const struct view_option *option = view_option_table;
    while (option->name && strcmp(option->name, name) != 0)
        option++;
    if (!option->name) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION,
                    "--%s is not a view option; 'sprof report --help' lists them", name);
        return false;
    }
    if (!option->argument != !text) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--%s takes %s", name,
                    option->argument ? option->argument : "no value");
        return false;
    }
    if (option->parse(options, text, error))
        return true;
    if (text)
        g_prefix_error(error, "--%s '%s': ", name, text);
    else
        g_prefix_error(error, "--%s: ", name);
    return false;
}

bool view_options_need_timeline(const struct view_options *options)
{
    return options->has_time;
}

struct sources *view_options_sources(const struct view_options *options,
                                     const struct profile *profile)
{
    g_autoptr(GPtrArray) maps = g_ptr_array_new();
    g_ptr_array_extend(maps, options->source_maps, NULL, NULL);
    g_ptr_array_add(maps, NULL);
    return sources_create(profile, (const char *const *)maps->pdata);
}
