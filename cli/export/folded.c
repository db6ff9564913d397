/* Folded stacks: "root;...;leaf WEIGHT", one line for each stack. */
#include "cli/export/formats.h"
#include "cli/export/labels.h"
#include "view/costs.h"
#include "view/walk.h"

#include <inttypes.h>
#include <string.h>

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
        uint64_t weight = cost_own(&costs[walk.node]).weight;
        if (weight) {
            fwrite(path->str + 1, 1, path->len - 1, out);
            fprintf(out, " %" PRIu64 "\n", weight);
        }
    }
}
