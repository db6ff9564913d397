#include "report/vendored.h"

#include "view/costs.h"
#include "view/names/paths.h"

enum { LEAST_PERCENT = 70, LEAST_FUNCTIONS = 8 };

/* A source file, or a folder with all that is in it. */
struct subtree {
    struct amount own;
    GHashTable *functions;
    bool has_root; /* stacks start in it, so it is the project itself */
};

static void subtree_destroy(void *subtree)
{
    g_hash_table_unref(((struct subtree *)subtree)->functions);
    g_free(subtree);
}

static void add_frame(GHashTable *subtrees, const struct view_frame *frame, struct amount own,
                      bool is_root)
{
    g_autofree char *path = g_strdup(frame->file);
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        struct subtree *subtree = g_hash_table_lookup(subtrees, path);
        if (!subtree) {
            subtree = g_new0(struct subtree, 1);
            subtree->functions = g_hash_table_new(NULL, NULL);
            g_hash_table_insert(subtrees, g_strdup(path), subtree);
        }
        amount_add(&subtree->own, own);
        g_hash_table_add(subtree->functions, GUINT_TO_POINTER(frame->function + 1));
        subtree->has_root |= is_root;
    }
}

static GHashTable *subtrees_of(const struct view *view)
{
    GHashTable *subtrees = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, subtree_destroy);
    g_autofree struct cost *costs = costs_by_key(view, NULL, VIEW_COUNT(view, frame));
    g_autofree bool *is_root = g_new0(bool, VIEW_COUNT(view, frame));
    for (uint32_t i = 0; i < VIEW_COUNT(view, node); i++)
        is_root[VIEW_AT(view, node, i)->frame] |= VIEW_AT(view, node, i)->parent == NO_INDEX;
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, i);
        if (frame->user && frame->file && (is_root[i] || cost_own(&costs[i]).weight))
            add_frame(subtrees, frame, cost_own(&costs[i]), is_root[i]);
    }
    return subtrees;
}

/* Of those that fill the report, the deepest that holds nearly as much as the widest does. */
static const char *choose(const struct view *view, GHashTable *subtrees, double *percent)
{
    GHashTableIter each;
    const char *path, *chosen = NULL;
    const struct subtree *subtree;
    double widest = 0;
    for (int pass = 0; pass < 2; pass++) {
        g_hash_table_iter_init(&each, subtrees);
        while (g_hash_table_iter_next(&each, (void **)&path, (void **)&subtree)) {
            double share = view_percent(view, subtree->own);
            if (subtree->has_root || share < LEAST_PERCENT ||
                g_hash_table_size(subtree->functions) < LEAST_FUNCTIONS)
                continue;
            widest = MAX(widest, share);
            if (pass && share >= 0.98 * widest && (!chosen || strlen(path) > strlen(chosen))) {
                chosen = path;
                *percent = share;
            }
        }
    }
    return chosen;
}

static char *glob_for(const char *path)
{
    GString *glob = g_string_new(NULL);
    for (; *path; path++)
        g_string_append_printf(glob, strchr("*?[\\", *path) ? "\\%c" : "%c", *path);
    return g_string_free(glob, false);
}

char *vendored_remedy(const struct view *view)
{
    const struct view_options *options = view->options;
    if (!view->folded || view->opened || options->path_rules->len || options->by != BY_NOTHING ||
        granularity_is_place(options->granularity))
        return NULL;
    g_autoptr(GHashTable) subtrees = subtrees_of(view);
    double percent = 0;
    const char *path = choose(view, subtrees, &percent);
    if (!path || !*path)
        return NULL;
    g_autofree char *working_folder = g_get_current_dir();
    path = path_within(path, working_folder) ?: path;
    g_autofree char *glob = glob_for(path);
    g_autofree char *quoted = g_shell_quote(glob);
    return g_strdup_printf("%.0f%% is in %s: if that is not your code, --library-path %s folds it.",
                           percent, path, quoted);
}
