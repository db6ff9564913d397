"""Every text view of a small and of a very large finished profile.

The small one is about 5,000 samples of python3.11d. The large ones are that profile blown up by
scale_recording.c, with a new stack in every ten samples, so that the distinct stacks grow with the
samples. Times are the wall time of the whole command, the median of several runs.
"""
from harness import BUILD, PROGRAMS, SPROF, Profile, run, sprof
from measuring import Row, cost

SMALL_SAMPLES = 5000
VIEWS = ((), ("--flat",), ("--inverted",), ("--callers", "malloc"), ("--all",),
         ("--by", "thread"), ("--time", "10ms.."))


def record_small():
    """A first run tells the rate that gives the samples wanted."""
    command = ("python3.11d", PROGRAMS / "workloads" / "interpreter.py", 20)
    sprof("run", "-q", "-F", 1000, "-o", "small", *command)
    rate = round(1000 * SMALL_SAMPLES / Profile("small").samples)
    sprof("run", "-q", "-F", rate, "-o", "small", *command)
    return Profile("small").samples


def scale(samples, path):
    run(BUILD / "tests" / "scale_recording", "small", "raw", samples, 1, 4, 10, 1, timeout=600)
    sprof("merge", "-o", path, "raw", timeout=600)


def measure():
    samples = record_small()
    for view in VIEWS:
        seconds = cost(SPROF, "report", *view, "small", runs=21).seconds
        yield Row(f"{' '.join(('report', *view))}, {samples:,} samples", seconds * 1000, "ms", goal="30 ms")
    scale(10 ** 6, "tenth")
    scale(10 ** 7, "large")
    for view in VIEWS:
        tenth, large = (cost(SPROF, "report", *view, path, runs=3) for path in ("tenth", "large"))
        what = f"{' '.join(('report', *view))}, ten million samples"
        yield Row(what, large.seconds, "s", "a tenth, x10", tenth.seconds * 10, "2 s")
        yield Row(what, large.megabytes, "MB", "a tenth, x10", tenth.megabytes * 10, "500 MB")
