"""The C API, sprof_bench, and the examples in docs/examples."""
import collections
import os
import shutil
import sys

import pytest

from harness import (BUILD, LIBSAMPLER, LINK_SAMPLER, ROOT, SPROF, Profile, build, run, sprof,
                     zone_table)

EXAMPLES = ROOT / "docs" / "examples"
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all",
              f"-Wl,-rpath,{SPROF.parent}")  # where `make test-sanitized` has a sanitized reader
plain_and_sanitized = pytest.mark.parametrize("flags", [
    pytest.param((), id="plain"),
    pytest.param(SANITIZERS, id="sanitized", marks=pytest.mark.reading)])
Timings = collections.namedtuple("Timings", "calls batch min median mean max")


def calls(*flags):
    return build("api/calls.c", *flags, *LINK_SAMPLER)


def benches(*flags):
    return build("api/benches.c", *flags, *LINK_SAMPLER)


def bench(case, *runner):
    """The timings and the profile of one case, which `runner` may put under sprof run."""
    figures, printed = run(*runner, benches(), case).stdout.split("\n", 1)
    timings = Timings(*map(float, figures.split()))
    assert 0 < timings.min <= min(timings.median, timings.mean)
    assert max(timings.median, timings.mean) <= timings.max
    assert all(word in printed for word in ("min", "median", "mean", "max"))
    assert "--min-samples" not in printed and "--clock" not in printed
    return timings, Profile("bench.data")


def roots(profile):
    return {stack["frames"][0]["function"] for stack in profile.stacks}


def zone_counts(path):
    return {row["name"]: int(row["count"]) for row in zone_table(path)}


@plain_and_sanitized
@pytest.mark.parametrize("case", ["accumulate", "misuse", "forks"])
def test_calls_keep_their_contracts_and_print_nothing(case, flags):
    result = run(calls(*flags), case)
    assert (result.stdout, result.stderr) == ("", "")


def test_calls_from_many_threads_and_forked_children():
    run(calls(), "contend")


def test_ten_thousand_cycles_leak_nothing():
    before, after = ([int(word) for word in line.split()]
                     for line in run(calls(), "cycles").stdout.splitlines())
    assert after[:3] == before[:3], "descriptors, timers, mappings"
    assert after[3] - before[3] < 400 and after[4] - before[4] < 40, "resident and heap KiB"


@plain_and_sanitized
def test_walking_agrees_with_the_export(flags):
    assert int(run(calls(*flags), "walk").stdout) == Profile("sprof.data").samples


@plain_and_sanitized
def test_printing_equals_the_commands(flags):
    printed = run(calls(*flags), "print_and_save").stdout
    assert "first_work" in printed and "second_work" in printed
    assert not Profile("sprof.data").json["live"]
    assert "früher-arbeit" in Profile("sprof.data").samples_by("thread")
    for words in (["report"], ["report", "--flat", "--all"], ["report", "--inverted"],
                  ["report", "--root", "second_work", "--width=70"], ["report", "--zone=second"],
                  ["report", "--by", "thread", "--time", "0..50ms"], ["zones"],
                  ["zones", "--csv", "--by", "thread"], ["zones", "--events"]):
        command = sprof(*words)
        shown = run(calls(), "show", *words).stdout.splitlines()
        notes = command.stderr.splitlines()
        assert [line for line in shown if line and line not in notes] == \
            [line for line in command.stdout.splitlines() if line] != []


@pytest.mark.parametrize("options, earlier_work", [(("--paused",), False), ((), True)])
def test_start_and_stop_steer_sprof_run(options, earlier_work):
    sprof("run", "-q", *options, calls(), "steer")
    profile = Profile("sprof.data")
    assert profile.samples_in("first_work") and not profile.samples_in("second_work")
    assert bool(profile.samples_in("unwatched_work")) == earlier_work


def test_a_missing_reader_library_is_named():
    for library in BUILD.glob("libsampler.so*"):
        shutil.copy(library, ".")
    result = run(calls(), "without_reader", env={"LD_LIBRARY_PATH": os.getcwd()})
    assert "libsampler-reader.so" in result.stdout


def test_bench_of_a_few_nanoseconds():
    timings, profile = bench("tiny")
    assert profile.samples >= 1000 and timings.batch > 1
    assert roots(profile) == {"tiny_body"}
    assert all(len(stack["frames"]) == 1 and stack["complete"] for stack in profile.stacks)


def test_bench_starts_at_a_body_that_makes_a_tail_call():
    timings, profile = bench("tail_call")
    assert roots(profile) == {"tail_calling_body"} and profile.samples_in("inner_work") >= 190
    assert timings.batch == 1


def test_bench_leaves_out_setup_and_teardown():
    timings, profile = bench("with_setup")
    assert profile.samples >= 200 and roots(profile) == {"zoned_body"}
    assert zone_counts("bench.data") == {"in body": timings.calls}
    # The body waits 20 us, and each of the others longer than that.
    assert 19_900 <= timings.min < 50_000


def test_bench_stops_at_its_time_limit():
    timings, _ = bench("out_of_time")
    assert timings.calls <= 100


def test_bench_on_the_wall_clock():
    _, profile = bench("wall_clock")
    assert profile.json["clock"] == "wall" and roots(profile) == {"sleeping_body"}
    assert profile.samples_by("state")["sleep"] > profile.samples / 2 >= 100


@pytest.mark.parametrize("options", [None, (), ("--paused", "--clock", "wall"), ("-F", "3000")])
@pytest.mark.parametrize("case", ["while_stopped", "while_running"])
def test_bench_and_another_recording_keep_apart(case, options):
    timings, profile = bench(case, *(() if options is None else (
        BUILD / "sprof", "run", "-q", *options, "--")))
    assert profile.samples >= 200 and roots(profile) == {"zoned_body"}
    assert zone_counts("bench.data") == {"in body": timings.calls}
    if options is not None:
        assert Profile("sprof.data").samples_in("own_work")


def test_bench_across_rotations():
    _, profile = bench("longer", BUILD / "sprof", "run", "-q", "--rotate", "200ms", "--")
    assert roots(profile) == {"tail_calling_body"} and profile.json["lost"] == 0


def test_bench_misused():
    run(benches(), "misuse")
    run(build("api/throwing_body.cpp", *LINK_SAMPLER))


def test_examples_region_and_walk():
    printed = run(build(EXAMPLES / "region.c", *LINK_SAMPLER)).stdout
    assert "region.c:" in printed and "qsort" in printed
    assert "compare" in run(build(EXAMPLES / "walk.c", *LINK_SAMPLER), "region.data").stdout


def test_example_bench():
    printed = run(build(EXAMPLES / "bench.cpp", *LINK_SAMPLER)).stdout
    assert "stable_sort" in printed and "shuffle" not in printed and " main" not in printed


def test_example_zones():
    sprof("run", "-q", build(EXAMPLES / "zones.c", "-DSPROF_ENABLE_ZONES", *LINK_SAMPLER))
    assert zone_counts("sprof.data") == \
        {"serve": 1, "request": 5000, "look up": 5000, "refill": 100}
    assert "refill" in sprof("report", "--zone", "refill").stdout


def test_example_from_python():
    run(sys.executable, EXAMPLES / "from_python.py", LIBSAMPLER)
    profile = Profile("python.data")
    assert profile.samples_by("thread")["compressor"] > profile.samples / 2
    assert profile.samples_in("deflate") > 0
