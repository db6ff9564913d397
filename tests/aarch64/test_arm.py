"""What is different on aarch64. These run in the emulated machine."""
import pathlib
import sys

import pytest
from harness import PROGRAMS, build, record, run
from sampling import FAST, functions, hazard, share_complete

CALLERS = {"large_frame": "rounds", "variable_frame": "large_frame", "compare": "variable_frame",
           "leaf": "compare", "on_signal": "rounds"}
CHANGING_REGISTERS = {"do_notify_resume", "__arm64_sys_rt_sigreturn"}
ENGINES = pytest.mark.parametrize("engine", ["signal", "perf"])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_whole_and_true(program, engine):
    profile = record(program, options=(*FAST, f"--engine={engine}"))[1]
    print(f"{share_complete(profile.stacks):.4%} of {profile.samples} samples are whole")
    for stack in profile.stacks:
        if not stack["complete"]:
            print(stack["samples"], stack["end"], functions(stack))
    assert profile.samples > 4000 and all(profile.through(function) for function in CALLERS)
    # The perf engine can find the kernel half way through changing a thread's registers.
    assert share_complete([stack for stack in profile.stacks
                           if not CHANGING_REGISTERS & set(functions(stack))]) >= 0.999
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
    """A cached rule reaches no further than 2 KB into a frame."""
    assert_whole_and_true(build("aarch64/mixture.c", "-g0", "-fno-asynchronous-unwind-tables",
                                "-fno-unwind-tables", "-mbranch-protection=standard",
                                "-DTEXT_BYTES=600"), "signal")


def test_time_in_lazy_binding_is_under_its_true_callers():
    profile = record(build("aarch64/mixture.c", "-Wl,-z,lazy", "-fomit-frame-pointer"),
                     options=FAST, env={"LD_BIND_NOT": 1})[1]
    binding = [stack for stack in profile.through("large_frame")
               if "ld-linux" in stack["frames"][-1]["module"]]
    assert sum(stack["samples"] for stack in binding) > 50 and share_complete(binding) == 1
    assert all(functions(stack).count("large_frame") == 1 for stack in binding)


def test_stacks_of_an_interpreter_are_whole():
    profile = record(sys.executable, PROGRAMS / "workloads/interpreter.py", 1, options=FAST)[1]
    print(f"{share_complete(profile.stacks):.4%} of {profile.samples} samples are whole")
    assert profile.samples > 1000 and share_complete(profile.stacks) >= 0.999


@pytest.mark.parametrize("flags", ["-pie", "-no-pie"])
def test_stubs_are_named_and_crossed(flags):
    library = build("aarch64/stubs.c", "-DLIBRARY", "-shared", "-fPIC")
    program = build("aarch64/stubs.c", "-Wl,-z,now", *flags.split(),
                    str(library))
    stacks = record(program, options=FAST)[1].through("keep_calling")
    assert share_complete(stacks) == 1
    stubs = {name for stack in stacks for name in functions(stack) if "plt" in (name or "")}
    assert {"do_nothing@plt"} <= stubs <= {"do_nothing@plt", "clock_gettime@plt"}


def test_blocking_calls_end_as_they_do_unsampled():
    """Before Linux 6.5, sendfile adds to a full socket, which the program calls disturbed."""
    program = hazard("blocking_calls")
    for result in run(program, "all", status=None), record(program, "all", options=FAST,
                                                           status=None)[0]:
        assert [line for line in result.stdout.splitlines() if "sendfile" not in line] == []
        assert result.returncode == 0 or (result.stdout and "disturbed == 0" in result.stderr)
