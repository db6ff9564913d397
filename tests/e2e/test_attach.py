"""The perf engine: what it finds in a process, and that the process does not notice."""
import os
import pathlib
import re
import signal

import pytest
from background import next_line, started, wait_until
from harness import BUILD, ROOT, Profile, record, run, sprof
from outside import (MS, NO_LINE, UNPRIVILEGED, attached, finish, needs_paranoid_2, needs_perf,
                     needs_root, open_folder, plugin, sample, target, weight_in)

pytestmark = needs_perf
__all__ = ["open_folder"]
EVERYWHERE = ("in_old_thread in_old_child in_new_thread in_new_child after_exec in_plugin").split()


def assert_whole_tree(profile):
    """A user's small buffers can overflow on a loaded machine, but then the loss is counted."""
    lost_ns = profile.json["lost"] * profile.weight_ns / profile.samples
    for function in EVERYWHERE:
        assert max(0, 90 * MS - lost_ns) < profile.time_in(function) < 110 * MS, function
    assert profile.weight_ns + lost_ns == pytest.approx(600 * MS, rel=0.05)
    assert profile.json["cpu_ns"] == pytest.approx(600 * MS, rel=0.03)
    assert profile.samples_by("end")["complete"] >= 0.99 * profile.samples


def test_threads_children_and_libraries_old_and_new():
    profile = sample(target(), "tree", plugin())
    assert_whole_tree(profile)
    assert re.search(r"Hottest lines\n.*target.c:\d+ +(sink \+= i|for \(int i)", profile.report)
    assert any(each["command"].endswith(" executed") for each in profile.json["processes"])


@needs_paranoid_2
def test_the_same_without_privileges(open_folder):
    assert_whole_tree(sample(*UNPRIVILEGED, "./target", "tree", "./plugin.so",
                             sprof=(*UNPRIVILEGED, "./sprof")))


def test_the_process_notices_nothing_even_if_sprof_is_killed():
    def state(pid):
        status = pathlib.Path(f"/proc/{pid}/status").read_text()
        return (re.findall(r"^(?:Sig(?!Q|Blk)|Shd|Tracer|Threads).*", status, re.M),
                os.listdir(f"/proc/{pid}/fd"), pathlib.Path(f"/proc/{pid}/maps").read_text())

    with started(target(), "fragile") as process:
        before = state(process.pid)
        with attached(process.pid, "-F", 4000) as profiler:
            process.send_signal(signal.SIGUSR1)
            assert next_line(process) == "0 interrupted" and next_line(process) == "ready"
            profiler.kill()
        assert state(process.pid) == before
        assert Profile("sprof.data").samples_in("spin_for_ever") > 0
        assert "still being recorded" not in sprof("report").stderr
        assert not sprof("attach", "-q", "--duration=1ms", process.pid).stderr


def test_stacks_are_whole_up_to_the_copy_and_marked_beyond_it():
    """At this rate the copy shrinks to fit the shallow start, and must grow again."""
    profile = sample(target(), "depths", options=("-F", 10000))
    depths = {}
    for stack in profile.through("burn"):
        depth = sum(frame["function"] == "descend" for frame in stack["frames"])
        is_rooted = any(frame["function"] == "main" for frame in stack["frames"])
        assert is_rooted == (stack["end"] == "complete")
        assert depth in (2, 128) if is_rooted else stack["end"] == "copy_ended"
        depths[depth if is_rooted else None] = depths.get(depth if is_rooted else None, 0) + \
            stack["samples"]
    assert depths[128] > depths[2] > 0 and depths[None] > 0
    assert "copies at most 64 KB" in profile.report


def test_a_page_that_was_never_touched_cuts_only_the_first_stacks():
    profile = sample(target(), "untouched")
    assert profile.samples_in("main") > profile.samples / 2


@needs_root
def test_kernel_frames_fold_into_the_line_that_called():
    profile = sample(target(), "kernel")
    assert profile.time_in("copy_zeros") == pytest.approx(200 * MS, rel=0.1)
    assert re.search(r"target.c:\d+ .*→ read \(read_zero", profile.report)
    assert {stack["mode"] for stack in profile.through("read_zero")} == {"syscall"}
    assert not re.search(r"ffffffff[0-9a-f]{8}|184467\d{14}", str(profile.json))


