"""Every text view of a small and of a very large finished profile.

The small one is about 5,000 samples of python3.11d; bench_scale.py says how the large ones are made
from it. Times are the wall time of the whole command, the median of several runs. Beside each large
figure stands ten times that of a tenth of the samples, so a ratio near 1 is linear growth.
"""
from bench_scale import MILLION, scale
from harness import PROGRAMS, SPROF, Profile, sprof
from measuring import Row, cost

SMALL_SAMPLES = 5000
VIEWS = ("report", "report --flat", "report --inverted", "report --callers malloc", "report --all",
         "report --by thread", "report --time 10ms..", "annotate")
SMALL_VIEWS = (*VIEWS, "annotate --quickfix", "annotate --asm", "diff real.data")


def record_small():
    """A first run tells the rate that gives the samples wanted."""
    command = ("-o", "real.data", "python3.11d", PROGRAMS / "workloads" / "interpreter.py", 20)
    sprof("run", "-q", "-F", 1000, *command)
    sprof("run", "-q", "-F", round(1000 * SMALL_SAMPLES / Profile("real.data").samples), *command)
    return Profile("real.data").samples


def measure():
    samples = record_small()
    for view in SMALL_VIEWS:
        seconds = cost(SPROF, *view.split(), "real.data", runs=21).seconds
        yield Row(f"{view}, {samples:,} samples", seconds * 1000, "ms", goal="30")
    for path, count in ("tenth", MILLION), ("large", 10 * MILLION):
        sprof("merge", "-o", path, scale("raw", count), timeout=600)
    for view in VIEWS:
        tenth, large = (cost(SPROF, *view.split(), path, runs=3) for path in ("tenth", "large"))
        what = f"{view}, 10 million samples"
        yield Row(what, large.seconds, "s", "a tenth, times 10", tenth.seconds * 10, "2")
        yield Row(what, large.megabytes, "MB", "a tenth, times 10", tenth.megabytes * 10, "500")
