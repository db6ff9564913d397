"""Attaching to tests/programs/outside/target.c, as this user and as one without privileges."""
import contextlib
import os
import pathlib
import select
import shutil
import signal
import subprocess
import tempfile

import pytest
from background import PATIENCE, started
from harness import SPROF, Profile, build, environment

IS_ROOT = os.geteuid() == 0
PARANOID = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
UNPRIVILEGED = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if IS_ROOT else ()
NO_LINE = "[kernel time, no line known]"
MS = 1e6

needs_perf = pytest.mark.skipif(not IS_ROOT and PARANOID > 2, reason="perf events are forbidden")
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
needs_paranoid_2 = pytest.mark.skipif(PARANOID != 2, reason="needs the kernel's default setting")


def target(*flags):
    return build("outside/target.c", *flags)


def plugin():
    return build("outside/plugin.c", "-shared", "-fPIC")


@pytest.fixture
def open_folder(monkeypatch):
    """A working folder that any user may write to, with sprof and the target in it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        monkeypatch.chdir(folder)
        for program in SPROF, target(), plugin():
            shutil.copy(program, folder)
        yield


@contextlib.contextmanager
def attached(pid, *options, sprof=(SPROF,)):
    """Yields sprof once it is sampling."""
    with subprocess.Popen([*map(str, (*sprof, "attach", *options, pid))], env=environment(),
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as profiler:
        try:
            assert select.select([profiler.stderr], [], [], PATIENCE)[0]
            assert "sampling process" in (line := profiler.stderr.readline()), line
            yield profiler
        finally:
            profiler.kill()


def finish(profiler):
    """Waits for sprof's end, and returns its report."""
    report, notes = profiler.communicate(timeout=120)
    assert profiler.returncode == 0, notes
    return report


def sample(*command, options=("-F", 2000), sprof=(SPROF,)):
    """Attaches to a target, lets it run to its end, and gives the profile, with `report` and the
    target's `output`."""
    with started(*command) as process, attached(process.pid, *options, sprof=sprof) as profiler:
        process.send_signal(signal.SIGUSR1)
        report = finish(profiler)
        profile = Profile("sprof.data")
        profile.report, profile.output = report, process.stdout.read().decode()
    return profile


def weight_in(profile, function):
    return sum(stack["weight"] for stack in profile.through(function))
