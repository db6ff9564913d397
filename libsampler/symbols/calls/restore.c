#include "symbols/calls/restore.h"

#include "symbols/lookup/demangle.h"

#include <string.h>

static const double HOT_SHARE = 0.01;

/* A location of a stack. A shared body's call sites are those of one function only, so the names
 * that they give hold only if that one was called. */
struct step {
    uint32_t location;
    uint32_t named; /* the same, under the name that the step before gives it */
    bool is_shared;
    bool owns_sites; /* under that name */
};

/* What stands in the place of a pair's callee. */
struct replacement {
    uint32_t first_step, step_count; /* the last is the callee */
};

static const struct found_place *chain_of_pair(struct call_graph *graph,
                                               const struct call_pair *pair,
                                               const struct found *found, GArray *chain)
{
    g_array_set_size(chain, 0);
    if (!found[pair->caller].answer || !found[pair->callee].answer)
        return NULL;
    return call_graph_chain(graph, found[pair->caller], found[pair->callee],
                            pair->share >= HOT_SHARE, chain);
}

void calls_try(struct call_graph *graph, const struct seen_calls *calls, const struct found *found)
{
    g_autoptr(GArray) chain = g_array_new(false, false, sizeof(struct chain_link));
    for (guint i = 0; i < calls->pairs->len; i++)
        chain_of_pair(graph, &g_array_index(calls->pairs, struct call_pair, i), found, chain);
}

/* Of a function whose jump is in doubt, only the name and the file hold. */
static uint32_t add_tail_location(struct profile *profile, struct found at)
{
    struct profile_location key = {.address = at.place->address, .tail_call = true};
    uint32_t index = profile_add_location_like(profile, at.answer->module, &key);
    if (PROFILE_AT(profile, location, index)->frame_count)
        return index;
    answer_give_frames(at.answer, at.place, profile, index);
    struct profile_location *location = PROFILE_AT(profile, location, index);
    if (at.place->role == PLACE_FUNCTION) {
        struct profile_frame *frame = PROFILE_AT(profile, frame, location->first_frame);
        frame->file = frame->function_file;
        frame->line = frame->column = 0;
        location->frame_count = 1;
    }
    return index;
}

/* Where the target stands among the names, or -1. */
static int find_name(char *const *names, const char *target)
{
    int found = -1;
    for (int i = 0; names[i]; i++)
        if (g_str_equal(names[i], target))
            return i;
    for (int i = 0; names[i]; i++)
        if (is_whole_name_of(names[i], target)) {
            if (found >= 0)
                return -1;
            found = i;
        }
    return found;
}

/* The lines are the first function's. Another shares them if both come from one template; else it
 * has only the line that declares it. */
static void set_renamed_frames(struct profile *profile, uint32_t index,
                               struct profile_location shared, const struct found_place *via,
                               bool is_first)
{
    const struct profile_frame *outer = profile_outer_frame(profile, &shared);
    g_autofree struct profile_frame *frames = g_memdup2(outer, shared.frame_count * sizeof *outer);
    struct source_position at = via->target.definition;
    bool has_lines = is_first || (at.line && at.line == outer->function_line &&
                                  g_strcmp0(at.file, outer->function_file) == 0);
    if (!has_lines)
        *frames = (struct profile_frame){
            .file = at.file, .line = at.line, .function_file = at.file, .function_line = at.line};
    frames->function = PROFILE_AT(profile, location, index)->called_as;
    frames->linkage_name = via->target.name;
    frames->is_shared = false;
    PROFILE_AT(profile, location, index)->function_address = shared.function_address;
    profile_set_frames(profile, index, frames, has_lines ? shared.frame_count : 1);
}

static struct step step_at(struct profile *profile, uint32_t index, const struct found_place *via)
{
    struct profile_location location = *PROFILE_AT(profile, location, index);
    const struct profile_frame *outer = profile_outer_frame(profile, &location);
    struct step step = {index, index, outer && outer->is_shared && outer->function, false};
    if (!step.is_shared || !via || !via->target_function)
        return step;
    g_auto(GStrv) names = g_strsplit(outer->function, SHARED_NAMES_SEPARATOR, -1);
    int number = find_name(names, via->target_function);
    if (number < 0)
        return step;
    location.called_as = names[number];
    step.named = profile_add_location_like(profile, location.module, &location);
    step.owns_sites = number == 0;
    if (!PROFILE_AT(profile, location, step.named)->frame_count)
        set_renamed_frames(profile, step.named, location, via, number == 0);
    return step;
}

