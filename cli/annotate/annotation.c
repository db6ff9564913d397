#include "cli/annotate/annotation.h"

#include "report/names.h"
#include "report/numbering.h"
#include "report/rows.h"

/* For each of the view's frames. A frame that no node shows has no line and no function. */
typedef struct frame_keys {
    struct cost *costs;
    uint32_t *lines, *functions;
    uint32_t line_count, function_count;
} frame_keys;

static void frame_keys_clear(struct frame_keys *keys)
{
    g_free(keys->costs);
    g_free(keys->lines);
    g_free(keys->functions);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(frame_keys, frame_keys_clear)

static const struct profile_frame *origin_of(const struct view *view,
                                             const struct view_frame *frame)
{
    static const struct profile_frame unknown;
    return frame->profile_frame == NO_INDEX
               ? &unknown
               : PROFILE_AT(view->profile, frame, frame->profile_frame);
}

static struct key definition_of(const struct view *view, const struct view_frame *frame,
                                GStringChunk *names)
{
    const struct profile_frame *origin = origin_of(view, frame);
    if (!frame->named || !origin->function_file || !origin->function_line)
        return (struct key){.number = frame->function};
    g_autofree char *name = name_shorten(frame->full_name);
    return (struct key){g_string_chunk_insert_const(names, name), origin->function_file,
                        origin->function_line};
}

static struct frame_keys number_frames(const struct view *view)
{
    uint32_t count = VIEW_COUNT(view, frame);
    struct frame_keys keys = {.costs = costs_by_key(view, NULL, count),
                              .lines = index_array_new(count),
                              .functions = index_array_new(count)};
    g_auto(numbering) lines = {0};
    g_auto(numbering) definitions = {0};
    g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
    g_autofree uint32_t *definition_of_function = index_array_new(view->function_count);
    for (uint32_t i = 0; i < count; i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, i);
        if (!keys.costs[i].total.samples)
            continue;
        if (frame->file && frame->line)
            keys.lines[i] = number_of(&lines, (struct key){frame->file, NULL, frame->line});
        uint32_t *definition = &definition_of_function[frame->function];
        if (*definition == NO_INDEX)
            *definition = number_of(&definitions, definition_of(view, frame, names));
        keys.functions[i] = *definition;
    }
    keys.line_count = lines.count;
    keys.function_count = definitions.count;
    return keys;
}

/* One for each of `count` keys. */
static uint32_t *hottest_frames(const struct view *view, const struct cost *costs,
                                const uint32_t *key_of_frame, uint32_t count)
{
    uint32_t *hottest = index_array_new(count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        if (key_of_frame[i] == NO_INDEX)
            continue;
        uint32_t *best = &hottest[key_of_frame[i]];
        if (*best == NO_INDEX || cost_order(&costs[i], &costs[*best]) < 0)
            *best = i;
    }
    return hottest;
}

static void index_line(struct annotation *annotation, struct annotated_line *line)
{
    const struct view_frame *frame = VIEW_AT(annotation->view, frame, line->frame);
    GHashTable *by_number = g_hash_table_lookup(annotation->files, frame->file);
    if (!by_number) {
        by_number = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(annotation->files, (char *)frame->file, by_number);
    }
    g_hash_table_insert(by_number, GUINT_TO_POINTER(frame->line), line);
}

static void add_lines(struct annotation *annotation, const struct frame_keys *keys)
{
    const struct view *view = annotation->view;
    g_autofree uint32_t *line_of_node = keys_of_nodes(view, keys->lines);
    g_autofree struct cost *costs = costs_by_node_key(view, line_of_node, keys->line_count);
    g_autofree uint32_t *hottest = hottest_frames(view, keys->costs, keys->lines, keys->line_count);
    annotation->whys = whys_by_node_key(view, line_of_node, keys->line_count);
    annotation->lines = g_new(struct annotated_line, keys->line_count);
    annotation->files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    for (uint32_t i = 0; i < keys->line_count; i++) {
        annotation->lines[i] = (struct annotated_line){hottest[i], costs[i], &annotation->whys[i]};
        index_line(annotation, &annotation->lines[i]);
    }
}

static bool *match_functions(const struct view *view, const struct frame_keys *keys,
                             const GPtrArray *patterns)
{
    bool *matches = g_new0(bool, keys->function_count + 1);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        uint32_t function = keys->functions[i];
        if (function != NO_INDEX && !matches[function])
            matches[function] = !patterns->len || view_frame_matches(view, i, patterns);
    }
    return matches;
}

/* Returns struct candidate, in the order to show them. */
static GArray *choose_functions(struct annotation *annotation, const struct frame_keys *keys,
                                const struct cost *costs, const GPtrArray *patterns)
{
    const struct view *view = annotation->view;
    g_autofree bool *matches = match_functions(view, keys, patterns);
    g_autofree uint32_t *hottest =
        hottest_frames(view, keys->costs, keys->functions, keys->function_count);
    GArray *chosen = g_array_new(false, false, sizeof(struct candidate));
    for (uint32_t i = 0; i < keys->function_count; i++) {
        struct candidate candidate = {i, hottest[i], costs[i].total, cost_own(&costs[i])};
        if (!matches[i])
            continue;
        if (annotation_shows(annotation, candidate.total)) {
            g_array_append_val(chosen, candidate);
        } else {
            annotation->functions_left_out++;
            amount_add(&annotation->time_left_out, candidate.own);
        }
    }
    struct ordering ordering = ordering_of(view, ORDER_SELF);
    g_array_sort_with_data(chosen, candidates_compare, &ordering);
    return chosen;
}

