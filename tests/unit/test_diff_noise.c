/* How often a comparison's verdicts are wrong, on simulated runs whose truth is known. */
#include "cli/diff/wording.h"
#include "cli/diff/zones.h"
#include "tests/unit/support/normal.h"
#include "tests/unit/support/report_fixture.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { PAIRS = 400, FUNCTIONS = 12 };

/* Function k takes a share in proportion to 1 / (k + 1). */
struct recipe {
    unsigned runs;
    double seconds, rate_hz;
    double jitter; /* the deviation of a run's speed, and again, halved, of each function's */
    double growth; /* of the whole */
    double extra;  /* in the last function, as a share of the whole */
    double drift;  /* the deviation of the speed of a whole series */
    bool by_turns;
};

static const struct recipe STEADY = {.runs = 1, .seconds = 2, .rate_hz = 250, .jitter = 0.015};

static uint32_t add_run(struct profile *profile, struct profile_run run)
{
    run.start_unix_ns = PROFILE_COUNT(profile, run);
    struct profile_process process = {.run = profile_add_run(profile, &run), .pid = 1};
    struct profile_thread thread = {.process = profile_add_process(profile, &process), .tid = 1};
    return profile_add_thread(profile, &thread);
}

static void simulate_run(struct profile *profile, const struct recipe *recipe, GRand *random)
{
    double shares = 0, seconds[FUNCTIONS], total = 0;
    for (int k = 0; k < FUNCTIONS; k++)
        shares += 1.0 / (k + 1);
    double scale = recipe->seconds * (1 + recipe->growth) * exp(recipe->jitter * normal(random));
    for (int k = 0; k < FUNCTIONS; k++) {
        double share = 1.0 / (k + 1) / shares + (k == FUNCTIONS - 1 ? recipe->extra : 0);
        total += seconds[k] = scale * share * exp(recipe->jitter / 2 * normal(random));
    }
    uint64_t samples[FUNCTIONS] = {0};
    for (long left = (long)(total * recipe->rate_hz + g_rand_double(random)); left > 0; left--) {
        double moment = total * g_rand_double(random);
        int k = 0;
        while (k < FUNCTIONS - 1 && (moment -= seconds[k]) >= 0)
            k++;
        samples[k]++;
    }
    uint32_t thread = add_run(profile, (struct profile_run){.rank = -1});
    for (int k = 0; k < FUNCTIONS; k++) {
        g_autofree char *stack = g_strdup_printf("f%d@app.c:%d", k, k + 1);
        if (samples[k])
            sketch_samples(profile, thread, STATE_RUNNING, samples[k], stack)->weight =
                samples[k] * 1e9 / recipe->rate_hz;
    }
}

static void make_by_turns(struct profile *before, struct profile *after)
{
    for (uint32_t run = 0; run < PROFILE_COUNT(before, run); run++) {
        PROFILE_AT(before, run, run)->start_unix_ns = 1 + 2 * run + run % 2;
        PROFILE_AT(after, run, run)->start_unix_ns = 2 + 2 * run - run % 2;
    }
}

static struct profile *simulate(const struct recipe *recipe, GRand *random)
{
    struct profile *profile = profile_create();
    struct recipe drifted = *recipe;
    if (recipe->drift > 0)
        drifted.seconds *= exp(recipe->drift * normal(random));
    for (unsigned run = 0; run < recipe->runs; run++)
        simulate_run(profile, &drifted, random);
    return profile;
}

/* In what percentage of pairs anything is found slower, which is --fail-above 0. */
static unsigned percent_slower(struct recipe before, struct recipe after)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(view_options) options = options_from("");
    unsigned alarms = 0;
    for (int pair = 0; pair < PAIRS; pair++) {
        g_autoptr(Profile) earlier = simulate(&before, random);
        g_autoptr(Profile) later = simulate(&after, random);
        if (before.by_turns)
            make_by_turns(earlier, later);
        g_autoptr(Comparison) comparison = comparison_create(earlier, later, options);
        bool slower = comparison->total.verdict == VERDICT_SLOWER;
        for (uint32_t i = 0; i < COMPARED_COUNT(comparison, function); i++)
            slower |= COMPARED_AT(comparison, function, i)->own.verdict == VERDICT_SLOWER;
        alarms += slower;
    }
    return (100 * alarms + PAIRS - 1) / PAIRS;
}

