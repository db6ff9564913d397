#include "view/attribution.h"

#include "profile/summary.h"
#include "view/numbering.h"
#include "view/ownership.h"
#include "view/view_internals.h"

enum {
    LEAST_CALLEE_PERCENT = 5,
    LEAST_FIRST_CALLEE_PERCENT = 3,
    LEAST_LEAF_PERCENT = 5,
    LEAST_STATE_PERCENT = 1,
    LEAST_MODE_PERCENT = 10,
    LEAST_MODE_SAMPLES = 3,
    LEAST_SAMPLES_FOR_SHARES = 8, /* with fewer, a share would be noise */
    LEAST_NAME_WIDTH = 10,
};

/* The last two parts of a qualified name, or three if the first is std. */
static const char *last_parts(const char *name)
{
    const char *last = g_strrstr(name, "::");
    const char *before = last ? g_strrstr_len(name, last - name, "::") : NULL;
    if (!before || (before == name + strlen("std") && g_str_has_prefix(name, "std")))
        return name;
    return before + strlen("::");
}

/* Vec::drop for core::ptr::drop_in_place<alloc::vec::Vec<u8>>, or NULL for any other name. */
static char *rust_drop_name(const char *function)
{
    const char *type =
        g_str_has_prefix(function, "core::ptr::drop_") ? strchr(function, '<') : NULL;
    if (!type || !g_ascii_isalpha(type[1]))
        return NULL;
    g_autofree char *path = g_strndup(type + 1, strcspn(type + 1, "<>"));
    return g_strconcat(path, "::drop", NULL);
}

const char *attribution_name(const struct view *view, uint32_t frame)
{
    const struct view_frame *folded = VIEW_AT(view, frame, frame);
    const char *name = folded->name;
    /* Distributions strip the runtime, and an offset alone would say nothing. */
    if (folded->kind == FRAME_CODE && !folded->named &&
        is_openmp_runtime(PROFILE_AT(view->profile, module, folded->module))) {
        g_autofree char *placed = g_strconcat("OpenMP runtime at ", name, NULL);
        return frames_keep(view->internals->frames, placed);
    }
    g_autofree char *drop = view->options->full_names ? NULL : rust_drop_name(folded->full_name);
    name = drop ? drop : name;
    g_autoptr(GString) brief = g_string_new(view->options->full_names ? name : last_parts(name));
    if (g_str_has_suffix(brief->str, "@plt"))
        g_string_truncate(brief, brief->len - strlen("@plt"));
    if (!view->options->full_names)
        g_string_replace(brief, "basic_", "", 0);
    return frames_keep(view->internals->frames, brief->str);
}

/* Sums of time by key. */
struct tally {
    numbering numbers;
    GArray *weights;
};

static void tally_add(struct tally *tally, struct key key, uint64_t weight)
{
    uint32_t number = number_of(&tally->numbers, key);
    if (number == tally->weights->len)
        g_array_set_size(tally->weights, number + 1);
    g_array_index(tally->weights, uint64_t, number) += weight;
}

/* Inserts a part among the heaviest: structs of `size` bytes that start with an attribution_part.
 */
static void rank_part(void *parts, size_t size, struct attribution_part part)
{
    for (size_t i = 0; i < ATTRIBUTION_PARTS; i++) {
        struct attribution_part *slot = (struct attribution_part *)((char *)parts + i * size);
        if (slot->name && slot->weight >= part.weight)
            continue;
        memmove((char *)slot + size, slot, (ATTRIBUTION_PARTS - 1 - i) * size);
        *slot = part;
        return;
    }
}

/* A key is a callee, a leaf or NULL for the callee as a whole, and the number of an attribution. */
static void rank_parts(const struct tally *tally, struct attribution *attributions)
{
    const struct key *keys = tally->numbers.keys;
    const uint64_t *weights = (const uint64_t *)tally->weights->data;
    for (uint32_t i = 0; i < tally->numbers.count; i++)
        if (!keys[i].second)
            rank_part(attributions[keys[i].number].callees, sizeof(struct attribution_callee),
                      (struct attribution_part){keys[i].first, weights[i]});
    for (uint32_t i = 0; i < tally->numbers.count; i++) {
        struct attribution_callee *callees = attributions[keys[i].number].callees;
        for (size_t j = 0; keys[i].second && j < ATTRIBUTION_PARTS; j++)
            if (callees[j].entered.name == keys[i].first)
                rank_part(callees[j].leaves, sizeof(struct attribution_part),
                          (struct attribution_part){keys[i].second, weights[i]});
    }
}