static int compare_lines(const void *left, const void *right, void *annotation)
{
    const struct view_frame *a = annotation_line_frame(annotation, *(const uint32_t *)left);
    const struct view_frame *b = annotation_line_frame(annotation, *(const uint32_t *)right);
    return a->file != b->file ? strcmp(a->file, b->file)
                              : (a->line > b->line) - (a->line < b->line);
}

static void clear_function(void *function)
{
    g_array_unref(((struct annotated_function *)function)->lines);
}

/* `row_of_function` says where each function is in the annotation, if it is. */
static void give_lines_to_functions(struct annotation *annotation, const struct frame_keys *keys,
                                    const uint32_t *row_of_function)
{
    const struct view *view = annotation->view;
    struct annotated_function *functions = (void *)annotation->functions->data;
    g_auto(numbering) given = {0};
    annotation->frame_is_chosen = g_new0(bool, VIEW_COUNT(view, frame) + 1);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        uint32_t row =
            keys->functions[i] == NO_INDEX ? NO_INDEX : row_of_function[keys->functions[i]];
        if (row == NO_INDEX)
            continue;
        annotation->frame_is_chosen[i] = true;
        uint32_t next = given.count;
        if (keys->lines[i] == NO_INDEX)
            amount_add(&functions[row].lineless, cost_own(&keys->costs[i]));
        else if (number_of(&given, key_of_pair(row, keys->lines[i])) == next)
            g_array_append_val(functions[row].lines, keys->lines[i]);
    }
    for (uint32_t row = 0; row < annotation->functions->len; row++)
        g_array_sort_with_data(functions[row].lines, compare_lines, annotation);
}

static void add_functions(struct annotation *annotation, const struct frame_keys *keys,
                          const GPtrArray *patterns)
{
    const struct view *view = annotation->view;
    g_autofree struct cost *costs = costs_by_key(view, keys->functions, keys->function_count);
    g_autoptr(GArray) chosen = choose_functions(annotation, keys, costs, patterns);
    g_autofree uint32_t *row_of_function = index_array_new(keys->function_count);
    annotation->functions = g_array_new(false, false, sizeof(struct annotated_function));
    g_array_set_clear_func(annotation->functions, clear_function);
    for (uint32_t row = 0; row < chosen->len; row++) {
        const struct candidate *candidate = &g_array_index(chosen, struct candidate, row);
        const struct profile_frame *origin =
            origin_of(view, VIEW_AT(view, frame, candidate->frame));
        struct annotated_function function = {
            .frame = candidate->frame,
            .file = origin->function_file,
            .line = origin->function_line,
            .cost = costs[candidate->id],
            .lines = g_array_new(false, false, sizeof(uint32_t)),
        };
        g_array_append_val(annotation->functions, function);
        row_of_function[candidate->id] = row;
    }
    give_lines_to_functions(annotation, keys, row_of_function);
}

struct annotation *annotation_create(const struct view *view, const GPtrArray *patterns)
{
    struct annotation *annotation = g_new0(struct annotation, 1);
    annotation->view = view;
    annotation->sources = view_options_sources(view->options, view->profile);
    annotation->picked = patterns->len > 0;
    g_auto(frame_keys) keys = number_frames(view);
    add_lines(annotation, &keys);
    add_functions(annotation, &keys, patterns);
    return annotation;
}

void annotation_destroy(struct annotation *annotation)
{
    sources_destroy(annotation->sources);
    g_array_unref(annotation->functions);
    g_free(annotation->frame_is_chosen);
    g_free(annotation->lines);
    g_free(annotation->whys);
    g_hash_table_unref(annotation->files);
    g_free(annotation);
}

bool annotation_shows(const struct annotation *annotation, struct amount amount)
{
    const struct view *view = annotation->view;
    if (annotation->picked && !view->options->has_floor)
        return amount.samples > 0;
    return amount.samples > 0 && !view_is_below_floor(view, amount, view->total);
}

const struct annotated_line *annotation_line(const struct annotation *annotation, const char *file,
                                             uint32_t number)
{
    GHashTable *by_number = g_hash_table_lookup(annotation->files, file);
    return by_number ? g_hash_table_lookup(by_number, GUINT_TO_POINTER(number)) : NULL;
}

int cost_order(const struct cost *a, const struct cost *b)
{
    uint64_t a_ns = cost_own(a).weight_ns, b_ns = cost_own(b).weight_ns;
    if (a_ns == b_ns) {
        a_ns = a->total.weight_ns;
        b_ns = b->total.weight_ns;
    }
    return (a_ns < b_ns) - (a_ns > b_ns);
}
