"""`sprof compare`, on a program that spends exact amounts of CPU time."""
import os
import pathlib
import signal
import subprocess

import pytest
from background import Terminal, wait_until
from harness import SPROF, Profile, build, environment, sprof

PROFILES = "sprof-before.data", "sprof-after.data"
OPTIONS = "-F", 2000, "--hide", "^(burn|clock_ns)$"


def paced(*milliseconds):
    return " ".join(map(str, (build("diff/paced.c"), *milliseconds)))


def compare(*arguments, **options):
    return sprof("compare", *OPTIONS, *arguments, **options)


def test_it_stops_when_the_answer_is_clear_and_diff_gives_the_same():
    result = compare("--fail-above", 5, paced(15, 15), paced(15, 30), status=3)
    assert result.stdout.startswith("Slower") and "made by turns" in result.stdout
    assert "the answer was clear" in result.stderr and "render grew" in result.stderr
    assert "parse grew" not in result.stderr and sorted(os.listdir()) == sorted(PROFILES)
    assert sprof("diff", *OPTIONS[2:], *PROFILES).stdout == result.stdout
    assert compare("-q", "--fail-above", 5, paced(0, 30), paced(0, 15)).stdout.startswith("Faster")


def test_an_unchanged_command_passes():
    result = compare("--fail-above", 10, "--time-limit", "3s", paced(15, 15), paced(15, 15))
    assert "before" in result.stdout and "grew" not in result.stderr


def test_the_runs_come_in_pairs_after_a_warm_up_and_are_unheard():
    result = compare("--time-limit", "1ms", "-o", "mine",
                     *(f"echo {name} >>log; cat; echo noise-; echo noise- >&2; {paced(0, 10)}"
                       for name in "ab"), stdin_text="input")
    log = pathlib.Path("log").read_text().split()
    assert [sorted(log[i:i + 2]) for i in range(0, len(log), 2)] == [["a", "b"]] * 3
    assert len(Profile("mine-before.data").json["runs"]) == 2
    assert "time limit" in result.stderr and "noise-\n" not in result.stdout + result.stderr


@pytest.mark.parametrize("line, words", [
    ("echo oh no >&2; exit 7", ["with status 7 in run 1", "| oh no"]),
    ("ulimit -c 0; echo >>log; [ $(wc -l <log) != 3 ] || kill -SEGV $$", ["by SIGSEGV in run 3"]),
    ("./absent", ["No such file"]), ("no-such-command", ["status 127", "not found"])])
def test_a_command_that_fails_ends_it(line, words):
    result = compare("--fail-above", 5, paced(0, 10), line, status=1)
    assert all(word in result.stderr for word in words) and result.stdout == ""


def test_a_failure_can_be_allowed():
    lines = (f"{paced(0, time)}; false" for time in (10, 30))
    assert compare("--allow-failed", *lines).stdout.startswith("Slower")


def test_commands_that_only_wait_are_sent_to_the_wall_clock():
    lines = "--time-limit", "500ms", "sleep 0.01", "sleep 0.05"
    assert "--clock wall" in sprof("compare", "-F", 1, *lines, status=1).stderr
    assert "  sleep" in sprof("compare", "--clock", "wall", *lines).stdout


def test_wrong_calls_are_explained():
    assert "in quotes" in compare("./old", "input", "./new", status=2).stderr
    assert "empty" in compare("true", " ", status=2).stderr
    pathlib.Path(PROFILES[1]).write_text("mine")
    assert "not be replaced" in compare("touch ran", "touch ran", status=1).stderr
    assert os.listdir() == [PROFILES[1]]


def test_an_interrupt_gives_the_answer_so_far_and_passes_no_gate():
    line = f"echo >>log; [ $(wc -l <log) -lt 8 ] || sleep 100; {paced(0, 10)}"
    with subprocess.Popen([SPROF, "compare", "-F", "2000", line, line], env=environment(),
                          text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          start_new_session=True) as process:
        wait_until(lambda: os.path.exists("log") and os.path.getsize("log") >= 8)
        os.killpg(process.pid, signal.SIGTERM)
        out, err = process.communicate(timeout=60)
    assert process.returncode == 1 and "interrupted after 2 pairs" in err and "2 pairs" in out
    assert sorted(os.listdir()) == ["log", *sorted(PROFILES)]


def test_a_terminal_shows_the_progress():
    line = f"echo >>log; [ $(wc -l <log) -lt 9 ] || sleep 100; {paced(0, 10)}"
    with Terminal(SPROF, "compare", "-F", 2000, line, line) as terminal:
        assert "noise is" in terminal.wait_for("3 pairs of runs")
