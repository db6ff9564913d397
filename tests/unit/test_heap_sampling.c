/* The arithmetic and the table behind the heap's samples, on seeded input. */
#include "capture/heap/chance.h"
#include "capture/heap/table.h"

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { INTERVAL = 4096, TRIALS = 400, ALLOCATIONS = 2000 };

uint64_t forbidden_calls[8];

struct trial {
    double bytes, calls, variance, halves[2];
};

static struct trial sample_allocations(uint64_t *random, uint64_t size)
{
    struct trial trial = {0};
    uint64_t left = chance_draw(random, INTERVAL);
    for (int i = 0; i < ALLOCATIONS; i++) {
        if (size < left) {
            left -= size + 1;
            continue;
        }
        struct estimate estimate = chance_estimate(random, INTERVAL, size);
        double bytes = estimate.share.bytes;
        trial.bytes += bytes;
        trial.calls += estimate.calls;
        trial.variance += estimate.share.variance;
        for (int half = 0; half < 2; half++)
            if (estimate.share.halves >> half & 1)
                trial.halves[half] += estimate.share.halves == 3 ? bytes / 2 : bytes;
        left = chance_draw(random, INTERVAL);
    }
    return trial;
}

static void estimates_are_unbiased_and_know_their_error(void **state G_GNUC_UNUSED)
{
    static const uint64_t sizes[] = {8, 100, 2000, INTERVAL, 15000};
    for (uint64_t random = 1, i = 0; i < G_N_ELEMENTS(sizes); i++) {
        double truth = (double)sizes[i] * ALLOCATIONS;
        double bias = 0, calls = 0, squares = 0, stated = 0, products = 0;
        for (int n = 0; n < TRIALS; n++) {
            struct trial trial = sample_allocations(&random, sizes[i]);
            bias += (trial.bytes - truth) / TRIALS;
            calls += trial.calls / TRIALS;
            squares += pow(trial.bytes - truth, 2) / TRIALS;
            stated += trial.variance / TRIALS;
            products += (trial.halves[0] - truth / 2) * (trial.halves[1] - truth / 2) / TRIALS;
        }
        assert_true(fabs(bias) < 4 * sqrt(squares / TRIALS));
        assert_true(fabs(calls * sizes[i] - truth) < 4 * sqrt(squares / TRIALS));
        assert_true(fabs(stated / squares - 1) < 0.3);
        assert_true(fabs(products) < 0.1 * squares);
    }
}

static void the_interval_follows_the_rate_of_allocation(void **state G_GNUC_UNUSED)
{
    const struct effort usual = {.frames = 20};
    struct pace pace = {0};
    uint64_t now_ns = 1;
    for (int i = 0; i < 5000; i++)
        assert_int_equal(pace_next_interval(&pace, 1 << 19, now_ns += 100, usual), 1);
    for (int i = 0; i < 50000; i++)
        pace_next_interval(&pace, 1 << 19, now_ns += 100, usual);
    assert_int_equal(pace.interval, 1 << 19);
    for (int i = 0; i < 5000; i++)
        pace_next_interval(&pace, 1 << 19, now_ns += 1000000, usual);
    assert_int_equal(pace.interval, 1);
}

static void the_filter_has_every_live_block_and_few_others(void **state G_GNUC_UNUSED)
{
    enum { ADDRESSES = 20000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree bool *live = g_new0(bool, ADDRESSES);
    struct heap_link link = {0};
    struct table table = {.filter = &link.filter};
    for (int step = 0; step < 20 * ADDRESSES; step++) {
        uint32_t n = g_rand_int_range(random, 1, ADDRESSES);
        struct table_entry *entry = table_find(&table, 48 * (uint64_t)n);
        assert_int_equal(entry ? entry->value.site : 0, live[n] ? n : 0);
        if (entry)
            table_remove(&table, entry);
        else
            table_add(&table, 48 * (uint64_t)n)->value.site = n;
        live[n] = !live[n];
    }
    unsigned false_alarms = 0;
    for (uintptr_t n = 1; n < ADDRESSES; n++) {
        bool passes = heap_may_be_sampled(&link, (void *)(48 * n));
        assert_true(passes || !live[n]);
        false_alarms += passes && !live[n];
    }
    assert_true(false_alarms < ADDRESSES / 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(estimates_are_unbiased_and_know_their_error),
        cmocka_unit_test(the_interval_follows_the_rate_of_allocation),
        cmocka_unit_test(the_filter_has_every_live_block_and_few_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
