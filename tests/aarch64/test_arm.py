"""What is different on aarch64. These run in the emulated machine."""
import pathlib
import sys

import pytest
from harness import PROGRAMS, build, record, run
from sampling import FAST, functions, hazard, share_complete

CALLERS = {"large_frame": "rounds", "variable_frame": "large_frame", "compare": "variable_frame",
           "leaf": "compare", "on_signal": "rounds"}
ENGINES = pytest.mark.parametrize("engine", ["signal", "perf"])


def assert_whole_and_true(program, engine):
    profile = record(program, options=(*FAST, f"--engine={engine}"))[1]
    print(f"{share_complete(profile.stacks):.4%} of {profile.samples} samples are whole")
    assert profile.samples > 4000 and all(profile.through(function) for function in CALLERS)
    assert share_complete(profile.stacks) >= 0.999, \
        "\n".join(f"{s['samples']} {functions(s)}" for s in profile.stacks if not s["complete"])
    for stack in profile.stacks:
        own = [name for name in functions(stack) if name in {"rounds", *CALLERS}]
        assert all(CALLERS[name] == caller for caller, name in zip(own, own[1:])), functions(stack)
        assert not stack["complete"] or own[:1] in ([], ["rounds"]), functions(stack)


def test_the_cpu_authenticates_pointers():
    assert {"paca", "bti"} <= set(pathlib.Path("/proc/cpuinfo").read_text().split())


@ENGINES
@pytest.mark.parametrize("protection", ["none", "standard", "pac-ret+leaf+b-key"])
def test_stacks_are_whole(protection, engine):
    program = build("aarch64/mixture.c", f"-mbranch-protection={protection}")
    assert ("negate_ra_state" in run("readelf", "-wf", program).stdout) == (protection != "none")
    assert_whole_and_true(program, engine)


@pytest.mark.parametrize("flags", ["-O0", "-fomit-frame-pointer", "-fuse-ld=bfd -no-pie"])
def test_other_ways_of_building_give_whole_stacks(flags):
    assert_whole_and_true(build("aarch64/mixture.c", *flags.split()), "signal")


@ENGINES
def test_clangs_stacks_are_whole(engine):
    assert_whole_and_true(build("aarch64/mixture.c", compiler="clang"), engine)


def test_code_without_tables_is_crossed():
    assert_whole_and_true(build("aarch64/mixture.c", "-g0", "-fno-asynchronous-unwind-tables",
                                "-fno-unwind-tables", "-mbranch-protection=standard"), "signal")


def test_stacks_of_an_interpreter_are_whole():
    profile = record(sys.executable, PROGRAMS / "workloads/interpreter.py", 1, options=FAST)[1]
    print(f"{share_complete(profile.stacks):.4%} of {profile.samples} samples are whole")
    assert profile.samples > 1000 and share_complete(profile.stacks) >= 0.999


@pytest.mark.parametrize("flags", ["-pie", "-no-pie -Wl,-z,pac-plt"])
def test_stubs_are_named_and_crossed(flags):
    library = build("aarch64/stubs.c", "-DLIBRARY", "-shared", "-fPIC")
    program = build("aarch64/stubs.c", "-Wl,-z,now", *flags.split(),
                    str(library))
    stacks = record(program, options=FAST)[1].through("keep_calling")
    assert share_complete(stacks) == 1
    stubs = {name for stack in stacks for name in functions(stack) if "plt" in name}
    assert {"do_nothing@plt"} <= stubs <= {"do_nothing@plt", "clock_gettime@plt"}


def test_blocking_calls_end_as_they_do_unsampled():
    """Before Linux 6.5, sendfile adds to a full socket, which the program calls disturbed."""
    program = hazard("blocking_calls")
    for result in run(program, "all", status=None), record(program, "all", options=FAST,
                                                           status=None)[0]:
        assert [line for line in result.stdout.splitlines() if "sendfile" not in line] == []
        assert result.returncode == 0 or (result.stdout and "disturbed == 0" in result.stderr)
