"""What --heap costs.

Each figure is the least wall time of five whole runs, taken by turns with the others of its table.
sprof runs by LD_PRELOAD and leaves a raw recording, as the peers leave theirs; it samples time too.
tests/programs/heap/pairs.c frees and allocates blocks of 16 to 143 bytes, 20 frames deep. A pair
that is not sampled is one under --heap-interval 1G.
"""
import time

from harness import BUILD, LIBSAMPLER, PROGRAMS, build, run
from measuring import Row

PAIRS, EXACT_PAIRS, PYTHON_ROUNDS = 100000000, 3000000, 20
JEMALLOC = "libjemalloc.so.2"
HEAP = {"LD_PRELOAD": f"{BUILD}/libsampler-heap.so:{LIBSAMPLER}", "SPROF_QUIET": 1}
HEAPTRACK = ("heaptrack", "-o", "heaptrack")


def least_seconds(runs=5, **variants):
    """Each variant is a command and its environment."""
    least = dict.fromkeys(variants, float("inf"))
    for _ in range(runs):
        for name, (command, env) in variants.items():
            start = time.perf_counter()
            run(*command, env=env)
            least[name] = min(least[name], time.perf_counter() - start)
    return least


def measure_sampling(program):
    command = program, PAIRS
    took = least_seconds(
        bare=(command, {}), time=(command, {"LD_PRELOAD": LIBSAMPLER}), heap=(command, HEAP),
        unsampled=(command, {**HEAP, "SPROF_HEAP_INTERVAL": "1G"}),
        jemalloc=(command, {"LD_PRELOAD": JEMALLOC}),
        prof=(command, {"LD_PRELOAD": JEMALLOC, "MALLOC_CONF": "prof:true"}))
    ns = {name: 1e9 * seconds / PAIRS for name, seconds in took.items()}
    yield Row("a malloc and a free, without --heap", ns["time"], "ns", "no profiler", ns["bare"],
              "ratio 1")
    yield Row("more for a pair that is not sampled", ns["unsampled"] - ns["time"], "ns",
              goal="at most 4 ns")
    yield Row("a program that does little but allocate", took["heap"] / took["bare"], "times",
              "jemalloc's prof", took["prof"] / took["jemalloc"], "at most 1.13 times")


def measure_exact(program):
    command = program, EXACT_PAIRS
    took = least_seconds(runs=3, exact=(command, {**HEAP, "SPROF_HEAP_INTERVAL": 1}),
                         heaptrack=((*HEAPTRACK, *command), {}))
    yield Row("a pair with --heap-interval 1", 1e9 * took["exact"] / EXACT_PAIRS, "ns",
              "heaptrack", 1e9 * took["heaptrack"] / EXACT_PAIRS, "ratio at most 0.5")


def measure_python():
    command = "python3.11d", PROGRAMS / "workloads" / "interpreter.py", PYTHON_ROUNDS
    malloc = {"PYTHONMALLOC": "malloc"}
    took = least_seconds(bare=(command, malloc), heap=(command, {**HEAP, **malloc}))
    yield Row("python3.11d with PYTHONMALLOC=malloc", took["heap"], "s", "no profiler",
              took["bare"], "ratio at most 1.03")
    command = (*command[:-1], 4)
    took = least_seconds(runs=1, exact=(command, {**HEAP, **malloc, "SPROF_HEAP_INTERVAL": 1}),
                         heaptrack=((*HEAPTRACK, *command), malloc))
    yield Row("a fifth of that with --heap-interval 1", took["exact"], "s", "heaptrack",
              took["heaptrack"], "ratio at most 0.5")


def measure():
    program = build("heap/pairs.c")
    yield from measure_sampling(program)
    yield from measure_exact(program)
    yield from measure_python()
