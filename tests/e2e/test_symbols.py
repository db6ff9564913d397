"""Lines and inlined calls, wherever compilers, linkers and packagers put them."""
import pathlib
import shutil
import socket
import subprocess

import pytest

from background import wait_until
from binaries import build_id, record_addresses, sections, spread_over, symbols
from harness import PROGRAMS, Profile, build, environment, record, run, sprof
from llvm_symbolizer import agreement, disagreements, frames_by_address

pytestmark = pytest.mark.reading
SOURCES = PROGRAMS / "symbols"
CPP = ("symbols/names.cpp", "-fopenmp")


def layers(*flags, compiler="gcc", output="layers"):
    run(compiler, "-O2", "-g", *flags, SOURCES / "layers.c", SOURCES / "kneading.c", "-o", output)
    return output


def own_code(binary):
    """The addresses of the functions that `layers` runs."""
    return [address for name, extent in symbols(binary).items()
            if name.split(".")[0] in ("main", "knead", "fold") for address in extent]


def frames_now(**options):
    """What ./sprof.data symbolizes to, and the notes on the way."""
    sprof("merge", "-o", "finished.data", "sprof.data", **options)
    [frames] = frames_by_address(Profile("finished.data")).values()
    return frames, sprof("info", "finished.data").stdout


def assert_agrees(binary, addresses=None, reference=None, **options):
    """With llvm-symbolizer on `reference`, a file of the same code. Returns `sprof info`."""
    record_addresses(binary, addresses or own_code(reference or binary))
    frames, info = frames_now(**options)
    assert disagreements(frames, reference or binary) == []
    assert any(len(chain) > 1 and chain[-1]["line"] for chain in frames.values())
    assert all(frame["function"] for chain in frames.values() for frame in chain[1:])
    assert "damaged" not in info and "missing" not in info
    return info


def split_off_debug_data(binary, *options):
    """Leaves `binary` stripped, with its original in "whole" and its debug data in "x.debug"."""
    shutil.copy(binary, "whole")
    run("objcopy", "--only-keep-debug", binary, "x.debug")
    run("objcopy", "--strip-all", *options, binary)
    return binary


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [
    "-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -gdwarf64", "-g0 -g1", "-O0", "-no-pie", "-shared -fPIC",
    "-fuse-ld=lld", "-fuse-ld=mold", "-gz=zlib", "-ffunction-sections", "-ffile-prefix-map=/=./"])
def test_c_agrees_with_llvm(compiler, flags):
    assert_agrees(layers(*flags.split(), compiler=compiler))


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("clang", "-fuse-ld=lld"),
    ("clang", "-fuse-ld=lld -flto=thin")])
def test_link_time_optimization(compiler, flags):
    assert_agrees(layers("-flto", *flags.split(), compiler=compiler))


def test_units_of_gcc_and_clang_in_one_program():
    run("clang", "-O2", "-g", "-c", SOURCES / "kneading.c")
    run("gcc", "-O2", "-g", SOURCES / "layers.c", "kneading.o", "-o", "layers")
    assert_agrees("layers")


@pytest.mark.parametrize("source, flags, compiler", [
    (CPP[0], CPP[1:], "g++"), (CPP[0], ("-flto",), "g++"), (CPP[0], (), "clang++"),
    (CPP[0], ("-gdwarf-4", "-fdebug-types-section"), "clang++"), ("symbols/names.rs", (), None)])
def test_other_languages_agree_with_llvm(source, flags, compiler):
    binary = build(source, *flags, compiler=compiler)
    assert_agrees(binary, spread_over(binary))


def test_go_agrees_with_llvm(tmp_path_factory):
    run("go", "build", "-o", "names", SOURCES / "names.go",
        env={"GOCACHE": tmp_path_factory.getbasetemp() / "go-cache"})
    ring = symbols("names")["main.(*till).ring"]
    assert_agrees("names", sorted({*spread_over("names"), *ring}))
    chains = {tuple(frame["function"] for frame in chain) for chain in frames_now()[0].values()}
    assert ("main.(*till).ring", "main.discount") in chains


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", [4, 5])
def test_code_that_the_linker_discarded_lends_no_lines(compiler, version):
    binary = layers(f"-gdwarf-{version}", "-ffunction-sections", "-Wl,--gc-sections",
                    compiler=compiler)
    record_addresses(binary, spread_over(binary))
    frames, _ = frames_now()
    functions = {(chain[0]["function"], bool(chain[0]["line"])) for chain in frames.values()}
    assert {("main", True), ("knead", True), ("_start", False)} <= functions
    assert not {("never_called", True), ("_start", True)} & functions