/* Returns whether any pair changes. */
static bool plan_replacements(struct profile *profile, struct call_graph *graph,
                              const struct seen_calls *calls, const struct found *found,
                              struct replacement *replacements, GArray *steps)
{
    g_autoptr(GArray) chain = g_array_new(false, false, sizeof(struct chain_link));
    bool changes = false;
    for (guint i = 0; i < calls->pairs->len; i++) {
        const struct call_pair *pair = &g_array_index(calls->pairs, struct call_pair, i);
        const struct found_place *via = chain_of_pair(graph, pair, found, chain);
        replacements[i] = (struct replacement){steps->len, chain->len + 1};
        for (guint j = 0; j < chain->len; j++) {
            const struct chain_link *link = &g_array_index(chain, struct chain_link, j);
            struct step step = step_at(profile, add_tail_location(profile, link->at), link->via);
            g_array_append_val(steps, step);
        }
        struct step last = step_at(profile, pair->callee, via);
        g_array_append_val(steps, last);
        changes |= chain->len || last.named != last.location;
    }
    return changes;
}

struct new_node {
    uint32_t index;
    uint16_t added; /* frames, from the root down */
    bool trusts_sites;
};

static struct new_node add_steps(struct profile *profile, struct new_node node,
                                 const struct step *steps, uint32_t count)
{
    /* No stack may grow past what a reader accepts. */
    if (node.added + count - 1 > PROFILE_MAX_DEPTH - STACK_MAX_FRAMES - 16) {
        steps += count - 1;
        count = 1;
    }
    node.added += count - 1;
    for (; count--; steps++) {
        node.index = profile_add_node(profile, node.index,
                                      node.trusts_sites ? steps->named : steps->location);
        node.trusts_sites = !steps->is_shared || (node.trusts_sites && steps->owns_sites);
    }
    return node;
}

/* In a file, stacks follow all locations up to the last that they need. With the new locations at
 * the end of the table, a file that is cut short would have no stack left. */
static void sort_locations_by_first_use(struct profile *profile)
{
    g_autoptr(GArray) old = profile->location_table;
    GArray *sorted = g_array_sized_new(false, false, sizeof(struct profile_location), old->len);
    g_autofree uint32_t *row_after = g_new0(uint32_t, old->len);
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, node); i++) {
        uint32_t *location = &PROFILE_AT(profile, node, i)->location;
        if (!row_after[*location])
            row_after[*location] =
                g_array_append_vals(sorted, PROFILE_AT(profile, location, *location), 1)->len;
        *location = row_after[*location] - 1;
    }
    for (uint32_t i = 0; i < old->len; i++)
        if (!row_after[i])
            g_array_append_vals(sorted, PROFILE_AT(profile, location, i), 1);
    profile->location_table = sorted;
}

void calls_restore(struct profile *profile, struct call_graph *graph,
                   const struct seen_calls *calls, const struct found *found)
{
    g_autofree struct replacement *replacements = g_new0(struct replacement, calls->pairs->len);
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(struct step));
    if (!plan_replacements(profile, graph, calls, found, replacements, steps))
        return;
    g_autoptr(GArray) old = profile->node_table;
    profile->node_table = g_array_sized_new(false, false, sizeof(struct profile_node), old->len);
    profile_drop_indexes(profile);
    g_autofree struct new_node *nodes = g_new0(struct new_node, old->len);
    for (guint i = 0; i < old->len; i++) {
        const struct profile_node *node = &g_array_index(old, struct profile_node, i);
        struct new_node parent =
            node->parent == NO_INDEX ? (struct new_node){.index = NO_INDEX} : nodes[node->parent];
        if (calls->pair_of_node[i] == NO_INDEX) {
            struct step same = step_at(profile, node->location, NULL);
            nodes[i] = add_steps(profile, parent, &same, 1);
            nodes[i].added += PROFILE_AT(profile, location, node->location)->tail_call;
        } else {
            struct replacement replacement = replacements[calls->pair_of_node[i]];
            nodes[i] = add_steps(profile, parent,
                                 &g_array_index(steps, struct step, replacement.first_step),
                                 replacement.step_count);
        }
    }
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++)
        PROFILE_AT(profile, trace, i)->node = nodes[PROFILE_AT(profile, trace, i)->node].index;
    sort_locations_by_first_use(profile);
    profile_drop_indexes(profile);
}
