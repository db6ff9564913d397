#include "report/stack_advice.h"

#include "view/names/word_lists.h"
#include "view/text.h"
#include "view/view_internals.h"

/* The walks that ended for one reason. */
struct cut_walks {
    struct amount amount;
    const struct profile_trace *example;
    uint64_t example_weight;
};

static bool has_go_runtime(const struct view *view)
{
    static const char *const switches[] = {"runtime.systemstack", "runtime.mcall",
                                           "runtime.morestack", NULL};
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++)
        if (starts_with_any(VIEW_AT(view, frame, i)->full_name, switches))
            return true;
    return false;
}

static const struct profile_location *outermost_location(const struct profile *profile,
                                                         uint32_t index)
{
    const struct profile_node *node = PROFILE_AT(profile, node, index);
    while (node->parent != NO_INDEX)
        node = PROFILE_AT(profile, node, node->parent);
    return PROFILE_AT(profile, location, node->location);
}

static char *explain(const struct view *view, const struct profile_trace *example)
{
    if (has_go_runtime(view))
        return g_strdup("walks end where Go's runtime changes stacks");
    if (example->end == WALK_COPY_ENDED)
        return g_strdup(
            "the kernel copies at most 64 KB of a stack; the signal engine has no such limit");
    if ((example->end != WALK_NO_TABLE && example->end != WALK_BAD_FRAME) ||
        example->node == NO_INDEX)
        return g_strdup("'sprof info' says why");

    const struct profile_location *last = outermost_location(view->profile, example->node);
    const struct profile_module *module = PROFILE_AT(view->profile, module, last->module);
    if (module->kind == MODULE_ANONYMOUS)
        return g_strdup("walks end in generated code that keeps no frame pointer (for Java, "
                        "-XX:+PreserveFramePointer)");
    g_autofree char *name = g_path_get_basename(module->path);
    return g_strdup_printf(
        example->end == WALK_BAD_FRAME
            ? "walks end in %s at code that returns to no caller: the start of a coroutine, or a "
              "wrong unwind table"
            : "walks end in %s at code whose frame no table describes and no instruction shows (if "
              "you build it: -fasynchronous-unwind-tables, or .cfi directives in assembly)",
        name);
}

char *stack_advice(const struct view *view)
{
    struct cut_walks by_end[WALK_ENDS] = {0}, *most = by_end;
    struct amount incomplete = {0};
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct profile_trace *source = view_source(view, i);
        if (source->end == WALK_COMPLETE || source->end == WALK_UNRECORDED)
            continue;
        struct amount amount = VIEW_AT(view, trace, i)->amount;
        struct cut_walks *walks = &by_end[source->end];
        amount_add(&incomplete, amount);
        amount_add(&walks->amount, amount);
        if (amount.weight >= walks->example_weight) {
            walks->example = source;
            walks->example_weight = amount.weight;
        }
        most = walks->amount.weight >= most->amount.weight ? walks : most;
    }
    if (!most->example || view_percent(view, incomplete) < 1)
        return NULL;
    g_autofree char *reason = explain(view, most->example);
    return g_strdup_printf("%.0f%% of the stacks are incomplete, so callers miss their time: %s.",
                           view_percent(view, incomplete), reason);
}
