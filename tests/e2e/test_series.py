"""--repeat and --min-samples keep every run on disk, however sprof itself ends."""
import glob
import os
import signal

import pytest
from harness import SPROF, Profile, build, sprof

COUNT_RUNS = "echo >>log; n=$(wc -l <log)"
KILL_SPROF = "kill -9 $PPID"


def series(script, *options, **run_options):
    """The script finds the number of its run in $n."""
    return sprof("run", "-q", "-F", 1000, *(options or ("--repeat", 9)), "sh", "-c",
                 f"{COUNT_RUNS}; {script}", **run_options)


def runs_in(*files):
    return len(Profile(*files).json["runs"])


@pytest.mark.parametrize("options", [("--repeat", 9), ("--min-samples", 10**6)])
def test_killing_sprof_loses_no_run(options):
    sprof("run", "-q", "true")
    earlier = Profile().json
    phases = build("cli/phases.c")
    series(f"case $n in 1) {phases} 100;; 3) {phases} 0 100;; 4) {KILL_SPROF};; esac", *options,
           status=-signal.SIGKILL)
    kept = Profile()
    assert len(kept.json["runs"]) == 3 and kept.json["cut_short"]
    assert kept.samples_in("early") > 0 and kept.samples_in("late") > 0
    assert Profile("sprof.data.old").json == earlier
    sprof("merge", "-o", "all.data", "sprof.data", *glob.glob("sprof-*.raw"))
    assert runs_in("all.data") == 4


def test_a_series_that_ends_leaves_one_whole_profile_and_the_earlier_one():
    sprof("run", "-q", "true")
    series("true")
    assert sorted(os.listdir()) == ["log", "sprof.data", "sprof.data.old"]
    assert (runs_in(), runs_in("sprof.data.old")) == (9, 1)
    assert not Profile().json["cut_short"]


def test_runs_come_back_after_the_command_removes_the_output():
    series(f"case $n in 3) rm sprof.data;; 5) {KILL_SPROF};; esac", status=-signal.SIGKILL)
    assert runs_in() == 4


def test_runs_stay_raw_while_the_output_cannot_be_written():
    result = series(f"case $n in 1) mkdir sprof.data;; 4) {KILL_SPROF};; esac",
                    status=-signal.SIGKILL)
    assert result.stderr.count("meanwhile") == 1
    assert runs_in(*glob.glob("sprof-*.raw")) == 4


def test_raw_runs_go_once_the_output_holds_them():
    series("case $n in 1) mkdir sprof.data;; 4) rmdir sprof.data;; esac")
    assert sorted(os.listdir()) == ["log", "sprof.data"] and runs_in() == 9


def test_another_run_does_not_push_a_series_aside():
    result = series(f"[ $n != 2 ] || {SPROF} run -q true", "--repeat", 3)
    other, = glob.glob("sprof.data.*")
    assert other in result.stderr and (runs_in(), runs_in(other)) == (3, 1)
