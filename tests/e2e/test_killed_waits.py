"""In wall mode, the wait of a process that is killed lasts until its death, and no longer."""
import pathlib
import shutil
import tempfile
import time

import pytest

from harness import BUILD, LIBSAMPLER, Profile, record, run


def seconds_of(profile, process):
    return sum(stack["weight_ns"] for stack in profile.stacks if stack["process"] == process) / 1e9


def test_a_killed_child_does_not_wait_on_until_its_parent_ends():
    _, profile = record("sh", "-c", "tail -f /dev/null & sleep 0.5; kill -9 $!; wait; sleep 2",
                        options=("--clock", "wall"))
    assert 0.1 < seconds_of(profile, "tail") < profile.json["wall_ns"] / 1e9 - 1.9


@pytest.fixture
def folder_on_disk():
    """tmpfs does not keep the time of a death."""
    for parent in ".", BUILD, "/var/tmp":
        if run("stat", "-f", "-c", "%T", parent).stdout.strip() != "tmpfs":
            break
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield pathlib.Path(folder)


@pytest.mark.parametrize("signal", ["KILL", "TERM"])
def test_a_hung_program_that_is_killed_shows_where_it_hung(signal, folder_on_disk):
    output = folder_on_disk / "hung.data"
    start = time.monotonic()
    run("timeout", "--foreground", "-s", signal, "1", "env", f"LD_PRELOAD={LIBSAMPLER}",
        "SPROF_CLOCK=wall", "SPROF_MAX_SIZE=1M", f"SPROF_OUTPUT={output}", "sleep", "100",
        status=None)
    longest = time.monotonic() - start
    time.sleep(0.5)
    for path in output, shutil.copy2(output, folder_on_disk / "with-times.data"):
        assert 0.3 < seconds_of(Profile(path), "sleep") <= longest
    assert seconds_of(Profile(shutil.copy(output, "without-times.data")), "sleep") <= longest
