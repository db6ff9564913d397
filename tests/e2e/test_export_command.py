"""Where an export goes, in which format, and what happens when it cannot."""
import gzip
import json
import os
import pathlib
import pty
import signal
import subprocess
import time

import pytest

import export_readers as read
from harness import SPROF, build, environment, random_profile, run, sprof

pytestmark = pytest.mark.reading
FORMATS = "json folded pprof firefox speedscope chrome callgrind svg".split()


@pytest.fixture(autouse=True)
def with_a_profile(in_empty_folder):
    random_profile("sprof.data", 1, 2000)


def exported(name, *options):
    sprof("export", "-o", name, *options)
    return pathlib.Path(name).read_bytes()


@pytest.mark.parametrize("format_name, names", {
    "json": ["a.json", "firefox.d.json"], "folded": ["a.folded", "a.collapsed"],
    "pprof": ["a.pprof", "a.pb.gz", "a.pb", "a.pprof.gz"], "firefox": ["a.firefox.json"],
    "speedscope": ["a.speedscope.json"], "chrome": ["a.trace.json", "a.chrome.json"],
    "callgrind": ["callgrind.out", "callgrind.out.12", "a.callgrind"],
    "svg": ["a.svg", "My Flamé: 1.SVG", "callgrind.out.svg"]}.items())
def test_the_name_of_the_output_chooses_the_format(format_name, names):
    expected = exported("format-wins.svg", "--format", format_name)
    for name in names:
        assert exported(name) == expected
        assert os.stat(name).st_mode & 0o777 == 0o600


def test_a_final_gz_compresses():
    assert gzip.decompress(exported("a.firefox.json.gz")) == exported("a.firefox.json")


@pytest.mark.parametrize("arguments, remedy", [
    ((), "--format json|folded"), (("-o", "a.txt"), "add --format"),
    (("-o", "a.html"), "sprof view"), (("--format", "xml"), "speedscope")])
def test_an_unknown_format_is_a_wrong_call(arguments, remedy):
    assert remedy in sprof("export", *arguments, status=2).stderr
    assert os.listdir() == ["sprof.data"]


def test_binary_output_is_refused_on_a_terminal():
    outside, inside = pty.openpty()
    with open(outside), open(inside) as terminal:
        result = subprocess.run([SPROF, "export", "--format", "pprof"], stdout=terminal, text=True,
                                stderr=subprocess.PIPE, env=environment(), timeout=60)
    assert result.returncode == 2 and "terminal" in result.stderr


@pytest.mark.parametrize("output", [(), ("-o", "-"), ("-o", "/dev/stdout")])
def test_binary_output_goes_down_a_pipe(output):
    run("sh", "-c", '"$@" | cat > piped', "sh", SPROF, "export", "--format", "pprof", *output)
    assert pathlib.Path("piped").read_bytes() == exported("a.pprof")


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(format_name):
    pathlib.Path("out").write_text("earlier")
    result = run("prlimit", "--fsize=1000", SPROF, "export", "--format", format_name, "-o", "out",
                 status=1)
    assert "cannot write out: File too large" in result.stderr
    assert sorted(os.listdir()) == ["out", "sprof.data"]
    assert pathlib.Path("out").read_text() == "earlier"


@pytest.mark.parametrize("format_name", ["json", "pprof"])
def test_a_failed_write_to_stdout_is_a_failure(format_name):
    result = run("sh", "-c", '"$@" > /dev/full', "sh", SPROF, "export", "-f", format_name, status=1)
    assert "No space left" in result.stderr


def test_an_interrupted_export_leaves_nothing():
    os.mkdir("out")
    # Seconds of work: the signal comes long before its end.
    command = [SPROF, "export", "-o", "out/a.trace.json.gz", *["sprof.data"] * 2000]
    with subprocess.Popen(command, env=environment()) as process:
        while not os.listdir("out") and process.poll() is None:
            time.sleep(0.005)
        process.terminate()
    assert process.returncode == -signal.SIGTERM and os.listdir("out") == []


def test_a_profile_that_is_cut_short_is_exported_with_a_note():
    os.truncate("sprof.data", os.path.getsize("sprof.data") - 100)
    result = sprof("export", "-f", "json")
    assert "cut short" in result.stderr and json.loads(result.stdout)["cut_short"]


def test_source_map_moves_the_paths_that_readers_open():
    text = exported("a.callgrind", "--source-map", "/home/user/app=/src").decode()
    assert text == exported("b.callgrind").decode().replace("/home/user/app/file", "/src/file")
    assert "/src/file_1.c" in text


def test_a_profile_is_never_replaced():
    before = pathlib.Path("sprof.data").read_bytes()
    assert "is a profile" in sprof("export", "-f", "json", "-o", "sprof.data", status=1).stderr
    assert pathlib.Path("sprof.data").read_bytes() == before


def test_a_missing_profile_leaves_no_output():
    assert "absent.data" in sprof("export", "-o", "a.svg", "absent.data", status=1).stderr
    assert os.listdir() == ["sprof.data"]


def test_selecting_nothing_gives_valid_empty_files_and_says_why():
    for format_name in FORMATS:
        result = sprof("export", "-f", format_name, "-o", format_name, "--thread", "nobody")
        assert "nobody" in result.stderr
    assert json.loads(pathlib.Path("json").read_text())["samples"] == 0
    assert pathlib.Path("folded").read_text() == ""
    assert "Samples:" in read.go_pprof("pprof", "-raw")
    assert [thread["samples"]["length"] for thread in read.Firefox("firefox").threads] == [0]
    assert read.speedscope("speedscope") == [{}]
    assert read.chrome("chrome") == {}
    assert "PROGRAM TOTALS" in run("callgrind_annotate", "callgrind").stdout
    assert [box.samples for box in read.svg("svg")] == [0]


def test_folded_stacks_go_by_time_where_rates_differ():
    program = build("cli/phases.c")
    sprof("run", "-q", "-F", 200, "-o", "slow.data", program, 200)
    sprof("run", "-q", "-F", 2000, "-o", "fast.data", program, 0, 200)
    stacks = read.folded(sprof("export", "-f", "folded", "slow.data", "fast.data").stdout)
    early, late = (sum(time for stack, time in stacks.items() if name in stack)
                   for name in ("early", "late"))
    assert early == pytest.approx(late, rel=0.25)
