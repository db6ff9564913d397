"""Binaries that have changed or are damaged give no wrong lines, and never stop a report."""
import os
import pathlib
import random
import shutil
import subprocess

import pytest

from background import wait_until
from binaries import record_addresses, sections, spread_over, symbols
from harness import LIBSAMPLER, LINK_SAMPLER, PROGRAMS, Profile, build, environment, run, sprof

KNEADING = PROGRAMS / "symbols" / "kneading.c"


def recorded_copy(*flags):
    shutil.copy(build("symbols/layers.c", KNEADING, *flags), "layers")
    record_addresses("layers", symbols("layers")["knead"])
    return pathlib.Path("layers")


def report(**options):
    result = sprof("report", "--width", 1000, **options)
    return result.stdout + result.stderr


def positions():
    return {(frame["function"], frame["line"]) for frame in Profile("sprof.data").json["frames"]}


@pytest.mark.reading
@pytest.mark.parametrize("identity, evidence", [("-Wl,--build-id", "its build id was"),
                                                ("-Wl,--build-id=none", "it has no build id")])
def test_a_rebuilt_program_is_noticed(identity, evidence):
    binary = recorded_copy(identity)
    sprof("merge", "-o", "finished.data", "sprof.data")
    before = sprof("report", "finished.data").stdout
    shutil.copy(build("symbols/layers.c", KNEADING, identity, "-O1"), binary)
    assert f"has changed since the recording: {evidence}" in report()
    assert positions() == {(None, None)}
    assert "scramble" in before and sprof("report", "finished.data").stdout == before


@pytest.mark.reading
def test_a_program_that_was_only_touched_keeps_its_lines():
    os.utime(recorded_copy(), (1, 1))
    assert "scramble" in report()


@pytest.mark.reading
@pytest.mark.parametrize("replace, expected", [
    (lambda path: None, "No such file"), (os.mkfifo, "no longer an ELF file"),
    (os.mkdir, "no longer an ELF file"), (pathlib.Path.touch, "no longer an ELF file")])
def test_something_else_in_the_programs_place(replace, expected):
    binary = recorded_copy()
    binary.unlink()
    replace(binary)
    assert expected in report(timeout=30)
    assert positions() == {(None, None)}


@pytest.mark.reading
@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line", ".debug_str",
                                     ".debug_line_str", ".debug_rnglists"])
@pytest.mark.parametrize("flags", ["-gz=none", "-gz=zlib"])
@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_a_ruined_section_leaves_the_symbol_table_and_one_note(section, flags, filler):
    binary = recorded_copy(flags)
    _, offset, size = sections(binary)[section]
    with binary.open("r+b") as file:
        file.seek(offset)
        file.write(filler * size)
    assert report().count("is damaged") == 1
    assert positions() == {("knead", None)}


@pytest.mark.reading
def test_a_program_that_was_cut_short():
    binary = recorded_copy()
    os.truncate(binary, sections(binary)[".debug_info"].offset + 100)
    assert report().count("is damaged") == 1


def scatter_damage(image, regions, seed):
    chance = random.Random(seed)
    offset, size = chance.choice(regions)
    damaged = bytearray(image)
    reach = chance.choice([min(size, 64), size, size])
    for _ in range(chance.choice([1, 3, 20, 200])):
        value = chance.choice([0, 128, 255, chance.randrange(256)])
        damaged[offset + chance.randrange(reach)] = value
    return damaged


@pytest.mark.reading
@pytest.mark.parametrize("compiler, flags", [("g++", ("-fopenmp",)), ("clang++", ())])
def test_seeded_damage_never_stops_a_report(compiler, flags):
    whole = build("symbols/names.cpp", *flags, compiler=compiler)
    image = whole.read_bytes()
    regions = [(offset, size) for name, (_, offset, size) in sections(whole).items()
               if size and name.startswith((".debug_", ".sym", ".str", ".dyn", ".eh_", ".rela"))]
    regions += [(16, 48), (len(image) - 2048, 2048)]
    shutil.copy(whole, "program")
    record_addresses("program", spread_over(whole, most=500))
    count = f"{Profile('sprof.data').samples} samples"
    noticed = 0
    for seed in range(100):
        pathlib.Path("program").write_bytes(scatter_damage(image, regions, seed))
        text = report(timeout=60)
        assert count in text and text.count("damaged") <= 1, seed
        noticed += "damaged" in text
    assert noticed >= 10


def faulty_libdwarf(fault):
    return {"LD_PRELOAD": build("symbols/faulty_libdwarf.c", "-shared", "-fPIC"), "FAULT": fault}


@pytest.mark.parametrize("fault", ["crash", "abort", "spin", "grow"])
def test_a_report_outlives_whatever_libdwarf_does(fault):
    recorded_copy()
    text = report(env=faulty_libdwarf(fault))
    assert text.count("is damaged") == 1 and "knead" in text and "scramble" not in text
    assert sorted(os.listdir()) == ["layers", "sprof.data"]


def test_a_program_that_retrieves_its_profile_sees_no_child_process():
    output = run(build("symbols/watchful.c", *LINK_SAMPLER)).stdout
    assert "watchful.c:" in output
    assert "0 forks, 0 signals, no children" in output


def test_a_program_outlives_its_own_damaged_debug_data():
    shutil.copy(build("symbols/watchful.c", *LINK_SAMPLER), "watchful")
    _, offset, size = sections("watchful")[".debug_info"]
    with open("watchful", "r+b") as file:
        file.seek(offset + 12)
        file.write(random.Random(1).randbytes(size - 12))
    output = run("./watchful").stdout
    assert "spin" in output and "watchful.c:" not in output and "damaged" in output


def test_a_program_that_was_replaced_while_it_runs_keeps_its_lines():
    shutil.copy(build("symbols/layers.c", KNEADING), "layers")
    recording = {"LD_PRELOAD": LIBSAMPLER, "SPROF_OUTPUT": "sprof.data"}
    with subprocess.Popen(["./layers", str(2**60)], env=environment(recording)) as program:
        try:
            wait_until(lambda: "scramble" in sprof("report", status=None).stdout)
            os.unlink("layers")
            shutil.copy(build("symbols/layers.c", KNEADING, "-O1"), "layers")
            assert "scramble" in report()
        finally:
            program.kill()
    assert "has changed since the recording" in report()
