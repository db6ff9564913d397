"""What the tests of the sampler share."""
import os
import time

import pytest

from harness import build, record

FAST = ("-F", os.environ.get("SOAK_RATE", "10000"))
MODES = {"default": (), "fast": FAST,
         "wall": ("--clock", "wall", "-F", os.environ.get("SOAK_RATE", "2000"))}
CLOCK_MONOTONIC_COARSE = 6
TICK_NS = round(time.clock_getres(CLOCK_MONOTONIC_COARSE) * 1e9)
in_every_mode = pytest.mark.parametrize("mode", MODES.values(), ids=MODES)


def hazard(name, *flags):
    """Bound at once, since lazy binding needs more stack than some scenarios leave."""
    return build(f"hazards/{name}.c", "-Wl,-z,now", *flags)


def scenario(name, *arguments, options=FAST, **run_options):
    """Profiles a scenario of a program in hazards/, which checks for itself that all was well."""
    return record(hazard(name), *arguments, options=options, **run_options)[1]


def truths(result):
    """The nanoseconds that a workload measured for each of its functions."""
    lines = (line.split() for line in result.stdout.splitlines() if line.startswith("truth "))
    return {function: int(ns) for _, function, ns in lines}


def assert_true_shares(result, profile, points):
    measured = truths(result)
    sampled = {function: profile.time_in(function) for function in measured}
    assert len(measured) > 1 and sum(sampled.values()) > 0
    assert shares(sampled) == pytest.approx(shares(measured), abs=points), \
        (result.args, sampled, measured)


def shares(times):
    return {name: 100 * time / sum(times.values()) for name, time in times.items()}


def assert_sampled(profile, function, true_ms, options=FAST):
    """The precise timer gives true time to a tenth. The tick timer, at 4 ms a sample, to a third.
    Wall time includes waiting for a core, so only its lower bound holds."""
    sampled_ms = profile.time_in(function) / 1e6
    slack = 0.1 if options else 1 / 3
    assert sampled_ms >= true_ms * (1 - slack)
    assert "wall" in options or sampled_ms <= true_ms * (1 + slack)


def functions(stack):
    return [frame["function"] for frame in stack["frames"] if not frame["inlined"]]


def share_complete(stacks):
    return sum(s["samples"] for s in stacks if s["complete"]) / sum(s["samples"] for s in stacks)
