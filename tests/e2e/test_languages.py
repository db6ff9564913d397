"""Names and advice for languages other than C and C++."""
import pytest

from binaries import record_addresses, spread_over, symbols
from harness import PROGRAMS, Profile, record, run, sprof
from llvm_symbolizer import frames_by_address

pytestmark = pytest.mark.reading
SOURCES = PROGRAMS / "symbols"


def rows(*options):
    return sprof("report", "--flat", "--granularity", "function", "--width", 200,
                 *options).stdout.split("Hottest")[0]


def test_functions_of_one_bare_name_stay_apart():
    run("rustc", "-O", "-Cdebuginfo=line-tables-only", SOURCES / "bare_names.rs", "-o", "app")
    record("./app", options=("-F", 2000))
    lines = (SOURCES / "bare_names.rs").read_text().splitlines()
    for number in (i + 1 for i, line in enumerate(lines) if "fn new" in line):
        assert f"bare_names.rs:{number} " in rows()
    assert "recursion" not in sprof("report").stdout


def test_static_functions_of_one_name_stay_apart_without_debug_data():
    for name in "one", "two":
        run("gcc", "-O0", "-c", "-xc", "-", "-o", f"{name}.o",
            stdin_text=f"static void init(void) {{}} void {name}(void) {{ init(); }}")
    run("gcc", "-shared", "one.o", "two.o", "-o", "both.so")
    record_addresses("both.so", spread_over("both.so"))
    assert rows("--min-percent", 0).count(" init") == 2


def record_function(binary, part_of_name):
    record_addresses(binary, [address for name, extent in symbols(binary).items()
                              if part_of_name in name for address in extent])
    return {frame["function"] for frame in Profile("sprof.data").json["frames"]}


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_d_is_demangled(debug):
    run("gdc", debug, SOURCES / "names.d", "-o", "app")
    assert record_function("app", "4rank") == {"shop.rank(int)"}
    assert ("dub build" in sprof("report").stderr) == (debug == "-g0")


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_ada_is_demangled(debug):
    run("gnatmake", debug, SOURCES / "shop.adb")
    assert record_function("shop", "shop__rank") == {"shop.rank"}


def test_a_c_name_is_not_taken_for_adas():
    run("gcc", "-shared", "-xc", "-", "-o", "c.so", stdin_text="void uv__run(void) {}")
    assert record_function("c.so", "uv__run") == {"uv__run"}


def test_rust_gets_cargos_advice():
    run("rustc", "-O", SOURCES / "bare_names.rs", "-o", "app")
    record_function("app", "bare_names4main")
    advice = sprof("report").stderr
    assert "debug = true" in advice and " -g" not in advice


def go_frames(binary, addresses):
    [frames] = frames_by_address(Profile(record_addresses(binary, addresses))).values()
    return {address: [(frame["function"], frame["file"], frame["line"]) for frame in chain]
            for address, chain in frames.items()}


@pytest.mark.parametrize("flags", [(), ("-buildmode=pie", "-ldflags=-linkmode=external")])
def test_stripped_go_reads_as_its_dwarf_does(flags, tmp_path_factory):
    run("go", "build", *flags, "-o", "whole", SOURCES / "names.go",
        env={"GOCACHE": tmp_path_factory.getbasetemp() / "go-cache"})
    run("strip", "whole", "-o", "stripped")
    extents = symbols("whole")
    addresses = sorted({*extents["main.(*till).ring"], *extents["runtime.main"]})
    frames = go_frames("stripped", addresses)
    assert "Go's" in sprof("info").stdout
    assert frames == go_frames("whole", addresses)
    assert ["main.(*till).ring", "main.discount"] in [
        [name for name, *_ in chain] for chain in frames.values()]
