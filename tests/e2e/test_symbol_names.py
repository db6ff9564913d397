"""What functions are called, with and without debug data."""
import pathlib
import re

import pytest

from binaries import record_addresses, sections, spread_over, symbols
from harness import PROGRAMS, Profile, build, record, run, sprof
from llvm_symbolizer import frames_by_address

pytestmark = pytest.mark.reading
KNEADING = PROGRAMS / "symbols" / "kneading.c"
ORDERS = "std::vector<shop::Order, std::allocator<shop::Order> >"


def functions_at(binary, addresses, *view_options):
    profile = Profile(record_addresses(binary, addresses), *view_options)
    return {frame["function"] for stack in profile.stacks for frame in stack["frames"]}


def functions_in(binary, *view_options):
    """Leaves out the large and unchanging runtime of a Rust program."""
    own = [extent for name, extent in symbols(binary).items() if "names" in name]
    addresses = [address for extent in own for address in extent] or spread_over(binary, most=20000)
    return functions_at(binary, addresses, *view_options)


@pytest.mark.parametrize("flags", ["-fopenmp", "-flto"])
def test_gcc_functions_without_linkage_names_get_their_scopes(flags):
    binary = build("symbols/names.cpp", flags, compiler="g++")
    # Newer compilers count the lambdas of each signature apart.
    number = re.search(r"lambda\(int\)#(\d)", run("nm", "-C", binary).stdout)[1]
    assert functions_in(binary) >= {
        "shop::discount", "shop::(anonymous namespace)::Till::ring",
        f"long shop::total<shop::Order>({ORDERS} const&)",
        f"shop::rank({ORDERS}&, int)::{{lambda}}::operator()",
        f"shop::rank({ORDERS}&, int)::{{lambda(int)#{number}}}::operator()(int) const"}


@pytest.mark.parametrize("compiler, flags", [("g++", ("-fopenmp",)), ("clang++", ())])
def test_only_members_that_the_compiler_wrote_fold_away(compiler, flags):
    binary = build("symbols/names.cpp", *flags, compiler=compiler)
    roots = ("--root", "main|shop::(total|rank|Receipt)")
    mine = functions_in(binary, "--mine", *roots)
    written_by_compiler = {"shop::Order::Order(shop::Order const&)", "shop::Order::~Order()"}
    assert written_by_compiler & functions_in(binary, *roots)
    assert not written_by_compiler & mine
    assert "shop::Receipt::~Receipt()" in mine
    assert any(re.match(r"shop::rank.*operator\(\)", name) for name in mine)
    assert ("main._omp_fn.0" in mine) == bool(flags)


def test_the_body_of_a_member_coroutine_is_the_users():
    binary = build("symbols/coroutine.cpp", "-std=c++20", "-O1")
    [body] = [extent for name, extent in symbols(binary).items() if name.endswith(".actor")]
    frames = Profile(record_addresses(binary, body)).json["frames"]
    assert {frame["user"] for frame in frames if "squares" in frame["function"]} == {True}


@pytest.mark.parametrize("flags", [(), ("-Csymbol-mangling-version=v0",)])
def test_rust(flags):
    binary = build("symbols/names.rs", *flags)
    derived = "<names::Order as core::cmp::PartialEq>::eq"
    assert functions_in(binary) >= {"names::main", "names::total", derived}
    mine = functions_in(binary, "--mine", "--root", "names::(main|total)|Receipt")
    assert derived not in mine and "<names::Receipt as core::clone::Clone>::clone" in mine
    assert any(re.match(r"names::total::\{+closure", name) for name in mine if name)

    run("objcopy", "--strip-debug", binary, "stripped")
    assert "names::total" in functions_in("stripped")


def test_fortran():
    binary = build("symbols/names.f90", "-O0")
    assert functions_in(binary) >= {"heat::relax", "warm", "plate", "plate::show"}
    assert "heat::relax" in functions_in(build("symbols/names.f90", "-O0", "-g0"))


