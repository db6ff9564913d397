"""What a zone costs, and each call of the C API.

Zones: tests/programs/zones/cost.c times loops of 20,000 empty zones, taking turns with loops of two
bare clock reads, and gives the median of 401 rounds; on two threads both run the same loop at once.
It runs under `sprof run` with default settings. "The first million" is CPU time from the very first
zone, so it includes keeping single timings up to their budget.

API: tests/programs/api/cost.c sorts numbers for half a second at 10,000 Hz, and gives the median
wall time of each call on the resulting profile of about 5,000 samples.
"""
from harness import LINK_SAMPLER, SPROF, build, run, sprof
from measuring import Row, cost

GOAL = "ratio at most 1.3"
API_CALLS = {
    "first_start": "sprof_start and sprof_stop, the first time",
    "start_and_stop": "sprof_start and sprof_stop, again",
    "first_retrieve_raw": "sprof_retrieve_raw, with loading the reader",
    "retrieve_raw": "sprof_retrieve_raw",
    "retrieve": "sprof_retrieve",
    "walk": "every frame of every stack",
    "print": "sprof_print",
    "save": "sprof_save",
    "load": "sprof_load",
    "clear": "sprof_clear",
    "bench": "sprof_bench, 1,000 samples",
}


def figures(result):
    return {name: float(value) for name, value in map(str.split, result.stdout.splitlines())}


def reads(costs):
    """The two clock reads that a zone makes here: the counter's only if the kernel trusts it."""
    with open("/sys/devices/system/clocksource/clocksource0/current_clocksource") as source:
        by_counter = source.read().strip() == "tsc"
    return ("two rdtsc", costs["counter"]) if by_counter else ("two reads", costs["kernel"])


def measure_zones():
    program = build("zones/cost.c", *LINK_SAMPLER)
    for what, result in (("not recording", run(program)),
                         ("paused", sprof("run", "-q", "--paused", program))):
        idle = figures(result)
        yield Row(f"a loop with a zone, {what}", idle["scope"], "ns", "empty loop", idle["empty"],
                  "at most 1 ns")

    kernel = figures(sprof("run", "-q", program, env={"SPROF_ZONE_CLOCK": "kernel"}))
    two = figures(sprof("run", "-q", program, 2))
    one = figures(sprof("run", "-q", program))
    for what, name in (("a zone", "scope"), ("a zone among nested ones", "nested"),
                       ("a begin/end pair", "pair"), ("a zone of the first million", "first")):
        yield Row(what, one[name], "ns", *reads(one), GOAL)
    yield Row("a zone on two threads", two["scope"], "ns", "one thread", one["scope"], "ratio 1")
    yield Row("a zone by the kernel's clock", kernel["scope"], "ns", "two reads", kernel["kernel"],
              GOAL)
    for options in (), ("--events",), ("--events", "--csv"):
        yield Row(" ".join(("sprof zones", *options)) + ", 25 million timings",
                  cost(SPROF, "zones", *options).seconds * 1000, "ms")


def measure():
    yield from measure_zones()
    calls = figures(run(build("api/cost.c", *LINK_SAMPLER), 0.5))
    for name, what in API_CALLS.items():
        yield Row(what, calls[name] / 1e6, "ms")
