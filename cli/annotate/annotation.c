#include "cli/annotate/annotation.h"

#include "profile/compare.h"
#include "report/rows.h"
#include "view/numbering.h"

enum { MOST_FUNCTIONS = 25 }; /* unless a floor or a pattern says which */

/* For each of the view's frames. One that no node shows has no line. */
typedef struct frame_keys {
    struct cost *costs;
    uint32_t *lines;
    uint32_t line_count;
} frame_keys;

static void frame_keys_clear(struct frame_keys *keys)
{
    g_free(keys->costs);
    g_free(keys->lines);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(frame_keys, frame_keys_clear)

static struct frame_keys number_lines(const struct view *view)
{
    uint32_t count = VIEW_COUNT(view, frame);
    struct frame_keys keys = {costs_by_key(view, NULL, count), index_array_new(count), 0};
    g_auto(numbering) lines = {0};
    for (uint32_t i = 0; i < count; i++) {
        const struct view_frame *frame = VIEW_AT(view, frame, i);
        if (keys.costs[i].total.samples && frame->file && frame->line)
            keys.lines[i] = number_of(&lines, (struct key){frame->file, NULL, frame->line});
    }
    keys.line_count = lines.count;
    return keys;
}

/* One for each line. */
static uint32_t *hottest_frames(const struct view *view, const struct frame_keys *keys)
{
    uint32_t *hottest = index_array_new(keys->line_count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        if (keys->lines[i] == NO_INDEX)
            continue;
        uint32_t *best = &hottest[keys->lines[i]];
        if (*best == NO_INDEX || cost_order(&keys->costs[i], &keys->costs[*best]) < 0)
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
    g_autofree uint32_t *hottest = hottest_frames(view, keys);
    annotation->attributions = attributions_by_node_key(view, line_of_node, keys->line_count);
    annotation->lines = g_new(struct annotated_line, keys->line_count);
    annotation->files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    for (uint32_t i = 0; i < keys->line_count; i++) {
        annotation->lines[i] =
            (struct annotated_line){hottest[i], costs[i], &annotation->attributions[i]};
        index_line(annotation, &annotation->lines[i]);
    }
}

static bool *match_definitions(const struct annotation *annotation, const GPtrArray *patterns)
{
    const struct definitions *definitions = &annotation->definitions;
    bool *matches = g_new0(bool, definitions->all->len + 1);
    for (uint32_t i = 0; i < VIEW_COUNT(annotation->view, frame); i++) {
        uint32_t definition = definitions->of_frame[i];
        if (definition != NO_INDEX && !matches[definition])
            matches[definition] =
                !patterns->len || view_frame_matches(annotation->view, i, patterns);
    }
    return matches;
}

/* Returns struct candidate, in the order to show them. */
static GArray *choose_definitions(struct annotation *annotation, const struct cost *costs,
                                  const GPtrArray *patterns)
{
    g_autofree bool *matches = match_definitions(annotation, patterns);
    g_autoptr(GArray) matched = g_array_new(false, false, sizeof(struct candidate));
    for (uint32_t i = 0; i < annotation->definitions.all->len; i++) {
        struct candidate candidate = {i, DEFINITION_AT(&annotation->definitions, i)->frame,
                                      costs[i].total, cost_own(&costs[i])};
        if (matches[i])
            g_array_append_val(matched, candidate);
    }
    struct ordering ordering = ordering_of(annotation->view, ORDER_SELF);
    struct ordering by_weight = {annotation->view,
                                 ordering.order == ORDER_TOTAL ? ORDER_TOTAL : ORDER_SELF};
    g_array_sort_with_data(matched, candidates_compare, &by_weight);

    bool is_limited = !annotation->picked && !annotation->view->options->has_floor;
    GArray *chosen = g_array_new(false, false, sizeof(struct candidate));
    for (uint32_t i = 0; i < matched->len; i++) {
        struct candidate candidate = g_array_index(matched, struct candidate, i);
        if (annotation_shows(annotation, candidate.total) &&
            (!is_limited || chosen->len < MOST_FUNCTIONS)) {
            g_array_append_val(chosen, candidate);
        } else {
            annotation->functions_left_out++;
            amount_add(&annotation->time_left_out, candidate.own);
        }
    }
    g_array_sort_with_data(chosen, candidates_compare, &ordering);
    return chosen;
}

static int compare_lines(const void *left, const void *right, void *annotation)
{
    const struct view_frame *a = annotation_line_frame(annotation, *(const uint32_t *)left);
    const struct view_frame *b = annotation_line_frame(annotation, *(const uint32_t *)right);
    return a->file != b->file ? strcmp(a->file, b->file) : ASCENDING(a->line, b->line);
}

static void clear_function(void *function)
{
    g_array_unref(((struct annotated_function *)function)->lines);
}

/* `row_of_definition` says where each definition is in the annotation, if it is. */
static void give_lines_to_functions(struct annotation *annotation, const struct frame_keys *keys,
                                    const uint32_t *row_of_definition)
{
    const struct view *view = annotation->view;
    struct annotated_function *functions = (void *)annotation->functions->data;
    g_auto(numbering) given = {0};
    annotation->frame_is_chosen = g_new0(bool, VIEW_COUNT(view, frame) + 1);
    for (uint32_t i = 0; i < VIEW_COUNT(view, frame); i++) {
        uint32_t definition = annotation->definitions.of_frame[i];
        uint32_t row = definition == NO_INDEX ? NO_INDEX : row_of_definition[definition];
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
    const struct definitions *definitions = &annotation->definitions;
    g_autofree struct cost *costs =
        costs_by_key(annotation->view, definitions->of_frame, definitions->all->len);
    g_autoptr(GArray) chosen = choose_definitions(annotation, costs, patterns);
    g_autofree uint32_t *row_of_definition = index_array_new(definitions->all->len);
    annotation->functions = g_array_new(false, false, sizeof(struct annotated_function));
    g_array_set_clear_func(annotation->functions, clear_function);
    for (uint32_t row = 0; row < chosen->len; row++) {
        const struct candidate *candidate = &g_array_index(chosen, struct candidate, row);
        struct annotated_function function = {
            .definition = DEFINITION_AT(definitions, candidate->id),
            .cost = costs[candidate->id],
            .lines = g_array_new(false, false, sizeof(uint32_t)),
        };
        g_array_append_val(annotation->functions, function);
        row_of_definition[candidate->id] = row;
    }
    give_lines_to_functions(annotation, keys, row_of_definition);
}

struct annotation *annotation_create(const struct view *view, const GPtrArray *patterns)
{
    struct annotation *annotation = g_new0(struct annotation, 1);
    annotation->view = view;
    annotation->sources = view_options_sources(view->options, view->profile);
    annotation->picked = patterns->len > 0;
    g_auto(frame_keys) keys = number_lines(view);
    annotation->definitions = definitions_of(view, keys.costs);
    add_lines(annotation, &keys);
    add_functions(annotation, &keys, patterns);
    return annotation;
}

void annotation_destroy(struct annotation *annotation)
{
    sources_destroy(annotation->sources);
    definitions_clear(&annotation->definitions);
    g_array_unref(annotation->functions);
    g_free(annotation->frame_is_chosen);
    g_free(annotation->lines);
    g_free(annotation->attributions);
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
    uint64_t a_ns = cost_own(a).weight, b_ns = cost_own(b).weight;
    if (a_ns == b_ns) {
        a_ns = a->total.weight;
        b_ns = b->total.weight;
    }
    return DESCENDING(a_ns, b_ns);
}
