"""Writing, opening and using the page of a million samples.

The profile is python3.11d's, scaled as bench_scale.py says: on 4 threads, and on 1,000. The browser
is headless Chromium without a GPU, at 1400 by 900. "Open" runs from the start of navigation, and
every other time from the input event, to the end of the frame that shows the result. Each is the
median of three fresh pages; zooms are five clicks on each, spread over the graph. They include the
side panel's source, but not the highlight on the timeline, which follows a moment later.

Beside it stands speedscope, already loaded in the same browser, from being handed the same samples
as folded stacks until it has imported them. Those have no times, lines or threads, and so are its
lightest input.
"""
import json
import os
import pathlib
import statistics

from bench_scale import MILLION, scale
from harness import PROGRAMS, SPROF, run, sprof
from measuring import Row, cost

TIMER = pathlib.Path(__file__).with_name("time_page.mjs")
GOALS = {"open": "1,000 ms", "zoom": "50 ms", "zoom, inverted": "50 ms"}


def write(profile):
    return cost(SPROF, "view", "--no-open", profile, runs=3)


def time_page(*peer_input):
    times = json.loads(run("node", TIMER, "sprof.html", *peer_input, timeout=1200).stdout)
    return {name: statistics.median(values) for name, values in times.items()}


def measure():
    sprof("run", "-q", "-F", "2000", "-o", "real.data", "python3.11d",
          PROGRAMS / "workloads" / "interpreter.py", "20", timeout=600)
    yield Row("sprof view, the real profile", write("real.data").seconds * 1000, "ms")

    sprof("merge", "-o", "million.data", scale("million.raw", MILLION))
    yield Row("sprof view, a million samples", write("million.data").seconds, "s")
    yield Row("its page", os.path.getsize("sprof.html") / 1e6, "MB")
    sprof("export", "-o", "million.folded", "million.data")
    times = time_page("million.folded")
    peer = times.pop("speedscope")
    for name, milliseconds in times.items():
        beside = ("speedscope", peer) if name == "open" else ()
        yield Row(name, milliseconds, "ms", *beside, goal=GOALS.get(name, ""))

    sprof("view", "--no-open", scale("wide.raw", MILLION, threads=1000))
    times = time_page()
    for name in "open", "zoom":
        yield Row(f"on 1,000 threads: {name}", times[name], "ms", goal=GOALS[name])
