/* Which functions and lines of two builds are taken to be the same. */
#include "cli/diff/comparison.h"
#include "tests/unit/support/random_profile.h"
#include "tests/unit/support/report_fixture.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

/* `stacks` is as in "30 main@app.c:1;f@app.c:2|5 ...", in milliseconds. `source` is the text of
 * app.c, which only the profile has; NULL stores none. */
static struct profile *sketch_build(const char *build_id, const char *stacks, const char *source)
{
    struct profile *profile = sketch_profile(SAMPLING_CPU, 1);
    g_auto(GStrv) entries = g_strsplit(stacks, "|", 0);
    for (char **entry = entries; *entry; entry++) {
        char *stack;
        uint64_t samples = strtoul(*entry, &stack, 10);
        sketch_samples(profile, 0, STATE_RUNNING, samples, stack + 1);
    }
    PROFILE_AT(profile, module, 0)->build_id = build_id;
    for (uint32_t i = 0; i < PROFILE_COUNT(profile, frame); i++)
        PROFILE_AT(profile, frame, i)->function_file = PROFILE_AT(profile, frame, i)->file;
    if (!source)
        return profile;
    g_auto(GStrv) texts = g_strsplit(source, "\n", 0);
    struct profile_source stored = {"/src/app.c", source, .line_count = g_strv_length(texts)};
    g_autofree struct profile_source_line *lines =
        g_new(struct profile_source_line, stored.line_count);
    for (uint32_t i = 0; i < stored.line_count; i++)
        lines[i] = (struct profile_source_line){i + 1, texts[i]};
    profile_add_source(profile, &stored, lines);
    return profile;
}

static void append_change(GString *out, const struct change *change)
{
    g_string_append_printf(out, " %.0f>%.0f", change->ns[BEFORE] / 1e6, change->ns[AFTER] / 1e6);
}

/* As in "f 30>10; g 5>5", largest change first. With `lines`, each function's follow it. */
static void assert_rows(struct profile *before, struct profile *after, bool lines,
                        const char *expected)
{
    g_autoptr(Profile) earlier = before;
    g_autoptr(Profile) later = after;
    g_autoptr(view_options) options = options_from("--mine");
    g_autoptr(Comparison) comparison = comparison_create(earlier, later, options);
    g_autoptr(GPtrArray) ranked = comparison_ranked_functions(comparison);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (uint32_t i = 0; i < ranked->len; i++) {
        const struct compared_function *function = ranked->pdata[i];
        g_string_append_printf(rows, "%s%s", i ? "; " : "", function->name);
        if (function->former_name)
            g_string_append_printf(rows, " (%s)", function->former_name);
        append_change(rows, &function->own);
        for (uint32_t line = 0; lines && line < function->line_count; line++)
            append_change(rows, &COMPARED_AT(comparison, line, function->first_line + line)->own);
    }
    assert_string_equal(rows->str, expected);
}

static void assert_functions(const char *before, const char *after, const char *expected)
{
    assert_rows(sketch_build("01", before, NULL), sketch_build("02", after, NULL), false, expected);
}

static void a_new_signature_file_or_clone_is_the_same_function(void **state G_GNUC_UNUSED)
{
    assert_functions("90 rank(Corpus)@app.c:1", "10 rank(Corpus const&)@app.c:9", "rank 90>10");
    assert_functions("90 parse@app.c:1", "10 parse@parser.c:1", "parse 90>10");
    assert_functions("90 f.isra.0@app.c:1", "10 f@app.c:1|5 f.cold@app.c:2", "f 90>15");
}

static void overloads_and_static_namesakes_stay_apart(void **state G_GNUC_UNUSED)
{
    assert_functions("90 f(int)@app.c:1|10 f(long)@app.c:2", "20 f(int)@app.c:1|70 f(long)@app.c:2",
                     "f 90>20; f 10>70");
    assert_functions("90 init@a.c:1|10 init@b.c:1", "20 init@a.c:1|70 init@b.c:1",
                     "init 90>20; init 10>70");
}

static void a_renumbered_lambda_is_no_regression(void **state G_GNUC_UNUSED)
{
    assert_functions("90 f()::{lambda()#1}::operator()() const@app.c:1|"
                     "1 f()::{lambda()#2}::operator()() const@app.c:2",
                     "1 f()::{lambda()#1}::operator()() const@app.c:1|"
                     "90 f()::{lambda()#2}::operator()() const@app.c:2",
                     "f::{lambda} 91>91");
}

static void a_renamed_function_is_followed_by_its_text(void **state G_GNUC_UNUSED)
{
    assert_rows(sketch_build("01", "90 old@app.c:1|5 old@app.c:2", "sum += a[i];\ni++;"),
                sketch_build("02", "80 new@app.c:2|5 new@app.c:1", "j++;\n\tsum+=a[i];"), false,
                "new (old) 95>85");
    assert_rows(sketch_build("01", "90 old@app.c:1", "sum += a[i];"),
                sketch_build("02", "80 new@app.c:1", "sum += b[i];"), false, "old 90>0; new 0>80");
}

