/* The filter pipeline, against a plain model that works on one whole stack at a time. */
#include "tests/unit/support/random_profile.h"
#include "tests/unit/support/report_fixture.h"
#include "view/costs.h"
#include "view/patterns.h"
#include "view/selection.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { SEEDS = 300 };

static struct cost *costs_of_functions(const struct view *view)
{
    g_autofree uint32_t *functions = g_new(uint32_t, VIEW_COUNT(view, frame));
    for (uint32_t frame = 0; frame < VIEW_COUNT(view, frame); frame++)
        functions[frame] = VIEW_AT(view, frame, frame)->function;
    return costs_by_key(view, functions, view->function_count);
}

/* From the root. Nameless frames are "?". */
static GPtrArray *names_on_stack(const struct profile *profile, uint32_t node)
{
    GPtrArray *names = g_ptr_array_new();
    for (; node != NO_INDEX; node = PROFILE_AT(profile, node, node)->parent) {
        const struct profile_location *location =
            PROFILE_AT(profile, location, PROFILE_AT(profile, node, node)->location);
        for (uint32_t i = location->frame_count; i-- > 0;) {
            const char *name = PROFILE_AT(profile, frame, location->first_frame + i)->function;
            g_ptr_array_insert(names, 0, (void *)(name ? name : "?"));
        }
    }
    return names;
}

static int first_match(const GPtrArray *names, const GPtrArray *patterns)
{
    for (unsigned i = 0; i < names->len; i++)
        if (patterns_match(patterns, names->pdata[i]))
            return (int)i;
    return -1;
}

static bool model_selects(const struct profile *profile, const struct view_options *options,
                          const struct profile_trace *trace, const GPtrArray *names)
{
    return selects_thread(options, profile, trace->thread) &&
           selects_zone(options, profile, trace->zone) && first_match(names, options->ignore) < 0 &&
           (!options->focus->len || first_match(names, options->focus) >= 0) &&
           (!options->root->len || first_match(names, options->root) >= 0);
}

/* Sets `callee` to the first frame folded under the last that shows. */
static char *model_stack(const struct view_options *options, const GPtrArray *names,
                         const char **callee)
{
    GString *stack = g_string_new(NULL);
    int root = first_match(names, options->root);
    *callee = NULL;
    for (int i = MAX(root, 0); i < (int)names->len; i++) {
        const char *name = names->pdata[i];
        if (patterns_match(options->hide, name))
            continue;
        if (i == root || options->frames == FRAMES_ALL || g_str_has_prefix(name, "user")) {
            g_string_append_printf(stack, "%s;", name);
            *callee = NULL;
        } else if (!*callee) {
            *callee = name;
        }
    }
    if (stack->len == 0) {
        g_string_printf(stack, "%s;", *callee ? *callee : "[hidden]");
        *callee = "";
    }
    return g_string_free(stack, false);
}

static const char *name_of(const struct view *view, uint32_t index)
{
    const struct view_frame *frame = VIEW_AT(view, frame, index);
    return frame->named || frame->kind != FRAME_CODE ? frame->name : "?";
}

static char *stack_text(const struct view *view, uint32_t node)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(uint32_t));
    view_stack(view, node, frames);
    GString *stack = g_string_new(NULL);
    for (uint32_t i = 0; i < frames->len; i++)
        g_string_append_printf(stack, "%s;", name_of(view, g_array_index(frames, uint32_t, i)));
    return g_string_free(stack, false);
}

static void check_against_model(const struct view *view)
{
    const struct profile *profile = view->profile;
    uint32_t next = 0;
    struct amount total = {0};
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, trace); i++) {
        const struct profile_trace *source = PROFILE_AT(profile, trace, i);
        g_autoptr(GPtrArray) names = names_on_stack(profile, source->node);
        if (!model_selects(profile, view->options, source, names))
            continue;
        assert_true(next < VIEW_COUNT(view, trace));
        const struct view_trace *trace = VIEW_AT(view, trace, next++);
        const char *callee;
        g_autofree char *expected = model_stack(view->options, names, &callee);
        g_autofree char *actual = stack_text(view, trace->node);
        assert_int_equal(trace->source, i);
        assert_string_equal(actual, expected);
        if (!callee)
            assert_int_equal(trace->callee, NO_INDEX);
        else if (*callee)
            assert_string_equal(name_of(view, trace->callee), callee);
        amount_add(&total, amount_of(source));
    }
    assert_int_equal(next, VIEW_COUNT(view, trace));
    assert_memory_equal(&total, &view->total, sizeof total);
}

