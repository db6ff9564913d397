"""Generated code that keeps no frame pointer, but is known by sight."""
import platform

import pytest

from harness import build, record


@pytest.mark.skipif(platform.machine() != "x86_64", reason="walks end in generated code on Arm")
def test_python_s_first_trampoline_is_crossed():
    _, profile = record(build("runtimes/trampoline.c"))
    assert 0 < profile.samples_in("work") <= profile.samples_in("main")
