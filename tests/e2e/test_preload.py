"""LD_PRELOAD into an unmodified program."""
import os
import pathlib
import shlex
import subprocess

import pytest

from harness import LIBSAMPLER, LINK_SAMPLER, Profile, environment, preloaded, run
from sampling import assert_sampled, hazard


def test_it_records_and_says_how_to_read_the_profile():
    result = preloaded(hazard("signals"), "only_work", env={"SPROF_OUTPUT": "it's 100%% é.data"})
    [line] = result.stderr.splitlines()
    advised = shlex.split(line.split(": ")[-1])
    assert advised == ["sprof", "report", os.path.abspath("it's 100% é.data")]
    assert_sampled(Profile("it's 100% é.data"), "work", 300, ())
    status = os.stat("it's 100% é.data")
    assert status.st_size < 200000 and status.st_mode & 0o077 == 0


def test_the_line_comes_though_the_program_closes_stderr_at_exit():
    assert "sprof.data" in preloaded("sort", os.devnull).stderr


def test_the_line_comes_from_the_program_that_a_wrapper_became():
    assert preloaded("sh", "-c", "exec nice true").stderr.count("sprof.data") == 1


def test_the_line_stays_out_of_a_file_that_took_stderrs_place():
    preloaded("sh", "-c", "exec 2> own; echo mine >&2")
    assert pathlib.Path("own").read_text() == "mine\n"


def test_a_closed_pipe_on_stderr_does_not_kill():
    reading, writing = os.pipe()
    os.close(reading)
    subprocess.run(["true"], env=environment({"LD_PRELOAD": LIBSAMPLER}), stderr=writing,
                   check=True, timeout=60)


def test_a_run_without_samples_says_so():
    assert "paused" in preloaded("true", env={"SPROF_PAUSED": 1}).stderr
    line = preloaded("sleep", 0.01, env={"SPROF_DURATION": "1us"}).stderr
    assert "no samples" in line and "--min-samples" in line and "-F" in line


def test_quiet_prints_nothing():
    assert preloaded("true", env={"SPROF_QUIET": 1}).stderr == ""


def test_an_earlier_profile_becomes_old():
    preloaded("true")
    earlier = pathlib.Path("sprof.data").read_bytes()
    preloaded("true")
    assert pathlib.Path("sprof.data.old").read_bytes() == earlier


@pytest.mark.parametrize("variable, value, remedy", [
    ("SPROF_RATE", "fast", "1 to 20000"), ("SPROF_RATE", "20001", "1 to 20000"),
    ("SPROF_CLOCK", "gpu", "cpu or wall"), ("SPROF_DELAY", "5", "250ms"),
    ("SPROF_MAX_SIZE", "1", "64K"), ("SPROF_OUTPUT", "no/such/folder", "another output"),
    ("SPROF_OUTPUT", "notes", "will not be replaced"), ("SPROF_OUTPUT", "a%z", "%p"),
])
def test_a_bad_value_is_named_once_and_the_program_runs(variable, value, remedy):
    pathlib.Path("notes").write_text("mine")
    result = preloaded("sh", "-c", "/bin/echo one; /bin/echo two", env={variable: value})
    [line] = result.stderr.splitlines()
    assert value in line and remedy in line and result.stdout == "one\ntwo\n"
    assert os.listdir() == ["notes"] and pathlib.Path("notes").read_text() == "mine"


def test_linking_starts_nothing_unless_an_output_is_named():
    program = hazard("signals", "-Wl,--no-as-needed", *LINK_SAMPLER)
    assert run(program, "all_blocked").stderr == "" and os.listdir() == []
    run(program, "all_blocked", env={"SPROF_OUTPUT": "linked.data"})
    assert_sampled(Profile("linked.data"), "work", 200, ())
