"""Views of what the perf engine records, whose stacks end in the kernel's frames."""
from harness import build, sprof
from outside import needs_root


@needs_root
def test_only_a_wait_for_work_is_idle():
    sprof("run", "-q", "--engine", "perf", "--clock", "wall", build("outside/convoy.c"))
    parts = sprof("report", "--width", 200).stdout.split("\n\n")
    idle, = [part for part in parts if part.startswith("Idle threads")]
    assert "listen_in_vain" in idle and "take_turns" not in idle
    assert "pthread_mutex_lock" in parts[-1].splitlines()[1]
    assert "perf engine cannot see" in sprof("report", "--locks", status=None).stderr
