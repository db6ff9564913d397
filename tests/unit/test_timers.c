/* The timers' state machine, driving a made-up thread on a simulated clock and kernel. */
#include "capture/timers/machine.h"

#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)
enum { STEP_NS = 10000, TICKS_RUN = 2000, SEEDS = 3 };
static const uint64_t tick_rates[] = {100, 250, 300, 1000};

/* The first two are the parts of its work. */
enum doing { IN_FIRST, IN_SECOND, PREEMPTED, IN_WRAPPED_WAIT, IN_OTHER_WAIT, DOINGS };

struct world {
    struct timer_machine machine;
    enum doing (*thread)(struct world *world);
    GRand *random;
    uint64_t tick_ns, step_ns, took_ns;
    bool code_is_clean;

    struct moment at;
    enum doing doing;
    uint64_t until_ns; /* for `thread` */
    uint64_t ticked_ns, unwrapped_blocks;
    uint64_t expiry_ns, tick_due_ns, tick_interval_ns; /* 0 if disarmed */

    uint64_t true_ns[DOINGS], sampled_ns[DOINGS];
    uint64_t samples, expiries, shortest_delay_ns;
};

static uint64_t now_in(const struct world *world, uint64_t round_ns)
{
    return world->at.now_ns % round_ns;
}

static enum doing round_of_a_tick(struct world *world)
{
    return now_in(world, world->tick_ns) < world->tick_ns / 4 ? IN_FIRST : IN_SECOND;
}

static enum doing round_of_half_a_tick(struct world *world)
{
    return now_in(world, world->tick_ns / 2) < world->tick_ns / 8 ? IN_FIRST : IN_SECOND;
}

static enum doing small_part_between_ticks(struct world *world)
{
    return now_in(world, world->tick_ns) * 25 / world->tick_ns == 12 ? IN_FIRST : IN_SECOND;
}

/* The scheduler takes the core away, and gives it back, only at ticks. */
static enum doing long_round_on_a_shared_core(struct world *world)
{
    if (g_int64_hash(&(gint64){(gint64)(world->at.now_ns / world->tick_ns) * 0x9e3779b1}) >> 9 & 1)
        return PREEMPTED;
    return now_in(world, 3 * world->tick_ns) < world->tick_ns / 2 ? IN_FIRST : IN_SECOND;
}

static enum doing burst(struct world *world, uint64_t length_ns, uint64_t ticks, enum doing wait)
{
    uint64_t at_ns = (world->at.now_ns - world->tick_ns / 8) % (ticks * world->tick_ns);
    return at_ns < length_ns / 4 ? IN_FIRST : at_ns < length_ns ? IN_SECOND : wait;
}

static enum doing bursts_between_ticks(struct world *world)
{
    return burst(world, world->tick_ns * 3 / 5, 1, IN_WRAPPED_WAIT);
}

static enum doing bursts_between_barriers(struct world *world)
{
    return burst(world, world->tick_ns, 3, IN_OTHER_WAIT);
}

static enum doing at_random(struct world *world, uint64_t longest_ns, enum doing choices)
{
    if (world->at.now_ns < world->until_ns)
        return world->doing;
    world->until_ns = world->at.now_ns + g_rand_int_range(world->random, 1, (int)longest_ns);
    return world->doing > IN_SECOND ? (enum doing)g_rand_boolean(world->random)
                                    : (enum doing)g_rand_int_range(world->random, 0, choices);
}

static enum doing anything(struct world *world)
{
    return at_random(world, 2 * world->tick_ns, DOINGS);
}

static enum doing tiny_bursts(struct world *world)
{
    enum doing next = at_random(world, 100 * US, IN_OTHER_WAIT);
    return next == PREEMPTED ? IN_WRAPPED_WAIT : next;
}

