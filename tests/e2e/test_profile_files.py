"""sprof info and sprof merge, and what every command does with a bad file."""
import gzip
import os
import pathlib
import re
import shutil
import stat
import struct

import pytest

from harness import LINK_SAMPLER, ROOT, SPROF, Profile, build, preloaded, run, sprof

pytestmark = pytest.mark.reading
FIXTURES = ROOT / "tests" / "fixtures"
RAW, FINISHED = FIXTURES / "version-1-raw.data", FIXTURES / "version-1-finished.data"
READERS = [["report"], ["info"], ["annotate"], ["zones"], ["export", "--format", "json"],
           ["merge", "-o", "out.data"]]


def orchard():
    return build("profile/orchard.c", *LINK_SAMPLER)


def record_raw(output, program=None, **settings):
    preloaded(program or orchard(), "3000000",
              env={"SPROF_OUTPUT": output, "SPROF_RATE": 1000, **settings})
    return output


def written(name, content):
    pathlib.Path(name).write_bytes(content)
    return name


def test_info_tells_how_a_run_was_recorded():
    sprof("run", "-q", "-F", "1000", orchard(), "3000000")
    text = sprof("info").stdout
    assert re.search(r"^Command +\S+/orchard 3000000$", text, re.M)
    assert re.search(r"^Clock +cpu", text, re.M)
    assert re.search(r"^Rate +1000 Hz asked, [0-9.,]+ Hz achieved", text, re.M)
    assert re.search(rf"^Samples +{Profile().samples:,},", text, re.M)
    assert re.search(r"^Stacks .* reached the root", text, re.M)
    assert re.search(r"^Lost +nothing", text, re.M)
    assert re.search(r"/orchard\n +\w.*\n +debug info: DWARF", text)
    assert re.search(r"/libc\.so\.6\n +library: ", text)
    assert len(text.partition("\nThreads\n")[2].splitlines()) == 1 + 3


def test_info_shows_the_rule_that_an_option_adds():
    def rule_of_libc(*options):
        return re.search(r"/libc\.so\.6\n +(.*)", sprof("info", *options, FINISHED).stdout)[1]
    assert rule_of_libc().startswith("library")
    assert "--mine-path" in rule_of_libc("--mine-path", "*/libc.so.6")


def test_info_keeps_control_characters_from_the_terminal():
    sprof("run", "-q", orchard(), "1", "\x1b[2J\a")
    text = sprof("info").stdout
    assert "[2J" in text and not re.search("[\x00-\x09\x0b-\x1f]", text)


def test_a_merge_of_raw_and_finished_files_outlives_the_program():
    program = shutil.copy(orchard(), "orchard")
    record_raw("raw.data", "./" + program)
    sprof("run", "-q", "-F", "1000", "-o", "finished.data", "./" + program, "3000000")
    apart = [Profile("raw.data"), Profile("finished.data")]
    together = sprof("report", "raw.data", "finished.data").stdout
    sprof("merge", "-o", "a pomme à deux: merged", "raw.data", "finished.data")
    os.remove(program)

    merged = Profile("a pomme à deux: merged")
    assert merged.samples == sum(profile.samples for profile in apart)
    assert merged.time_in("pick_tree") == sum(profile.time_in("pick_tree") for profile in apart) > 0
    assert sprof("report", "a pomme à deux: merged").stdout == together
    assert stat.S_IMODE(os.stat("a pomme à deux: merged").st_mode) == 0o600


def test_a_thousand_profiles_merge():
    sprof("merge", "-o", "all.data", *[FINISHED] * 1000)
    assert f"{Profile(FINISHED).samples * 1000:,} samples" in sprof("report", "all.data").stdout


def test_a_merge_may_grow_its_own_input():
    shutil.copy(FINISHED, "sum.data")
    sprof("merge", "-o", "sum.data", "sum.data", FINISHED)
    assert Profile("sum.data").samples == 2 * Profile("sum.data.old").samples


def test_a_pattern_that_catches_an_earlier_run_is_pointed_out():
    files = [shutil.copy(FINISHED, name) for name in ("prof.0", "prof.0.old")]
    for command in ["report"], ["merge", "-o", "all"]:
        assert "the earlier run in prof.0.old" in sprof(*command, *files).stderr
        assert "./prof.0 is given twice" in sprof(*command, "prof.0", "./prof.0").stderr


def test_a_merge_says_which_symbols_it_could_not_store():
    record_raw("raw.data", "./" + shutil.copy(orchard(), "gone"))
    os.remove("gone")
    assert "gone: No such file" in sprof("merge", "-o", "out.data", "raw.data").stderr


