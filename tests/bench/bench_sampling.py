"""What sampling costs the profiled program.

Pause: the median of the gaps that a spinning program sees in its clock, at 4000 Hz.
Walk: see programs/costs/timed_walk.c. Slowdown: the median, over runs that alternate with and
without the profiler, of the ratio of their quickest slices. Start: a make of 500 one-process rules.
Whole runs: the pauses that a spinning program sees, less those without a profiler; the median of 7.
In step: a loop that keeps a quarter of each round of the wall clock for one function; one run each.
An hour: as many samples as 250 Hz gives in one, taken of python3.11d at 10,000 Hz.
"""
import pathlib
import statistics
import time

from e2e.sampling import hazard, shares, truths
from harness import BUILD, LIBSAMPLER, PROGRAMS, SPROF, Profile, build, record, run
from measuring import Row

GPERFTOOLS = {"LD_PRELOAD": "libprofiler.so.0", "CPUPROFILE": "gperftools.prof"}
INTERPRETER = "python3.11d", PROGRAMS / "workloads/interpreter.py"


def preloaded(**settings):
    return {"LD_PRELOAD": LIBSAMPLER, "SPROF_QUIET": 1,
            **{f"SPROF_{name.upper()}": value for name, value in settings.items()}}


def last_number(*command, env=None):
    return float(run(*command, env=env, timeout=600).stdout.split()[-1])


def pauses():
    stolen = build("workloads/stolen.c")
    for depth in 32, 128:
        ways = {
            "bare signal": ((stolen, depth, 4000), None),
            "sprof": ((stolen, depth), preloaded(rate=4000)),
            "gperftools": ((stolen, depth),
                           {**GPERFTOOLS, "CPUPROFILE_FREQUENCY": 4000, "CPUPROFILE_REALTIME": 1}),
            "perf": (("perf", "record", "-q", "-o", "perf.data", "-e", "cpu-clock", "-F", 4000,
                      "--call-graph", "dwarf", stolen, depth), None),
        }
        rounds = [{way: last_number(*command, env=env) / 1000
                   for way, (command, env) in ways.items()} for _ in range(3)]
        pause = {way: statistics.median(each[way] for each in rounds) for way in ways}
        for peer in "bare signal", "gperftools", "perf":
            yield Row(f"pause per sample, {depth} frames deep", pause["sprof"], "us", peer,
                      pause[peer], "at most 1.15" if peer == "bare signal" else "")


def walks():
    for name, command in [("one recursive function", (build("workloads/stolen.c"), 128)),
                          ("python3.11d", (*INTERPRETER, 60))]:
        env = {**preloaded(rate=4000), "LD_PRELOAD": BUILD / "timed/libsampler.so"}
        walk, step = map(float, run(*command, env=env).stderr.split())
        yield Row(f"handler's work a frame, {name}", walk, "ns", "unw_step", step, "at most 25 ns")


def slowdowns():
    loads = build("costs/loads.c")
    for load, goal in ("compute", 0.5), ("loopback", 2):
        rounds = [[last_number(loads, load, env=env) for env in (None, preloaded(), GPERFTOOLS)]
                  for _ in range(15)]
        ours, theirs = (100 * (statistics.median(each[way] / each[0] for each in rounds) - 1)
                        for way in (1, 2))
        yield Row(f"slowdown, {load}", ours, "%", "gperftools", theirs, f"under {goal}%")


def whole_runs():
    loads = build("costs/loads.c")
    rounds = [[last_number(loads, "paused", env=env) for env in (None, preloaded(), GPERFTOOLS)]
              for _ in range(7)]
    plain, ours, theirs = map(statistics.median, zip(*rounds))
    yield Row("time taken from a 2 s computation", ours - plain, "%",
              "gperftools", theirs - plain, "under 0.5%")


def loops_in_step():
    def error(timer, period_ns):
        result, profile = record(hazard("rhythms"), "by_the_wall_clock", period_ns, 4000,
                                 options=("--timer", timer))
        sampled = shares({function: profile.time_in(function) for function in truths(result)})
        return abs(sampled["early"] - shares(truths(result))["early"])

    for period_ms in 1, 4, 8, 20:
        ours, on_tick = (error(timer, period_ms * 10**6) for timer in ("auto", "tick"))
        yield Row(f"error in a share, 4 s of {period_ms} ms rounds", ours, "points", "tick alone",
                  on_tick)


def holds():
    loads = build("costs/loads.c")

    def quickest(env):
        return min(last_number(loads, "cheap_calls", env=env) for _ in range(5))

    plain = quickest(None)
    for mode, settings in [("default", {}), ("precise timer", {"timer": "precise"}),
                           ("wall", {"clock": "wall"})]:
        added = quickest(preloaded(**settings)) - plain
        yield Row(f"added to a call that may block, {mode}", added / 100000, "ns",
                  goal="at most 25 ns")


def process_starts():
    rules = 500
    pathlib.Path("Makefile").write_text(
        f"all: $(addsuffix .out,$(shell seq {rules}))\n%.out:\n\t@cp Makefile $@\n")

    def milliseconds_a_rule(*launcher, env=None):
        start = time.perf_counter()
        run(*launcher, "make", "-B", env=env)
        return (time.perf_counter() - start) * 1000 / rules

    rounds = [(milliseconds_a_rule(), milliseconds_a_rule(SPROF, "run", "-q"),
               milliseconds_a_rule(env=GPERFTOOLS)) for _ in range(3)]
    plain, ours, theirs = map(min, zip(*rounds))
    yield Row("added to each process start", ours - plain, "ms", "gperftools", theirs - plain,
              "at most 0.3 ms")


def forks():
    loads = build("costs/loads.c")
    rounds = [(last_number(loads, "forks"), last_number(SPROF, "run", "-q", loads, "forks"))
              for _ in range(3)]
    plain, ours = map(min, zip(*rounds))
    yield Row("added to each fork and exit", (ours - plain) / 200e3, "us", goal="at most 60 us")


def idle_threads():
    loads = build("costs/loads.c")
    plain = last_number(loads, "resident")
    yield Row("resident a thread, 1,000 threads at 10,000 Hz",
              last_number(loads, "resident", env=preloaded(rate=10000)) - plain, "KB",
              goal="at most 64 KB")
    for mode, settings in [("default", {}), ("10,000 Hz", {"rate": 10000}),
                           ("wall", {"clock": "wall"}),
                           ("wall at 10,000 Hz", {"clock": "wall", "rate": 10000})]:
        yield Row(f"1,000 idle threads, {mode}",
                  last_number(loads, "idle_cpu", env=preloaded(**settings)), "%",
                  goal="under 1% of a core")


def an_hour():
    samples = 250 * 3600
    run("timeout", samples / 10000 + 5, *INTERPRETER, 10**6, status=124, timeout=600,
        env=preloaded(rate=10000, duration=f"{samples / 10000}s"))
    size = pathlib.Path("sprof.data").stat().st_size
    taken = Profile("--granularity", "module", "--recursion", "fold").samples
    yield Row("recording of an hour's samples of python3.11d", size * samples / taken / 2**20,
              "MB", "default limit", 1024)


def measure():
    for part in (pauses, walks, slowdowns, whole_runs, loops_in_step, holds, process_starts,
                 forks, idle_threads, an_hour):
        yield from part()
