"""A profile says how its command ended, and diff judges no failed run against a good one."""
import pytest
from harness import Profile, build, preloaded, sprof


def script(ending):
    return "sh", "-c", f"ulimit -c 0; {build('cli/phases.c')} 20; {ending}"


def recorded(path, ending, *options):
    sprof("run", "-q", "-F", 1000, "-o", path, *options, *script(ending), status=None)
    return path


def endings(*files):
    return [(run["status"], run["signal"]) for run in Profile(*files).json["runs"]]


@pytest.mark.parametrize("ending, expected, words", [
    ("true", (0, None), "with status 0"), ("exit 7", (7, None), "with status 7"),
    ("kill -ABRT $$", (None, 6), "by SIGABRT")])
def test_run_stores_and_shows_it(ending, expected, words):
    assert endings(recorded("p", ending)) == [expected]
    assert words in sprof("info", "p").stdout
    report = sprof("report", "p")
    assert (words in report.stdout + report.stderr) == (ending != "true")


@pytest.mark.parametrize("ending, expected, words", [
    ("(exit 3); true", 0, "status 0"), ("exec false", 1, "status 1"),
    ("kill -9 $$", None, "without calling exit")])
def test_a_preloaded_command_says_it_itself(ending, expected, words):
    preloaded(*script(ending), status=None)
    assert endings() == [(expected, None)] and words in sprof("info").stdout


def test_each_run_of_a_series_has_its_own():
    recorded("p", "echo >>log; [ $(wc -l <log) != 2 ]", "--repeat", 3)
    assert endings("p") == [(0, None), (1, None)]
    assert "status 1" in sprof("diff", "p", "p", status=1).stderr


def test_a_failed_run_is_not_judged_against_a_good_one():
    good, crashed, failed = (recorded(name, ending) for name, ending in [
        ("good", "true"), ("crashed", "kill -ABRT $$"), ("failed", "exit 1")])
    for pair in (good, crashed), (crashed, good):
        for gate in (), ("--fail-above", 5):
            result = sprof("diff", *gate, *pair, status=1)
            assert "crashed: the command ended by SIGABRT" in result.stderr and not result.stdout
    sprof("diff", good, failed, status=1)
    sprof("diff", "--fail-above", 5, crashed, crashed, status=1)
    sprof("diff", "--fail-above", 5, failed, failed)
    assert "before" in sprof("diff", "--allow-failed", good, crashed).stdout
