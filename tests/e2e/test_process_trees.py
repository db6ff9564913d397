"""Every process of a tree lands in one profile, however it starts and ends."""
import os
import resource
import shutil
import signal

import pytest

from harness import LIBSAMPLER, Profile, preloaded, record, run, sprof
from sampling import FAST, assert_sampled, hazard, in_every_mode

pytestmark = pytest.mark.hazard

WAYS_TO_START = {"fork", "_Fork", "raw fork", "clone", "vfork", "execve", "execvp", "execvpe",
                 "execl", "execlp", "execle", "fexecve", "execveat", "posix_spawn", "posix_spawnp",
                 "system", "popen", "daemon", "parent"}
DEATHS = {"_exit": 7, "abort": -signal.SIGABRT, "SIGSEGV": -signal.SIGSEGV,
          "SIGTERM": -signal.SIGTERM, "SIGKILL": -signal.SIGKILL, "Ctrl-C": -signal.SIGINT}


def assert_whole_tree(profile):
    pids = {stack["thread"]: stack["pid"] for stack in profile.through("work")}
    assert set(pids) == WAYS_TO_START and len(set(pids.values())) == len(pids)
    assert not any(process["unsampled"] for process in profile.json["processes"])


@in_every_mode
def test_every_way_to_start_a_process(mode):
    _, profile = record(hazard("processes"), "tree", options=mode)
    assert_whole_tree(profile)
    assert_sampled(profile, "work", 50 * len(WAYS_TO_START), mode)


def test_a_tree_under_a_relative_preload():
    result = preloaded(hazard("processes"), "tree",
                       env={"LD_PRELOAD": os.path.relpath(LIBSAMPLER), "SPROF_RATE": 2000})
    assert len(result.stderr.splitlines()) == 1 and os.listdir() == ["sprof.data"]
    assert_whole_tree(Profile())


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_a_script_names_each_of_its_processes(shell):
    for name in "left", "right":
        shutil.copy(hazard("signals"), name)
    preloaded(shell, "-c", "./left only_work | ./right only_work; true", env={"SPROF_RATE": 2000})
    assert {(stack["process"], os.path.basename(stack["frames"][0]["module"]))
            for stack in Profile().through("work")} == {("left", "left"), ("right", "right")}


def test_time_before_an_exec_counts_once():
    _, profile = record(hazard("processes"), "exec_chain", 100, options=FAST)
    assert profile.time_in("work") < profile.json["cpu_ns"] < profile.json["wall_ns"]


@pytest.mark.parametrize("death", DEATHS)
@pytest.mark.parametrize("way_in", ["run", "preload"])
def test_a_sudden_death_keeps_every_sample(death, way_in):
    command = hazard("processes"), "die", death
    options = {"status": DEATHS[death], "env": {"SPROF_RATE": 10000}, "preexec_fn": no_core}
    if way_in == "run":
        sprof("run", *command, **options)
    else:
        preloaded(*command, **options)
    assert_sampled(Profile(), "work", 200)


def no_core():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_child_inherits_what_its_parent_believes_of_sigprof():
    script = ("import os, signal; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF]);"
              "signal.signal(signal.SIGPROF, signal.SIG_IGN);"
              "os.execvp('env', ['env', '--list-signal-handling', 'true'])")
    command = "/usr/bin/python3", "-c", script
    assert record(*command, options=FAST)[0].stderr == run(*command).stderr != ""
