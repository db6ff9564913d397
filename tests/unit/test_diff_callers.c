/* Which callers a comparison names for the change in a shared function. */
#include "cli/diff/callers.h"
#include "tests/unit/support/report_fixture.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { STACKS = 4 };

static const char *const stacks[STACKS] = {
    "main@a.c:1;load@a.c:10;parse@a.c:20;hash@a.c:40",
    "main@a.c:2;save@a.c:15;parse@a.c:20;hash@a.c:40",
    "main@a.c:3;index@a.c:30;hash@a.c:41;hash@a.c:40",
    "main@a.c:4;draw@a.c:50",
};

static struct profile *profile_of(const unsigned samples[STACKS])
{
    struct profile *profile = sketch_profile(SAMPLING_CPU, 1);
    for (int i = 0; i < STACKS; i++)
        if (samples[i])
            sketch_samples(profile, 0, STATE_RUNNING, samples[i], stacks[i]);
    return profile;
}

static void the_path_that_tells_changed_calls_from_others_is_named(void **state G_GNUC_UNUSED)
{
    static const struct {
        unsigned samples[SIDES][STACKS];
        const char *paths;
    } cases[] = {
        {{{500, 500, 500, 500}, {500, 500, 1500, 500}}, "index;"},
        {{{500, 500, 500, 500}, {1500, 500, 500, 500}}, "parse <- load;"},
        {{{500, 500, 500, 500}, {1000, 1000, 500, 500}}, "parse;"},
        {{{500, 500, 500, 500}, {500, 1200, 1500, 500}}, "index;parse <- save;"},
        {{{500, 500, 0, 500}, {500, 500, 900, 500}}, "index;"},
        {{{500, 1500, 500, 500}, {500, 100, 500, 500}}, "parse <- save;"},
        {{{1600, 200, 200, 500}, {3200, 400, 400, 500}}, ""}, /* hash itself is slower */
        {{{500, 0, 0, 500}, {1500, 0, 0, 500}}, ""},          /* it is not shared */
        {{{500, 500, 500, 500}, {500, 500, 500, 1500}}, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Profile) before = profile_of(cases[i].samples[BEFORE]);
        g_autoptr(Profile) after = profile_of(cases[i].samples[AFTER]);
        g_autoptr(view_options) options = options_from("");
        g_autoptr(Comparison) comparison = comparison_create(before, after, options);
        g_autoptr(GString) paths = g_string_new(NULL);
        for (uint32_t row = 0; row < COMPARED_COUNT(comparison, function); row++) {
            g_autoptr(GArray) calls =
                find_culprit_calls(comparison, COMPARED_AT(comparison, function, row), false);
            for (guint k = 0; k < calls->len; k++)
                g_string_append_printf(paths, "%s;",
                                       g_array_index(calls, struct culprit_call, k).path);
        }
        assert_string_equal(paths->str, cases[i].paths);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_path_that_tells_changed_calls_from_others_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
