"""What the default report of --heap says."""
import re

import pytest

from harness import build, sprof

pytestmark = pytest.mark.reading


@pytest.mark.parametrize("flags", ["-O0", "-O2"])
def test_the_callers_of_a_wrapper_of_malloc_are_named(flags):
    sprof("run", "-q", "--heap-interval", 1, build("heap/wrapped.c", flags))
    lists = {block.split("\n")[0]: re.findall(r"(?:(\d+)% )?from wrapped\.c:\d+ (\w+)", block)
             for block in sprof("report", "--width", 80).stdout.split("\n\n")}
    assert lists["Lines that allocate most"] == [("60", "parse"), ("30", "render"),
                                                 ("10", "remember")]
    assert lists["Lines that leak"] == [("", "remember")]


def test_the_cost_of_recording_is_named_where_it_is_large():
    pairs = build("heap/pairs.c")
    assert "Recording the heap took" in sprof("run", "--heap-interval", 1, pairs, 500000).stderr
    assert "Recording the heap" not in sprof("run", pairs, 5000000).stderr


def test_compare_judges_bytes():
    lines = [f"{build('heap/pairs.c')} {pairs}" for pairs in (100000, 150000)]
    gate = "compare", "-q", "--measure", "allocated", "--fail-above", 20
    assert "allocated memory grew" in sprof(*gate, *lines, status=3).stderr
    assert "allocated memory" in sprof(*gate, lines[0], lines[0]).stdout
    assert "sprof diff" in sprof("compare", "--measure", "cycles", *lines, status=2).stderr


def test_a_heap_that_cannot_be_seen_is_no_smaller_one():
    seen, hidden = build("heap/wrapped.c"), build("heap/own_allocator.c")
    for other, reason in (hidden, "do not compare"), (build("heap/wrapped.c", "-static"), "static"):
        assert reason in sprof("compare", "--measure", "peak", seen, other, status=1).stderr
