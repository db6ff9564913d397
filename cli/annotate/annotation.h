/* A view's time by source line, and the functions that are worth showing. The view must outlive the
 * annotation, which owns all else. */
#pragma once

#include "cli/annotate/definitions.h"
#include "symbols/sources.h"
#include "view/attribution.h"

/* A line has all of its time, whichever function, template instance or inlined copy spent it. */
struct annotated_line {
    uint32_t frame; /* of those on the line, the one with the most own time */
    struct cost cost;
    const struct attribution *attribution;
};

struct annotated_function {
    const struct definition *definition;
    struct cost cost;
    struct amount lineless; /* own time at no known line */
    GArray *lines;          /* uint32_t indexes of its sampled lines, by file and then number */
};

struct annotation {
    const struct view *view;
    struct sources *sources;
    bool picked;       /* the functions were asked for by name, so all of each is shown */
    GArray *functions; /* of struct annotated_function, in the order to show them */
    bool *frame_is_chosen;
    uint32_t functions_left_out; /* for being too small */
    struct amount time_left_out;

    struct definitions definitions;
    struct annotated_line *lines;
    struct attribution *attributions;
    GHashTable *files; /* for each path, a table of its annotated lines by number */
};

/* `patterns` picks functions, as in view/patterns.h. If it is empty, the view's floors do. */
struct annotation *annotation_create(const struct view *view, const GPtrArray *patterns);
void annotation_destroy(struct annotation *annotation);
typedef struct annotation Annotation;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotation, annotation_destroy)

/* Whether this much time passes the floors, of which picked functions have none by default. */
bool annotation_shows(const struct annotation *annotation, struct amount amount);

/* NULL if the line has no samples. `file` is a frame's own pointer. */
const struct annotated_line *annotation_line(const struct annotation *annotation, const char *file,
                                             uint32_t number);

/* For sorting: the most own time first, and among equals the most total time. */
int cost_order(const struct cost *a, const struct cost *b);

static inline const struct view_frame *annotation_line_frame(const struct annotation *annotation,
                                                             uint32_t line)
{
    return VIEW_AT(annotation->view, frame, annotation->lines[line].frame);
}