/* Calls `check` on a view for each seed, with random filters and `more`. */
static void for_random_views(const char *more, void (*check)(const struct view *view))
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Profile) profile = random_profile(seed, &(struct random_shape){.wall = seed % 2});
        g_autofree char *filters = random_filters(random);
        g_autofree char *words = g_strconcat(filters, " ", more, NULL);
        g_autoptr(view_options) options = options_from(words);
        g_autoptr(view) result = view_create(profile, options);
        check(result);
    }
}

static void stacks_are_selected_then_rooted_then_hidden_and_folded(G_GNUC_UNUSED void **state)
{
    for_random_views("", check_against_model);
    for_random_views("--granularity function", check_against_model);
}

static void check_function_totals(const struct view *view)
{
    g_autofree struct cost *costs = costs_of_functions(view);
    g_autofree uint64_t *expected = g_new0(uint64_t, view->function_count);
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        g_autofree bool *seen = g_new0(bool, view->function_count);
        const struct view_trace *trace = VIEW_AT(view, trace, i);
        for (uint32_t at = trace->node; at != NO_INDEX; at = VIEW_AT(view, node, at)->parent) {
            uint32_t function = VIEW_AT(view, frame, VIEW_AT(view, node, at)->frame)->function;
            expected[function] += seen[function] ? 0 : trace->amount.samples;
            seen[function] = true;
        }
    }
    uint64_t own = 0;
    for (uint32_t i = 0; i < view->function_count; i++) {
        assert_int_equal(costs[i].total.samples, expected[i]);
        own += cost_own(&costs[i]).samples;
    }
    assert_int_equal(own, view->total.samples);
}

static void recursion_counts_once_a_sample(G_GNUC_UNUSED void **state)
{
    for_random_views("", check_function_totals);
    for_random_views("--by thread --granularity file", check_function_totals);
    for_random_views("--by process --granularity module", check_function_totals);
}

/* The model: a call of a function that is on the stack already takes that call's place. */
static void check_folded_recursion(const struct view *kept)
{
    struct view_options options = *kept->options;
    options.recursion = RECURSION_FOLD;
    g_autoptr(view) folded = view_create(kept->profile, &options);
    g_autoptr(GArray) expected = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) actual = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < VIEW_COUNT(kept, trace); i++) {
        view_stack(kept, VIEW_AT(kept, trace, i)->node, expected);
        view_stack(folded, VIEW_AT(folded, trace, i)->node, actual);
        uint32_t *frames = (uint32_t *)expected->data, depth = 0;
        for (uint32_t j = 0; j < expected->len; j++) {
            uint32_t at = 0, function = VIEW_AT(kept, frame, frames[j])->function;
            while (at < depth && VIEW_AT(kept, frame, frames[at])->function != function)
                at++;
            frames[at] = frames[j];
            depth = at + 1;
        }
        assert_int_equal(actual->len, depth);
        assert_memory_equal(actual->data, frames, depth * sizeof *frames);
    }
    g_autofree struct amount *totals = totals_of_nodes(folded);
    for (uint32_t i = 0; i < VIEW_COUNT(folded, node); i++)
        assert_true(totals[i].samples > 0);
}

static void folded_recursion_keeps_the_innermost_line(G_GNUC_UNUSED void **state)
{
    for_random_views("", check_folded_recursion);
}

static void check_merged_repeats(const struct view *kept)
{
    g_autoptr(view) tidy = view_create(kept->profile, kept->options);
    view_tidy_recursion(tidy);
    if (tidy->recursion == CYCLES_CUT)
        return;
    g_autofree struct cost *before = costs_of_functions(kept);
    g_autofree struct cost *after = costs_of_functions(tidy);
    assert_memory_equal(before, after, kept->function_count * sizeof *before);
    for (uint32_t i = 0; i < VIEW_COUNT(kept, trace); i++)
        assert_int_equal(VIEW_AT(tidy, node, VIEW_AT(tidy, trace, i)->node)->frame,
                         VIEW_AT(kept, node, VIEW_AT(kept, trace, i)->node)->frame);
}

static void merging_repeats_costs_no_function_any_time(G_GNUC_UNUSED void **state)
{
    for_random_views("", check_merged_repeats);
}

static void check_trimmed(const struct view *whole)
{
    g_autoptr(view) trimmed = view_create(whole->profile, whole->options);
    view_trim(trimmed);
    g_autofree struct amount *totals = totals_of_nodes(trimmed);
    uint64_t at_roots = 0;
    for (uint32_t i = 0; i < VIEW_COUNT(trimmed, node); i++) {
        const struct view_node *node = VIEW_AT(trimmed, node, i);
        at_roots += node->depth == 0 ? totals[i].samples : 0;
        if (VIEW_AT(trimmed, frame, node->frame)->kind != FRAME_OMITTED)
            assert_true(totals[i].samples >= 5 && node->depth < 4);
    }
    assert_int_equal(at_roots, whole->total.samples);
}