# llvm-symbolizer 14 loses inlined calls in all split units but the first, so its answers for an
# unsplit build are the reference. Its llvm-dwp never ends on gcc's DWARF 5.
@pytest.mark.parametrize("compiler, version, packer", [
    ("gcc", 4, None), ("gcc", 5, None), ("clang", 4, None), ("clang", 5, None),
    ("gcc", 4, "llvm-dwp"), ("clang", 4, "llvm-dwp"), ("clang", 5, "llvm-dwp")])
def test_split_dwarf(compiler, version, packer):
    whole = layers(f"-gdwarf-{version}", compiler=compiler, output="whole")
    binary = layers(f"-gdwarf-{version}", "-gsplit-dwarf", compiler=compiler)
    parts = sorted(pathlib.Path().glob("*.dwo"))
    assert len(parts) == 2 and own_code(binary) == own_code(whole)
    if packer:
        run(packer, *parts, "-o", "layers.dwp")
        run("rm", *parts)
    assert_agrees(binary, reference=whole)


def test_split_dwarf_with_type_units():
    binary = build("symbols/names.cpp", "-gsplit-dwarf", "-fdebug-types-section", compiler="g++")
    assert_agrees(binary, spread_over(binary))


def test_a_damaged_dwo_file_costs_only_its_inlined_calls():
    record_addresses(layers("-gsplit-dwarf"), symbols("layers")["knead"])
    _, offset, size = sections("layers-kneading.dwo")[".debug_info.dwo"]
    with open("layers-kneading.dwo", "r+b") as file:
        file.seek(offset + 40)
        file.write(b"\xff" * (size - 40))
    frames, info = frames_now()
    assert "damaged" in info
    assert all(len(chain) == 1 and chain[0]["line"] for chain in frames.values())


def test_dwo_files_that_moved_with_the_program(monkeypatch):
    whole = pathlib.Path(layers(output="whole")).resolve()
    pathlib.Path("built").mkdir()
    monkeypatch.chdir("built")
    layers("-gsplit-dwarf")
    pathlib.Path("../built").rename("../moved")
    assert_agrees("layers", reference=whole)


def test_dwo_files_of_another_build_are_not_used():
    binary = layers("-gsplit-dwarf")
    shutil.copy(binary, "kept")
    layers("-gsplit-dwarf", "-O1")
    record_addresses("kept", symbols("kept")["knead"])
    frames, info = frames_now()
    assert "kneading.dwo is missing or from another build" in info
    assert all(len(chain) == 1 and chain[0]["function"] == "knead" and chain[0]["line"]
               for chain in frames.values())


@pytest.mark.parametrize("method", ["zlib-gnu", "zlib-gabi", "zstd"])
def test_compressed_sections(method):
    if method == "zstd" and "zstd" not in run("objcopy", "--help").stdout:
        pytest.skip("binutils before 2.40 cannot write zstd")
    run("objcopy", f"--compress-debug-sections={method}", layers(output="whole"), "layers")
    assert pathlib.Path("layers").stat().st_size < pathlib.Path("whole").stat().st_size
    assert_agrees("layers", reference="whole")


@pytest.mark.parametrize("folder", [".", ".debug"])
@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_debuglink(folder, identity):
    split_off_debug_data(layers(identity), "--add-gnu-debuglink=x.debug")
    pathlib.Path(folder).mkdir(exist_ok=True)
    pathlib.Path("x.debug").rename(f"{folder}/x.debug")
    assert "x.debug" in assert_agrees("layers", reference="whole")


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_debuglink_to_another_build_is_not_followed(identity):
    split_off_debug_data(layers(identity), "--add-gnu-debuglink=x.debug")
    run("objcopy", "--only-keep-debug", layers(identity, "-O1", output="other"), "x.debug")
    record_addresses("layers", own_code("whole"))
    frames, info = frames_now()
    assert "x.debug belongs to another build" in info
    assert not any(chain[0]["line"] for chain in frames.values())


