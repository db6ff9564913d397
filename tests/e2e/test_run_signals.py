"""`sprof run` stands in for its command: towards signals, descriptors and job control."""
import os
import pathlib
import signal

import pytest
from background import next_line, shell, started, wait_until
from harness import SPROF, Profile, build, record, run, sprof

SIGNALS = [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1,
           signal.SIGRTMIN + 1]


def children_of(pid):
    return pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def has_its_witness(pid):
    return run("ls", "-l", f"/proc/{pid}/fd", status=None).stdout.count("socket:") == 1


@pytest.mark.parametrize("status", [0, 1, 42, 125, 255])
def test_the_status_is_the_commands(status):
    record("sh", "-c", f"exit {status}", status=status)


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL, signal.SIGTERM,
                                    signal.SIGINT, signal.SIGPIPE])
def test_a_death_by_signal_is_repeated_after_the_profile_is_kept(number):
    _, profile = record("sh", "-c", f"{build('cli/phases.c')} 100; kill -{number:d} $$",
                        status=-number)
    assert profile.samples_in("early") > 0


def test_we_dump_no_core_of_our_own():
    script = f"ulimit -c $(ulimit -Hc); exec {SPROF} run -q sh -c 'ulimit -c 0; kill -SEGV $$'"
    pid = os.spawnv(os.P_NOWAIT, "/bin/sh", ["sh", "-c", script])
    _, status = os.waitpid(pid, 0)
    assert os.WTERMSIG(status) == signal.SIGSEGV and not os.WCOREDUMP(status)


def test_mask_dispositions_and_descriptors_are_as_they_came():
    def unusual_start():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        for number in signal.SIGCHLD, signal.SIGHUP:
            signal.signal(number, signal.SIG_IGN)
        os.close(0)
    for look in (["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        with open(os.devnull) as extra:
            options = {"preexec_fn": unusual_start, "pass_fds": [extra.fileno()]}
            assert sprof("run", *look, **options).stdout == run(*look, **options).stdout


def test_a_closed_stderr_does_not_end_up_in_the_profile():
    sprof("run", build("cli/phases.c"), 50, preexec_fn=lambda: os.close(2))
    assert Profile().samples > 0


def test_the_reader_notices_when_the_command_closes_its_output():
    with started(SPROF, "run", "sh", "-c", "echo ready; exec sleep 600 >&-") as process:
        assert next_line(process) == ""
        assert process.poll() is None


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(send):
    with started(SPROF, "run", "-q", build("cli/listener.c")) as process:
        # The child that starts the witness lives for a moment beside the command.
        wait_until(lambda: has_its_witness(process.pid) and len(children_of(process.pid)) == 1,
                   lambda: children_of(process.pid))
        for number in SIGNALS * 2:
            send(process.pid, number)
            assert next_line(process) == f"{number:d}"
            wait_until(lambda: "ShdPnd:\t0000000000000000" in
                       pathlib.Path(f"/proc/{process.pid}/status").read_text())
        process.send_signal(signal.SIGUSR2)
        assert process.communicate(timeout=60) == (b"", b"") and process.returncode == 0


def test_a_signal_ends_a_series_even_if_the_command_takes_it_well():
    with started(SPROF, "run", "-q", "--repeat", 100, build("cli/listener.c")) as process:
        process.terminate()
        next_line(process)
        process.send_signal(signal.SIGUSR2)
        assert b"interrupted" in process.communicate(timeout=60)[1]
    assert len(Profile().json["runs"]) == 1


def test_the_samples_outlive_our_own_sudden_death():
    with started(SPROF, "run", build("cli/phases.c")):
        seen = wait_until(lambda: Profile().samples)
    assert Profile().samples >= seen


def test_ctrl_z_and_ctrl_c_in_a_terminal():
    with shell(height=60) as terminal:
        terminal.press(f"{SPROF} run {build('cli/phases.c')}", "Enter")
        terminal.wait_for("ready")
        wait_until(lambda: Profile().samples > 10)
        terminal.press("C-z")
        terminal.wait_for("Stopped")
        terminal.press("fg", "Enter")
        seen = Profile().samples
        wait_until(lambda: Profile().samples > seen + 10)
        terminal.press("C-c")
        assert "early" in terminal.wait_for("profile in sprof.data")
        terminal.press("echo status $?", "Enter")
        terminal.wait_for("status 130")


def test_ctrl_c_in_a_terminal_arrives_once():
    with shell() as terminal:
        # A terminal sends the signal before it echoes the key, so the two would come in any order.
        terminal.press(f"stty -echo; {SPROF} run -q {build('cli/listener.c')}", "Enter")
        terminal.wait_for("ready")
        terminal.press("C-c")
        terminal.wait_for("ready\n2\n")
        terminal.press("C-\\")
        assert terminal.wait_for("\n3\n").split("ready")[1].split() == ["2", "3"]
        # The hangup at the end of the test is a signal that the listener would only count.
        os.kill(Profile().json["processes"][0]["pid"], signal.SIGUSR2)
