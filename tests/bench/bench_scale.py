"""Sizes of files, and reading at scale.

The real profile is python3.11d running workloads/interpreter.py at 2000 Hz: about 5,000 samples.
The large ones are made from it by scale_recording.c, with the same code and depths. One sample in
ten takes a new branch, and one in four has its last nodes recorded again, as happens when the
recorder's cache has lost them. Every thread draws on all the stacks. The 1,000 profiles are 20
different finished ones, of 5,000 samples each, given 50 times.

Each time is that of the whole command, symbolizing included for a raw recording. Memory is its peak
resident size.
"""
import json
import os

from harness import BUILD, PROGRAMS, SPROF, run, sprof
from measuring import Row, cost

MILLION = 1_000_000


def scale(name, samples, processes=1, threads=4, seed=1):
    run(BUILD / "tests" / "scale_recording", "real.data", name, samples, processes, threads, seed)
    return name


def rows(what, spent, seconds_goal="", memory_goal=""):
    yield Row(f"{what}: time", spent.seconds, "s", goal=seconds_goal)
    yield Row(f"{what}: memory", spent.megabytes, "MB", goal=memory_goal)


def size_at(rate, path):
    sprof("run", "-q", "-F", rate, "-o", path, "python3.11d",
          PROGRAMS / "workloads" / "interpreter.py", "20", timeout=600)
    samples = json.loads(sprof("export", "--format", "json", path).stdout)["samples"]
    return Row(f"finished profile of {samples:,} samples, a sample",
               os.path.getsize(path) / samples, "bytes", goal="80")


def measure_size():
    yield size_at(150, "small.data")
    yield size_at(2000, "real.data")
    yield Row("sprof info on it", cost(SPROF, "info", "real.data").seconds * 1000, "ms", goal="30")


def measure_samples():
    small = cost(SPROF, "report", scale("large.data", MILLION), runs=3)
    large = cost(SPROF, "report", scale("large.data", 10 * MILLION), runs=3)
    yield from rows("report, 10 million samples, raw", large, "2", "500")
    yield Row("the same, over 1 million: time", large.seconds / small.seconds, "times", goal="10")
    yield Row("the same, over 1 million: memory", large.megabytes / small.megabytes, "times",
              goal="10")
    yield from rows("finishing them", cost(SPROF, "merge", "-o", "done.data", "large.data", runs=1))
    yield from rows("report, 10 million samples, finished",
                    cost(SPROF, "report", "done.data", runs=3), "2", "500")


def measure_breadth():
    yield from rows("report, 1 million samples on 1,000 threads",
                    cost(SPROF, "report", scale("wide.data", MILLION, threads=1000), runs=3))
    yield from rows("report, 1 million samples in 1,000 processes",
                    cost(SPROF, "report", scale("wide.data", MILLION, 1000, 1), runs=3))


def measure_merging():
    distinct = 20
    for seed in range(distinct):
        sprof("merge", "-o", f"rank.{seed}", scale("raw.data", 5000, threads=1, seed=seed + 1))
    ranks = [f"rank.{rank % distinct}" for rank in range(1000)]
    yield from rows("merging 100 profiles", cost(SPROF, "merge", "-o", "job", *ranks[:100], runs=1))
    yield from rows("merging 1,000 profiles", cost(SPROF, "merge", "-o", "job", *ranks, runs=1))
    yield from rows("report on 1,000 profiles", cost(SPROF, "report", *ranks, runs=1))


def measure():
    for part in measure_size, measure_samples, measure_breadth, measure_merging:
        yield from part()
