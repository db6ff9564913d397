"""The program behaves as it does without the profiler, and is still sampled."""
import os
import resource
import signal

import pytest

from harness import (LIBSAMPLER, SPROF, PROGRAMS, Profile, build, record, record_side_by_side, run,
                     sprof)
from sampling import FAST, MODES, assert_sampled, functions, hazard, in_every_mode, scenario

pytestmark = pytest.mark.hazard


def plugins():
    return (build("hazards/plugin.c", "-shared", "-fPIC"),
            build("hazards/unwinding_plugin.cpp", "-shared", "-fPIC"))


@in_every_mode
@pytest.mark.parametrize("allocator", ["", "libjemalloc.so.2", "libtcmalloc_minimal.so.4"])
def test_threads_that_loop_on_locks_finish(mode, allocator):
    result, profile = record(hazard("loader"), "locks", *plugins(), options=mode,
                             env={"LD_PRELOAD": allocator})
    assert result.stderr == ""
    for function in "iterate", "reload", "allocate", "throw_one":
        assert profile.time_in(function) > 100e6


@in_every_mode
def test_a_program_that_links_libunwind_itself(mode):
    program = hazard("processes", "-Wl,--no-as-needed", "-lunwind-x86_64")
    assert record(program, "fork_among_threads", options=mode)[1].samples > 0
    program = hazard("own_libunwind", "-lunwind-x86_64", "-lunwind")
    assert record(program, "walk", options=mode)[1].samples > 0


@in_every_mode
def test_a_c_program_runs_the_destructors_of_a_cxx_library(mode):
    assert scenario("loader", "destructors", plugins()[1], options=mode).through("work")


@in_every_mode
@pytest.mark.parametrize("program, name, true_ms", [
    ("state", "descriptors", 100), ("state", "address_limit", 100), ("state", "locked_memory", 100),
    ("stacks", "least_thread_stack", 100), ("stacks", "coroutine", 100),
    ("signals", "all_blocked", 200), ("signals", "reset_handlers", 200),
])
def test_it_is_unharmed_and_sampled(mode, program, name, true_ms):
    assert_sampled(scenario(program, name, options=mode), "work", true_ms, mode)


@in_every_mode
@pytest.mark.parametrize("program, name", [
    ("state", "errno_kept"), ("state", "churn"), ("stacks", "least_signal_stack"),
    ("signals", "sigwait"), ("signals", "own_sigprof"), ("signals", "still_interrupt"),
    ("signals", "longjmp_from_a_call"), ("processes", "large_fork"),
    ("processes", "fork_among_threads"), ("processes", "stop_and_continue"),
    ("processes", "exit_among_threads"), ("processes", "fork_in_a_handler"),
    ("processes", "sleeps_during_exit"), ("signals", "green_threads"),
    ("stacks", "useless_signal_stack"), ("state", "robust_mutex"),
    ("processes", "children_end_unnoticed"), ("signals", "many_own_sigprofs"),
])
def test_it_passes_its_own_checks(mode, program, name):
    assert scenario(program, name, options=mode).samples > 0


@in_every_mode
@pytest.mark.parametrize("name", ["few_calls_allowed", "strict", "children_confined",
                                  "each_thread_its_own", "refused_then_killed"])
def test_a_sandbox_that_would_kill_ends_the_sampling_instead(mode, name):
    assert_sampled(scenario("sandboxes", name, options=mode), "work", 100, mode)
    assert "Sampling of sandboxes ended at a seccomp filter" in sprof("report").stderr


@in_every_mode
def test_a_sandbox_that_allows_sampling_is_sampled(mode):
    profile = scenario("sandboxes", "few_calls_denied", options=mode)
    assert_sampled(profile, "work", 100, mode)
    assert not profile.json["processes"][0]["sandboxed"]


@in_every_mode
@pytest.mark.parametrize("name", [
    "read_ended_by_a_busy_handler", "write_ended_by_a_restarting_handler", "write_ended_by_a_reset",
    "handler_under_the_mask_of_a_wait", "floating_point_flags"])
def test_a_wait_ends_as_it_would_have(mode, name):
    record(hazard("interruptions", "-lm"), name, options=mode)


def test_a_signal_that_comes_just_before_ours_ends_the_call():
    record(hazard("interruptions", "-lm"), "first_interruptions", options=FAST)


def test_a_signal_that_comes_with_ours_has_its_effect():
    scenario("signals", "signals_together", options=())


def test_exit_is_no_cancellation_point():
    assert scenario("processes", "exit_with_a_cancel_pending", status=7).through("work")


def test_handlers_that_interrupt_a_sleep_get_their_time():
    profile = scenario("signals", "work_in_handlers")
    assert profile.time_in("work_on_alarm") > 0.8 * profile.weight_ns > 100e6


@pytest.mark.parametrize("name", ["longjmp_from_a_call", "longjmp_from_a_read"])
def test_sampling_goes_on_after_a_longjmp_out_of_a_call(name):
    assert_sampled(scenario("signals", name), "work", 100)


@pytest.mark.parametrize("fortified", ["-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2"])
def test_blocking_calls_are_undisturbed_in_every_mode(fortified):
    command = hazard("blocking_calls", fortified), "all"
    for result, profile in record_side_by_side(*((command, mode) for mode in MODES.values())):
        assert profile.samples > 0, result.args


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_inline_system_calls_are_undisturbed(compiler, optimisation):
    program = build("hazards/raw_calls.c", optimisation, compiler=compiler)
    assert record(program, "after_work", options=FAST)[1].through("work")


