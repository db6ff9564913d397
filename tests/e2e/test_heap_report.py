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