static struct recipe repeated(unsigned runs, double jitter)
{
    struct recipe recipe = STEADY;
    recipe.runs = runs;
    recipe.jitter = jitter;
    return recipe;
}

static void single_unchanged_runs_seldom_raise_an_alarm(void **state G_GNUC_UNUSED)
{
    assert_in_range(percent_slower(STEADY, STEADY), 0, 5);
}

static void repeats_keep_alarms_rare_on_any_machine(void **state G_GNUC_UNUSED)
{
    static const unsigned runs[][SIDES] = {{2, 2}, {3, 3}, {5, 5}, {5, 1}, {1, 5}, {3, 20}};
    static const double jitters[] = {0.01, 0.03, 0.10};
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(jitters); j++) {
            unsigned alarms = percent_slower(repeated(runs[i][BEFORE], jitters[j]),
                                             repeated(runs[i][AFTER], jitters[j]));
            assert_in_range(alarms, 0, 5);
        }
}

static void different_rates_raise_no_more_alarms(void **state G_GNUC_UNUSED)
{
    struct recipe coarse = STEADY, fine = STEADY;
    coarse.rate_hz = 25;
    fine.rate_hz = 4000;
    assert_in_range(percent_slower(coarse, fine), 0, 5);
    assert_in_range(percent_slower(fine, coarse), 0, 5);
}

static void many_runs_of_a_sample_or_two_are_judged_soundly(void **state G_GNUC_UNUSED)
{
    struct recipe brief = {.runs = 100, .seconds = 0.005, .rate_hz = 250, .jitter = 0.1};
    struct recipe grown = brief;
    grown.growth = 0.4;
    assert_in_range(percent_slower(brief, brief), 0, 5);
    assert_in_range(percent_slower(brief, grown), 95, 100);
}

static void single_runs_do_not_take_drift_for_a_change(void **state G_GNUC_UNUSED)
{
    struct recipe drifting = STEADY;
    drifting.drift = 0.08;
    assert_in_range(percent_slower(drifting, drifting), 0, 5);
}

static void single_runs_catch_what_drift_cannot_explain(void **state G_GNUC_UNUSED)
{
    struct recipe spread = STEADY, gathered = STEADY;
    spread.growth = 0.45;
    gathered.extra = 0.1;
    assert_in_range(percent_slower(STEADY, spread), 99, 100);
    assert_in_range(percent_slower(STEADY, gathered), 99, 100);
}

static void runs_by_turns_raise_few_alarms_for_any_function(void **state G_GNUC_UNUSED)
{
    static const unsigned pairs[] = {2, 6, 25};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        struct recipe same = repeated(pairs[i], 0.04);
        same.seconds = 0.5;
        same.by_turns = true;
        assert_in_range(percent_slower(same, same), 0, 1);
    }
}

static void repeats_catch_it_on_a_noisy_machine(void **state G_GNUC_UNUSED)
{
    struct recipe noisy = repeated(10, 0.04), grown = noisy;
    grown.growth = 0.1;
    assert_in_range(percent_slower(noisy, grown), 95, 100);
}

static void repeats_catch_what_single_runs_cannot(void **state G_GNUC_UNUSED)
{
    struct recipe once = repeated(1, 0.005), often = repeated(6, 0.005);
    struct recipe once_grown = once, often_grown = often;
    once_grown.growth = often_grown.growth = 0.03;
    assert_in_range(percent_slower(once, once_grown), 0, 10);
    assert_in_range(percent_slower(often, often_grown), 95, 100);
}

/* Runs of these lengths, up to a 0. What a run takes beyond 1,500 ms is in `stall`. */
static struct profile *runs_of(const unsigned *milliseconds)
{
    struct profile *profile = profile_create();
    for (; *milliseconds; milliseconds++) {
        uint32_t thread = add_run(profile, (struct profile_run){.rank = -1});
        sketch_samples(profile, thread, STATE_RUNNING, MIN(*milliseconds, 1500), "main@app.c:1");
        if (*milliseconds > 1500)
            sketch_samples(profile, thread, STATE_RUNNING, *milliseconds - 1500, "stall@app.c:2");
    }
    return profile;
}

