"""How often `sprof diff --fail-above` is wrong, on real runs of about 2 s at the default rate.

Unchanged runs of programs/diff/fixed_work.c are recorded in a pool, with slower ones spread among
them. Up to 100 pairs a row are drawn from the pool, so they share runs, and lie up to two minutes
apart. A regression is 10% more work: either spread over every function, or all in a new one. For
the rows with three runs a side, neighbouring runs of the pool are merged.

The first row is the machine's own doing: how often one of two runs without a profiler, made among
the others, takes over 5% longer. The last rows have identical rounds, whose length may happen to
divide the tick.
"""
import itertools
import random

from harness import Profile, build, sprof
from measuring import Row, cost

SECONDS = 2
SERIES_LENGTH = 3
UNCHANGED_SERIES = 11
SLOWER_EVERY = 4
PAIRS = 100


def record_series(name, *command):
    runs = [f"{name}.{number}" for number in range(SERIES_LENGTH)]
    for output in runs:
        sprof("run", "-q", "-o", output, *command)
    sprof("merge", "-o", name, *runs)
    return {1: runs, SERIES_LENGTH: [name]}


def failures(pairs, limit):
    pairs = list(pairs)
    drawn = random.Random(1).sample(pairs, min(len(pairs), PAIRS))
    statuses = [sprof("diff", "--fail-above", limit, *pair, status=None).returncode
                for pair in drawn]
    assert set(statuses) <= {0, 3}
    return 100 * statuses.count(3) / len(statuses)


def steady_rounds(rounds):
    program = build("diff/fixed_work.c", "-lm", "-DSTEADY")
    for timer in "auto", "precise":
        runs = [f"steady.{timer}.{number}" for number in range(11)]
        for output in runs:
            sprof("run", "-q", "--timer", timer, "-o", output, program, rounds)
        yield Row(f"false alarms, identical rounds, --timer {timer}",
                  failures(itertools.permutations(runs, 2), 5), "%", goal="at most 5%")


def measure():
    program = build("diff/fixed_work.c", "-lm")
    sprof("run", "-q", program, 2000)
    rounds = round(2000 * SECONDS * 1e9 / Profile("sprof.data").weight_ns)
    pool = {"unchanged": [], "spread": [], "in one function": []}
    plain = []
    for number in range(UNCHANGED_SERIES):
        plain += [cost(program, rounds, runs=1).seconds for _ in range(SERIES_LENGTH)]
        pool["unchanged"].append(record_series(f"same{number}", program, rounds))
        if number % SLOWER_EVERY == 1:
            pool["spread"].append(record_series(f"spread{number}", program, rounds * 11 // 10))
            pool["in one function"].append(
                record_series(f"one{number}", program, rounds, rounds // 10))

    slower = [after > 1.05 * before for before, after in itertools.permutations(plain, 2)]
    yield Row("pairs over 5% slower with no profiler at all", 100 * sum(slower) / len(slower), "%")
    for runs, sides in (1, "1 run a side"), (SERIES_LENGTH, f"{SERIES_LENGTH} runs a side"):
        files = {kind: [name for series in recorded for name in series[runs]]
                 for kind, recorded in pool.items()}
        for limit in 0, 5:
            yield Row(f"false alarms, {sides}, --fail-above {limit}",
                      failures(itertools.permutations(files["unchanged"], 2), limit), "%",
                      goal="at most 5%")
        for kind in "spread", "in one function":
            yield Row(f"10% {kind} caught at 5, {sides}",
                      failures(itertools.product(files["unchanged"], files[kind]), 5), "%",
                      goal="unclear" if (kind, runs) == ("spread", 1) else "caught")
    yield from steady_rounds(rounds)
