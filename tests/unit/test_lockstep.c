/* Samples simulated loops as the handler would, on the tick or off it as advised. */
#include "capture/handler/lockstep.h"

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { RUNS = 100, SHORT_RUN = 500, LONG_RUN = 5000 };

/* Each round, main spends `share` of it in one function and the rest in another. */
struct loop {
    double round_ticks; /* 0 if it goes to and fro at random */
    double share;
    int callees; /* among which each function spreads its time; with none, they are inlined */
};

struct outcome {
    double error, off_tick; /* as shares of the run */
};

static void place_sample(struct walk *walk, const struct loop *loop, bool in_first, GRand *random)
{
    int offset = g_rand_int_range(random, 0, 24);
    walk->count = 0;
    if (loop->callees) {
        int callee = g_rand_int_range(random, 0, loop->callees);
        bool between_calls = g_rand_double(random) < 0.05;
        if (!between_calls)
            walk->frames[walk->count++] = (struct frame){0x3000 + 0x100 * callee + offset, 1};
        walk->frames[walk->count++] =
            (struct frame){(in_first ? 0x2000 : 0x2800) + 40 * callee + 20 * between_calls, 1};
    }
    walk->frames[walk->count++] =
        (struct frame){0x1000 + (loop->callees ? 10 * in_first : 200 * in_first + offset), 1};
    walk->frames[walk->count++] = (struct frame){0x500, 2};
}

static struct outcome simulate(const struct loop *loop, int samples, GRand *random)
{
    static struct walk walk;
    struct lockstep lockstep = {0};
    double phase = g_rand_double(random);
    int firsts = 0, off_ticks = 0;
    for (int tick = 0; tick < samples; tick++) {
        bool off_tick = lockstep_is_off_tick(&lockstep);
        double time = tick + (off_tick ? g_rand_double(random) : 0);
        double into_round =
            loop->round_ticks ? fmod(phase + time / loop->round_ticks, 1) : g_rand_double(random);
        place_sample(&walk, loop, into_round < loop->share, random);
        firsts += into_round < loop->share;
        off_ticks += off_tick;
        enum advice advice = off_tick ? STAY_ON_TICK : lockstep_on_tick(&lockstep, &walk);
        if (off_tick)
            lockstep_off_tick(&lockstep, &walk);
        else if (advice != STAY_ON_TICK)
            lockstep_leave_tick(&lockstep, advice);
    }
    return (struct outcome){(double)firsts / samples - loop->share, (double)off_ticks / samples};
}

/* The root mean square of the error, and the mean share off the tick. */
static struct outcome typical(struct loop loop, int samples)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct outcome sum = {0};
    for (int run = 0; run < RUNS; run++) {
        struct outcome outcome = simulate(&loop, samples, random);
        sum.error += outcome.error * outcome.error;
        sum.off_tick += outcome.off_tick;
    }
    return (struct outcome){sqrt(sum.error / RUNS), sum.off_tick / RUNS};
}

static const int callee_counts[] = {0, 1, 8};

/* On the tick alone, the error of a round that fits into a tick is 30 to 50 points. */
static void loops_in_step_get_their_shares(void **state)
{
    (void)state;
    const double rounds[] = {0.25, 1, 1.003, 1.5, 2, 2.5, 7, 10}, shares[] = {0.1, 0.25, 0.5};
    for (size_t r = 0; r < G_N_ELEMENTS(rounds); r++)
        for (size_t s = 0; s < G_N_ELEMENTS(shares); s++)
            for (size_t c = 0; c < G_N_ELEMENTS(callee_counts); c++) {
                struct loop loop = {rounds[r], shares[s], callee_counts[c]};
                assert_in_range(1000 * typical(loop, SHORT_RUN).error, 0, 40);
            }
}

static void others_stay_mostly_on_the_tick(void **state)
{
    (void)state;
    const double rounds[] = {0, 1000}, shares[] = {0, 0.02, 0.1, 0.5};
    for (size_t r = 0; r < G_N_ELEMENTS(rounds); r++)
        for (size_t s = 0; s < G_N_ELEMENTS(shares); s++)
            for (size_t c = 0; c < G_N_ELEMENTS(callee_counts); c++) {
                struct loop loop = {rounds[r], shares[s], callee_counts[c]};
                assert_in_range(100 * typical(loop, SHORT_RUN).off_tick, 0, 30);
                assert_in_range(100 * typical(loop, LONG_RUN).off_tick, 0, 10);
            }
}

static void a_thread_that_was_given_up_is_never_advised_to_leave(void **state)
{
    (void)state;
    static struct walk walk = {.count = 1};
    struct lockstep lockstep = {0};
    lockstep_give_up(&lockstep);
    for (int tick = 0; tick < LONG_RUN; tick++) {
        walk.frames[0].address = 0x1000 + 0x100 * (tick % 2);
        assert_int_equal(lockstep_on_tick(&lockstep, &walk), STAY_ON_TICK);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_in_step_get_their_shares),
        cmocka_unit_test(others_stay_mostly_on_the_tick),
        cmocka_unit_test(a_thread_that_was_given_up_is_never_advised_to_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