static void lines_go_by_text_when_they_have_moved(void **state G_GNUC_UNUSED)
{
    assert_rows(sketch_build("01", "60 f@app.c:1|30 f@app.c:2", "a();\nb();"),
                sketch_build("02", "7 f@app.c:1|31 f@app.c:2|61 f@app.c:3", "c();\n  b();\na();"),
                true, "f 90>99 60>61 30>31 0>7");
}

static void lines_that_read_alike_pair_in_order_or_share_a_row(void **state G_GNUC_UNUSED)
{
    assert_rows(sketch_build("01", "60 f@app.c:1|30 f@app.c:2", "a();\na();"),
                sketch_build("02", "61 f@app.c:2|9 f@app.c:3", "\na();\na();"), true,
                "f 90>70 60>61 30>9");
    assert_rows(sketch_build("01", "60 f@app.c:1|30 f@app.c:2", "a();\na();"),
                sketch_build("02", "9 f@app.c:3", "\na();\na();"), true, "f 90>9 90>9");
}

static void without_text_lines_match_only_within_one_build(void **state G_GNUC_UNUSED)
{
    const char *before = "60 f@app.c:1|30 f@app.c:2", *after = "5 f@app.c:1|31 f@app.c:2";
    assert_rows(sketch_build("01", before, NULL), sketch_build("01", after, NULL), true,
                "f 90>36 60>5 30>31");
    assert_rows(sketch_build("01", before, NULL), sketch_build("02", after, NULL), true,
                "f 90>36 90>36");
}

static void nameless_code_of_another_build_goes_by_module(void **state G_GNUC_UNUSED)
{
    assert_functions("90 @one|5 main@app.c:1", "30 @two|50 @three|5 main@app.c:1",
                     "[app] 90>80; main 5>5");

    struct profile *stripped = sketch_build("01", "90 @one", NULL);
    PROFILE_AT(stripped, module, 0)->symbols = SYMBOLS_CHANGED_FILE;
    assert_rows(stripped, sketch_build("02", "50 f@app.c:1|41 g@app.c:2", NULL), false,
                "[app] 90>91");
}

static void a_larger_idle_pool_is_no_regression(void **state G_GNUC_UNUSED)
{
    struct profile *profiles[SIDES];
    for (enum side side = BEFORE; side < SIDES; side++) {
        uint32_t threads = side == BEFORE ? 2 : 9;
        profiles[side] = sketch_profile(SAMPLING_WALL, threads);
        sketch_samples(profiles[side], 0, STATE_RUNNING, 100, "main@app.c:1");
        for (uint32_t thread = 1; thread < threads; thread++)
            sketch_samples(profiles[side], thread, STATE_LOCK, 100,
                           "work@app.c:2;pthread_cond_wait@libc.so.6");
    }
    assert_rows(profiles[BEFORE], profiles[AFTER], false, "main 100>100");
}

static void assert_adds_up(double sum_ns, double total_ns)
{
    assert_true(fabs(sum_ns - total_ns) <= 1e-9 * total_ns);
}

static void rows_add_up_to_the_total_for_any_profiles_and_filters(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct random_shape shape = {.wall = seed % 2};
        g_autoptr(Profile) before = random_profile(seed, &shape);
        g_autoptr(Profile) after = random_profile(seed % 5 ? seed + 1000 : seed, &shape);
        g_autofree char *filters = random_filters(random);
        g_autoptr(view_options) options = options_from(filters);
        g_autoptr(Comparison) comparison = comparison_create(before, after, options);
        for (enum side side = BEFORE; side < SIDES; side++) {
            double functions_ns = 0;
            for (uint32_t i = 0; i < COMPARED_COUNT(comparison, function); i++) {
                const struct compared_function *function = COMPARED_AT(comparison, function, i);
                double lines_ns = 0;
                for (uint32_t line = 0; line < function->line_count; line++)
                    lines_ns +=
                        COMPARED_AT(comparison, line, function->first_line + line)->own.ns[side];
                assert_adds_up(lines_ns, function->own.ns[side]);
                assert_true(seed % 5 || change_ns(&function->own) == 0);
                functions_ns += function->own.ns[side];
            }
            assert_adds_up(functions_ns, comparison->total.ns[side]);
            assert_adds_up(comparison->total.ns[side] * comparison->series[side].runs,
                           comparison->sides[side].view->total.weight);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_signature_file_or_clone_is_the_same_function),
        cmocka_unit_test(overloads_and_static_namesakes_stay_apart),
        cmocka_unit_test(a_renumbered_lambda_is_no_regression),
        cmocka_unit_test(a_renamed_function_is_followed_by_its_text),
        cmocka_unit_test(lines_go_by_text_when_they_have_moved),
        cmocka_unit_test(lines_that_read_alike_pair_in_order_or_share_a_row),
        cmocka_unit_test(without_text_lines_match_only_within_one_build),
        cmocka_unit_test(nameless_code_of_another_build_goes_by_module),
        cmocka_unit_test(a_larger_idle_pool_is_no_regression),
        cmocka_unit_test(rows_add_up_to_the_total_for_any_profiles_and_filters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