static void set_timers(struct world *world, const struct timer_actions *actions)
{
    if (actions->precise.changes)
        world->expiry_ns =
            actions->precise.delay_ns ? world->at.now_ns + actions->precise.delay_ns : 0;
    if (actions->precise.delay_ns && world->expiries > 2)
        world->shortest_delay_ns = MIN(world->shortest_delay_ns, actions->precise.delay_ns);
    if (actions->tick.changes) {
        world->tick_due_ns = world->at.cpu_ns + actions->tick.delay_ns;
        world->tick_interval_ns = actions->tick.interval_ns;
    }
    enum timer_state state = world->machine.state;
    if (state == TIMERS_ON_TICK)
        assert_int_equal(world->expiry_ns, 0);
    if (state == TIMERS_AIMED || state == TIMERS_PROBING)
        assert_int_not_equal(world->expiry_ns, 0);
    else
        assert_true(world->tick_interval_ns <= MAX(world->tick_ns, world->machine.plan.period_ns));
}

static void tell(struct world *world, struct timer_event event, enum doing at)
{
    static const enum timer_place places[DOINGS] = {
        [IN_WRAPPED_WAIT] = PLACE_WRAPPED_WAIT, [IN_OTHER_WAIT] = PLACE_OTHER_WAIT};
    event.place = event.kind == EVENT_RETURN ? PLACE_WAIT_END : places[at];
    event.at = world->at;
    event.last_took_ns = world->took_ns;
    struct timer_actions actions = timers_step(&world->machine, &event);
    uint64_t period_ns = world->machine.plan.period_ns;
    /* A thread that a signal wakes blocks again. */
    world->at.blocks += at > PREEMPTED && event.kind == EVENT_EXPIRY;
    world->samples += actions.running;
    world->sampled_ns[at] += actions.running * actions.weight_ns;
    world->sampled_ns[PREEMPTED] += actions.runnable * period_ns;
    world->sampled_ns[IN_WRAPPED_WAIT] += (actions.blocked + actions.waited) * period_ns;
    set_timers(world, &actions);
    if (!actions.wants_review)
        return;
    event.kind = EVENT_REVIEW;
    event.review =
        (struct review){world->ticked_ns, world->unwrapped_blocks, 0, world->code_is_clean};
    actions = timers_step(&world->machine, &event);
    set_timers(world, &actions);
}

static void take_step(struct world *world)
{
    enum doing before = world->doing, doing = world->doing = world->thread(world);
    world->at.blocks += doing != before && doing > PREEMPTED;
    world->at.preemptions += doing != before && doing == PREEMPTED;
    world->unwrapped_blocks += doing != before && doing == IN_OTHER_WAIT;
    if (before == IN_WRAPPED_WAIT && doing != before && world->machine.state != TIMERS_AIMED)
        tell(world, (struct timer_event){.kind = EVENT_RETURN}, before);

    bool runs = doing < PREEMPTED;
    world->true_ns[doing] += world->step_ns;
    world->at.active_ns = world->at.now_ns += world->step_ns;
    world->at.cpu_ns += runs ? world->step_ns : 0;
    if (world->expiry_ns && world->expiry_ns <= world->at.now_ns && doing != PREEMPTED) {
        world->expiry_ns = 0;
        world->expiries++;
        tell(world, (struct timer_event){.kind = EVENT_EXPIRY}, doing);
    }
    if (!runs || now_in(world, world->tick_ns) >= world->step_ns)
        return;
    world->ticked_ns += world->tick_ns;
    if (world->at.cpu_ns >= world->tick_due_ns) {
        uint32_t overruns = (world->at.cpu_ns - world->tick_due_ns) / world->tick_interval_ns;
        world->tick_due_ns += (overruns + 1) * world->tick_interval_ns;
        tell(world, (struct timer_event){.kind = EVENT_TICK, .overruns = overruns}, doing);
    }
}

static void run_for(struct world *world, uint64_t ticks)
{
    for (uint64_t end_ns = world->at.now_ns + ticks * world->tick_ns; world->at.now_ns < end_ns;)
        take_step(world);
}

static void begin(struct world *world, struct plan plan)
{
    struct timer_actions actions =
        timers_begin(&world->machine, &plan, &world->at, g_rand_int(world->random));
    set_timers(world, &actions);
}

static struct plan usual_plan(const struct world *world, enum sampling_timer timer)
{
    return (struct plan){world->tick_ns, world->tick_ns, false, timer};
}

