"""Frames and names that only the call sites can give back."""
import pathlib
import re

import pytest

from binaries import record_stacks, symbols
from harness import LIBSAMPLER, PROGRAMS, Profile, preloaded, record, run, sprof

pytestmark = pytest.mark.reading
SOURCES = PROGRAMS / "symbols"
RATE = ("-F", 2000)


def build_tail_calls(compiler="gcc", *flags):
    compile_ = (compiler, "-O2", "-g", *flags, "-L.", "-Wl,-rpath,$ORIGIN")
    run(*compile_, "-shared", "-fPIC", SOURCES / "tail_library.c", "-o", "libinner.so")
    run(*compile_, "-shared", "-fPIC", SOURCES / "tail_relay.c", "-linner", "-o", "librelay.so")
    run(*compile_, SOURCES / "tail_calls.c", "-lrelay", "-linner", "-o", "app")
    return "./app"


def below_main(stack):
    names = [frame["function"] for frame in stack["frames"]]
    return stack["frames"][names.index("main") + 1:]


def paths_to(profile, leaf):
    """A restored frame has a "*", and a "?" too if its line is in doubt."""
    return {" ".join(frame["function"] + "*" * frame["tail_call"] + "?" * (not frame["line"])
                     for frame in below_main(stack))
            for stack in profile.through(leaf) if stack["frames"][-1]["function"] == leaf}


def assert_restored(profile):
    assert paths_to(profile, "chain_leaf") == {"first* second* passes_on* chain_leaf"}
    assert paths_to(profile, "fork_leaf") == {"forks*? joins* fork_leaf"}
    assert paths_to(profile, "pointer_leaf") == {"through_pointer*? pointer_leaf"}
    assert paths_to(profile, "circle_leaf") == {"circles*? circle_leaf"}
    assert paths_to(profile, "library_leaf") == {
        "enter_library* library_leaf", "leaves_program* relay* enter_library* library_leaf"}


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-5"), ("gcc", "-gdwarf-4"), ("gcc", "-gsplit-dwarf"), ("gcc", "-flto"),
    ("clang", "-gdwarf-5"), ("clang", "-gdwarf-4")])
def test_only_what_is_certain_is_restored(compiler, flags):
    _, profile = record(build_tail_calls(compiler, flags), options=RATE)
    assert_restored(profile)
    lines = (SOURCES / "tail_calls.c").read_text().splitlines()
    for stack in profile.through("chain_leaf"):
        first, _, inlined = below_main(stack)[:3]
        assert "the one jump that fits" in lines[first["line"] - 1]
        assert "the inlined jump" in lines[inlined["line"] - 1]


def test_views_and_exports_mark_restored_frames():
    _, profile = record(build_tail_calls(), options=RATE)
    assert "second (tail call)" in sprof("report", "--focus", "second", "--width", 200).stdout
    assert Profile("sprof.data", "--focus", "second").samples == profile.samples_in("second") > 0
    for name, mark in ("svg", "tail call)"), ("chrome", '"tail_call":true'):
        sprof("export", "-f", name, "-o", name)
        assert mark in pathlib.Path(name).read_text()
    assert "main;first;second;passes_on;chain_leaf " in sprof("export", "-f", "folded").stdout


def test_raw_and_finished_profiles_merge_into_the_same_stacks():
    _, finished = record(build_tail_calls(), options=RATE)
    preloaded("./app", env={"SPROF_OUTPUT": "raw.data", "SPROF_RATE": 2000})
    raw = Profile("raw.data")
    sprof("merge", "-o", "both.data", "sprof.data", "raw.data")
    for merged in Profile("sprof.data", "raw.data"), Profile("both.data"):
        assert_restored(merged)
        for name in "first", "joins", "relay":
            assert merged.samples_in(name) == finished.samples_in(name) + raw.samples_in(name)


def calls_in(binary, function):
    """A frame for each call that the function makes."""
    code = run("objdump", f"--disassemble={function}", "--no-show-raw-insn", binary).stdout
    return [(binary, int(after, 16) - 1)
            for after in re.findall(r"\t(?:call|blr?)\s.*\n *(\w+):", code)]


def test_a_hidden_wrapper_is_not_taken_for_a_tail_call():
    pathlib.Path("app.c").write_text("""#include <time.h>
        struct timespec now;
        __attribute__((noipa)) int jumps(void) { return clock_gettime(0, &now); }
        int main(void) { return clock_gettime(0, &now) || jumps() == 1; }""")
    run("gcc", "-O2", "-g", "app.c", "-o", "app")
    helper = LIBSAMPLER, symbols(LIBSAMPLER)["calls_look_around"].start
    record_stacks("app", [[call, helper] for call in calls_in("app", "main")])
    assert paths_to(Profile("sprof.data"), "calls_look_around") == {
        "calls_look_around", "jumps* calls_look_around"}