@needs_paranoid_2
def test_without_permission_kernel_time_is_counted_and_has_no_line(open_folder):
    profile = sample(*UNPRIVILEGED, "./target", "kernel", sprof=(*UNPRIVILEGED, "./sprof"))
    assert profile.time_in("in_new_thread") == pytest.approx(100 * MS, rel=0.1)
    assert profile.time_in(NO_LINE) == pytest.approx(200 * MS, rel=0.1)
    assert profile.weight_ns == pytest.approx(300 * MS, rel=0.03) and NO_LINE in profile.report


@needs_root
def test_wall_time_of_short_waits_and_of_threads_that_never_wake():
    profile = sample(target(), "waits", options=("--clock", "wall", "-F", 2000))
    states = {"never_gets_lock": "lock", "never_gets_input": "io", "never_wakes": "sleep"}
    for function, state in states.items():
        longest = max(profile.through(function), key=lambda stack: stack["weight"])
        assert longest["state"] == state
        assert profile.time_in(function) == pytest.approx(profile.time_in("main"), rel=0.2)
    assert profile.time_in("nap") == pytest.approx(float(profile.output) * MS, rel=0.1)


@needs_root
def test_waiting_for_a_core_is_no_io():
    core = min(os.sched_getaffinity(0))
    profile = sample("taskset", "-c", core, target(), "tree", plugin(), options=("--clock", "wall"))
    states = {stack["state"] for stack in profile.through("burn")}
    assert states == {"running", "runnable"}


def test_page_faults_by_line():
    profile = sample(target(), "faults", options=("--event", "page-faults"))
    assert (profile.json["measure"], profile.json["unit"]) == ("page-faults", "count")
    assert weight_in(profile, "touch_few") == pytest.approx(30 * 1009, rel=0.05)
    assert weight_in(profile, "touch_many") == pytest.approx(30 * 3027, rel=0.05)
    assert re.search(r"Hottest lines\n +(99|100)\.\d% .*target.c:\d+ .*/\* faults \*/",
                     profile.report)


@needs_root
def test_context_switches_by_line():
    profile = sample(target(), "waits", options=("--event", "context-switches"))
    assert weight_in(profile, "nap") == pytest.approx(500, rel=0.1)


def test_threads_shorter_than_a_period_are_sampled():
    profile = sample(target(), "short-threads", options=())
    assert 500 * MS < profile.time_in("briefly") < 1200 * MS
    assert profile.json["cpu_ns"] > 900 * MS


def test_threads_that_start_during_the_attach_count_once():
    with started(target(), "crowd") as process:
        sprof("attach", "-q", "-F", 5000, "--duration", "500ms", process.pid)
    profile = Profile()
    assert len(profile.json["threads"]) > 1000
    assert 0.6 < profile.weight_ns / profile.json["cpu_ns"] < 1.05


def test_samples_that_found_no_room_are_counted_and_not_taken_for_kernel_time():
    with started(target(), "busy", 400) as process, attached(process.pid, "-F", 4000) as profiler:
        profiler.send_signal(signal.SIGSTOP)
        process.send_signal(signal.SIGUSR1)
        process.wait()
        profiler.send_signal(signal.SIGCONT)
        assert "samples were lost" in finish(profiler)
    profile = Profile()
    assert profile.json["losses"]["overrun"] > 500 and profile.samples_in(NO_LINE) < 10
    assert profile.samples + profile.json["lost"] == pytest.approx(1600, rel=0.1)


def test_duration_rotation_pauses_and_top():
    with started(target(), "busy", 1e6) as process:
        process.send_signal(signal.SIGUSR1)
        sprof("attach", "-q", "-F", 2000, "--duration", "700ms", "--rotate", "200ms", process.pid)
        files = sorted(pathlib.Path().glob("sprof.data.0*"))
        whole = Profile(*files)
        assert len(files) >= 2 and whole.json["wall_ns"] == pytest.approx(700 * MS, rel=0.01)
        assert whole.weight_ns == pytest.approx(whole.json["cpu_ns"], rel=0.1)

        with attached(process.pid, "--paused") as profiler:
            assert "target.c" not in sprof("ctl", profiler.pid, "peek").stdout
            sprof("ctl", profiler.pid, "resume")
            wait_until(lambda: "target.c" in sprof("ctl", profiler.pid, "peek").stdout)
            profiler.send_signal(signal.SIGINT)
            assert "Hottest lines" in finish(profiler)
        assert re.search(r"% +target.c:\d+ +burn", sprof("top", process.pid).stdout)
        assert process.poll() is None


