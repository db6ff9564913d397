/* `sprof compare`'s verdict and stopping rule, on simulated machines: a command of half a second,
 * for at most 30 s. */
#include "cli/diff/turns.h"
#include "tests/unit/support/normal.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define SAMPLE_NS 4e6

/* Its speed wanders, and a neighbour comes and goes. */
struct machine {
    const char *name;
    double slowdown;       /* while the neighbour is there */
    double stay_seconds;   /* for which it stays, or stays away */
    bool is_regular;       /* else that is the mean */
    double jitter[2];      /* of a run's time: without it, and with */
    double least_found[2]; /* percent, of regressions of 5% and of 10% */
};

/* The goal of 90% and 99% holds beside a mild neighbour. The other rows guard what is reached. */
static const struct machine machines[] = {
    {"quiet", 1, 3, false, {0.005, 0.005}, {99, 99}},
    {"neighbour of 10%", 1.1, 3, false, {0.012, 0.025}, {90, 99}},
    {"neighbour of 20%", 1.2, 3, false, {0.012, 0.03}, {80, 99}},
    {"neighbour of 40%", 1.4, 3, false, {0.012, 0.04}, {75, 90}},
    {"regular neighbour of 40%", 1.4, 2, true, {0.012, 0.04}, {70, 95}},
    {"restless neighbour of 40%", 1.4, 1, false, {0.012, 0.04}, {40, 70}},
    {"jitter of 4%", 1, 3, false, {0.04, 0.04}, {80, 99}},
};

struct world {
    const struct machine *machine;
    GRand *random;
    double now, next_change, wander;
    bool has_neighbour;
};

/* Returns the time that its samples stand for. */
static double run(struct world *world, double work)
{
    const struct machine *machine = world->machine;
    world->wander = 0.9 * world->wander + 0.01 * normal(world->random);
    work *= exp(world->wander + machine->jitter[world->has_neighbour] * normal(world->random));
    double start = world->now;
    for (;;) {
        double slowdown = world->has_neighbour ? machine->slowdown : 1;
        double done = fmin(work, (world->next_change - world->now) / slowdown);
        world->now += done * slowdown;
        if ((work -= done) <= 0)
            return SAMPLE_NS *
                   floor((world->now - start) * 1e9 / SAMPLE_NS + g_rand_double(world->random));
        world->has_neighbour = !world->has_neighbour;
        world->next_change += machine->stay_seconds *
                              (machine->is_regular ? 1 : -log(1 - g_rand_double(world->random)));
    }
}

struct trial {
    double seconds, growth;
    double stall_chance; /* that the later command takes twice as long */
};

static enum verdict compare(const struct machine *machine, struct trial trial, GRand *random,
                            double *seconds)
{
    struct world world = {machine, random,
                          .next_change = machine->stay_seconds * g_rand_double(random),
                          .has_neighbour = g_rand_boolean(random)};
    g_autoptr(GArray) array = g_array_new(false, false, sizeof(struct run_pair));
    run(&world, 2 * trial.seconds);
    while (world.now + 3 * trial.seconds < 29 &&
           !pairs_are_enough((struct run_pair *)array->data, array->len, SAMPLE_NS, -1)) {
        struct run_pair pair;
        double later = (1 + trial.growth) * (g_rand_double(random) < trial.stall_chance ? 2 : 1);
        enum side side = g_rand_boolean(random);
        for (int turn = 0; turn < SIDES; turn++, side = other_side(side))
            pair.ns[side] = run(&world, trial.seconds * (side == AFTER ? later : 1));
        g_array_append_val(array, pair);
    }
    *seconds += world.now;
    return judge_pairs((struct run_pair *)array->data, array->len, SAMPLE_NS, 1).verdict;
}

/* For an unchanged command "faster" counts too. */
static double percent_found(const struct machine *machine, struct trial trial, int count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double seconds = 0, found = 0;
    for (int i = 0; i < count; i++) {
        enum verdict verdict = compare(machine, trial, random, &seconds);
        found += trial.growth || trial.stall_chance ? verdict == VERDICT_SLOWER
                                                    : verdict != VERDICT_NOISE;
    }
    print_message("%-26s %4.2f s %+3.0f%%: %5.1f%% found, in %4.1f s\n", machine->name,
                  trial.seconds, 100 * trial.growth, 100 * found / count, seconds / count);
    return 100 * found / count;
}

static void false_alarms_are_rare_for_all_the_looks(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
        assert_true(percent_found(&machines[i], (struct trial){.seconds = 0.5}, 4000) <= 1);
}

static void also_for_a_short_command_with_hundreds_of_looks(void **state G_GNUC_UNUSED)
{
    struct machine unsteady = machines[3];
    unsteady.jitter[0] = unsteady.jitter[1] = 0.15;
    assert_true(percent_found(&unsteady, (struct trial){.seconds = 0.1}, 400) <= 1);
}

static void regressions_are_found(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
        for (int size = 0; size < 2; size++) {
            struct trial trial = {.seconds = 0.5, .growth = size ? 0.10 : 0.05};
            assert_true(percent_found(&machines[i], trial, 1000) >= machines[i].least_found[size]);
        }
}

static void a_command_that_is_slow_now_and_then_is_not_excused(void **state G_GNUC_UNUSED)
{
    struct trial trial = {.seconds = 0.25, .stall_chance = 0.4};
    assert_true(percent_found(&machines[1], trial, 500) >= 90);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(false_alarms_are_rare_for_all_the_looks),
        cmocka_unit_test(also_for_a_short_command_with_hundreds_of_looks),
        cmocka_unit_test(regressions_are_found),
        cmocka_unit_test(a_command_that_is_slow_now_and_then_is_not_excused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