def test_jumps_that_clang_does_not_list_are_found_in_the_code():
    shared = "struct Box { int leaf(int); }; int decoy(Box &, int); extern volatile int side;\n"
    pathlib.Path("box.cpp").write_text(shared + """volatile int side;
        __attribute__((noinline)) int Box::leaf(int n) { return side = n; }
        int decoy(Box &box, int n) { return box.leaf(n + 1); }""")
    pathlib.Path("app.cpp").write_text(shared + """#define APART __attribute__((noinline))
        APART int forks(Box &box, int n) { return side ? decoy(box, n) : box.leaf(n + 2); }
        APART int jumps(Box &box, int n) { return box.leaf(n + 3); }
        int main(int n, char **) { Box box; side = forks(box, n); side = jumps(box, n); }""")
    run("clang++", "-O2", "-g", "app.cpp", "box.cpp", "-o", "app")
    leaf = "app", symbols("app", "-C")["Box::leaf(int)"].start
    record_stacks("app", [[call, leaf] for call in calls_in("app", "main")])
    assert paths_to(Profile("sprof.data"), "Box::leaf(int)") == {
        "forks(Box&, int)*? Box::leaf(int)", "jumps(Box&, int)* Box::leaf(int)"}


@pytest.mark.parametrize("flags", ["-pie", "-fno-pie -no-pie"])
def test_jumps_that_gcc_does_not_list_are_told_from_switches_and_cold_parts(flags):
    pathlib.Path("app.c").write_text("""#define APART __attribute__((noipa))
        #ifdef __aarch64__
        #define JUMP "b leaf"
        #else
        #define JUMP "jmp leaf"
        #endif
        volatile int side;
        APART int leaf(int n) { return side = n; }
        APART int decoy(int n) { return leaf(n + 1); }
        APART int forks(int n) { if (side) __asm__(JUMP); return decoy(n); }
        APART int switches(int n) {
            switch (n) {
            case 0: side = 3; case 1: side += 5; case 2: side *= 7; case 3: side ^= 9;
            case 4: side -= 2; case 5: side |= 4; case 6: side &= 6; case 7: return 0;
            case 8: __builtin_abort(); }
            return decoy(n); }
        int main(int n, char **words) { side = forks(n); side = switches(n); }""")
    run("gcc", "-O2", "-g", *flags.split(), "app.c", "-o", "app")
    leaf = "app", symbols("app")["leaf"].start
    record_stacks("app", [[call, leaf] for call in calls_in("app", "main")])
    assert paths_to(Profile("sprof.data"), "leaf") == {"forks*? leaf", "switches* decoy* leaf"}


# With --gc-sections, even an old mold drops the symbols of what it folds.
@pytest.mark.parametrize("compiler, linker", [
    ("clang", "lld"), ("gcc", "gold"), ("gcc", "mold"), ("gcc", "mold -Wl,--gc-sections")])
def test_a_folded_body_has_the_name_that_was_called_or_else_all(compiler, linker):
    run(compiler, "-O2", "-g", "-ffunction-sections", *f"-fuse-ld={linker}".split(),
        "-Wl,--icf=all", SOURCES / "twins.c", "-o", "app")
    _, profile = record("./app", options=RATE)

    def twins_below(caller):
        leaves = [stack["frames"][-1] for stack in profile.through(caller)]
        return {(leaf["function"], leaf["line"]) for leaf in leaves
                if "twin" in (leaf["function"] or "")}
    lines = (SOURCES / "twins.c").read_text().splitlines()
    assert twins_below("directly") == {("called_twin", lines.index("TWIN(called_twin)") + 1)}
    [(names, _)] = twins_below("indirectly")
    assert sorted(names.split(" | ")) == ["called_twin", "idle_twin", "pointed_twin"]


def test_a_function_that_mold_folded_is_restored_under_its_own_name():
    pathlib.Path("app.c").write_text("""volatile int side;
        __attribute__((noipa)) int leaf(int n) { return side = n; }
        __attribute__((noipa)) int one(int n) { return leaf(n + 1); }
        __attribute__((noipa)) int other(int n) { return leaf(n + 1); }
        int main(int n, char **words) { side = one(n); side = other(n); }""")
    run("gcc", "-O2", "-g", "-ffunction-sections", "-fuse-ld=mold", "-Wl,--icf=all,--gc-sections",
        "app.c", "-o", "app")
    leaf = "app", symbols("app")["leaf"].start
    record_stacks("app", [[call, leaf] for call in calls_in("app", "main")])
    paths = paths_to(Profile("sprof.data"), "leaf")
    assert {path.replace("?", "") for path in paths} == {"one* leaf", "other* leaf"}