@pytest.mark.parametrize("compiler, flags, reason", [
    ("gcc", ["-static"], "is statically linked"),
    ("gcc", ["-static-pie"], "is statically linked"),
    ("musl-gcc", [], "is linked with musl"),
    ("musl-gcc", ["-static"], "is statically linked"),
])
def test_run_takes_the_engine_for_programs_that_cannot_load_the_sampler(compiler, flags, reason):
    run(compiler, "-O2", "-g", *flags, ROOT / "tests/programs/cli/brief.c", "-DMILLISECONDS=100",
        "-o", "app")
    result, profile = record("./app", options=("-F", 2000))
    assert f"./app {reason}, so it is sampled from outside" in result.stderr
    assert profile.samples_in("main") >= 0.9 * profile.samples >= 150


def test_a_static_programs_c_library_folds_into_its_lines():
    pathlib.Path("app.c").write_text(
        "#include <stdio.h>\nchar text[99];\nint main(void) {\n"
        "for (int i = 0; i < 1000000; i++) snprintf(text, 99, \"%d\", i); }\n")
    run("gcc", "-O2", "-g", "-static", "app.c", "-o", "app")
    report = sprof("run", "-F", 4000, "./app").stderr
    assert re.search(r"Hottest lines\n +(9\d|100)\.\d% +app.c:4 .*→ snprintf", report)


def test_run_samples_pure_go():
    pathlib.Path("main.go").write_text(
        "package main\nvar sum int\n//go:noinline\n"
        "func add(n int) { for i := 0; i < n; i++ { sum += i } }\n"
        "func main() { for i := 0; i < 4e5; i++ { add(1000) } }\n")
    env = {"GOCACHE": BUILD / "programs" / "go-cache", "GOFLAGS": "", "CGO_ENABLED": 0}
    run("go", "build", "main.go", env=env, timeout=600)
    _, profile = record("./main", options=("-F", 4000))
    assert profile.samples_in("runtime.main") > 0.8 * profile.samples
    assert profile.samples_in("main.add") > 0


def test_the_engine_takes_a_whole_tree_and_leaves_it_as_it_was():
    script = f"ulimit -n; ls /proc/self/fd; env; {target('-static')} executed; exit 3"
    result, profile = record("sh", "-c", script, options=("--engine=perf", "-F", 2000), status=3)
    assert result.stdout == run("sh", "-c", script, status=3).stdout
    assert profile.time_in("after_exec") == pytest.approx(100 * MS, rel=0.1)


def test_a_process_that_outlives_the_command_is_named():
    result, _ = record("sh", "-c", "sleep 2 >/dev/null 2>&1 & echo $!", options=["--engine=perf"])
    assert f"sprof attach {result.stdout.strip()}'" in result.stderr


def test_redis_under_load_adds_up_to_the_kernels_total():
    def cpu_ns(pid):
        return sum(int(path.read_text().split()[0])
                   for path in pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat"))

    server = "echo ready; exec redis-server --port 0 --unixsocket socket --save '' >/dev/null"
    with started("sh", "-c", server) as redis:
        wait_until(lambda: os.path.exists("socket"))
        with attached(redis.pid, "-F", 2000) as profiler:
            before_ns = cpu_ns(redis.pid)
            run("redis-benchmark", "-s", "socket", "-n", 40000, "-t", "set,get", "-q")
            used_ns = cpu_ns(redis.pid) - before_ns
            profiler.send_signal(signal.SIGINT)
            finish(profiler)
    profile = Profile()
    assert profile.json["cpu_ns"] == pytest.approx(used_ns, rel=0.03)
    assert profile.weight_ns == pytest.approx(used_ns, rel=0.03)
    assert profile.samples_by("end")["complete"] >= 0.99 * profile.samples
    assert profile.samples_in("processCommand") > 0