def test_cpp_without_debug_data_is_demangled():
    assert f"shop::rank({ORDERS}&, int)" in functions_in(build("symbols/names.cpp", "-g0"))


@pytest.mark.parametrize("flags", [
    "-fuse-ld=bfd", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld", "-fuse-ld=mold"])
def test_stubs_are_named_after_their_targets(flags):
    binary = build("symbols/layers.c", KNEADING, *flags.split())
    stubs = [address for name in sections(binary) if name.startswith(".plt")
             for address in spread_over(binary, name)]
    names = functions_at(binary, stubs)
    assert {"abort@plt", "printf@plt"} <= names or {"abort@plt", "__printf_chk@plt"} <= names
    assert all(name.endswith("@plt") or name.startswith(".plt") for name in names)


def test_stripped_code_is_grouped_by_function_and_takes_no_neighbours_name():
    whole = build("symbols/layers.c", KNEADING, "-Wl,--export-dynamic-symbol=main")
    run("objcopy", "--strip-all", whole, "stripped")
    extents = symbols(whole)
    assert extents["main"].start < extents["knead"].start
    assert functions_at("stripped", extents["main"]) == {"main"}
    profile = Profile(record_addresses("stripped", extents["knead"]))
    assert {(frame["function"], frame["name"]) for frame in profile.json["frames"]} == {
        (None, f"stripped+{extents['knead'].start:#x}")}


def test_assembly_without_sizes_is_named_by_its_labels():
    pathlib.Path("spin.s").write_text(".globl first, second\nfirst: nop; nop; ret\n"
                                      'second: nop; nop; ret\n.section .note.GNU-stack,""\n')
    run("gcc", "-shared", "-nostdlib", "spin.s", "-o", "spin.so")
    record_addresses("spin.so", spread_over("spin.so"))
    [frames] = frames_by_address(Profile("sprof.data")).values()
    assert [frames[address][0]["function"] for address in sorted(frames)] == \
        ["first"] * 3 + ["second"] * 3


@pytest.fixture(params=["with debug data", "stripped"])
def libc(request):
    path = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    if request.param == "with debug data":
        return path
    run("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", path, "libc.so.6")
    return "libc.so.6"


def test_libc_goes_by_its_public_names(libc):
    exported = {name.split("@")[0]: extent for name, extent in symbols(libc, "-D").items()}
    for name in ("free", "malloc", "fwrite", "read"):
        [frames] = frames_by_address(Profile(record_addresses(libc, exported[name][:1]))).values()
        assert [chain[0]["function"] for chain in frames.values()] == [name]


def test_a_stripped_librarys_variants_are_named_after_their_resolver():
    whole = build("symbols/variants.c", "-shared", "-fPIC")
    run("objcopy", "--strip-all", whole, "stripped")
    extents = symbols(whole)
    assert functions_at("stripped", [*extents["sum_by_one"], *extents["sum_by_two"]]) == {"sum"}


def test_time_in_the_vdso_is_named():
    _, profile = record(build("symbols/clocks.c"), options=("-F", 4000))
    leaves = [stack for stack in profile.stacks if "vdso" in (stack["frames"][-1]["module"] or "")]
    named = [stack for stack in leaves if stack["frames"][-1]["function"] == "clock_gettime"]
    assert sum(stack["samples"] for stack in named) > profile.samples / 4


def test_jit_code_is_named_by_its_perf_map():
    script = ("function churn(n) { let s = 0; while (n--) s = (s * 31 + n) | 0; return s; }"
              "for (let i = 0; i < 300; i++) churn(1e6); console.log(process.pid);")
    result, _ = record("node", "--perf-basic-prof", "-e", script)
    pathlib.Path(f"/tmp/perf-{result.stdout.strip()}.map").unlink()
    profile = Profile("sprof.data")
    assert sum(stack["samples"] for stack in profile.stacks
               if "churn" in (stack["frames"][-1]["function"] or "")) > profile.samples / 2
    assert "churn" in sprof("report").stdout
