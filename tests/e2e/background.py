"""Commands that a test talks to while they run: through pipes, or in a terminal."""
import contextlib
import os
import select
import shlex
import signal
import subprocess
import time

from harness import environment, run

PATIENCE = 30


def wait_until(condition, explain=lambda: ""):
    """Returns the condition's first true value. A time-out fails."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out\n{explain()}"
        time.sleep(0.02)
    return value


def next_line(process):
    assert select.select([process.stdout], [], [], PATIENCE)[0], "timed out"
    return process.stdout.readline().decode().strip()


@contextlib.contextmanager
def started(*command, env=None):
    """Starts a command in a process group of its own, and waits for it to say "ready"."""
    with subprocess.Popen([str(word) for word in command], env=environment(env), bufsize=0,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert next_line(process) == "ready"
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class Terminal:
    """A command in a tmux server of its own."""

    def __init__(self, *command, width=100, height=24, env=None):
        self.tmux = ("tmux", "-u", "-f", os.devnull, "-S", "tmux.socket")
        run(*self.tmux, "new-session", "-d", "-x", width, "-y", height,
            shlex.join(map(str, command)), env={"SHELL": "/bin/sh", **(env or {})})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        run(*self.tmux, "kill-server", status=None)

    def press(self, *keys):
        run(*self.tmux, "send-keys", *keys)

    def screen(self):
        return run(*self.tmux, "capture-pane", "-p", "-J").stdout

    def wait_for(self, text):
        return wait_until(lambda: text in (screen := self.screen()) and screen, self.screen)


def shell(**options):
    """An interactive bash with job control, whose prompt is "prompt>"."""
    terminal = Terminal("env", "PS1=prompt>", "HISTFILE=", "bash", "--norc", **options)
    terminal.wait_for("prompt>")
    return terminal
