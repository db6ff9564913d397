"""`sprof ctl` and `sprof top`, on programs that are running."""
import os
import signal
import sys
import time

import pytest
from background import Terminal, shell, started, wait_until
from harness import LIBSAMPLER, SPROF, Profile, build, run, sprof

pytestmark = pytest.mark.reading


def can_open_mappings():
    return os.access("/proc/self/map_files/" + os.listdir("/proc/self/map_files")[0], os.R_OK)


@pytest.fixture(params=["run", "preload"])
def service(request):
    """A busy program that is being recorded into sprof.data. SIGUSR1 moves it on."""
    program = build("cli/phases.c")
    command, env = {"run": ([SPROF, "run", "-q", program], {}),
                    "preload": ([program], {"LD_PRELOAD": LIBSAMPLER})}[request.param]
    with started(*command, env=env) as process:
        wait_until(lambda: Profile().samples > 20)
        yield process


def test_pause_and_resume(service):
    assert sprof("ctl", service.pid, "pause").stderr == ""
    assert "already" in sprof("ctl", service.pid, "pause").stderr
    service.send_signal(signal.SIGUSR1)
    time.sleep(0.3)
    assert Profile().samples_in("late") == 0
    assert "paused" in sprof("top", service.pid).stdout
    sprof("ctl", service.pid, "resume")
    wait_until(lambda: Profile().samples_in("late"))


def test_peek_prints_the_report_so_far(service):
    report = sprof("ctl", service.pid, "peek", "--flat").stdout
    assert "phases.c:" in report and "early" in report
    assert service.poll() is None


def test_top_shows_only_the_last_moments(service):
    first = sprof("top", service.pid).stdout
    assert "early" in first and "phases.c:" in first and "sink += 1;" in first
    service.send_signal(signal.SIGUSR1)
    tables = sprof("top", "-n", 4, "--interval=400ms", "--window=300ms", service.pid).stdout
    assert tables.count("Last 300 ms") == 4
    last = tables.split("Last")[-1]
    assert "late" in last and "early" not in last


def test_top_in_a_terminal_follows_the_program_and_ends_with_it():
    with started(SPROF, "run", "-q", build("cli/phases.c")) as service, shell() as terminal:
        terminal.press(f"{SPROF} top --interval 200ms {service.pid}; echo status $?", "Enter")
        assert "prompt>" not in terminal.wait_for("early")
        service.send_signal(signal.SIGUSR1)
        terminal.wait_for("sink -= 2")
        terminal.press("f")
        wait_until(lambda: "phases.c:" not in terminal.screen())
        service.send_signal(signal.SIGUSR1)
        assert "has ended" in terminal.wait_for("status 0")


@pytest.mark.parametrize("key", ["q", "C-c"])
def test_top_gives_the_terminal_back(key):
    with started(SPROF, "run", "-q", build("cli/phases.c")) as service:
        script = f"a=$(stty -g); {SPROF} top {service.pid}; [ $a = $(stty -g) ] && echo same; cat"
        with Terminal("sh", "-c", f"trap : INT; {script}", width=40, height=8) as terminal:
            terminal.wait_for("early")
            terminal.press(key)
            assert terminal.wait_for("same").strip() == "same"


def test_top_shows_waits_in_wall_mode():
    with started(SPROF, "run", "--clock=wall", "sh", "-c", "echo ready; exec sleep 600") as service:
        assert "nanosleep" in sprof("top", "--all", service.pid).stdout


@pytest.mark.parametrize("arguments, status, words", [
    (["ctl", os.getpid(), "pause"], 1, "has not loaded the sampler"),
    (["top", 2 ** 31 - 1], 1, "no process"),
    (["top", "nginx"], 2, "no process id"),
    (["top"], 2, "one process id"),
    (["ctl", 1], 2, "pause|resume|peek"),
    (["ctl", 1, "stop"], 2, "pause|resume|peek"),
])
def test_refusals_name_the_remedy(arguments, status, words):
    assert words in sprof(*arguments, status=status).stderr


def test_a_run_that_is_only_starting_is_waited_for():
    script = (f"(sleep 0.2; exec {SPROF} run -q --paused sleep 600) & "
              f"{SPROF} ctl $! pause; kill $!; wait")
    assert "paused already" in run("sh", "-c", script).stderr


def test_a_recording_in_memory_is_reached_by_root_and_explained_to_others():
    start = (f"import ctypes; ctypes.CDLL('{LIBSAMPLER}').sprof_start(None); "
             "print('ready', flush=True)\nwhile True: pass")
    with started(sys.executable, "-c", start) as service:
        result = sprof("top", "--all", service.pid, status=None)
    assert "EvalFrame" in result.stdout or "records into memory" in result.stderr
    assert result.returncode == (0 if can_open_mappings() else 1)
