/* Counts add up, and text fits, in every layout of random profiles under random options. */
#include "report/rows.h"
#include "tests/unit/support/random_profile.h"
#include "tests/unit/support/report_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { SEEDS = 400 };

static const char *pick(GRand *random, const char *const *choices)
{
    return choices[g_rand_int_range(random, 0, g_strv_length((char **)choices))];
}

static char *random_words(uint32_t seed, const char *layout)
{
    static const char *const trims[] = {
        "", "", "--min-percent 0", "--min-count 3", "--max-depth 3", "--noise-floor 1.5", NULL};
    static const char *const merges[] = {"",
                                         "",
                                         "--granularity function",
                                         "--granularity file",
                                         "--granularity module",
                                         "--recursion keep",
                                         "--recursion fold",
                                         NULL};
    static const char *const others[] = {"",
                                         "",
                                         "--by thread",
                                         "--by process",
                                         "--sort name",
                                         "--sort self",
                                         "--sort source",
                                         "--time 2ms..40ms",
                                         NULL};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *filters = random_filters(random);
    const char *trim = pick(random, trims), *merge = pick(random, merges);
    return g_strjoin(" ", layout, filters, trim, merge, pick(random, others), NULL);
}

static void for_random_rows(const char *layout, GArray *(*make)(const struct view *view),
                            void (*check)(const struct view *view, const GArray *rows))
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed, &(struct random_shape){.wall = seed % 2});
        g_autofree char *words = random_words(seed, layout);
        g_autoptr(view_options) options = options_from(words);
        options->mark_incomplete = true;
        g_autoptr(view) result = view_create(profile, options);
        if (result->total.samples == 0)
            continue;
        g_autoptr(GArray) rows = make(result);
        check(result, rows);
    }
}

/* For each row, and last for the roots, the sum of the rows right under it. */
static uint64_t *sums_of_children(const GArray *rows)
{
    uint64_t *sums = g_new0(uint64_t, rows->len + 1);
    for (uint32_t i = 0; i < rows->len; i++)
        sums[MIN(ROW_AT(rows, i)->parent, rows->len)] += ROW_AT(rows, i)->total.samples;
    return sums;
}

static void check_tree(const struct view *view, const GArray *rows)
{
    g_autofree uint64_t *below = sums_of_children(rows);
    assert_int_equal(below[rows->len], view->total.samples);
    uint32_t lines = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct row *row = ROW_AT(rows, i);
        lines += !row->on_line_above;
        if (row->kind != ROW_MORE)
            assert_int_equal(row->total.samples, row_own(row).samples + below[i]);
        if (row->kind == ROW_FRAME && VIEW_AT(view, frame, row->frame)->kind != FRAME_GROUP)
            assert_false(view_is_below_floor(view, row->total, (struct amount){0}));
    }
    assert_true(view->options->has_floor || lines <= SCREEN_ROWS);
}

static void a_trees_rows_are_their_own_time_and_their_childrens(G_GNUC_UNUSED void **state)
{
    for_random_rows("", tree_rows, check_tree);
}

/* The samples whose stacks end with the frames from a row up to its root. */
static uint64_t samples_ending_as(const struct view *view, const GArray *rows, uint32_t index)
{
    g_autoptr(GArray) ending = g_array_new(false, false, sizeof(uint32_t));
    for (; index != NO_INDEX; index = ROW_AT(rows, index)->parent) {
        if (ROW_AT(rows, index)->kind != ROW_FRAME ||
            (ending->len && ROW_AT(rows, index)->is_chain))
            return UINT64_MAX;
        g_array_append_val(ending, ROW_AT(rows, index)->frame);
    }
    uint64_t samples = 0;
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < VIEW_COUNT(view, trace); i++) {
        view_stack(view, VIEW_AT(view, trace, i)->node, stack);
        if (stack->len >= ending->len &&
            memcmp(&g_array_index(stack, uint32_t, stack->len - ending->len), ending->data,
                   ending->len * sizeof(uint32_t)) == 0)
            samples += VIEW_AT(view, trace, i)->amount.samples;
    }
    return samples;
}

static void check_inverted(const struct view *view, const GArray *rows)
{
    g_autofree uint64_t *below = sums_of_children(rows);
    assert_int_equal(below[rows->len], view->total.samples);
    for (uint32_t i = 0; i < MIN(rows->len, 2 * SCREEN_ROWS); i++) {
        assert_true(below[i] <= ROW_AT(rows, i)->total.samples);
        uint64_t expected = view->options->by ? UINT64_MAX : samples_ending_as(view, rows, i);
        if (expected != UINT64_MAX)
            assert_int_equal(ROW_AT(rows, i)->total.samples, expected);
    }
}

static void inverted_rows_count_the_stacks_that_end_so(G_GNUC_UNUSED void **state)
{
    for_random_rows("--inverted", inverted_rows, check_inverted);
}

static void check_flat(const struct view *view, const GArray *rows)
{
    uint64_t own = 0;
    for (uint32_t i = 0; i < rows->len; i++) {
        const struct row *row = ROW_AT(rows, i);
        own += row->kind == ROW_MORE ? row->total.samples : row_own(row).samples;
        assert_in_range(row->total.samples, row_own(row).samples, view->total.samples);
    }
    assert_int_equal(own, view->total.samples);
}

static void a_flat_lists_own_times_are_the_whole(G_GNUC_UNUSED void **state)
{
    for_random_rows("--flat", flat_rows, check_flat);
}

static void check_callers(const struct view *view, const GArray *rows)
{
    uint64_t sections[3] = {0}, *section = sections;
    for (uint32_t i = 0; i < rows->len; i++) {
        if (ROW_AT(rows, i)->kind == ROW_TITLE)
            section++;
        else
            *section += ROW_AT(rows, i)->total.samples;
    }
    assert_true(sections[0] <= view->total.samples);
    assert_int_equal(sections[1], sections[0]);
    assert_int_equal(sections[2], sections[0]);
}

static void callers_and_callees_each_add_up_to_the_function(G_GNUC_UNUSED void **state)
{
    for_random_rows("--callers ^user_3$", callers_rows, check_callers);
    for_random_rows("--callers ^library_2$", callers_rows, check_callers);
}

static void every_line_fits_the_width(G_GNUC_UNUSED void **state)
{
    static const char *const layouts[] = {"", "--flat", "--inverted", "--callers user_1"};
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Profile) profile = random_profile(seed, &(struct random_shape){.wall = seed % 3});
        g_autofree char *words = random_words(seed, layouts[seed % G_N_ELEMENTS(layouts)]);
        struct text_style style = {.width = 50 + seed % 70, .colour = seed % 5, .utf8 = seed % 7};
        g_autofree char *text = report_text(profile, words, &style);
        assert_true(style.utf8 ? g_utf8_validate(text, -1, NULL) : g_str_is_ascii(text));
        assert_true(style.colour == (strchr(text, '\033') != NULL));
        g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
        for (char **line = lines; *line; line++)
            if (text_width(*line) > style.width)
                fail_msg("over %d columns with %s: %s", style.width, words, *line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trees_rows_are_their_own_time_and_their_childrens),
        cmocka_unit_test(inverted_rows_count_the_stacks_that_end_so),
        cmocka_unit_test(a_flat_lists_own_times_are_the_whole),
        cmocka_unit_test(callers_and_callees_each_add_up_to_the_function),
        cmocka_unit_test(every_line_fits_the_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
