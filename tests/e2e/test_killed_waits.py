"""In wall mode, the wait of a process that is killed lasts until its death, and no longer."""
import os
import shutil
import time

import pytest

from harness import LIBSAMPLER, Profile, build, preloaded, record, run

WALL = {"SPROF_CLOCK": "wall", "SPROF_QUIET": 1}


def seconds_of(profile, process):
    return sum(stack["weight_ns"] for stack in profile.stacks if stack["process"] == process) / 1e9


def test_a_killed_child_does_not_wait_on_until_its_parent_ends():
    _, profile = record("sh", "-c", "tail -f /dev/null & sleep 0.5; kill -9 $!; wait; sleep 2",
                        options=("--clock", "wall"))
    assert 0.1 < seconds_of(profile, "tail") < profile.json["wall_ns"] / 1e9 - 1.9


@pytest.mark.parametrize("way_in", [record, preloaded])
def test_nor_does_an_orphan(way_in):
    way_in("sh", "-c", "pid=$(tail -f /dev/null >&2 & echo $!); sleep 0.3; kill -9 $pid; sleep 0.6",
           env=WALL)
    profile = Profile()
    assert 0.05 < seconds_of(profile, "tail") < profile.json["wall_ns"] / 1e9 - 0.4


@pytest.mark.parametrize("signal, temporary", [("KILL", "/var/tmp"), ("TERM", "/dev/shm")])
def test_a_hung_program_that_is_killed_shows_where_it_hung(signal, temporary):
    """Also after it has used a robust mutex, on tmpfs, and in a copy."""
    program = build("cli/hangs.c")
    start = time.monotonic()
    run("timeout", "--foreground", "-s", signal, "1", "env", f"LD_PRELOAD={LIBSAMPLER}", program,
        env={**WALL, "TMPDIR": temporary}, status=None)
    longest = time.monotonic() - start
    time.sleep(0.5)
    shutil.copy("sprof.data", "copy")
    os.utime("sprof.data")
    for path in "copy", "sprof.data", shutil.copy("sprof.data", "later"):
        assert 0.3 < seconds_of(Profile(path), "hangs") <= longest
