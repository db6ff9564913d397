"""The timers on shared cores, in system calls and beside other signals; and what they cost."""
import collections
import contextlib
import os
import re
import subprocess

import pytest

from harness import LIBSAMPLER, PROGRAMS, Profile, build, record, run, sprof
from sampling import FAST, TICK_NS, functions, hazard, in_every_mode, scenario, shares, truths


@contextlib.contextmanager
def one_crowded_core(hogs):
    """Yields the command that puts a program on it."""
    pinned = "taskset", "-c", str(min(os.sched_getaffinity(0)))
    spinning = *pinned, "sh", "-c", "while :; do :; done"
    with contextlib.ExitStack() as stack:
        for _ in range(hogs):
            # The kernel may share a core out by session first.
            hog = stack.enter_context(subprocess.Popen(spinning, start_new_session=True))
            stack.callback(hog.kill)
        yield pinned


def time_by(key, stacks):
    times = collections.Counter()
    for stack in stacks:
        times[stack[key]] += stack["weight_ns"]
    return times


@pytest.mark.parametrize("name, flags", [("barriers", ()), ("openmp", ("-fopenmp",))])
def test_threads_that_share_a_core_get_true_shares(name, flags):
    # Half of 1,000 samples has a standard error of at most 1.6 points. The tick is 10 points off.
    _, profile = record(hazard("cores", *flags), name, 1000, env={"OMP_WAIT_POLICY": "passive"})
    halves = shares({half: profile.time_in(half) for half in ("first_half", "second_half")})
    assert halves["first_half"] == pytest.approx(50, abs=6.4)


@pytest.mark.hazard
@in_every_mode
@pytest.mark.parametrize("name", ["large_writes", "large_reads", "short_reads", "endless_polls"])
def test_a_call_that_our_signal_meets_is_carried_on(mode, name):
    profile = scenario("transfers", name, options=mode)
    assert profile.json["threads"][0]["timer"] == "precise"


@pytest.mark.hazard
@pytest.mark.parametrize("loaded", ["at the start", "later"])
def test_a_system_call_in_a_library_is_undisturbed_by_default(loaded):
    library = build("hazards/any_call.c", "-shared", "-fPIC")
    _, profile = record(hazard("transfers"), "call_in_a_library", library,
                        env={"LD_PRELOAD": library if loaded == "at the start" else ""})
    assert profile.json["threads"][0]["timer"] == ("precise" if loaded == "later" else "tick")


def calls_of_ours(*command, **settings):
    """The system calls that the sampler adds to a program, and the profile."""
    def count(*variables):
        run("strace", "-f", "-o", "calls", *(f"-E{each}" for each in variables), *command)
        with open("calls") as trace:
            return collections.Counter(re.findall(r"^\d+ +(\w+)\(", trace.read(), re.MULTILINE))
    ours = count(f"LD_PRELOAD={LIBSAMPLER}",
                 *(f"SPROF_{name.upper()}={value}" for name, value in settings.items()))
    return ours - count(), Profile()


def test_a_sample_takes_few_system_calls_by_default():
    program = hazard("cores")
    at_start, _ = calls_of_ours(build("hazards/nothing.c"))
    added, profile = calls_of_ours(program, "only_compute")
    assert profile.json["threads"][0]["timer"] == "precise"
    # Being preempted can cost a signal that is no sample.
    assert (added - at_start).total() < 6 * added["rt_sigreturn"] + 60
    assert added["rt_sigreturn"] < 4 * profile.samples


@pytest.mark.parametrize("settings", [{}, {"rate": 999}, {"clock": "wall"}], ids=str)
def test_a_call_that_no_signal_meets_takes_none_of_ours(settings):
    added, _ = calls_of_ours(hazard("transfers"), "cheap_calls", 1000, **settings)
    at_start, _ = calls_of_ours(build("hazards/nothing.c"), **settings)
    assert (added - at_start).total() < 16 * added["rt_sigreturn"] + 300


@pytest.mark.parametrize("options", [(), ("--timer", "tick"), FAST], ids=str)
def test_each_sample_has_its_mode(options):
    profile = scenario("cores", "modes", options=options)
    for function, mode in [("compute", "user"), ("in_system_calls", "syscall"),
                           ("in_page_faults", "fault")]:
        assert shares(time_by("mode", profile.through(function)))[mode] > 80


@pytest.mark.parametrize("stack", [(), ("on_its_own_stack",)], ids=str)
def test_a_sample_on_top_of_another_signal_belongs_to_what_that_interrupted(stack):
    profile = scenario("cores", "another_signal", *stack, options=("--timer", "tick"))
    leaves = [stack for stack in profile.stacks if functions(stack)[-1] == "compute"]
    assert sum(stack["samples"] for stack in leaves) > 0.8 * profile.samples > 10e6 / TICK_NS


def test_the_time_of_a_preempted_goroutine_is_its_own():
    run("go", "build", "-o", "goroutines", PROGRAMS / "hazards/preempted.go",
        env={"CGO_ENABLED": 1, "GOCACHE": LIBSAMPLER.parent / "go-cache"}, timeout=600)
    with one_crowded_core(hogs=1) as pinned:
        _, profile = record(*pinned, "./goroutines", env={"GOMAXPROCS": 2})
    preempting = [stack for stack in profile.stacks
                  if "asyncPreempt" in (functions(stack)[-1] or "")]
    assert sum(stack["samples"] for stack in preempting) < 0.05 * profile.samples_in("main.crunch")


def test_waiting_for_a_core_is_a_state_of_its_own():
    result, profile = record(hazard("cores"), "writer", options=("--clock", "wall", "-F", 2000))
    states = shares(time_by("state", profile.through("write_without_blocking")))
    assert states.get("io", 0) < 3
    assert states["runnable"] == pytest.approx(shares(truths(result))["runnable"], abs=4)
    assert "runnable" in sprof("report").stdout and "runnable" in sprof("info").stdout


def test_a_program_that_is_short_of_cores_is_not_told_that_it_may_be_blocked():
    with one_crowded_core(hogs=3) as pinned:
        record(*pinned, hazard("cores"), "only_compute")
    advice = sprof("report").stderr
    assert "waited for a core" in advice and "blocked" not in advice
    record(hazard("waits"), "for_ever")
    # It may be over before its first sample.
    assert "waited for a core" not in sprof("report", status=None).stderr


def test_the_report_says_when_sampling_has_cost_much():
    scenario("cores", "only_compute", options=("-F", 20000))
    assert "Sampling took" in sprof("report").stderr
    scenario("cores", "only_compute", options=("-F", 100))
    assert "Sampling took" not in sprof("report").stderr