static void repeats_say_when_a_change_may_be_drift(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) before = runs_of((unsigned[]){1000, 1000, 1000, 0});
    g_autoptr(Profile) after = runs_of((unsigned[]){1100, 1100, 1100, 0});
    g_autoptr(view_options) options = options_from("");
    for (int by_turns = 0; by_turns < 2; by_turns++) {
        if (by_turns)
            make_by_turns(before, after);
        g_autoptr(Comparison) comparison = comparison_create(before, after, options);
        g_autofree char *headline = comparison_headline(comparison);
        assert_true(g_str_has_prefix(headline, by_turns ? "Slower" : "Probably slower"));
    }
}

static void a_gross_change_is_told_from_two_uneven_runs(void **state G_GNUC_UNUSED)
{
    g_autoptr(Profile) before = runs_of((unsigned[]){100, 100, 100, 0});
    g_autoptr(Profile) after = runs_of((unsigned[]){900, 1000, 0});
    g_autoptr(view_options) options = options_from("");
    g_autoptr(Comparison) comparison = comparison_create(before, after, options);
    assert_int_equal(comparison->total.verdict, VERDICT_SLOWER);
    assert_int_equal(COMPARED_AT(comparison, function, 0)->own.verdict, VERDICT_SLOWER);
}

static void a_disturbed_pair_is_named_and_leaves_every_figure(void **state G_GNUC_UNUSED)
{
    static const unsigned milliseconds[] = {1000, 1000, 1400, 1000, 1000, 1000, 1000, 1000, 0};
    g_autoptr(Profile) before =
        runs_of((unsigned[]){1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 0});
    g_autoptr(Profile) after = runs_of(milliseconds);
    make_by_turns(before, after);
    for (uint32_t run = 0; milliseconds[run]; run++) {
        uint64_t ns = PROFILE_AT(after, run, run)->wall_ns = milliseconds[run] * UINT64_C(1000000);
        PROFILE_AT(after, run, run)->duration_ns = ns;
        PROFILE_AT(after, run, run)->offset_ns = run * UINT64_C(2000000000);
        struct profile_zone_total total = {.thread = run,
                                           .zone = profile_add_zone(after, NO_INDEX, "frame"),
                                           .count = 1,
                                           .sum_ns = ns,
                                           .bucket_count = 1};
        profile_add_zone_total(after, &total, &(struct zone_bucket){ns, 1});
    }
    g_autoptr(view_options) options = options_from("");
    for (int every_run = 0; every_run < 2; every_run++) {
        options->keep_slow_runs = every_run;
        g_autoptr(Comparison) comparison = comparison_create(before, after, options);
        g_autoptr(GArray) zones = compare_zones(comparison);
        const struct change *changes[] = {&comparison->total, &comparison->wall,
                                          &COMPARED_AT(comparison, function, 0)->own,
                                          &g_array_index(zones, struct compared_zone, 0).time};
        for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
            assert_int_equal(llround(changes[i]->ns[AFTER] / 1e6), every_run ? 1050 : 1000);
        g_autofree char *caveat = comparison_caveat(comparison);
        assert_int_equal(!strstr(caveat, "7 quickest of 8 pairs"), every_run);
    }
}

static bool wall_time_is_beyond_noise(uint64_t cpu_ms)
{
    g_autoptr(Profile) before = sketch_profile(SAMPLING_WALL, 1);
    g_autoptr(Profile) after = sketch_profile(SAMPLING_WALL, 1);
    sketch_samples(before, 0, STATE_RUNNING, 1000, "main@app.c:1");
    sketch_samples(after, 0, STATE_RUNNING, 1100, "main@app.c:1");
    PROFILE_AT(before, run, 0)->cpu_ns = cpu_ms * 1000000;
    PROFILE_AT(after, run, 0)->cpu_ns = cpu_ms * 1100000;
    g_autoptr(view_options) options = options_from("");
    g_autoptr(Comparison) comparison = comparison_create(before, after, options);
    return change_ns(&comparison->total) > comparison->total.noise_ns;
}

static void waiting_for_cores_widens_the_noise_of_wall_time(void **state G_GNUC_UNUSED)
{
    assert_true(wall_time_is_beyond_noise(1000));
    assert_false(wall_time_is_beyond_noise(300));
}