def test_a_failed_merge_changes_nothing():
    record_raw("cpu.data")
    shutil.copy(FINISHED, "out.data")
    written("notes.txt", b"precious")
    before = {path: path.read_bytes() for path in pathlib.Path().iterdir()}

    error = sprof("merge", "-o", "out.data", "cpu.data", FINISHED, status=1).stderr
    assert "cpu.data holds CPU time" in error and f"{FINISHED} holds wall-clock time" in error
    assert "missing.data" in sprof("merge", "-o", "out.data", RAW, "missing.data", status=1).stderr
    assert "will not be replaced" in sprof("merge", "-o", "notes.txt", RAW, status=1).stderr
    assert "cannot write" in sprof("merge", "-o", "no/folder", RAW, status=1).stderr
    assert "-o OUT" in sprof("merge", RAW, status=2).stderr
    too_large = run("sh", "-c", 'ulimit -f 8; exec "$@"', "sh", SPROF, "merge", "-o", "out.data",
                    *[FINISHED] * 20, status=1)
    assert "File too large" in too_large.stderr
    assert {path: path.read_bytes() for path in pathlib.Path().iterdir()} == before


@pytest.mark.parametrize("fixture", [RAW, FINISHED], ids=["raw", "finished"])
def test_a_profile_can_come_through_a_pipe(fixture):
    piped = run("sh", "-c", 'cat "$1" | "$2" info /dev/stdin', "sh", fixture, SPROF)
    assert piped.stdout == sprof("info", fixture).stdout


@pytest.mark.parametrize("command", READERS, ids=lambda command: command[0])
@pytest.mark.parametrize("fixture", [RAW, FINISHED], ids=["raw", "finished"])
def test_every_command_says_that_a_file_was_cut_short(fixture, command):
    written("cut.data", fixture.read_bytes()[:-100])
    assert "cut.data was cut short" in sprof(*command, "cut.data", status=None).stderr


def test_a_file_cut_in_the_middle_keeps_true_stacks():
    # With only a hundred stacks, the symbols of the first batch can fill half of the file.
    sprof("run", "-q", "-F", "10000", "python3-dbg", "-c", "import argparse, json, unittest")
    whole = pathlib.Path("sprof.data").read_bytes()
    part, all_of_it = Profile(written("cut.data", whole[:len(whole) // 2])), Profile()
    assert 0 < part.samples < all_of_it.samples

    def counts(profile):
        return {(stack["mode"], stack["end"], *(frame["address"] for frame in stack["frames"])):
                stack["samples"] for stack in profile.stacks}
    assert counts(part).items() <= counts(all_of_it).items()


def patched(fixture, offset, replacement):
    content = fixture.read_bytes()
    return content[:offset] + replacement + content[offset + len(replacement):]


BAD_FILES = {
    "empty": (lambda: b"", "it is empty"),
    "text": (lambda: b"hello\n" * 1000, "is not a sprof profile"),
    "perf": (lambda: b"PERFILE2" + bytes(200), "recorded by perf"),
    "gperftools": (lambda: struct.pack("<5Q", 0, 3, 0, 10000, 0), "recorded by gperftools"),
    "program": (lambda: pathlib.Path("/bin/true").read_bytes(), "is a program"),
    "gzip": (lambda: gzip.compress(RAW.read_bytes()), "compressed with gzip"),
    "unix-line-endings": (lambda: FINISHED.read_bytes().replace(b"\r\n", b"\n"), "line endings"),
    "dos-line-endings": (lambda: FINISHED.read_bytes().replace(b"\n", b"\r\n"), "line endings"),
    "newer": (lambda: patched(FINISHED, 8, b"\3"), "version 3, newer"),
    "stub": (lambda: FINISHED.read_bytes()[:30], "cut short after 30 bytes"),
    "changed-byte": (lambda: patched(FINISHED, 100, b"\xff\x00"), "fails its checksum"),
    "concatenated": (lambda: FINISHED.read_bytes() * 2, "sprof merge"),
    "raw-header": (lambda: patched(RAW, 48, bytes(4)), "impossible rate"),
    "raw-block": (lambda: patched(RAW, 4096, b"\xff" * 64), "the block at byte 4096"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_is_refused_by_name_and_cause(kind):
    make_content, cause = BAD_FILES[kind]
    result = sprof("report", FINISHED, written("bad.data", make_content()), status=1)
    assert result.stdout == "" and len(result.stderr.splitlines()) == 1
    assert "bad.data" in result.stderr and cause in result.stderr


def test_what_is_no_file_is_refused():
    assert "Is a directory" in sprof("info", ".", status=1).stderr
    assert "sprof.data: No such file" in sprof("info", status=1).stderr
    assert "not a sprof profile" in sprof("info", "/dev/zero", status=1, timeout=20).stderr