/* Checks a property of a thread at each rate of ticks, from several seeds. */
static void check(void (*property)(struct world *), enum doing (*thread)(struct world *))
{
    for (size_t rate = 0; rate < G_N_ELEMENTS(tick_rates); rate++)
        for (guint32 seed = 1; seed <= SEEDS; seed++) {
            g_autoptr(GRand) random = g_rand_new_with_seed(seed);
            uint64_t tick_ns = 1000 * MS / tick_rates[rate];
            struct world world = {.thread = thread,
                                  .random = random,
                                  .tick_ns = tick_ns,
                                  .step_ns = MIN(tick_ns / 200, 2 * STEP_NS),
                                  .code_is_clean = true,
                                  .at = {.now_ns = 100 * tick_ns, .active_ns = 100 * tick_ns},
                                  .shortest_delay_ns = UINT64_MAX};
            property(&world);
        }
}

static double share_of_first(const uint64_t *times_ns)
{
    return (double)times_ns[IN_FIRST] / (double)(times_ns[IN_FIRST] + times_ns[IN_SECOND]);
}

/* To four standard errors. Their sum is the CPU time, but for a few samples that are not due yet.
 */
static void assert_true_shares(const struct world *world)
{
    double truth = share_of_first(world->true_ns);
    assert_float_equal(share_of_first(world->sampled_ns), truth,
                       4 * sqrt(truth * (1 - truth) / (double)world->samples));
    uint64_t total_ns = world->sampled_ns[IN_FIRST] + world->sampled_ns[IN_SECOND];
    assert_float_equal((double)total_ns / (double)world->at.cpu_ns, 1, 0.03);
}

static void is_true_by_default(struct world *world)
{
    begin(world, usual_plan(world, TIMER_AUTO));
    run_for(world, TICKS_RUN);
    assert_true_shares(world);
}

static void test_every_rhythm_gets_true_shares_by_default(void **state)
{
    (void)state;
    check(is_true_by_default, round_of_a_tick);
    check(is_true_by_default, round_of_half_a_tick);
    check(is_true_by_default, small_part_between_ticks);
    check(is_true_by_default, long_round_on_a_shared_core);
    check(is_true_by_default, bursts_between_ticks);
    check(is_true_by_default, anything);
}

static void is_true_on_the_precise_timer(struct world *world)
{
    begin(world, usual_plan(world, TIMER_PRECISE));
    run_for(world, TICKS_RUN);
    assert_true_shares(world);
}

/* Its rounds are as long as the period, so this needs the deadlines to be random. */
static void test_the_precise_timer_is_out_of_step_with_any_loop(void **state)
{
    (void)state;
    check(is_true_on_the_precise_timer, round_of_a_tick);
    check(is_true_on_the_precise_timer, bursts_between_barriers);
}

static void is_wrong_on_the_tick(struct world *world)
{
    begin(world, usual_plan(world, TIMER_TICK));
    run_for(world, TICKS_RUN / 10);
    assert_true(fabs(share_of_first(world->sampled_ns) - share_of_first(world->true_ns)) > 0.2);
    assert_int_equal(world->expiries, 0);
}

static void test_the_simulated_tick_is_blind_as_the_real_one_is(void **state)
{
    (void)state;
    check(is_wrong_on_the_tick, round_of_a_tick);
}

static void wastes_few_signals(struct world *world)
{
    world->step_ns = STEP_NS;
    begin(world, usual_plan(world, TIMER_AUTO));
    run_for(world, 4000 * MS / world->tick_ns);
    assert_true_shares(world);
    assert_true(world->expiries < world->samples / 2 + 100);
}

static void test_a_thread_of_tiny_bursts_costs_little(void **state)
{
    (void)state;
    check(wastes_few_signals, tiny_bursts);
}

static void gets_no_precise_signal_beside_risky_code(struct world *world)
{
    world->code_is_clean = false;
    begin(world, usual_plan(world, TIMER_AUTO));
    run_for(world, TICKS_RUN);
    assert_int_equal(world->expiries, 0);
}

static enum doing bursts_between_raw_sleeps(struct world *world)
{
    return burst(world, world->tick_ns * 3 / 5, 1,
                 now_in(world, 9 * world->tick_ns) < world->tick_ns ? IN_OTHER_WAIT
                                                                    : IN_WRAPPED_WAIT);
}

static void is_true_beside_risky_code_after_a_trial(struct world *world)
{
    world->code_is_clean = false;
    begin(world, usual_plan(world, TIMER_AUTO));
    run_for(world, 2 * TICKS_RUN);
    double truth = share_of_first(world->true_ns);
    assert_float_equal(share_of_first(world->sampled_ns), truth, 0.04);
}

