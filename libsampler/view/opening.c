/* Opens the libraries when folding them would leave nothing to learn, as in a compiler's driver. */
#include "view/names/paths.h"
#include "view/numbering.h"
#include "view/view_internals.h"

static const double LEAST_PERCENT_IN_ONE_CALL = 90;
/* A line's reason names the leaves, which is enough if one of them has this much. */
static const double TELLING_LEAF_PERCENT = 30;

/* A trace of the one call that holds nearly all of the view, or NULL. */
static const struct view_trace *dominant_call(const struct view *view)
{
    g_auto(numbering) calls = {0};
    g_autofree struct amount *totals = g_new0(struct amount, VIEW_COUNT(view, trace));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        if (trace->callee == NO_INDEX)
            continue;
        struct key call = key_of_pair(VIEW_AT(view, node, trace->node)->frame,
                                      VIEW_AT(view, frame, trace->callee)->function);
        struct amount *total = &totals[number_of(&calls, call)];
        amount_add(total, trace->amount);
        if (view_percent(view, *total) >= LEAST_PERCENT_IN_ONE_CALL)
            return trace;
    }
    return NULL;
}

static bool has_telling_leaf(const struct view *view)
{
    g_autofree struct amount *totals = g_new0(struct amount, view->function_count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        if (trace->leaf == NO_INDEX || trace->leaf == trace->callee)
            continue;
        struct amount *total = &totals[VIEW_AT(view, frame, trace->leaf)->function];
        amount_add(total, trace->amount);
        if (view_percent(view, *total) >= TELLING_LEAF_PERCENT)
            return true;
    }
    return false;
}

/* The library that a stack goes through first, if opening would show more than its entry. */
static const struct view_frame *library_to_open(const struct view *view, uint32_t node)
{
    const struct view_frame *entry = NULL;
    bool has_more = false;
    for (; node != NO_INDEX; node = PROFILE_AT(view->profile, node, node)->parent) {
        uint32_t count, location = PROFILE_AT(view->profile, node, node)->location;
        const struct marked_frame *marked =
            frames_of_location(view->internals->frames, location, &count);
        while (count-- > 0) {
            if (marked[count].marks & MARK_STAYS)
                return has_more ? entry : NULL;
            if (marked[count].marks & MARK_OPENS) {
                has_more = entry != NULL;
                entry = VIEW_AT(view, frame, marked[count].frame);
            }
        }
    }
    return has_more ? entry : NULL;
}

void view_open_libraries(struct view *view)
{
    if (!view->folded || view->options->frames != FRAMES_AUTO)
        return;
    const struct view_trace *call = dominant_call(view);
    if (!call || (VIEW_AT(view, frame, VIEW_AT(view, node, call->node)->frame)->line &&
                  has_telling_leaf(view)))
        return;
    struct amount gained = {0};
    const struct view_frame *entry = NULL;
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace) && view_percent(view, gained) < 50; i++) {
        const struct view_frame *found = library_to_open(view, view_source(view, i)->node);
        if (found) {
            entry = found;
            amount_add(&gained, VIEW_AT(view, trace, i)->amount);
        }
    }
    if (!entry || view_percent(view, gained) < 50)
        return;
    view->opened = path_basename(PROFILE_AT(view->profile, module, entry->module)->path);
    view_build_stacks(view);
}
