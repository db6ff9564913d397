"""Rates, shares and wall time, against what the programs measured for themselves."""
import collections
import signal

import pytest

from harness import LINK_SAMPLER, Profile, build, record, record_side_by_side, run
from sampling import FAST, TICK_NS, assert_true_shares, functions, hazard, scenario, truths


@pytest.mark.parametrize("options, short_threads", [
    ((), 200), (("-F", "100"), 105), (("-F", "2000"), 200)], ids=str)
def test_serial_parallel_and_short_threads_get_equal_shares(options, short_threads):
    # A thread's last, partial period is sampled by chance. At 100 Hz that makes a standard error
    # of 1.6 points for threads of half a period, and of 0.6 for these, of nearly a whole one.
    result, profile = record(build("workloads/shares.c"), short_threads, options=options)
    assert_true_shares(result, profile, points=3)


@pytest.mark.parametrize("options, count", [((), 3600), (FAST, 400)], ids=["default", "fast"])
def test_threads_of_a_millisecond_get_their_time(options, count):
    # At 250 Hz one thread in four is sampled, for a standard error of 0.64 points.
    assert_true_shares(*record(hazard("threads"), "brief", count, options=options), points=3)


@pytest.mark.hazard
@pytest.mark.parametrize("options", [(), FAST], ids=["default", "fast"])
def test_threads_that_bypass_pthread_create_are_sampled(options):
    assert_true_shares(*record(hazard("threads"), "origins", options=options), points=5)


@pytest.mark.parametrize("rate", [1000, 10000])
def test_the_rate_is_delivered_on_each_of_more_threads_than_cores(rate):
    profile = scenario("threads", "crowd", options=("-F", rate))
    samples = collections.Counter()
    for stack in profile.through("work"):
        samples[stack["tid"]] += stack["samples"]
    assert list(samples.values()) == pytest.approx([0.3 * rate] * 6, rel=0.03)
    assert profile.samples_in("work") > 0.97 * profile.samples


def test_a_brief_run_gets_the_samples_asked_for():
    profile = scenario("threads", "brief_run", options=("-F", "500"))
    assert profile.samples == pytest.approx(400, rel=0.03)
    assert profile.json["achieved_hz"] == pytest.approx(500, rel=0.03)


def assert_true_loops(command, variants, points):
    """Each loop is busy for a quarter of the time."""
    for result, profile in record_side_by_side(*(((command, each), ()) for each in variants)):
        assert_true_shares(result, profile, points)
        assert profile.weight_ns > 0.85 * sum(truths(result).values()), result.args


def test_a_loop_that_wakes_on_the_tick_gets_true_shares_at_any_phase():
    # A 60% share of 500 samples has a standard error of 2.2 points.
    assert_true_loops(build("workloads/periodic.c"), [0, 25, 50, 87], points=10)


def test_so_does_one_that_is_woken_in_another_way():
    # Of 350 samples, 2.6 points.
    assert_true_loops(hazard("rhythms"), ["timerfd", "epoll", "condition"], points=12.4)


@pytest.mark.parametrize("clock, round_ns, flags", [
    ("by_the_wall_clock", TICK_NS, ("-DLARGE",)), ("by_the_wall_clock", 3 * TICK_NS, ()),
    ("by_the_cycle_counter", TICK_NS // 4, ()), ("in_libc", TICK_NS, ())])
def test_so_does_one_that_spins_in_step_with_the_tick(clock, round_ns, flags):
    # A quarter of 750 samples has a standard error of 1.6 points.
    result, profile = record(hazard("rhythms", *flags), clock, round_ns, 750 * TICK_NS // 10**6)
    assert_true_shares(result, profile, points=8)


def test_a_small_part_that_the_tick_always_misses_is_found():
    result, profile = record(hazard("rhythms"), "by_the_wall_clock", TICK_NS,
                             750 * TICK_NS // 10**6, 4)
    assert_true_shares(result, profile, points=3)


def test_a_loop_in_step_with_the_period_gets_true_shares():
    result, profile = record(hazard("rhythms"), "by_the_wall_clock", 100000, 1000, options=FAST)
    assert_true_shares(result, profile, points=8)


def test_a_thread_that_computes_uses_the_precise_timer():
    [thread] = scenario("signals", "only_compute", options=()).json["threads"]
    assert thread["timer"] == "precise"


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_wall_time_goes_to_the_line_that_waits(optimisation):
    result, profile = record(hazard("waits", optimisation), "mixed", options=("--clock", "wall"))
    assert_true_shares(result, profile, points=3)
    for function, state in [("computing", "running"), ("sleeping", "sleep"), ("locking", "lock"),
                            ("reading", "io"), ("scanning", "io")]:
        in_state = [stack for stack in profile.through(function)
                    if stack["state"] in (state, "runnable")]
        assert sum(stack["weight_ns"] for stack in in_state) > 0.85 * profile.time_in(function)
        assert all(stack["complete"] for stack in in_state)


@pytest.mark.parametrize("ending, status", [((), 0), (("killed",), -signal.SIGKILL)])
def test_threads_that_never_wake_get_their_wall_time(ending, status):
    result, profile = record(hazard("waits", "-O0"), "for_ever", *ending, status=status,
                             options=("--clock", "wall"))
    for function in "never_woken", "never_answered", "sleeping":
        assert profile.time_in(function) == pytest.approx(truths(result)["sleeping"], rel=0.09)


def test_wall_time_through_the_api_covers_a_blocked_thread_and_survives_a_fork():
    run(hazard("started_late", *LINK_SAMPLER), "fork_beside_a_blocked_thread")
    profile = Profile()
    assert profile.time_in("blocked_before") == pytest.approx(profile.json["wall_ns"], rel=0.03)
    assert profile.time_in("waiting_for_child") > 300e6
    assert len({stack["pid"] for stack in profile.stacks}) == 1


@pytest.mark.hazard
def test_a_wait_that_begins_during_a_fork_has_its_callers():
    _, profile = record(hazard("waits"), "begun_during_a_fork",
                        options=("--clock", "wall", "--repeat", 20))
    assert profile.time_in("epoll_wait") > 200e6
    assert all("never_woken" in functions(stack) for stack in profile.through("epoll_wait"))


def test_a_thread_that_is_off_its_core_at_each_tick_gets_true_shares():
    result, profile = record(hazard("threads"), "beside_a_hog")
    assert_true_shares(result, profile, points=8)
    assert profile.samples_in("work") > 50
