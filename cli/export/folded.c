/* Folded stacks: "root;...;leaf COUNT", one line for each stack. */
#include "cli/export/facts.h"
#include "cli/export/formats.h"
#include "cli/export/labels.h"
#include "cli/messages.h"
#include "view/costs.h"
#include "view/walk.h"

#include <inttypes.h>
#include <string.h>

enum { NOTABLE_PERCENT = 5 };

/* The format has no escapes. A semicolon would split the frame, and readers take a number at the
 * end of a name for the first count of a differential profile. */
static void disarm(char *label)
{
    g_strdelimit(g_strstrip(label), ";", ':');
    char *space = strrchr(label, ' ');
    if (space && space[1 + strspn(space + 1, "0123456789.")] == '\0')
        *space = '_';
}

void export_folded(const struct view *view, FILE *out)
{
    double misplaced = misplaced_by_counts(view);
    bool counts_samples = view->measure == MEASURE_TIME;
    if (counts_samples && misplaced >= NOTABLE_PERCENT)
        note("folded stacks count samples, and these stand for unequal times, so shares are off by "
             "up to %.0f points; svg, speedscope and pprof go by time",
             misplaced);

    g_auto(GStrv) labels = label_frames(view);
    for (char **label = labels; *label; label++)
        disarm(*label);
    g_autofree struct cost *costs = costs_of_nodes(view);
    g_autoptr(GString) path = g_string_new(NULL); /* with a semicolon before each frame */
    g_auto(view_walk) walk = view_walk_start(view);
    while (view_walk_next(&walk)) {
        const char *label = labels[VIEW_AT(view, node, walk.node)->frame];
        if (!walk.entering) {
            g_string_truncate(path, path->len - strlen(label) - 1);
            continue;
        }
        g_string_append(g_string_append_c(path, ';'), label);
        struct amount own = cost_own(&costs[walk.node]);
        uint64_t count = counts_samples ? own.samples : own.weight;
        if (count) {
            fwrite(path->str + 1, 1, path->len - 1, out);
            fprintf(out, " %" PRIu64 "\n", count);
        }
    }
}
