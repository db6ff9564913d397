"""Stacks are whole where that can be known, and marked where it cannot."""
import bisect
import re
import shutil
import statistics

import pytest

from harness import BUILD, PROGRAMS, ROOT, Profile, build, record, run, sprof
from outside import needs_perf
from sampling import FAST, assert_sampled, functions, hazard, scenario, share_complete

pytestmark = pytest.mark.hazard

SQL = """create table t as
with recursive n(i) as (select 1 union all select i + 1 from n limit 800000)
select i, hex(randomblob(8)) as word from n; create index by_word on t(word);
select count(*) from t a join t b on a.word = b.word where a.word like '%A%';"""
with_both_engines = pytest.mark.parametrize(
    "options", [FAST, pytest.param((*FAST, "--engine=perf"), marks=needs_perf)],
    ids=["signal", "perf"])


def test_stacks_of_a_stripped_program_reach_the_root():
    result, profile = record("sqlite3", ":memory:", SQL, options=FAST)
    assert int(result.stdout) > 0 and profile.samples > 1000
    assert share_complete(profile.stacks) >= 0.999


def test_stacks_of_an_interpreter_reach_the_root():
    _, profile = record("python3-dbg", PROGRAMS / "workloads/interpreter.py", 3, options=FAST)
    assert profile.samples > 1000 and share_complete(profile.stacks) >= 0.999


def walked_functions(stack):
    """Restored tail calls are not on the stack, so they do not count towards its limit."""
    return functions({"frames": [frame for frame in stack["frames"] if not frame["tail_call"]]})


def test_a_stack_of_1024_frames_is_whole():
    # Around the recursion: _start, two of libc's, main and work. The scenario makes a tail call.
    stacks = scenario("stacks", "deep", 1019).through("work")
    in_work = [functions(stack) for stack in stacks if functions(stack)[-1] == "work"]
    assert in_work and share_complete(stacks) == 1
    assert {(len(names), names.count("descend")) for names in in_work} == {(1024, 1019)}


def test_a_deeper_stack_keeps_both_ends():
    profile = scenario("stacks", "deep", 50000)
    assert profile.through("work") and share_complete(profile.through("work")) == 1
    for stack in profile.through("work"):
        names = walked_functions(stack)
        assert len(names) == 1025 and names[0] == "_start"
        assert "main" in names and names[512] != "descend"


@pytest.mark.parametrize("name, between", [("realigned", "realigned"),
                                           ("based_on_rbx", "based_on_rbx"),
                                           ("signal_handler", "interrupted")])
def test_unusual_frames_are_crossed(name, between):
    profile = scenario("stacks", name)
    assert_sampled(profile, "work", 100)
    assert all(stack["complete"] and {"main", between} <= set(functions(stack))
               for stack in profile.through("work"))


def test_wrong_tables_give_short_stacks_that_say_so():
    profile = scenario("stacks", "bad_tables")
    for function in "wild_table", "misplaced_return", "looping_table", "no_table":
        assert profile.time_in(function) > 80e6
        assert share_complete(profile.through(function)) < 0.01
        assert all(functions(stack) == [function]
                   for stack in profile.through(function) if not stack["complete"])


def test_code_without_tables_is_crossed_on_evidence():
    profile = scenario("stacks", "no_tables")
    for function, caller in [("leaf_without_table", "scenario_no_tables"),
                             ("frame_pointer_only", "keep_calling")]:
        assert share_complete(profile.through(function)) > 0.99
        assert {functions(stack)[-2] for stack in profile.through(function)
                if stack["complete"]} == {caller}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_no_caller_is_skipped_in_a_program_without_tables_or_frame_pointers(level):
    program = build("hazards/stacks.c", level, "-g0", "-fno-asynchronous-unwind-tables",
                    "-fomit-frame-pointer", "-fno-optimize-sibling-calls")
    stacks = record(program, "deep", 5, options=FAST)[1].through("work")
    assert sum(stack["samples"] for stack in stacks) > 100 and share_complete(stacks) > 0.99
    callers = {tuple(names[names.index("main"):names.index("work")])
               for names in (functions(stack) for stack in stacks if stack["complete"])}
    assert callers == {("main", "scenario_deep", *["descend"] * 5)}


@with_both_engines
def test_assembly_in_libraries_is_under_its_callers(options):
    _, profile = record(build("unwinding/libraries.c", "-lgmp", "-lzstd"), options=options)
    assert share_complete(profile.stacks) > 0.99
    for caller in "multiply", "divide", "unpack":
        assert_sampled(profile, caller, 100)


@needs_perf
def test_threads_of_musl_which_has_no_tables_reach_their_roots():
    program = build("unwinding/sorting_threads.c", compiler="musl-gcc")
    stacks = record(program, options=(*FAST, "--engine=perf"))[1].through("sort")
    assert share_complete(stacks) > 0.99
    assert {"main" in functions(stack) for stack in stacks if stack["complete"]} == {True, False}


def test_stripped_assembly_has_one_row_for_each_routine():
    program = build("unwinding/libraries.c", "-l:libgmp.a", "-l:libzstd.a")
    run("strip", "-o", "stripped", program)
    symbols = sorted((int(line.split()[0], 16), line.split()[2])
                     for line in run("nm", "--defined-only", program).stdout.splitlines()
                     if re.search(" T ", line) or re.search(r" t \w+(\.[a-z.0-9]+)?$", line))
    leaves = [stack["frames"][-1] for stack in record("./stripped", options=FAST)[1].stacks]
    rows = {(symbols[bisect.bisect(symbols, (int(leaf["address"], 16), "~")) - 1][1], leaf["name"])
            for leaf in leaves if leaf["module"].endswith("stripped")}
    assembly = {row for row in rows if re.match("__gmpn_|HUF_.*asm", row[0])}
    assert len(assembly) > 5
    assert len({routine for routine, _ in assembly}) == len({name for _, name in assembly}) \
        == len(assembly), sorted(assembly)


