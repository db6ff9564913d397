"""The perf engine where it is refused, and on processes and files that are not as they seem."""
import os
import pathlib
import re
import shutil
import signal
import subprocess

import pytest
from background import started, wait_until
from harness import PROGRAMS, SPROF, Profile, build, record, run, sprof
from outside import (MS, UNPRIVILEGED, attached, finish, needs_paranoid_2, needs_perf, needs_root,
                     open_folder, plugin, sample, target)

pytestmark = needs_perf
__all__ = ["open_folder"]
PERF_MAP = "10000000 10 made_at_run_time"


@pytest.fixture
def earlier_profile():
    record("true")
    before = pathlib.Path("sprof.data").read_bytes()
    yield
    assert pathlib.Path("sprof.data").read_bytes() == before


@pytest.fixture
def idle():
    with started(target(), "busy", 1) as process:
        yield process


def test_what_is_no_living_process_is_explained(earlier_profile):
    with started(target(), "waits") as threaded, subprocess.Popen(["true"]) as zombie:
        os.waitid(os.P_PID, zombie.pid, os.WEXITED | os.WNOWAIT)
        thread, *_ = set(os.listdir(f"/proc/{threaded.pid}/task")) - {str(threaded.pid)}
        for command in "attach", "top":
            assert "no process 4194305" in sprof(command, 4194305, status=1).stderr
            assert "zombie" in sprof(command, zombie.pid, status=1).stderr
        assert f"its process, {threaded.pid}" in sprof("attach", thread, status=1).stderr
    assert "no process id" in sprof("attach", "redis", status=2).stderr
    assert "sprof attach PID" in sprof("run", "-p", 1, status=125).stderr


def test_a_process_that_ends_at_once(earlier_profile, idle):
    with attached(idle.pid, "-F", 1) as profiler:
        idle.kill()
        assert "ended before its first sample" in profiler.communicate()[1]
        assert profiler.returncode == 1


@pytest.mark.skipif(any(pathlib.Path("/sys/bus/event_source/devices").glob("cpu*")),
                    reason="this machine has hardware counters")
def test_an_event_that_the_machine_lacks(earlier_profile, idle):
    assert "no counter for cycles" in sprof("attach", "--event=cycles", idle.pid, status=1).stderr
    assert "no counter for cycles" in sprof("run", "--event=cycles", "true", status=125).stderr


@pytest.mark.parametrize("how", ["error", "kill"])
def test_a_filter_is_named_and_the_program_still_runs(earlier_profile, idle, how):
    refusing = "env", "-u", "INVOCATION_ID", build("outside/refusing.c"), how, SPROF
    assert re.search("seccomp filter.*--cap-add PERFMON",
                     run(*refusing, "attach", idle.pid, status=1).stderr)
    static = build("cli/runs_arguments.c", "-static")
    assert re.search("seccomp filter.*\n.*runs unsampled",
                     run(*refusing, "run", static, status=7).stderr)
    assert "runs unsampled" in run(*refusing, "run", "--event=page-faults", "true").stderr
    result = run(*refusing, "run", "--engine=perf", "-o", "other", target(), "executed")
    assert "signal engine instead" in result.stderr and Profile("other").samples_in("after_exec")


def test_debians_setting_is_named(earlier_profile):
    pathlib.Path("setting").write_text("3\n")
    script = "mount --bind setting /proc/sys/kernel/perf_event_paranoid && exec \"$@\""
    result = run("unshare", "-rm", "sh", "-c", script, "sh", "unshare", "--map-user=1000",
                 build("outside/refusing.c"), "paranoid", SPROF, "run",
                 build("cli/runs_arguments.c", "-static"), status=7)
    assert re.search("paranoid is 3.*sudo sysctl kernel.perf_event_paranoid=2", result.stderr)


@needs_root
@needs_paranoid_2
def test_the_command_that_a_user_is_given_works(open_folder, idle):
    with started(*UNPRIVILEGED, "./target", "busy", 1) as own:
        for arguments, cause in ((idle.pid,), "another user"), (("--clock=wall", own.pid), "is 2"):
            refusal = run(*UNPRIVILEGED, "./sprof", "attach", "--duration=10ms", "-o", "a b",
                          *arguments, status=1).stderr
            assert cause in refusal and not os.path.exists("a b")
            run("sh", "-c", refusal.partition("sudo ")[2])
            os.remove("a b")


@needs_paranoid_2
def test_a_library_that_an_upgrade_has_deleted(open_folder):
    with started(*UNPRIVILEGED, "./target", "library", "./plugin.so") as process:
        os.remove("plugin.so")
        with attached(process.pid, "-F", 2000, sprof=(*UNPRIVILEGED, "./sprof")) as profiler:
            process.send_signal(signal.SIGUSR1)
            finish(profiler)
    assert Profile().time_in("main") == pytest.approx(100 * MS, rel=0.1)


def test_a_library_that_is_cut_short_under_us():
    shutil.copy(plugin(), "plugin.so")
    profile = sample(target(), "cut-library", "./plugin.so")
    assert profile.time_in("burn") == pytest.approx(100 * MS, rel=0.1)


def sample_in_container(set_up, user=()):
    """The target is process 1 of a root folder of its own, where it is /usr/bin/true."""
    os.mkdir("root")
    script = f"""mount -t tmpfs none root; mkdir -p root/usr/bin root/tmp
                 cp {target("-static")} root/usr/bin/true; cd root; {set_up}
                 exec chroot {" ".join(user)} . /usr/bin/true generated"""
    with started("unshare", "-mpf" if user else "-rmpf", "sh", "-ec", script) as container:
        pid = int(wait_until(lambda: run("pgrep", "-P", container.pid).stdout))
        with attached(pid, "-F", 2000) as profiler:
            os.kill(pid, signal.SIGUSR1)
            finish(profiler)
    return Profile()


def test_a_container_is_read_by_its_own_files():
    profile = sample_in_container(f"echo {PERF_MAP} >tmp/perf-1.map")
    assert profile.time_in("in_new_thread") == pytest.approx(100 * MS, rel=0.1)
    assert profile.samples_in("made_at_run_time") > 0


@needs_root
@pytest.mark.parametrize("set_up", ["ln -s $OLDPWD/private tmp/perf-1.map",
                                    "mkfifo tmp/perf-1.map",
                                    "mv tmp old; ln -s $OLDPWD tmp"])
def test_root_does_not_read_its_own_files_for_a_target(set_up):
    for name in "private", "perf-1.map":
        pathlib.Path(name).write_text(PERF_MAP + "\n")
    profile = sample_in_container(set_up, user=["--userspec=65534:65534"])
    assert profile.samples_in("in_new_thread") > 0 == profile.samples_in("made_at_run_time")


@needs_root
@pytest.mark.parametrize("owner, is_shown", [(0, False), (65533, False), (65534, True)])
def test_root_shows_only_the_source_that_a_programs_owner_could_read(open_folder, owner, is_shown):
    source = pathlib.Path(shutil.copy(PROGRAMS / "outside/target.c", "private.c"))
    run("gcc", "-O2", "-g", "-D_GNU_SOURCE", source, "-o", "theirs")
    os.chown("theirs", 65534, 65534)
    os.chown(source, owner, owner)
    source.chmod(0o600)
    report = sample(*UNPRIVILEGED, "./theirs", "busy", 50).report
    assert "private.c:" in report
    for text in report, sprof("report").stdout, sprof("annotate", status=None).stdout:
        assert ("i < 200000" in text or "sink += i" in text) == is_shown
