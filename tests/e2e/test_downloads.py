"""A slow debuginfod server cannot hold a report up. The server here is a mock, on loopback."""
import http.server
import pathlib
import re
import shutil
import signal
import subprocess
import threading

import pytest
from background import Terminal, wait_until
from harness import SPROF, build, environment, preloaded, run, sprof

pytestmark = pytest.mark.reading


class Handler(http.server.BaseHTTPRequestHandler):
    """Has one file. Unless it is let go, it sends a good start and then a byte now and then."""

    def do_GET(self):
        mock = self.server
        if mock.build_id not in self.path:
            return self.send_error(404)
        mock.requests += 1
        self.send_response(200)
        self.send_header("Content-Length", str(len(mock.body)))
        self.end_headers()
        sent = len(mock.body) // 2
        try:
            self.wfile.write(mock.body[:sent])
            while not mock.let_go.wait(0.1):
                self.wfile.write(mock.body[sent:sent + 1])
                sent += 1
            self.wfile.write(mock.body[sent:])
        except OSError:
            pass

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    shutil.copy(build("cli/phases.c"), "phases")
    run("objcopy", "--only-keep-debug", "phases", "served")
    run("strip", "--strip-debug", "phases")
    preloaded("./phases", 30, env={"SPROF_RATE": 2000})
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", "phases").stdout)[1]
        mock.body = pathlib.Path("served").read_bytes() + bytes(4 << 20)
        mock.requests, mock.let_go = 0, threading.Event()
        mock.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{mock.server_port}",
                    "no_proxy": "127.0.0.1", "DEBUGINFOD_TIMEOUT": 0,
                    "DEBUGINFOD_CACHE_PATH": pathlib.Path("cache").resolve()}
        threading.Thread(target=mock.serve_forever, args=(0.02,)).start()
        yield mock
        mock.let_go.set()
        mock.shutdown()


def test_a_download_is_given_up_and_tried_again_next_time(server):
    result = sprof("report", env={**server.env, "DEBUGINFOD_TIMEOUT": 1})
    assert "early" in result.stdout and "phases.c:" not in result.stdout
    assert "given up" in result.stdout + result.stderr and server.requests == 1
    server.let_go.set()
    assert "phases.c:" in sprof("report", env=server.env).stdout


@pytest.mark.parametrize("command, status", [
    (("report",), 0),
    (("run", "-F", "2000", "sh", "-c", "./phases 30; kill -INT 0"), -signal.SIGINT)])
def test_an_interrupt_gives_the_report_without_those_symbols(server, command, status):
    with subprocess.Popen([SPROF, *command], env=environment(server.env), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          start_new_session=True) as process:
        try:
            assert "downloading" in process.stdout.readline()
            process.send_signal(signal.SIGINT)
            text = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    assert process.returncode == status and "early" in text and "interrupted" in text


def test_a_terminal_shows_the_progress(server):
    with Terminal("sh", "-c", f"trap : INT; {SPROF} report; exec sleep 100",
                  env=server.env) as terminal:
        wait_until(lambda: "2.1 of 4.2 MB" in terminal.screen(), terminal.screen)
        terminal.press("C-c")
        assert "Downloading" not in terminal.wait_for("interrupted")


def test_workers_are_not_forked_from_a_process_with_threads(server):
    """With a server to ask, there is always a thread that shows progress."""
    with subprocess.Popen([SPROF, "report"], env=environment(server.env),
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: server.requests)
            tasks = list(pathlib.Path(f"/proc/{process.pid}/task").iterdir())
            host, = " ".join((task / "children").read_text() for task in tasks).split()
            assert len(tasks) > 1 and len(list(pathlib.Path(f"/proc/{host}/task").iterdir())) == 1
            assert pathlib.Path(f"/proc/{host}/cmdline").read_text() == "sprof-symbols\0"
        finally:
            process.kill()
