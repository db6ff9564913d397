"""`sprof diff`, on programs whose times are known, and on real fixes."""
import collections
import os
import pathlib
import re

import pytest

from harness import COMPILERS, LINK_SAMPLER, PROGRAMS, build, preloaded, run, sprof

pytestmark = pytest.mark.reading

TIME = r"(-|[\d.]+ [num]?s)"
ROW = re.compile(rf"^ +{TIME} +{TIME} +(?:0|[-+][\d.]+ [num]?s) +\S+  "
                 r"(faster|slower|noise|unsure)? +(.*)$", re.M)
MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1000}
Row = collections.namedtuple("Row", "before after verdict label")


def rows_of(text):
    def milliseconds(cell):
        return 0 if cell == "-" else float(cell.split()[0]) * MILLISECONDS[cell.split()[1]]
    return [Row(milliseconds(before), milliseconds(after), verdict, label)
            for before, after, verdict, label in ROW.findall(text)]


def row_of(text, name):
    return next(row for row in rows_of(text) if row.label.split("  ")[0] == name)


def record(output, *arguments, options=("-F", 1000), flags=(), **run_options):
    sprof("run", "-q", "-o", output, *options, build("diff/paced.c", *flags), *arguments,
          **run_options)
    return output


def diff(*arguments, **options):
    """The busy loop is inlined into each function of paced.c, and is to count as their own."""
    return sprof("diff", "--hide", "^(burn|clock_ns)$", *arguments, **options)


def assert_row(text, name, before, after, verdict):
    row = row_of(text, name)
    assert (row.before, row.after) == pytest.approx((before, after), rel=0.08, abs=8), text
    assert row.verdict == verdict, text


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles")
    for name, parse, render in [("base", 200, 200), ("same", 200, 200), ("grown", 200, 300),
                                ("shifted", 100, 300), ("halved", 0, 200)]:
        record(folder / name, parse, render)
    return folder


@pytest.fixture
def among_profiles(profiles, monkeypatch):
    monkeypatch.chdir(profiles)


def test_times_are_compared_and_not_shares(among_profiles):
    text = diff("base", "halved").stdout
    assert text.startswith("Faster: CPU time went from ")
    assert "only sampling noise is known" in text
    assert_row(text, "CPU time", 400, 200, "faster")
    assert_row(text, "parse", 200, 0, "faster")
    assert_row(text, "render", 200, 200, "noise")


@pytest.mark.parametrize("after, limit, culprits", [
    ("same", 0, []),
    ("halved", 0, []),
    ("grown", 10, ["CPU time", "render"]),
    ("grown", 35, []),
    ("shifted", "10%", ["render"]),
    ("shifted", 35, []),
])
def test_fail_above_is_of_the_earlier_total(among_profiles, after, limit, culprits):
    result = diff("--fail-above", limit, "base", after, status=3 if culprits else 0)
    assert re.findall(r"sprof: (.*) grew by \d", result.stderr) == culprits
    assert rows_of(result.stdout)


def test_filters_apply_to_both_sides(among_profiles):
    assert_row(diff("--fail-above", 5, "--focus", "parse", "base", "grown").stdout,
               "CPU time of --focus 'parse'", 200, 200, "noise")
    assert row_of(diff("--focus", "parse", "base", "halved").stdout, "parse").after == 0
    diff("--fail-above", 5, "--focus", "parse", "halved", "base", status=3)
    by_module = diff("--granularity", "module", "halved", "base").stdout
    assert_row(by_module, "paced", 200, 400, "slower")
    narrow = diff("--width", 70, "base", "grown", env={"LANG": "C"}).stdout
    assert narrow.isascii() and max(map(len, narrow.splitlines())) <= 70


def test_one_run_a_side_does_not_take_what_may_be_drift_for_a_change(profiles):
    record("drifted", 230, 230)
    for pair in (profiles / "base", "drifted"), ("drifted", profiles / "base"):
        text = diff("--fail-above", 5, *pair).stdout
        assert text.startswith("Unclear") and "sprof compare" in " ".join(text.split())
        assert row_of(text, "CPU time").verdict == "unsure"
        assert row_of(text, "parse").verdict in ("noise", "unsure")


def test_the_caller_that_made_a_helper_grow_is_named(among_profiles):
    result = sprof("diff", "--hide", "^clock_ns$", "--fail-above", 5, "base", "grown", status=3)
    assert re.search(r"called from render +paced.c:\d+", result.stdout)
    assert "called from parse" not in result.stdout and "called from render" in result.stderr


def test_rates_run_counts_and_thread_counts_do_not_matter(profiles):
    record("other", 200, 200, 4, options=("-F", 3000, "--repeat", 3))
    for pair in (profiles / "base", "other"), ("other", profiles / "base"):
        text = diff("--fail-above", 1, *pair).stdout
        assert "variance between the 3" in text
        assert_row(text, "CPU time", 400, 400, "noise")
        assert_row(text, "render", 200, 200, "noise")


def test_ranks_and_rotations_are_parts_of_one_run(profiles):
    ranks = [record(f"rank{rank}", 100, 100, env={"OMPI_COMM_WORLD_RANK": rank})
             for rank in range(2)]
    sprof("merge", "-o", "job", *ranks)
    pathlib.Path("turns").mkdir()
    record("turns/part", 200, 200, options=("-F", 1000, "--rotate", "150ms"))
    parts = sorted(pathlib.Path("turns").iterdir())
    assert len(parts) > 1
    sprof("merge", "-o", "service", *parts)
    for merged in "job", "service":
        text = diff(profiles / "base", merged).stdout
        assert f"{merged}: 1 run," in text
        assert_row(text, "CPU time", 400, 400, "noise")


