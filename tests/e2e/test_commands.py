"""What all commands share: parsing, help, man pages, completions, the pager and failed writes."""
import os
import pathlib
import re

import pytest
from background import Terminal, shell
from harness import ROOT, SPROF, build, record, run, sprof

pytestmark = pytest.mark.reading
COMMANDS = ("run attach report annotate zones compare diff view export info merge top ctl "
            "help").split()


def options_in_help(command):
    return set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", sprof(command, "--help").stdout, re.M))


def test_the_overview_lists_every_command():
    assert sprof("help", "--list").stdout.split() == COMMANDS
    overview = sprof("--help").stdout
    assert re.findall(r"^  (\w+)  ", overview, re.M) == COMMANDS
    assert sprof(status=2).stderr == overview


def test_version():
    assert re.fullmatch(r"sprof \d+\.\d+\.\d+\n", sprof("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_man_page_and_manual_agree(command):
    text = sprof(command, "--help", env={"COLUMNS": 80}).stdout
    assert re.search(rf"Examples:\n.*sprof {command}", text, re.S)
    page = run("groff", "-man", "-Tutf8", "-ww", "-P-cbou",
               stdin_text=sprof("help", "--man", command).stdout)
    assert page.stderr == ""
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    for option in options_in_help(command):
        assert option in page.stdout and option in manual


@pytest.mark.parametrize("arguments, words", [
    (["reprot"], "did you mean 'report'"),
    (["true"], "sprof run true"),
    (["report", "--flta"], "did you mean --flat"),
    (["report", "--min"], "--min-count or --min-percent"),
    (["report", "-Z"], "no option -Z"),
    (["report", "--focus"], "needs a value"),
    (["report", "--flat=yes"], "takes no value"),
    (["help", "--completions", "csh"], "bash|zsh|fish"),
    (["report", "--\033[2J"], "\\x1b[2J"),
])
def test_wrong_calls_are_explained(arguments, words):
    result = sprof(*arguments, status=2)
    assert words in result.stderr and "--help" in result.stderr and result.stdout == ""


def test_a_failed_write_to_stdout_is_a_failure():
    assert "standard output" in run("sh", "-c", f"{SPROF} --help >/dev/full", status=1).stderr


def test_an_output_file_is_private_and_never_replaces_a_profile():
    record("true")
    sprof("export", "--format", "json", "-o", "out")
    assert os.stat("out").st_mode & 0o077 == 0
    before = pathlib.Path("sprof.data").read_bytes()
    assert "is a profile" in sprof("export", "--format=json", "-o", "sprof.data", status=1).stderr
    assert pathlib.Path("sprof.data").read_bytes() == before


@pytest.mark.parametrize("height, paged", [(10, True), (200, False)])
def test_only_long_output_is_paged(height, paged):
    with Terminal("sh", "-c", f"{SPROF} run --help; echo the end; read x", height=height,
                  env={"SPROF_PAGER": "sed s/^/paged:/"}) as terminal:
        assert ("paged:" in terminal.wait_for("the end")) == paged


def test_slow_work_shows_a_progress_line_and_clears_it():
    record(build("cli/phases.c"), 50)
    os.mkfifo("slow")
    with Terminal("sh", "-c", f"{SPROF} report slow; echo the end; read x", height=60) as terminal:
        terminal.wait_for("Reading samples... ")
        run("sh", "-c", "cat sprof.data >slow")
        assert "Reading" not in terminal.wait_for("the end")


COMPLETIONS = [("sprof zo", "sprof zones"), ("sprof run --rot", "sprof run --rotate"),
               ("sprof run --clock wa", "sprof run --clock wall"),
               ("sprof run --clock=wa", "sprof run --clock=wall"),
               ("sprof run -F 99 whoam", "sprof run -F 99 whoami"),
               ("sprof report --flat some", "sprof report --flat some.data"),
               ("sprof export -o some", "sprof export -o some.data"),
               ("sprof ctl 1 res", "sprof ctl 1 resume"), ("sprof help mer", "sprof help merge")]


@pytest.mark.parametrize("name, start, setup", [
    ("bash", "bash --norc", "source /usr/share/bash-completion/bash_completion; source _sprof"),
    ("zsh", "zsh -f", "fpath+=$PWD; autoload compinit; compinit -u -D"),
    ("fish", "fish --private", "set -g fish_autosuggestion_enabled 0; source _sprof"),
])
def test_completions_work_in_their_shell(name, start, setup):
    pathlib.Path("_sprof").write_text(sprof("help", "--completions", name).stdout)
    pathlib.Path("some.data").touch()
    # With this folder in place, fish does not set about reading every man page.
    pathlib.Path("fish/generated_completions").mkdir(parents=True)
    env = {"HOME": os.getcwd(), "XDG_DATA_HOME": os.getcwd(), "XDG_CACHE_HOME": os.getcwd(),
           "PATH": f"{SPROF.parent}:/usr/bin:/bin"}
    with shell(env=env) as terminal:
        terminal.press(f"exec {start}", "Enter", f"{setup}; expr 600 + 54", "Enter")
        terminal.wait_for("654")
        for typed, completed in COMPLETIONS:
            terminal.press("C-u", typed, "Tab")
            terminal.wait_for(completed)
