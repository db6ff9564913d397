"""The program gets the libraries and symbols that it gets without the sampler."""
import collections
import os
import pathlib
import shutil

import pytest

from harness import LIBSAMPLER, build, record, run
from sampling import FAST

pytestmark = pytest.mark.hazard


def test_the_library_asks_nothing_of_a_loader():
    headers = run("objdump", "-p", LIBSAMPLER).stdout
    assert "SONAME" in headers and "NEEDED" not in headers and "Version References" not in headers
    imports = run("nm", "-D", "--undefined-only", LIBSAMPLER).stdout.splitlines()
    assert {line.split()[0] for line in imports} == {"w"}


def functions_in(library):
    """For each name, the address of each of its versions."""
    functions = collections.defaultdict(dict)
    for line in run("nm", "-D", "--defined-only", library).stdout.splitlines():
        address, _, symbol = line.split()
        name, _, version = symbol.replace("@@", "@").partition("@")
        functions[name][version] = address
    return functions


def test_no_wrapper_answers_for_two_different_functions():
    libcs = functions_in(run("gcc", "-print-file-name=libc.so.6").stdout.strip())
    differing = {name: set(versions) for name, versions in functions_in(LIBSAMPLER).items()
                 if len(set(libcs[name].values())) > 1}
    assert differing and differing == {name: set(libcs[name]) for name in differing}


@pytest.mark.parametrize("name", ["liblzma.so.5", "libunwind.so.8", "libunwind-x86_64.so.8"])
def test_a_program_gets_its_own_library(name):
    library = build("linking/own_library.c", "-DLIBRARY", "-shared", "-fPIC")
    shutil.copy(library, name)
    record(build("linking/own_library.c", "-Wl,-rpath,."), name)


def test_a_programs_own_globals_are_not_called():
    program = build("linking/namesakes.c", "-DLIBRARY", "-DPROGRAM", "-rdynamic", "-O0")
    assert record(program, options=FAST)[1].through("main")


@pytest.mark.parametrize("flags", [("-Wl,-z,now",), ("-Wl,-z,lazy,--hash-style=sysv",),
                                   ("-fPIC",)], ids=" ".join)
def test_wrappers_hide_no_globals_of_a_library(flags):
    library = build("linking/namesakes.c", "-DLIBRARY", "-shared", "-fPIC", *flags)
    result, profile = record(build("linking/namesakes.c", "-DPROGRAM", library, *flags),
                             options=FAST)
    assert profile.through("main") and result.stderr == ""


@pytest.mark.parametrize("flags", [
    (), ("-DUNVERSIONED", "-nodefaultlibs", "-fPIC", "-shared")], ids=["named", "unnamed"])
def test_callers_of_old_versions_get_those(flags):
    program = build("linking/old_versions.c", *flags)
    if flags:
        run("gcc", program, "-o", "main")
    pathlib.Path("script").write_text("exit 0\n")
    os.chmod("script", 0o755)
    command = "./main" if flags else program, "call", "./script"
    run(*command)
    assert record(*command, options=FAST)[1].through("work")
