"""Views of what the perf engine records, whose stacks end in the kernel's frames."""
from background import started
from harness import Profile, build, sprof
from outside import needs_root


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
