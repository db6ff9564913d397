"""Zones, from the macros to `sprof zones`."""
import math
import os
import pathlib
import shlex
import signal
import statistics

import pytest

from harness import LINK_SAMPLER, PROGRAMS, ROOT, Profile, build, run, sprof, zone_table

HEADER = "name,count,sum_ns,mean_ns,std_ns,min_ns,p50_ns,p99_ns,max_ns"
EVERY_MACRO = PROGRAMS / "zones" / "every_macro.c"
DIALECTS = [("gcc", "-std=c99"), ("clang", "-std=c99"), ("g++", "-std=c++11", "-xc++"),
            ("clang++", "-std=c++20", "-xc++")]


def program():
    return build("zones/zones.c", *LINK_SAMPLER)


def record(case, *options, **run_options):
    return sprof("run", "-q", *options, "--", program(), case, **run_options)


def column(name, *arguments):
    return {row["name"]: int(row[name]) for row in zone_table(*arguments)}


def durations(*arguments):
    return [int(row["duration_ns"]) for row in zone_table("--events", *arguments)]


def zone_paths(function):
    return {tuple(stack["zones"]) for stack in Profile("sprof.data").through(function)}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect[0])
def test_disabled_macros_compile_to_nothing(dialect, level):
    lines = EVERY_MACRO.read_text().splitlines(keepends=True)
    objects = []
    for kept in lines, [line for line in lines if not line.startswith("    ")
                        or "SPROF_" not in line]:
        pathlib.Path("unit.c").write_text("".join(kept))
        run(*dialect, level, f"-I{ROOT}/include", "-c", "unit.c")
        objects.append(pathlib.Path("unit.o").read_bytes())
    assert objects[0] == objects[1]
    run(*dialect, f"-I{ROOT}/include", EVERY_MACRO, "-o", "without-library")
    run("./without-library")


@pytest.mark.parametrize("switch", ["-DSPROF_ENABLE_ZONES", "-USPROF_ENABLE_ZONES"])
@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect[0])
def test_header_is_clean_under_strict_warnings(dialect, switch):
    run(*dialect, switch, "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion",
        "-Wcast-qual", "-Wundef", "-Werror", f"-I{ROOT}/include", "-c", EVERY_MACRO)


@pytest.mark.parametrize("flags", [("-no-pie", "-fno-pie"), ("-fPIC", "-fvisibility=hidden")])
def test_zones_work_however_the_program_is_linked(flags):
    binary = build("zones/every_macro.c", "-DSPROF_ENABLE_ZONES", *flags, *LINK_SAMPLER)
    run(binary)
    assert not os.listdir()
    run(binary, env={"SPROF_OUTPUT": "sprof.data"}, status=1)
    assert column("count") == {"computed": 1, "pair": 1, "sum_to": 1, "step": 51, "same scope": 51}