def share_under_main(program, options):
    stacks = record(program, options=options)[1].through("spin")
    assert all(functions(stack)[3:6] == ["main", "spin_for_good", "spin"]
               for stack in stacks if stack["complete"])
    return share_complete(stacks)


@with_both_engines
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_tables_that_are_only_in_debug_frame_are_used(compiler, options):
    source, flags = "unwinding/opaque_frames.c", ("-fno-asynchronous-unwind-tables",)
    program = build(source, *flags, compiler=compiler)
    library = build(source, *flags, "-DLIBRARY", "-shared", "-fPIC", compiler=compiler)
    assert share_under_main(program, options) == 1
    assert share_under_main(build(source, "-DCALLER_ONLY", str(library)), options) == 1
    run("objcopy", "--remove-section", ".debug_frame", program, "without")
    assert share_under_main("./without", options) < 0.1


def test_more_rows_of_expressions_than_are_cached_lose_no_stack():
    _, profile = record(build("unwinding/expression_rows.c"), options=FAST)
    assert profile.samples_in("many_rows") > 5000
    assert share_complete(profile.through("many_rows")) == 1


def test_jit_code_is_kept_and_marked_incomplete():
    profile = scenario("stacks", "jit")
    in_jit = [stack for stack in profile.stacks if stack["frames"][-1]["module"] == "[anonymous]"]
    assert sum(stack["weight_ns"] for stack in in_jit) > 80e6
    assert {(len(stack["frames"]), stack["complete"]) for stack in in_jit} == {(1, False)}


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_plt_stubs_are_crossed(linker):
    _, profile = record(hazard("stacks", f"-fuse-ld={linker}"), "stubs", options=FAST)
    # What runs at exit has no tables, and one slow page fault there is worth several samples.
    assert share_complete(Profile("--time", "..300ms").stacks) >= 0.999
    assert_sampled(profile, "scenario_stubs", 300)


def test_vdso_time_is_under_its_caller():
    profile = scenario("stacks", "vdso")
    in_vdso = [stack for stack in profile.through("read_clocks")
               if stack["frames"][-1]["module"] == "[vdso]"]
    assert sum(stack["samples"] for stack in in_vdso) > profile.samples / 2
    assert share_complete(in_vdso) == 1


def test_a_coroutine_is_kept_as_far_as_its_own_stack_goes():
    profile = scenario("stacks", "coroutine")
    assert_sampled(profile, "coroutine", 100)
    assert share_complete(profile.through("coroutine")) == 0


@pytest.mark.parametrize("name, root, advice", [
    ("coroutine", "coroutine", "in stacks at code that returns to no caller"),
    ("jit", ".", "generated code that keeps no frame pointer"),
    ("bad_tables", "no_table", ".cfi directives in assembly")])
def test_the_report_says_why_stacks_are_incomplete(name, root, advice):
    scenario("stacks", name)
    assert advice in " ".join(sprof("report", "--focus", root).stderr.split())


def test_a_program_started_through_the_loader_has_its_names():
    _, profile = record("/lib64/ld-linux-x86-64.so.2", hazard("signals"), "only_work", options=FAST)
    assert_sampled(profile, "work", 300)
    assert {frame["module"] for stack in profile.stacks for frame in stack["frames"]
            if frame["function"] == "work"} == {str(hazard("signals"))}


def test_constructors_of_libraries_are_sampled():
    library = build("hazards/plugin.c", "-shared", "-fPIC", "-DSLOW_CONSTRUCTOR")
    _, profile = record(hazard("signals", "-Wl,--no-as-needed", str(library)), "only_work",
                        options=FAST)
    assert_sampled(profile, "first", 200)
    assert share_complete(profile.through("first")) == 1


def test_a_library_that_takes_anothers_address_has_its_own_names(tmp_path):
    for name in "first", "other":
        shutil.copy(build("hazards/plugin.c", "-shared", "-fPIC", f"-DNAME={name}"), f"{name}.so")
    profile = scenario("loader", "replace", "./first.so", "./other.so", tmp_path)
    assert_sampled(profile, "first", 90)
    assert_sampled(profile, "other", 270)


def calls_in_handler(*command):
    """On the tick timer, since choosing between the timers takes system calls of its own."""
    run("strace", "-o", "trace", "-E", f"LD_PRELOAD={BUILD}/libsampler.so",
        "-E", "SPROF_TIMER=tick", *command)
    with open("trace") as trace:
        handlers = [part.split("rt_sigreturn")[0] for part in trace.read().split("--- SIGPROF")]
    return statistics.median(handler.count("\n") for handler in handlers[1:])


def test_a_warm_walk_makes_no_system_call():
    program = build("unwinding/deep_spin.c")
    assert calls_in_handler(program, 900) == calls_in_handler(program, 2) <= 3


def test_the_vdso_is_walked_by_its_tables():
    """A step without them checks the return address against the code, which asks the kernel."""
    assert calls_in_handler(hazard("stacks"), "vdso") == \
        calls_in_handler(build("unwinding/deep_spin.c"), 2)


def test_the_build_refuses_a_handler_that_allocates(tmp_path):
    for part in "libsampler", "include":
        shutil.copytree(ROOT / part, part)
    shutil.copy(ROOT / "Makefile", ".")
    (tmp_path / "libsampler/capture/handler/stray.c").write_text(
        "#include <stdlib.h>\nvoid *stray(void) { return malloc(1); }\n")
    result = run("make", "CFLAGS=-O0", "build/handler-checked", status=2)
    assert "malloc" in result.stdout.split() and "may not use" in result.stderr