static const char *remembered_name(const struct view *view, const char **names, uint32_t frame)
{
    if (!names[frame])
        names[frame] = attribution_name(view, frame);
    return names[frame];
}

/* An opened library's nameless functions are only more of the named one that calls them. */
static bool is_part_of(const struct view *view, uint32_t frame, uint32_t shown)
{
    return frame == shown ||
           (view->opened && !VIEW_AT(view, frame, frame)->named &&
            VIEW_AT(view, frame, frame)->module == VIEW_AT(view, frame, shown)->module);
}

struct attribution *attributions_by_node_key(const struct view *view, const uint32_t *key_of_node,
                                             uint32_t key_count)
{
    struct attribution *attributions = g_new0(struct attribution, key_count);
    g_autofree const char **names = g_new0(const char *, VIEW_COUNT(view, frame));
    struct tally tally = {.weights = g_array_new(false, true, sizeof(uint64_t))};
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        uint32_t key = key_of_node[trace->node];
        if (key == NO_INDEX)
            continue;
        uint64_t weight = trace->amount.weight;
        const struct profile_trace *source = view_source(view, i);
        attributions[key].state_ns[source->state] += weight;
        if (source->state == STATE_RUNNING && view->measure == MEASURE_TIME)
            amount_add(&attributions[key].modes[source->mode], trace->amount);
        amount_add(trace->callee == NO_INDEX ? &attributions[key].self : &attributions[key].folded,
                   trace->amount);
        if (trace->callee == NO_INDEX)
            continue;
        /* A row need not name itself, as a whole file would, or a library's frame that shows. */
        uint32_t own_frame = VIEW_AT(view, node, trace->node)->frame;
        uint32_t entered = is_part_of(view, trace->callee, own_frame) ? trace->leaf : trace->callee;
        if (is_part_of(view, entered, own_frame))
            continue;
        const char *callee = remembered_name(view, names, entered);
        const char *leaf = remembered_name(view, names, trace->leaf);
        tally_add(&tally, (struct key){callee, NULL, key}, weight);
        if (leaf != callee)
            tally_add(&tally, (struct key){callee, leaf, key}, weight);
    }
    rank_parts(&tally, attributions);
    numbering_clear(&tally.numbers);
    g_array_unref(tally.weights);
    return attributions;
}

static double share_of(const struct attribution *attribution, const struct attribution_part *part)
{
    return attribution->folded.weight ? 100.0 * part->weight / attribution->folded.weight : 0;
}

static void append_part(GString *out, const struct attribution *attribution,
                        const struct attribution_part *part, bool with_share, bool utf8)
{
    text_append_safe(out, part->name, utf8);
    if (with_share && attribution->folded.samples >= LEAST_SAMPLES_FOR_SHARES)
        g_string_append_printf(out, " %.0f%%", share_of(attribution, part));
}

/* How much to say: how many callees, and how many leaves of the first and of the others. */
struct detail {
    size_t callees, first_leaves, other_leaves;
};

static void append_callees(GString *out, const struct attribution *attribution,
                           struct detail detail, bool utf8)
{
    for (size_t i = 0; i < detail.callees; i++) {
        const struct attribution_callee *callee = &attribution->callees[i];
        double share = share_of(attribution, &callee->entered);
        if (!callee->entered.name || (i > 0 && share < LEAST_CALLEE_PERCENT))
            return;
        g_string_append(out, i ? ", " : "");
        append_part(out, attribution, &callee->entered,
                    share > 0 && share <= 100 - LEAST_CALLEE_PERCENT, utf8);
        size_t shown = 0;
        for (; shown < (i ? detail.other_leaves : detail.first_leaves); shown++) {
            if (share_of(attribution, &callee->leaves[shown]) < LEAST_LEAF_PERCENT)
                break;
            g_string_append(out, shown ? ", " : " (");
            append_part(out, attribution, &callee->leaves[shown],
                        share_of(attribution, &callee->leaves[shown]) < 99.5, utf8);
        }
        g_string_append(out, shown ? ")" : "");
    }
}

