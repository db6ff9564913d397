"""`sprof annotate`, on programs whose hot lines are known."""
import collections
import os
import pathlib
import re
import shutil

import pytest

from harness import PROGRAMS, Profile, build, preloaded, random_profile, run, sprof

pytestmark = pytest.mark.reading

MARKED = (PROGRAMS / "annotate" / "marked.c").read_bytes()
Row = collections.namedtuple("Row", "own total place text")


def number_of(mark, source=MARKED):
    return next(number for number, line in enumerate(source.splitlines(), 1)
                if f"/* {mark}".encode() in line)


def compile_marked(source=MARKED, name="marked.c", flags=("-g",), cwd=None):
    pathlib.Path(cwd or ".", name).write_bytes(source)
    run("gcc", "-O2", *flags, name, "-o", "marked", cwd=cwd)


def record_marked(*arguments, **options):
    compile_marked(*arguments, **options)
    sprof("run", "-q", "-F", 2000, "./marked", cwd=options.get("cwd"))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marked")
    record_marked(cwd=folder)
    return folder


@pytest.fixture
def marked(recorded, monkeypatch):
    """In a folder with marked.c, its program and its profile, which must be left as they are."""
    monkeypatch.chdir(recorded)


def rows_of(text, pattern):
    def share(cell):
        return float(cell.strip(" <%") or 0)
    matches = (re.fullmatch(r"([ \d.<%]{7})([ \d.<%]{7}) +" + pattern, row)
               for row in text.splitlines())
    return [Row(share(match[1]), share(match[2]), match[3], match[4]) for match in matches if match]


def lines_of(text):
    return {int(row.place): row for row in rows_of(text, r"(\d+) [│|] ?(.*)")}


def instructions_of(text):
    return {int(row.place, 16): row for row in rows_of(text, r"([0-9a-f]+)  (\S.*)")}


def headings_of(text):
    return re.findall(r"^(\S.*?)  .*\(.* own, .* total\)$", text, re.M)


def annotate(*arguments, **options):
    return sprof("annotate", *arguments, **options).stdout


def test_each_line_has_its_true_share(marked):
    text = annotate()
    lines = lines_of(text)
    for mark, share in ("HEAVY", 60), ("LIGHT", 20), ("CALL", 20):
        assert lines[number_of(mark)].own == pytest.approx(share, abs=3)
        assert mark in lines[number_of(mark)].text
    assert lines[number_of("SPIN")].own == 0
    assert lines[number_of("SPIN")].total == pytest.approx(80, abs=3)
    assert "→ memset" in lines[number_of("CALL")].text
    assert sum(line.own for line in lines.values()) == pytest.approx(100, abs=0.6)
    assert headings_of(text) == ["spin", "clear", "main"]


def test_cold_stretches_show_only_in_a_named_function(marked):
    assert "COLD" not in annotate()
    text = annotate("--function", "^spin$")
    assert headings_of(text) == ["spin"]
    assert "COLD" in text
    assert max(lines_of(text)) == number_of("END")
    assert headings_of(annotate("--function", "main", "--function", "clear")) == ["clear", "main"]


def test_view_options_apply(marked):
    assert lines_of(annotate("--root", "clear"))[number_of("CALL")].total == 100
    assert lines_of(annotate("--all", "--function", "^clear$"))[number_of("CALL")].own < 3
    assert headings_of(annotate("--sort", "total")) == ["main", "spin", "clear"]
    floored = annotate("--min-percent", 50)
    assert headings_of(floored) == ["spin", "main"] and "more function" in floored
    for width in range(60, 90):
        narrow = annotate("--width", width)
        assert max(map(len, narrow.splitlines())) <= width and "→ memset" in narrow
    assert annotate(env={"LANG": "C"}).isascii()


@pytest.mark.parametrize("arguments, status, words", [
    (["--function", "absent"], 1, "no sampled function matches"),
    (["--function", "("], 2, "not a regular expression"),
    (["--quickfix", "--asm"], 2, "do not go together"),
    (["--thread", "absent"], 1, "--thread 'absent'"),
    (["marked.c"], 1, "marked.c"),
])
def test_wrong_calls_are_explained(marked, arguments, status, words):
    result = sprof("annotate", *arguments, status=status)
    assert words in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("source", [
    b"\xef\xbb\xbf" + MARKED.replace(b"\n", b"\r\n").replace(b"    ", b"\t"),
    MARKED.replace(b"HEAVY */", b"HEAVY caf\xe9 \x1b]0;title\x07 \x0c */").rstrip(),
], ids=["bom-crlf-tabs", "latin1-controls"])
def test_sources_as_editors_save_them(source):
    record_marked(source)
    on_disk = annotate()
    os.remove("marked.c")
    for text in on_disk, annotate():
        lines = lines_of(text)
        assert lines[number_of("HEAVY")].own == pytest.approx(60, abs=3)
        indent = " " * (8 if b"\t" in source else 4)
        assert lines[number_of("HEAVY")].text.startswith(indent + "UNTIL(300) SPIN(); /* HEAVY")
        assert "CALL" in lines[number_of("CALL")].text
        assert text.replace("\n", "").isprintable()