static void trimming_loses_no_sample(G_GNUC_UNUSED void **state)
{
    for_random_views("--min-count 5 --max-depth 4", check_trimmed);
}

static struct amount amount_in_time(const struct profile *profile, const char *format, int moment)
{
    g_autofree char *words = g_strdup_printf(format, moment);
    g_autoptr(view_options) options = options_from(words);
    g_autoptr(view) part = view_create(profile, options);
    struct amount of_events = {0};
    struct view_event event;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, event); i++)
        if (view_event(part, i, &event))
            amount_add(&of_events, event.amount);
    assert_memory_equal(&of_events, &part->total, sizeof of_events);
    return part->total;
}

static void the_two_sides_of_a_moment_add_up(G_GNUC_UNUSED void **state)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed, &(struct random_shape){.wall = true});
        int moment = 1 + (int)seed * 317;
        struct amount sum = amount_in_time(profile, "--time ..%dus", moment);
        amount_add(&sum, amount_in_time(profile, "--time %dus..", moment));
        struct amount whole = amount_in_time(profile, "--time %d..", 0);
        assert_memory_equal(&sum, &whole, sizeof sum);
    }
}

static void a_blocked_stretch_is_clipped_to_the_time(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_WALL, 1);
    sketch_samples(profile, 0, STATE_SLEEP, 1000, "main@a.c:1");
    struct profile_event second = {.time_ns = 1500000000, .weight = 1000000000, .samples = 1000};
    g_array_append_val(profile->event_table, second);
    assert_int_equal(amount_in_time(profile, "--time 1s..%dms", 1250).samples, 250);
    assert_int_equal(amount_in_time(profile, "--time ..%dms", 600).weight, 100000000);
    assert_int_equal(amount_in_time(profile, "--time ..%dms", 500).weight, 0);
    assert_int_equal(amount_in_time(profile, "--time %dms..", 1500).weight, 0);
}

static uint64_t samples_selected(const struct profile *profile, const char *words)
{
    g_autoptr(view_options) options = options_from(words);
    g_autoptr(view) result = view_create(profile, options);
    return result->total.samples;
}

static void patterns_match_types_and_files_only_when_they_name_them(G_GNUC_UNUSED void **state)
{
    g_autoptr(Profile) profile = sketch_profile(SAMPLING_CPU, 2);
    sketch_samples(profile, 0, STATE_RUNNING, 1, "main@parse.c:4;load(std::string)@io.cpp:9");
    sketch_samples(profile, 0, STATE_RUNNING, 2, "main@parse.c:41;parse@parse.c:7");
    sketch_samples(profile, 1, STATE_RUNNING, 4, "run@io.cpp:1;int sum<int>()@io.cpp:2");
    sketch_samples(profile, 1, STATE_RUNNING, 8, "run@io.cpp:1;inflate@libz.so.1");
    const struct {
        const char *words;
        uint64_t samples;
    } cases[] = {{"--focus std::", 0},   {"--focus load\\(std", 1},      {"--focus parse", 2},
                 {"--focus parse.c", 3}, {"--focus parse.c:4", 1},       {"--focus sum<int>", 4},
                 {"--focus ^sum$", 4},   {"--focus libz.so", 8},         {"--thread 101", 12},
                 {"--thread 10", 0},     {"--focus load --focus sum", 5}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(samples_selected(profile, cases[i].words), cases[i].samples);
}

static void bad_values_are_refused_by_name(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"width", "5"},         {"width", "80x"},       {"pid", "-1"},     {"time", "2s"},
        {"time", "1..2"},       {"time", "2s..1s"},     {"by", "core"},    {"focus", "f("},
        {"min-percent", "nan"}, {"min-percent", "101"}, {"min-count", ""}, {"max-depth", "0"},
        {"noise-floor", "-1"},  {"source-map", "/a"},   {"mine-path", ""}, {"flat", "yes"},
        {"root", NULL},         {"colour", NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(view_options) options = view_options_create();
        g_autoptr(GError) error = NULL;
        assert_false(view_options_set(options, cases[i][0], cases[i][1], &error));
        assert_non_null(strstr(error->message, cases[i][0]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stacks_are_selected_then_rooted_then_hidden_and_folded),
        cmocka_unit_test(recursion_counts_once_a_sample),
        cmocka_unit_test(folded_recursion_keeps_the_innermost_line),
        cmocka_unit_test(merging_repeats_costs_no_function_any_time),
        cmocka_unit_test(trimming_loses_no_sample),
        cmocka_unit_test(the_two_sides_of_a_moment_add_up),
        cmocka_unit_test(a_blocked_stretch_is_clipped_to_the_time),
        cmocka_unit_test(patterns_match_types_and_files_only_when_they_name_them),
        cmocka_unit_test(bad_values_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