static void test_risky_code_needs_a_wrong_tick_and_a_trial(void **state)
{
    (void)state;
    check(gets_no_precise_signal_beside_risky_code, round_of_a_tick);
    check(gets_no_precise_signal_beside_risky_code, bursts_between_raw_sleeps);
    check(is_true_beside_risky_code_after_a_trial, bursts_between_ticks);
}

static void never_leaves_the_tick_once_exposed(struct world *world)
{
    begin(world, usual_plan(world, TIMER_AUTO));
    while (world->machine.state != TIMERS_AIMED)
        take_step(world);
    tell(world, (struct timer_event){.kind = EVENT_EXPIRY, .exposed = true}, IN_OTHER_WAIT);
    uint64_t expiries = world->expiries;
    run_for(world, TICKS_RUN / 4);
    assert_int_equal(world->expiries, expiries);
}

static void test_one_unguarded_call_ends_the_precise_signals(void **state)
{
    (void)state;
    check(never_leaves_the_tick_once_exposed, bursts_between_ticks);
}

static void runs_between_signals_under_a_tracer(struct world *world)
{
    world->took_ns = 300 * US;
    begin(world, (struct plan){50 * US, world->tick_ns, false, TIMER_PRECISE});
    run_for(world, 100);
    assert_true(world->expiries > 50 && world->shortest_delay_ns > world->took_ns);
    assert_float_equal((double)world->samples * 50 * US / (double)world->at.cpu_ns, 1, 0.03);
}

static void test_a_slow_handler_leaves_the_program_time_to_run(void **state)
{
    (void)state;
    check(runs_between_signals_under_a_tracer, round_of_a_tick);
}

static void gets_its_wall_time_by_state(struct world *world)
{
    begin(world, (struct plan){world->tick_ns / 2, world->tick_ns, true, TIMER_PRECISE});
    run_for(world, TICKS_RUN);
    const uint64_t *sampled = world->sampled_ns, *truth = world->true_ns;
    double all_ns = (double)(TICKS_RUN * world->tick_ns);
    assert_float_equal((double)(sampled[IN_FIRST] + sampled[IN_SECOND]) / all_ns,
                       (double)world->at.cpu_ns / all_ns, 0.02);
    assert_float_equal((double)sampled[PREEMPTED] / all_ns, (double)truth[PREEMPTED] / all_ns,
                       0.02);
    assert_float_equal((double)sampled[IN_WRAPPED_WAIT] / all_ns,
                       (double)(truth[IN_WRAPPED_WAIT] + truth[IN_OTHER_WAIT]) / all_ns, 0.02);
}

static void test_wall_time_is_split_into_running_runnable_and_blocked(void **state)
{
    (void)state;
    check(gets_its_wall_time_by_state, anything);
    check(gets_its_wall_time_by_state, long_round_on_a_shared_core);
}

static void recovers_from_a_lost_signal(struct world *world)
{
    begin(world, usual_plan(world, TIMER_PRECISE));
    run_for(world, 100);
    /* It is armed for a time that never comes. */
    world->expiry_ns = UINT64_MAX;
    run_for(world, 100);
    assert_in_range(world->samples, 195, 201);
}

static void test_the_tick_timer_makes_up_for_a_lost_signal(void **state)
{
    (void)state;
    check(recovers_from_a_lost_signal, round_of_a_tick);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_rhythm_gets_true_shares_by_default),
        cmocka_unit_test(test_the_precise_timer_is_out_of_step_with_any_loop),
        cmocka_unit_test(test_the_simulated_tick_is_blind_as_the_real_one_is),
        cmocka_unit_test(test_a_thread_of_tiny_bursts_costs_little),
        cmocka_unit_test(test_risky_code_needs_a_wrong_tick_and_a_trial),
        cmocka_unit_test(test_one_unguarded_call_ends_the_precise_signals),
        cmocka_unit_test(test_a_slow_handler_leaves_the_program_time_to_run),
        cmocka_unit_test(test_wall_time_is_split_into_running_runnable_and_blocked),
        cmocka_unit_test(test_the_tick_timer_makes_up_for_a_lost_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
