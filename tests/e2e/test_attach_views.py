"""Views of what the perf engine records, whose stacks end in the kernel's frames."""
import re
import signal

from background import next_line, started, wait_until
from harness import SPROF, Profile, build, run, sprof
from outside import attached, finish, needs_paranoid_2, needs_perf, needs_root, target


@needs_root
def test_only_a_wait_for_work_is_idle():
    sprof("run", "-q", "--engine", "perf", "--clock", "wall", build("outside/convoy.c"))
    parts = sprof("report", "--width", 200).stdout.split("\n\n")
    idle, = [part for part in parts if part.startswith("Idle threads")]
    assert "listen_in_vain" in idle and "take_turns" not in idle
    assert "pthread_mutex_lock" in parts[-1].splitlines()[1]
    assert "perf engine cannot see" in sprof("report", "--locks", status=None).stderr


@needs_root
def test_a_switch_is_not_both_running_and_waiting():
    with started(build("outside/rally.c")) as process:
        sprof("attach", "-q", "--clock", "wall", "-F", 2000, "--duration", "400ms", process.pid)
    profile = Profile()
    assert 0 < profile.weight_ns < 1.02 * 2 * profile.json["wall_ns"]


@needs_perf
def test_a_pause_counts_from_its_moment_however_late_the_engine_sees_it():
    with started(target(), "fragile") as process, attached(process.pid) as profiler:
        wait_until(lambda: "spin_for_ever" in sprof("ctl", profiler.pid, "peek").stdout)
        profiler.send_signal(signal.SIGSTOP)
        sprof("ctl", profiler.pid, "pause")
        process.send_signal(signal.SIGUSR1)
        assert next_line(process) == "0 interrupted"
        profiler.send_signal(signal.SIGCONT)
        profiler.send_signal(signal.SIGINT)
        finish(profiler)
    assert Profile().samples_in("fragile") < 3


@needs_perf
def test_top_of_an_event_counts_events_and_not_cores():
    with started(target(), "busy", 1) as process:
        shown = sprof("top", "--measure", "page-faults", "--interval", "10ms", process.pid).stdout
    assert re.search(r"^Last .*, \d+ page faults$", shown, re.M)


@needs_root
def test_the_proc_of_another_pid_namespace_is_not_believed():
    for command in ("attach", 1), ("top", 1), ("run", "--engine", "perf", "true"):
        refusal = run("unshare", "--pid", "--fork", SPROF, *command, status=None).stderr
        assert "/proc does not show the processes of this pid namespace" in refusal


@needs_root
@needs_paranoid_2
def test_root_of_a_user_namespace_is_not_sent_for_a_capability():
    refusal = run("unshare", "-r", SPROF, "run", "--event", "context-switches", "true").stderr
    assert "on the host, this allows it: sudo sysctl kernel.perf_event_paranoid=1" in refusal


@needs_root
@needs_paranoid_2
def test_a_user_is_told_that_events_in_the_kernel_are_left_out():
    command = SPROF, "run", "--event", "page-faults", "true"
    assert "only the page faults in user code" in run("unshare", "-r", *command).stderr
    assert "in user code" not in run(*command).stderr


@needs_root
def test_each_kind_of_idle_wait_at_one_line_has_its_own_row():
    rows = r"1 thread .*await_work .*I/O.* poll", r"1 thread .*await_work .*lock.* sem_wait"

    def shows_both():
        report = sprof("ctl", profiler.pid, "peek", "--width", 200).stdout
        return all(re.search(row, report) for row in rows)

    with started(build("outside/two_waits.c")) as process, \
            attached(process.pid, "--clock", "wall") as profiler:
        wait_until(shows_both)


def test_a_barrier_that_is_built_on_a_condition_is_not_idle():
    sprof("run", "-q", "--clock", "wall", build("outside/stragglers.rs"))
    assert "Idle threads" not in sprof("report").stdout


@needs_perf
def test_musls_start_is_not_the_users_code():
    program = build("outside/target.c", compiler="musl-gcc")
    report = sprof("run", "-F", 1000, program, "executed").stderr
    assert "after_exec" in report and "_start_c" not in report
