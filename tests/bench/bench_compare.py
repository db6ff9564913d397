"""How often `sprof compare` is wrong about a command of half a second, beside hyperfine.

On every core a neighbour comes and goes, each time for 1 to 5 s; they keep in step. A regression is
5% or 10% more rounds of programs/diff/fixed_work.c. sprof has found one if `--fail-above 0` fails;
for an unchanged command, "Faster" is a false alarm too. hyperfine gets as many runs as fit in the
time that sprof may take, one command after the other, and has found a difference if its ratio of
wall times is further from 1 than the uncertainty that it prints. TRIALS sets how many there are of
each; the default takes about 12 minutes.
"""
import contextlib
import json
import math
import os
import pathlib
import statistics
import subprocess
import time

from harness import Profile, build, run, sprof
from measuring import Row

SECONDS = 0.5
TRIALS = int(os.environ.get("TRIALS", 5))


@contextlib.contextmanager
def neighbours():
    program = build("diff/neighbour.c")
    processes = [subprocess.Popen([program, "1"]) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def sprof_verdict(before, after):
    """1 for slower, -1 for faster, else 0."""
    result = sprof("compare", "-q", "--fail-above", 0, before, after, status=None)
    assert result.returncode in (0, 3), result.stderr
    return 1 if result.returncode else -result.stdout.startswith("Faster")


def hyperfine_verdict(before, after):
    run("hyperfine", "-N", "--warmup", 1, "--runs", 18, "--export-json", "times.json",
        before, after)
    old, new = json.loads(pathlib.Path("times.json").read_text())["results"]
    ratio = new["mean"] / old["mean"]
    doubt = ratio * math.hypot(old["stddev"] / old["mean"], new["stddev"] / new["mean"])
    return (ratio - 1 > doubt) - (1 - ratio > doubt)


def trials(verdict, before, after):
    """The percentage that found what there is, or anything if nothing; and the longest time."""
    found, seconds = [], []
    for _ in range(TRIALS):
        start = time.monotonic()
        answer = verdict(before, after)
        seconds.append(time.monotonic() - start)
        found.append(answer != 0 if before == after else answer > 0)
    return 100 * statistics.mean(found), max(seconds)


def measure():
    program = build("diff/fixed_work.c", "-lm")
    sprof("run", "-q", program, 2000)
    rounds = 2000 * SECONDS * 1e9 / Profile("sprof.data").weight_ns
    longest = [0, 0]
    with neighbours():
        for percent, goal in (0, "at most 1%"), (5, "90%"), (10, "99%"):
            lines = [f"{program} {round(rounds * (1 + more / 100))}" for more in (0, percent)]
            (ours, peers), times = zip(*(trials(verdict, *lines)
                                         for verdict in (sprof_verdict, hyperfine_verdict)))
            longest = list(map(max, longest, times))
            what = f"{percent}% regressions found" if percent else "false alarms"
            yield Row(f"{what}, of {TRIALS}", ours, "%", "hyperfine", peers, goal)
    yield Row("the longest comparison", longest[0], "s", "hyperfine", longest[1], "30 s")