static enum verdict verdict_on_twice_the_wall_time(uint64_t queued_ms)
{
    g_autoptr(Profile) before = sketch_profile(SAMPLING_CPU, 1);
    g_autoptr(Profile) after = sketch_profile(SAMPLING_CPU, 1);
    sketch_samples(before, 0, STATE_RUNNING, 1000, "main@app.c:1");
    sketch_samples(after, 0, STATE_RUNNING, 1000, "main@app.c:1");
    PROFILE_AT(before, run, 0)->wall_ns = 1000 * UINT64_C(1000000);
    PROFILE_AT(after, run, 0)->wall_ns = 2000 * UINT64_C(1000000);
    PROFILE_AT(after, run, 0)->queued_ns = queued_ms * 1000000;
    g_autoptr(view_options) options = options_from("");
    g_autoptr(Comparison) comparison = comparison_create(before, after, options);
    return comparison->wall.verdict;
}

static void waiting_for_cores_makes_no_program_slower(void **state G_GNUC_UNUSED)
{
    assert_int_equal(verdict_on_twice_the_wall_time(100), VERDICT_SLOWER);
    assert_int_equal(verdict_on_twice_the_wall_time(900), VERDICT_NOISE);
}

/* Each run takes 100 ms. */
static struct change total_of_runs(const struct profile_run *runs, size_t count, uint32_t *repeats)
{
    g_autoptr(Profile) profile = profile_create();
    for (size_t i = 0; i < count; i++)
        sketch_samples(profile, add_run(profile, runs[i]), STATE_RUNNING, 100, "main@app.c:1");
    g_autoptr(view_options) options = options_from("");
    g_autoptr(Comparison) comparison = comparison_create(profile, profile, options);
    *repeats = comparison->series[AFTER].runs;
    return comparison->total;
}

static void only_true_repeats_divide_the_time(void **state G_GNUC_UNUSED)
{
#define RUN(id, of_rank, line)                                                                     \
    {                                                                                              \
        .recording_id = (id), .rank = (of_rank), .command = (line)                                 \
    }
    static const struct {
        uint32_t repeats;
        struct profile_run runs[4];
    } cases[] = {
        {4, {RUN(1, -1, "a 1"), RUN(2, -1, "a 2"), RUN(3, -1, "./a"), RUN(4, -1, "a")}},
        {4, {RUN(1, 0, "a"), RUN(2, 0, "a"), RUN(3, 0, "a"), RUN(4, 0, "a")}},
        {1, {RUN(1, 0, "a"), RUN(2, 1, "a"), RUN(3, 2, "a"), RUN(4, 3, "a")}},
        {2, {RUN(1, 0, "a"), RUN(2, 0, "a"), RUN(3, 1, "a"), RUN(4, 1, "a")}},
        {1, {RUN(7, -1, "a"), RUN(7, -1, "a"), RUN(7, -1, "a"), RUN(7, -1, "a")}},
        {2, {RUN(7, -1, "a"), RUN(7, -1, "a"), RUN(7, -1, "a"), RUN(8, -1, "a")}},
        {2,
         {RUN(1, -1, "server"), RUN(2, -1, "client"), RUN(3, -1, "server"), RUN(4, -1, "client")}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint32_t repeats;
        struct change total = total_of_runs(cases[i].runs, 4, &repeats);
        assert_int_equal(repeats, cases[i].repeats);
        assert_int_equal(llround(total.ns[AFTER]), 400000000 / repeats);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(single_unchanged_runs_seldom_raise_an_alarm),
        cmocka_unit_test(repeats_keep_alarms_rare_on_any_machine),
        cmocka_unit_test(different_rates_raise_no_more_alarms),
        cmocka_unit_test(many_runs_of_a_sample_or_two_are_judged_soundly),
        cmocka_unit_test(single_runs_do_not_take_drift_for_a_change),
        cmocka_unit_test(single_runs_catch_what_drift_cannot_explain),
        cmocka_unit_test(runs_by_turns_raise_few_alarms_for_any_function),
        cmocka_unit_test(repeats_catch_it_on_a_noisy_machine),
        cmocka_unit_test(repeats_catch_what_single_runs_cannot),
        cmocka_unit_test(repeats_say_when_a_change_may_be_drift),
        cmocka_unit_test(a_gross_change_is_told_from_two_uneven_runs),
        cmocka_unit_test(a_disturbed_pair_is_named_and_leaves_every_figure),
        cmocka_unit_test(waiting_for_cores_widens_the_noise_of_wall_time),
        cmocka_unit_test(waiting_for_cores_makes_no_program_slower),
        cmocka_unit_test(only_true_repeats_divide_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