void attribution_append_callees(GString *out, const struct attribution *attribution, int width,
                                const struct text_style *style)
{
    static const struct detail details[] = {{3, 3, 1}, {3, 2, 0}, {2, 2, 0},
                                            {1, 2, 0}, {1, 1, 0}, {1, 0, 0}};
    const struct attribution_part *first = &attribution->callees[0].entered;
    if (!first->name || width < LEAST_NAME_WIDTH ||
        (first->weight && share_of(attribution, first) < LEAST_FIRST_CALLEE_PERCENT))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(details); i++) {
        g_string_assign(text, text_glyph(style, "→ ", "-> "));
        append_callees(text, attribution, details[i], style->utf8);
        if (text_width(text->str) <= width)
            break;
    }
    /* Part of a name is worth showing only if it explains some time. */
    if (text_width(text->str) <= width || attribution->callees[0].entered.weight)
        text_append_cut(out, text->str, width, style);
}

void attribution_append_states(GString *out, const uint64_t state_ns[THREAD_STATES])
{
    struct {
        const char *name;
        double percent;
    } shares[THREAD_STATES];
    uint64_t sum = 0;
    for (int state = 0; state < THREAD_STATES; state++)
        sum += state_ns[state];
    int count = 0;
    for (int state = 0; sum && state < THREAD_STATES; state++) {
        double percent = 100.0 * state_ns[state] / sum;
        if (percent < LEAST_STATE_PERCENT)
            continue;
        int at = count++;
        for (; at > 0 && shares[at - 1].percent < percent; at--)
            shares[at] = shares[at - 1];
        shares[at].name = state_text(state);
        shares[at].percent = percent;
    }
    for (int i = 0; i < count; i++) {
        g_string_append_printf(out, "%s%s", i ? ", " : "", shares[i].name);
        if (shares[i].percent < 100 - LEAST_STATE_PERCENT)
            g_string_append_printf(out, " %.0f%%", shares[i].percent);
    }
}

void attribution_append_causes(GString *out, const struct attribution *attribution, int width,
                               const struct text_style *style)
{
    struct attribution of_own_time = *attribution;
    amount_add(&of_own_time.folded, attribution->self);
    attribution_append_callees(out, &of_own_time, width, style);
}

/* Samples of unknown mode are taken to be like the others. */
static void append_modes(GString *out, const struct attribution *attribution, const char *separator)
{
    const struct amount *modes = attribution->modes;
    uint64_t known =
        modes[MODE_USER].weight + modes[MODE_SYSCALL].weight + modes[MODE_FAULT].weight;
    if (known <= modes[MODE_UNKNOWN].weight)
        return;
    double scale = 100.0 * (known + modes[MODE_UNKNOWN].weight) / known /
                   (attribution->self.weight + attribution->folded.weight);
    bool faults_lead = modes[MODE_FAULT].weight > modes[MODE_SYSCALL].weight;
    for (int i = 0; i < 2; i++) {
        enum sample_mode mode = faults_lead == (i == 0) ? MODE_FAULT : MODE_SYSCALL;
        double percent = scale * modes[mode].weight;
        if (percent < LEAST_MODE_PERCENT || modes[mode].samples < LEAST_MODE_SAMPLES)
            continue;
        g_string_append_printf(out, "%s%s %.0f%%", separator,
                               mode == MODE_FAULT ? "page faults" : "system calls", percent);
        separator = ", ";
    }
}

char *attribution_bracket(const struct attribution *attribution, bool all_states)
{
    GString *out = g_string_new(NULL);
    if (all_states || attribution->state_ns[STATE_RUNNING] <
                          attribution->self.weight + attribution->folded.weight)
        attribution_append_states(out, attribution->state_ns);
    append_modes(out, attribution, out->len ? "; " : "");
    if (out->len)
        g_string_append_c(g_string_prepend_c(out, '['), ']');
    return g_string_free(out, false);
}

char *attribution_describe(const struct attribution *attribution, int width,
                           const struct text_style *style)
{
    g_autofree char *bracket = attribution_bracket(attribution, false);
    GString *out = g_string_append(g_string_new(bracket), *bracket ? " " : "");
    attribution_append_causes(out, attribution, width - text_width(out->str), style);
    return g_strchomp(g_string_free(out, false));
}