@pytest.mark.reading
def test_table_of_nested_zones():
    record("nested")
    assert sprof("zones", "--csv").stdout.startswith(HEADER)
    assert list(column("count").items()) == [("outer", 1), ("leaves_early", 100), ("even", 50)]
    total, own = column("sum_ns"), column("self_ns")
    assert own == {"outer": total["outer"] - total["leaves_early"], "even": total["even"],
                   "leaves_early": total["leaves_early"] - total["even"]}
    heading, outer, *rest = sprof("zones").stdout.splitlines()
    assert heading.split() == "count sum self mean std min p50 p99 max zone".split()
    assert "N/A" in outer and outer.endswith("outer") and "N/A" not in "".join(rest)
    assert list(column("count", "--zone", "leaves")) == ["leaves_early", "even"]
    assert list(column("count", "--sort", "name")) == ["even", "leaves_early", "outer"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_exceptions_end_zones(compiler):
    sprof("run", "-q", build("zones/throws.cpp", "-DSPROF_ENABLE_ZONES", *LINK_SAMPLER,
                             compiler=compiler))
    assert column("count") == {"attempt 0": 5, "attempt 1": 5, "parse": 30, "recover": 10}


@pytest.mark.parametrize("clock", ["auto", "kernel"])
def test_timings_agree_with_the_programs_own_clock(clock):
    output = record("bracketed", env={"SPROF_ZONE_CLOCK": clock}).stdout
    bounds = [tuple(map(int, line.split())) for line in output.splitlines()]
    timings = durations()
    assert len(timings) == len(bounds) == 300
    for (inside, outside), timing in zip(bounds, timings):
        assert inside * 0.998 - 300 <= timing <= outside * 1.002 + 300


@pytest.mark.reading
def test_figures_agree_with_the_single_timings():
    record("spread")
    (row,), timings = zone_table(), sorted(durations())
    assert [int(row[name]) for name in ("count", "sum_ns", "min_ns", "max_ns")] == \
        [5000, sum(timings), timings[0], timings[-1]]
    assert float(row["mean_ns"]) == pytest.approx(statistics.mean(timings), abs=0.001)
    assert float(row["std_ns"]) == pytest.approx(statistics.stdev(timings), abs=0.001)
    for percent in 50, 99:
        exact = timings[math.ceil(len(timings) * percent / 100) - 1]
        assert int(row[f"p{percent}_ns"]) == pytest.approx(exact, rel=0.01)


def test_counts_go_on_past_the_budget_for_events():
    run(program(), "many", env={"SPROF_OUTPUT": "sprof.data"})
    assert column("count") == {"many": 3_000_000, "late": 1}
    result = sprof("zones", "--events", "--csv")
    assert 125_000 <= result.stdout.count("\nmany,") < 125_500
    assert result.stdout.splitlines()[-1].startswith("late,")
    assert "of 3,000,001 timings" in result.stderr
    assert os.path.getsize("sprof.data") < 4 << 20


def slowest(count, *arguments):
    return zone_table("--slowest", count, *arguments)


@pytest.mark.reading
def test_slowest_lists_the_longest_timings_and_leads_to_their_samples():
    record("spread")
    assert [int(row["duration_ns"]) for row in slowest(7)] == sorted(durations())[:-8:-1]
    assert "missing" not in sprof("zones", "--slowest", 9999).stderr
    assert "leave out --sort" in sprof("zones", "--slowest", 1, "--sort", "name", status=2).stderr
    record("sampled")
    advice = sprof("zones", "--slowest", 1).stderr.split(": sprof ")[1]
    report = sprof(*shlex.split(advice)).stdout
    assert "parse_work" in report and "other_work" not in report


def test_the_slowest_timings_are_kept_past_the_budget_for_events():
    bounds = sorted(map(int, record("late_outliers").stdout.split()), reverse=True)
    listed = [int(row["duration_ns"]) for row in slowest(100, "--zone", "request")]
    assert len(listed) == 100 and listed[0] == column("max_ns")["request"]
    assert all(timing >= bound * 0.99 for timing, bound in zip(listed, bounds))
    starts = [row["start_ns"] for row in zone_table("--events")]
    assert len(set(starts)) == len(starts)
    assert "missing" not in sprof("zones", "--slowest", 100, "--zone", "request").stderr
    assert "missing" in sprof("zones", "--slowest", 5000, "--zone", "request").stderr


def test_a_slow_timing_keeps_its_thread_when_threads_share_their_totals():
    record("late_thread")
    (row,) = slowest(9, "--thread", "^slow$")
    assert int(row["duration_ns"]) >= 490_000


@pytest.mark.reading
def test_by_thread():
    record("threads")
    assert column("count") == {"shared": 6000}
    assert {row["thread"]: row["count"] for row in zone_table("--by", "thread")} == \
        {"a": "1000", "bb": "2000", "ccc": "3000"}
    assert column("count", "--thread", "^bb$") == {"shared": 2000}
    assert len(durations("--thread", "ccc")) == 3000
    assert "ccc" in sprof("zones", "--by", "thread").stdout
    assert "No zone matches" in sprof("zones", "--thread", "nobody").stderr


def test_short_threads_come_to_share_their_totals():
    record("churn")
    assert column("count") == {"brief": 18000}
    by_thread = zone_table("--by", "thread")
    assert len(by_thread) < 4200
    assert "(later threads)" in {row["thread"] for row in by_thread}


@pytest.mark.reading
def test_recursion_is_counted_whole():
    record("recursion")
    counts = column("count")
    assert (counts.pop("all"), counts.pop("dive"), sum(counts.values())) == (1, 20000, 2**17 - 1)
    assert sum(column("self_ns").values()) == column("sum_ns")["all"]


def test_pairs_may_overlap_and_outlast_their_scope():
    record("pairs")
    assert column("count") == {"all": 1, "open_frame": 10, "frame": 10, "overlap": 10}
    assert column("min_ns")["frame"] >= 99_000 and column("min_ns")["overlap"] >= 199_000
    assert sum(column("self_ns").values()) == column("sum_ns")["all"]


def test_a_zone_left_by_longjmp_is_forgotten():
    record("jumps")
    assert column("count") == {"catch_jump": 100}
    assert () in zone_paths("burn") and len(zone_paths("burn")) == 1


def test_a_zone_may_span_a_fibers_suspension():
    record("fibers")
    assert column("count") == {"slice": 2, "run_fiber": 1}


def test_zones_in_signal_handlers_are_timed_or_counted_as_lost():
    count, alarms = map(int, record("signals").stdout.split())
    counts = column("count")
    assert counts["interrupted"] == count
    assert counts.get("on_alarm", 0) + Profile("sprof.data").json["losses"]["zones"] == alarms


def test_a_zone_open_at_a_fork_is_timed_once_and_marks_the_childs_samples():
    record("forks")
    assert column("count") == {"across": 1, "both": 115}
    assert sorted(int(row["count"]) for row in zone_table("--by", "process")) == [1, 15, 100]
    assert zone_paths("burn") == {("across",)}


@pytest.mark.reading
def test_finished_zones_survive_sigkill():
    run(program(), "killed", env={"SPROF_OUTPUT": "sprof.data"}, status=-signal.SIGKILL)
    assert column("count") == {"finished": 1234}
    assert len(durations()) == 1234


def test_exit_while_another_thread_is_in_zones():
    for _ in range(5):
        record("exit_in_zones")
    assert column("count")["for ever"] > 0


@pytest.mark.reading
def test_names_stay_text():
    record("names")
    assert set(column("count")) == {
        "a,b", 'say "hi"', "'=1+1", "'+x", "'-x", "'@x", "' =x", "two\\x0alines", "\\x1b[31mred",
        "\\xff", "é", "", "x" * 1000}
    for options in (), ("--events",):
        assert "\033" not in sprof("zones", *options).stdout
    assert max(map(len, sprof("zones", "--width", "120").stdout.splitlines())) == 120


@pytest.mark.parametrize("options", [(), ("--max-size", "64K")])
def test_timings_without_room_are_counted(options):
    record("many_names", *options)
    lost = Profile("sprof.data").json["losses"]["zones"]
    assert lost > 0 and sum(column("count").values()) + lost == 70000
    assert f"{lost:,} timings found no room" in sprof("zones").stderr


@pytest.mark.reading
def test_samples_know_their_zones():
    record("sampled")
    assert zone_paths("parse_work") == {("load", "parse")}
    assert zone_paths("other_work") == {()}
    report = sprof("report", "--zone", "load").stdout
    assert "parse_work" in report and "other_work" not in report


def test_a_zone_counts_if_it_begins_while_recording():
    record("pausing", "--paused")
    assert column("count") == {"ended after": 1, "pair ended after": 1}


@pytest.mark.parametrize("window", [("--delay", "250ms"), ("--duration", "250ms")])
def test_only_zones_in_the_window_count(window):
    count = int(record("endless", *window).stdout)
    assert 0 < column("count")["endless"] < count


def test_rotations_add_up():
    count = int(record("endless", "--rotate", "100ms").stdout)
    files = sorted(os.listdir())
    assert len(files) >= 2
    # A thread that is stalled in mid-write can miss a rotation with that one timing.
    assert count - len(files) < column("count", *files)["endless"] <= count


@pytest.mark.reading
def test_advice_and_refusals():
    assert "sprof zones" in sprof("run", program(), "nested").stderr
    sprof("run", "-q", "true")
    result = sprof("zones")
    assert not result.stdout and "SPROF_ENABLE_ZONES" in result.stderr
    assert sprof("zones", "--csv").stdout.startswith(HEADER)
    assert "--events" in sprof("zones", "--time", "0..1s", status=2).stderr
    assert "missing.data" in sprof("zones", "missing.data", status=1).stderr
