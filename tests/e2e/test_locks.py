"""Contended locks: who waited, and what the holder was doing meanwhile."""
import re

import pytest

from harness import PROGRAMS, build, preloaded, record, sprof

SOURCE = (PROGRAMS / "workloads" / "contended.c").read_text().splitlines()
WALL = ["--clock", "wall", "-F", "500"]
ROW = re.compile(r"([\d.]+)%  \S*?(\w+\.c:\d+ )")


def place(mark):
    return f"contended.c:{next(i for i, line in enumerate(SOURCE, 1) if mark in line)} "


def locks(*arguments):
    """By kind of lock: its title, and the percentage of each line that waited, and that held."""
    found = {}
    for part in sprof("report", "--locks", "--width", "200", *arguments).stdout.split("\n\n")[1:]:
        waiters, holders = part.split("while the holder was at")
        rows = [{place: float(share) for share, place in ROW.findall(text)}
                for text in (waiters, holders)]
        assert part.split()[0] not in found
        found[part.split()[0]] = (part.splitlines()[0], *rows)
    return found


def check_culprits(found):
    assert set(found) == {"Mutex", "Rwlock"}
    _, waiters, holders = found["Mutex"]
    assert waiters[place("WAITS FOR THE MUTEX")] > 80
    assert holders[place("HOLDS THE MUTEX")] > 90
    _, waiters, holders = found["Rwlock"]
    assert waiters[place("WAITS FOR THE RWLOCK")] > 80
    assert place("HOLDS THE RWLOCK") in holders and place("HOLDS THE MUTEX") not in holders


@pytest.mark.reading
def test_each_lock_has_its_waiters_and_its_holder():
    _, profile = record(build("workloads/contended.c"), options=WALL)
    check_culprits(locks())

    report = sprof("report", "--width", "200").stdout
    worst = report.split("Worst lock holder")[1].splitlines()[1]
    assert place("HOLDS THE MUTEX") in worst or place("HOLDS THE RWLOCK") in worst

    waiting = {stack["tid"] for stack in profile.through("enqueue")}
    title, _, holders = locks("--thread", f"^{min(waiting)}$")["Mutex"]
    assert "1 thread waited" in title and holders[place("HOLDS THE MUTEX")] > 90


def test_a_lock_is_one_over_several_runs_and_in_a_raw_recording():
    program = build("workloads/contended.c")
    preloaded(program, env={"SPROF_CLOCK": "wall", "SPROF_OUTPUT": "raw.data"})
    check_culprits(locks("raw.data"))
    record(program, options=WALL)
    check_culprits(locks("raw.data", "sprof.data"))


def test_a_profile_of_cpu_time_is_told_what_it_lacks():
    record(build("workloads/renamed.c"), "prctl")
    assert "--clock wall" in sprof("report", "--locks", status=1).stderr
