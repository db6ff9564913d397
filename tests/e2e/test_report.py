"""sprof report on real programs: it names the slow line and its cause, on one screen."""
import re
import shutil

import pytest
from harness import PROGRAMS, Profile, build, preloaded, record, run, sprof

pytestmark = pytest.mark.reading
SCREEN_LINES = 50
RATE = ("-F", "1000")


def report(*options, **run_options):
    return sprof("report", *options, **run_options).stdout


def marked(source, mark):
    """The file:line of the line whose comment is `mark`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    number, = (n for n, line in enumerate(lines, 1) if re.search(rf"(//|/\*|!) {mark}\b", line))
    return f"{source.rpartition('/')[2]}:{number} "


def hottest(text):
    return text.partition("\nHottest lines\n")[2].splitlines()


def row_of(text, part):
    return next(line for line in text.splitlines() if part in line)


@pytest.mark.parametrize("source, flags, compiler, work, cause", [
    ("ranking.cpp", (), None, 1000, r"→ Document::Document.*(malloc|memcpy)"),
    ("ranking.cpp", (), "clang++", 1000, r"→ Document::Document.*(malloc|memcpy)"),
    ("visits.rs", (), None, 1000, r"→ .*clone.*(malloc|memcpy|free)"),
    ("heat.F90", ("-fopenmp",), None, 300, r"→ pow"),
])
def test_the_planted_line_is_hottest_and_has_its_cause(source, flags, compiler, work, cause):
    source = f"realistic/{source}"
    record(build(source, *flags, compiler=compiler), work, options=("-F", 4000),
           env={"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive"})
    text = report()
    assert len(text.splitlines()) <= SCREEN_LINES
    first = hottest(text)[0]
    assert marked(source, "SLOW") in first and "SLOW" in first and re.search(cause, first), text
    assert not re.search(r"\.(h|tcc|S):\d|(mod|function)\.rs|__libc", text)
    narrow = report("--width", "80")
    assert max(map(len, narrow.splitlines())) <= 80
    assert marked(source, "SLOW") in hottest(narrow)[0]


def test_a_forking_servers_contended_lock_shows_in_wall_time():
    record(build("realistic/server.c"), options=("--clock", "wall"))
    text = report()
    assert "in 5 processes" in text
    assert re.search(r"\[lock.*→ pthread_mutex_lock", hottest(text)[0]), text
    assert marked("realistic/server.c", "SLOW") in hottest(text)[0]
    assert len(re.findall(r"server \(pid \d+\)", report("--by", "process"))) == 5


def test_a_callback_shows_under_the_line_that_called_the_library():
    _, profile = record(build("report/shapes.c"), "callback", options=RATE)
    tree = report("--granularity", "function")
    assert int(row_of(tree, "  compare").split()[0]) == profile.samples_in("compare")
    assert "→ qsort" in row_of(report(), marked("report/shapes.c", "SORT"))
    assert marked("report/shapes.c", "CALLBACK") in report()
    assert "_start" not in tree and "_start" in report("--all")
    callers = report("--callers", "qsort").partition("Callers\n")[2]
    assert marked("report/shapes.c", "SORT") in callers.splitlines()[0]


def test_two_lambdas_of_one_function_stay_two():
    record(build("report/lambdas.cpp"), options=RATE)
    for options in (), ("--granularity", "function"):
        tree = report(*options).partition("Hottest")[0]
        for mark in "OUTER", "INNER":
            assert "main::{lambda}" in row_of(tree, marked("report/lambdas.cpp", mark))


def test_deep_recursion_stays_readable_and_counts_once():
    _, profile = record(build("report/shapes.c"), "deep", options=RATE)
    for options in (), ("--recursion", "keep"), ("--inverted",):
        text = report(*options)
        assert len(text.splitlines()) <= SCREEN_LINES and "burn (inlined)" in text
    assert "[frames not recorded]" in report("--recursion", "keep")
    assert "only their two ends" in sprof("report").stderr
    flat = report("--flat", "--granularity", "function")
    assert int(row_of(flat, "  pong").split()[-4]) == profile.samples_in("pong")


def test_idle_pool_threads_do_not_drown_the_rest():
    record(build("report/shapes.c"), "pool", options=("--clock", "wall"))
    text = report()
    assert "40 threads" in row_of(text, marked("report/shapes.c", "IDLE"))
    assert float(row_of(text, marked("report/shapes.c", "SLEEP")).split()[2]) > 20
    assert marked("report/shapes.c", "IDLE") in hottest(report("--idle"))[0]


def test_code_without_symbols_goes_by_function_and_gets_a_remedy():
    record(build("report/shapes.c", "-g0"), 200, options=RATE)
    result = sprof("report")
    assert "compute" in result.stdout and "compile it with -g" in result.stderr
    record(build("report/shapes.c", "-s"), 200, options=RATE)
    names = set(re.findall(r"shapes\+0x[0-9a-f]+", report("--flat", "--min-count", "1")))
    assert 2 <= len(names) <= 4
    assert "_start" not in report() and "  _start" in report("--all")


def test_a_stripped_program_that_lives_in_a_library_is_unfolded():
    query = ("with recursive c(x) as (select 1 union all select x + 1 from c where x < 1000000) "
             "select sum(x) from c;")
    record("sqlite3", ":memory:", query, options=RATE)
    text = report()
    assert "unfolded" in text and "sqlite3VdbeExec" in text and "?" not in text


def test_a_changed_source_file_is_never_quoted_for_the_old_one():
    shutil.copytree(PROGRAMS / "workloads", "workloads")
    shutil.copytree(PROGRAMS / "report", "report")
    run("gcc", "-O2", "-g", "report/shapes.c", "-o", "shapes")
    record("./shapes", "callback", options=RATE)
    before = report()
    assert "report/shapes.c:" in before and "/* SORT */" in before
    with open("report/shapes.c", "w") as source:
        source.write("changed();\n" * 100)
    assert report() == before


def test_text_is_ascii_outside_utf8():
    record(build("report/shapes.c"), "callback")
    assert report(env={"LC_ALL": "C"}).isascii() and not report().isascii()


def test_a_filter_that_selects_nothing_says_so():
    record(build("report/shapes.c"), 100)
    for options in ("--focus", "absent"), ("--callers", "absent"), ("--time", "1h.."):
        assert options[0] in sprof("report", *options, status=1).stderr
    assert "regular expression" in sprof("report", "--focus", "(", status=2).stderr


def test_the_report_and_the_export_select_the_same_samples():
    record(build("report/shapes.c"), "callback", options=RATE)
    for options in ("--ignore", "compare"), ("--root", "qsort"), ("--time", "100ms.."):
        selected = re.search(r"of the ([\d,]+) samples", report(*options))[1]
        assert int(selected.replace(",", "")) == Profile(*options).samples


@pytest.mark.parametrize("options", [("--paused",), ("--delay", "1h")])
def test_a_recording_that_never_began_says_so(options):
    text = sprof("run", *options, build("report/shapes.c"), 20).stderr
    assert "never began" in text and "--min-samples" not in text and "0 threads" not in text


def test_a_source_map_may_start_from_the_path_that_the_report_prints():
    shutil.copytree(PROGRAMS / "workloads", "workloads")
    shutil.copytree(PROGRAMS / "report", "old")
    run("gcc", "-O2", "-g", "old/shapes.c", "-o", "shapes")
    preloaded("./shapes", "callback")
    shutil.move("old", "new")
    assert "/* SORT */" not in report()
    assert "/* SORT */" in report("--source-map", "old=new")