def file_by_build_id(binary, folder):
    identity = build_id(binary)
    path = pathlib.Path(folder, ".build-id", identity[:2], f"{identity[2:]}.debug")
    path.parent.mkdir(parents=True)
    return pathlib.Path("x.debug").rename(path)


def test_build_id_folder_serves_even_when_the_program_is_gone():
    file_by_build_id(split_off_debug_data(layers()), "store")
    env = {"SPROF_DEBUG_PATH": "/nowhere:store"}
    assert_agrees("layers", reference="whole", env=env)
    pathlib.Path("layers").unlink()
    assert disagreements(frames_now(env=env)[0], "whole") == []


def test_the_systems_debug_packages():
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    assert "/usr/lib/debug/.build-id/" in assert_agrees(libc, spread_over(libc))


def names_of(frames):
    return {address: [frame["function"] for frame in chain] for address, chain in frames.items()}


@pytest.mark.parametrize("options", [(), ("--dwarf-5",)])
def test_dwz(options):
    whole = build(*CPP, compiler="g++")
    record_addresses(whole, spread_over(whole))
    expected = names_of(frames_now()[0])
    shutil.copy(whole, "one")
    shutil.copy(whole, "two")
    run("dwz", *options, "-m", "common", "one", "two")
    assert sections("one")[".debug_info"].size < sections(whole)[".debug_info"].size * 0.8
    assert_agrees("one", spread_over(whole), reference=whole)
    assert names_of(frames_now()[0]) == expected

    pathlib.Path("common").unlink()
    frames, info = frames_now()
    assert "needs the dwz file common" in info
    assert "main" in {chain[0]["function"] for chain in frames.values()}


def test_mini_debug_info():
    split_off_debug_data(layers())
    run("objcopy", "--strip-debug", "x.debug", "mini")
    run("xz", "mini")
    run("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "layers")
    record_addresses("layers", symbols("whole")["knead"])
    assert {chain[0]["function"] for chain in frames_now()[0].values()} == {"knead"}


@pytest.fixture
def debuginfod():
    """elfutils' server, for the files that are put in ./served. Gives its clients' environment."""
    pathlib.Path("served").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(["debuginfod", "-p", str(port), "-d", "index", "-t", "1", "-F", "served"],
                          env=environment(), stderr=subprocess.DEVNULL) as server:
        yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1",
               "DEBUGINFOD_CACHE_PATH": pathlib.Path("cache").resolve()}
        server.kill()


def test_debuginfod(debuginfod):
    binary = split_off_debug_data(layers())
    pathlib.Path("x.debug").rename("served/x.debug")

    def is_served():
        shutil.rmtree("cache", ignore_errors=True)
        return run("debuginfod-find", "debuginfo", build_id(binary), env=debuginfod,
                   status=None).returncode == 0
    wait_until(is_served)
    shutil.rmtree("cache")
    assert "cache" in assert_agrees(binary, reference="whole", env=debuginfod)
    assert not any(chain[0]["line"] for chain in frames_now()[0].values())
    assert "kneading.c" in sprof("report", "finished.data", env=debuginfod).stdout


@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-fuse-ld=lld", "-fuse-ld=mold"])
def test_a_real_run_shows_the_innermost_line(flags):
    _, profile = record(f"./{layers(flags)}", 150_000_000, options=("-F", 2000))
    lines = (SOURCES / "mixing.h").read_text().splitlines()
    leaves = [stack for stack in profile.through("scramble")
              if [frame["function"] for frame in stack["frames"][-4:]]
              == ["main", "knead", "stir", "scramble"]
              and stack["frames"][-1]["file"] == str(SOURCES / "mixing.h")
              and "the innermost line" in lines[stack["frames"][-1]["line"] - 1]]
    assert sum(stack["samples"] for stack in leaves) > profile.samples / 10
    assert agreement(profile)[0] == 1


def test_sampled_addresses_of_python_agree_with_llvm():
    [python] = pathlib.Path("/usr/bin").glob("python3.*[0-9]d")
    _, profile = record(python, PROGRAMS / "workloads" / "interpreter.py", 5, options=("-F", 4000))
    share, count = agreement(profile)
    assert count > 1000 and share >= 0.999