def test_zones_are_compared():
    flags = ("-DSPROF_ENABLE_ZONES", *LINK_SAMPLER)
    record("before", 0, 20, flags=flags, options=("--repeat", 3))
    record("after", 0, 900, flags=flags)
    text = diff("before", "after").stdout
    sums = [int(sprof("zones", "--csv", name).stdout.splitlines()[1].split(",")[2]) / 1e6
            for name in ("before", "after")]
    row = row_of(text, "frame")
    assert (row.before, row.after) == pytest.approx((sums[0] / 3, sums[1]), rel=0.01)
    assert row.verdict == "slower"
    assert "calls 10 → 10, mean " in text
    assert row_of(diff("--zone", "frame", "before", "after").stdout, "frame") == row
    assert "--zone 'absent'" in diff("--zone", "absent", "before", "after", status=1).stderr


def test_wrong_calls_are_explained(profiles):
    base = profiles / "base"
    assert "sprof.data" in diff(status=1).stderr
    record("sprof.data", 20, 20, options=("--clock", "wall"))
    assert "there is no sprof.data.old" in diff(status=1).stderr
    assert "one clock" in diff(base, "sprof.data", status=1).stderr
    assert "two profiles" in diff(base, status=2).stderr
    assert "sprof merge" in diff(base, base, base, status=2).stderr
    assert "--fail-above" in diff("--fail-above", "-1", base, base, status=2).stderr
    assert "--html" in diff("-o", "out.txt", base, base, status=2).stderr
    assert "--focus 'absent'" in diff("--focus", "absent", base, base, status=1).stderr
    sprof("run", "-q", "-o", "empty", "--paused", "true")
    assert "empty has no samples" in diff("--fail-above", 5, base, "empty", status=1).stderr


def test_part_of_a_run_never_passes_the_gate(profiles):
    preloaded(build("diff/paced.c"), 200, 200, env={"SPROF_RATE": 5000})
    whole = pathlib.Path("sprof.data").read_bytes().rstrip(b"\0")
    pathlib.Path("cut").write_bytes(whole[:len(whole) * 3 // 4])
    assert "cut short" in diff(profiles / "base", "cut").stderr
    assert "cut short" in diff("--fail-above", 5, profiles / "base", "cut", status=1).stderr


def test_a_raw_recording_of_a_replaced_program_is_compared_as_a_whole():
    def compile_and_run(level):
        run("gcc", level, "-g", "-pthread", PROGRAMS / "diff" / "paced.c", "-o", "app")
        preloaded("./app", 200, 200)
    compile_and_run("-O2")
    compile_and_run("-O1")
    result = sprof("diff", "--fail-above", 5)
    assert_row(result.stdout, "[app]", 400, 400, "noise")
    assert "app has changed since the recording" in result.stderr


@pytest.mark.parametrize("arguments", [("--html", "-o", "change.html"), ("--html", "change.html")])
def test_html_is_written_beside_the_text_and_the_verdict(profiles, arguments):
    result = diff(*arguments, "--fail-above", 5, profiles / "base", profiles / "grown", status=3)
    assert result.stdout.startswith("Slower")
    assert pathlib.Path("change.html").read_text().lower().startswith("<!doctype html")


def fixed(source):
    """The source as its author would leave it: the slow line gone, and every line moved."""
    slow = r"^(#else| *#\[cfg\(not\(fixed\)\)\])\n.*SLOW.*\n"
    return "\n" * 7 + re.sub(slow, lambda match: "#else\n" * (match[1] == "#else"), source,
                             flags=re.M)


@pytest.mark.parametrize("name, flags, fix, options, work, function, cause", [
    ("ranking.cpp", [], ["-DFIXED"], [], 400, "search::rank", "Document::Document"),
    ("visits.rs", [], ["--cfg", "fixed"], [], 400, "visits::tally", "Visit::clone"),
    ("heat.F90", ["-fopenmp"], ["-DFIXED"], [], 100, "plate::relax::{omp}", "pow"),
    ("server.c", [], ["-DFIXED"], ["--clock", "wall"], 100, "handle", "pthread_mutex_lock"),
])
def test_a_fix_is_told_after_the_old_program_is_gone(name, flags, fix, options, work, function,
                                                     cause):
    source = (PROGRAMS / "realistic" / name).read_text()
    slow = max(number for number, line in enumerate(source.splitlines(), 1) if "SLOW" in line)
    for text, more in (source, []), (fixed(source), fix):
        pathlib.Path(name).write_text(text)
        run(*COMPILERS[pathlib.Path(name).suffix], *flags, *more, name, "-o", "app")
        sprof("run", "-q", "-F", 1000, *options, "./app", work, env={"OMP_WAIT_POLICY": "passive"})
    os.remove("app")
    os.remove(name)

    text = sprof("diff").stdout
    assert row_of(text, function).verdict == "faster", text
    line = row_of(text, f"was {name}:{slow}")
    assert line.after == 0 and "SLOW" in line.label and cause in line.label, text