def test_an_inline_call_whose_number_is_in_doubt_is_not_restarted():
    scenario("raw_calls", "shared_instruction_interrupted")


def test_nor_is_it_disturbed_under_default_settings():
    assert scenario("raw_calls", "shared_instruction_undisturbed", options=()).through("compute")


def test_the_blocking_calls_would_notice_a_plain_timer():
    result = run(hazard("blocking_calls"), "under_a_plain_timer", status=1)
    assert len(set(result.stdout.splitlines())) > 40


@in_every_mode
def test_exec_with_a_signal_pending_lives(mode):
    assert len(scenario("processes", "exec_chain", 50, options=mode).json["processes"]) == 51


def test_the_programs_own_sigprof_still_kills_it():
    assert scenario("signals", "killed_by_sigprof", status=-signal.SIGPROF).through("work")


@in_every_mode
def test_gprof_works_beside_it(mode):
    program = hazard("signals", "-pg")
    _, profile = record(program, "only_work", options=mode)
    assert_sampled(profile, "work", 300, mode)
    rows = run("gprof", "-b", "-p", program).stdout.splitlines()
    seconds = [float(row.split()[2]) for row in rows if row.endswith(" work")]
    assert len(seconds) == 1 and 0 < seconds[0] < 0.5


@in_every_mode
def test_go_keeps_its_own_profiler(mode, go_program):
    _, profile = record(go_program, options=mode)
    crunching = profile.through("main.crunch")
    assert sum(stack["weight_ns"] for stack in crunching) > 200e6
    assert sum(stack["samples"] for stack in crunching if "main.main.func1" in functions(stack)) \
        > 0.95 * profile.samples_in("main.crunch")
    assert "main.crunch" in run("go", "tool", "pprof", "-top", "go.pprof").stdout


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    run("go", "build", "-o", folder / "goroutines", PROGRAMS / "hazards/goroutines.go",
        env={"CGO_ENABLED": 1, "GOCACHE": LIBSAMPLER.parent / "go-cache"}, timeout=600)
    return folder / "goroutines"


@in_every_mode
def test_rust_threads_sleep_panic_and_report_their_overflow(mode):
    program = build("hazards/rust_threads.rs")
    result, profile = record(program, "overflow", options=mode, status=-signal.SIGABRT)
    assert result.stdout == run(program).stdout and "overflowed its stack" in result.stderr
    assert profile.time_in("rust_threads::crunch") > 50e6


@pytest.mark.parametrize("sanitizer", ["address", "thread", "undefined"])
def test_sanitized_programs_work(sanitizer):
    program = hazard("signals", f"-fsanitize={sanitizer}")
    result, profile = record("setarch", "-R", program, "all_blocked", options=FAST)
    assert result.stderr == ""
    assert_sampled(profile, "work", 200)


def test_a_32_bit_child_runs_quietly_and_is_named():
    program = build("hazards/nothing.c", "-m32")
    result, profile = record("sh", "-c", f"{program}; true")
    assert result.stderr == ""
    assert [p["name"] for p in profile.json["processes"] if p["unsampled"]] == ["nothing"]


def test_a_thread_without_a_timer_is_reported():
    profile = scenario("state", "no_timers_left")
    assert profile.json["losses"]["no_timer"] == 1
    assert profile.json["unsampled_ns"] == pytest.approx(100e6, rel=0.2)


def test_a_tracer_cannot_stall_the_program():
    run("strace", "-f", "-o", os.devnull, "-E", f"LD_PRELOAD={LIBSAMPLER}", "-E",
        "SPROF_RATE=20000", hazard("stacks"), "bad_tables")
    assert Profile().samples > 0


def assert_counted_though_full(profile):
    # A sample whose very root is new, as some are during exit, can only be counted as lost.
    assert profile.json["full"] and profile.json["lost"] == profile.json["losses"]["full"]
    assert profile.json["lost"] < profile.samples / 1000
    assert_sampled(profile, "scenario_varied", 500)


def test_a_full_recording_keeps_counting():
    assert_counted_though_full(scenario("state", "varied", options=(*FAST, "--max-size", "64K")))


def test_a_limit_on_file_size_does_not_kill():
    run(hazard("state"), "varied", env={"LD_PRELOAD": LIBSAMPLER, "SPROF_RATE": 10000},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100000, 100000)))
    assert_counted_though_full(Profile())


def test_a_full_disk_does_not_kill():
    """It has room at the start, or the recording would go elsewhere."""
    os.makedirs("small"), os.makedirs("work")
    run("unshare", "--map-root-user", "--mount", "sh", "-ec", f"""
        mount -t tmpfs -o size=40m none small; cd small; export TMPDIR=$PWD; cd ../work
        SPROF_RATE=10000 SPROF_OUTPUT=../small/profile LD_PRELOAD={LIBSAMPLER} sh -c '
            fallocate -l {(40 << 10) - 192}k ../small/filler; exec {hazard("state")} varied'
        {SPROF} merge -o ../sprof.data ../small/profile""")
    assert_counted_though_full(Profile())