def test_a_changed_or_moved_source_is_flagged_and_never_mismatched():
    record_marked()
    pathlib.Path("moved").mkdir()
    shutil.copy("marked.c", "moved")
    pathlib.Path("marked.c").write_bytes(b"/* INSERTED */\n" * 3 + MARKED)
    text = annotate()
    assert "marked.c has changed since the recording" in text
    assert "HEAVY" in lines_of(text)[number_of("HEAVY")].text
    assert "has changed" in annotate("--asm")
    assert all("has changed" in row for row in annotate("--quickfix").splitlines())

    os.remove("marked.c")
    os.remove("marked")
    text = annotate()
    assert "marked.c was not found" in text
    assert "HEAVY" in lines_of(text)[number_of("HEAVY")].text

    text = annotate("--source-map", f"{os.getcwd()}=moved", "--function", "spin")
    assert "COLD" in text and "not found" not in text and "changed" not in text


def test_a_raw_recording_flags_a_source_that_is_newer_than_its_program():
    compile_marked()
    preloaded("./marked")
    assert "changed" not in annotate()
    pathlib.Path("marked.c").write_bytes(b"\n" + MARKED)
    later = os.stat("marked").st_mtime + 60
    os.utime("marked.c", (later, later))
    assert "marked.c has changed since the program was built" in annotate()


def test_vim_jumps_to_the_hot_lines():
    name = "a folder é/hot lines.c"
    pathlib.Path(name).parent.mkdir()
    record_marked(MARKED, name)
    pathlib.Path("hot.txt").write_text(annotate("--quickfix", env={"LANG": "C"}))
    where = 'call writefile([expand("%") . "|" . getline(".")], "visits", "a")'
    run("vim", "-u", "NONE", "-i", "NONE", "-N", "-n", "-e", "-s", "-q", "hot.txt",
        *(word for step in ("cc", where, "cnext", where, "cnext", where, "qa!")
          for word in ("-c", step)))
    visits = pathlib.Path("visits").read_text().splitlines()
    assert all(visit.startswith(name + "|") for visit in visits)
    marks = [re.search(r"/\* (\w+)", visit)[1] for visit in visits]
    assert marks[0] == "HEAVY" and sorted(marks[1:]) == ["CALL", "LIGHT"]


def test_quickfix_lines_read_as_a_compiler_s(marked):
    rows = [re.fullmatch(r"marked\.c:(\d+):[1-9]\d*: warning: ([\d.]+)% in .*", row)
            for row in annotate("--quickfix").splitlines()]
    assert all(rows)
    assert int(rows[0][1]) == number_of("HEAVY")
    lines = lines_of(annotate())
    assert [float(row[2]) for row in rows] == [lines[int(row[1])].own for row in rows]


def test_instructions_agree_with_objdump_and_the_samples(marked):
    text = annotate("--asm", "--function", "^spin$")
    listed = instructions_of(text)
    dump = run("objdump", "--disassemble=spin", "--no-show-raw-insn", "marked").stdout
    expected = {int(address, 16): mnemonic
                for address, mnemonic in re.findall(r"^ *([0-9a-f]+):\t(\S+)", dump, re.M)}
    assert listed.keys() == expected.keys()
    assert all(listed[address].text.startswith("call") == mnemonic.startswith("call")
               for address, mnemonic in expected.items())

    profile = Profile("sprof.data")
    weights = collections.Counter()
    for stack in profile.stacks:
        if stack["frames"][-1]["function"] == "spin":
            weights[int(stack["frames"][-1]["address"], 16)] += stack["weight_ns"]
    for address, row in listed.items():
        assert row.own == pytest.approx(100 * weights[address] / profile.weight_ns, abs=0.1)
    assert f"marked.c:{number_of('HEAVY')}  UNTIL(300)" in text


def test_a_call_instruction_has_the_time_that_it_leads_to(marked):
    rows = instructions_of(annotate("--asm", "--function", "^main$")).values()
    call = next(row for row in rows if "<spin>" in row.text)
    assert call.total == pytest.approx(80, abs=3)


def test_without_debug_data_there_are_still_instructions():
    record_marked(flags=("-s",))
    result = sprof("annotate")
    assert "no line numbers" in result.stdout and "-g" in result.stderr
    assert "-g" in sprof("annotate", "--quickfix", status=1).stderr
    assert sum(row.own for row in instructions_of(annotate("--asm")).values()) > 70

    compile_marked()
    result = sprof("annotate", "--asm", status=1)
    assert "has changed since the recording" in result.stderr
    assert result.stdout == ""


def test_templates_and_lambdas_stand_once_as_in_the_source():
    sprof("run", "-q", "-F", 8000, build("realistic/ranking.cpp"), 300)
    text = annotate()
    headings = headings_of(text)
    assert headings[0] == "search::rank + {lambda}"
    assert headings.count("search::dot") == 1
    assert text.count("// SLOW") == 1


@pytest.mark.parametrize("seed", range(6))
def test_any_profile_adds_up(seed):
    random_profile("sprof.data", seed, clock="wall" if seed % 2 else "cpu")
    shares = [float(share) for share in
              re.findall(r"\(<?([\d.]+)% own, ", annotate("--min-percent", 0))]
    assert sum(shares) == pytest.approx(100, abs=0.1 * len(shares))
