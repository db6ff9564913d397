"""`sprof run`: starting the command, refusing well, and keeping every profile."""
import concurrent.futures
import os
import pathlib
import re
import resource
import shutil
import signal

import pytest
from background import started, wait_until
from harness import BUILD, SPROF, Profile, build, record, record_side_by_side, run, sprof

DATA = pathlib.Path("sprof.data")
OLD = pathlib.Path("sprof.data.old")
FINISHED = b"\2"


@pytest.fixture
def phases():
    return build("cli/phases.c")


@pytest.fixture
def earlier_profile():
    """Checks, after the test, that the profile which was there is untouched and alone."""
    sprof("run", "-q", "true")
    contents = DATA.read_bytes()
    yield
    assert DATA.read_bytes() == contents
    assert [path.name for path in pathlib.Path().glob("*sprof*")] == [DATA.name]


def is_finished(path):
    with open(path, "rb") as file:
        return file.read(13).endswith(FINISHED)


def script(text, mode=0o755):
    path = pathlib.Path("my-script").resolve()
    path.write_bytes(text.encode())
    path.chmod(mode)
    return path


def test_the_report_goes_to_stderr_and_the_streams_are_the_commands(phases):
    result = sprof("run", "sh", "-c", f"cat; {phases} 200", stdin_text="input")
    assert result.stdout == "input"
    assert "phases.c:" in result.stderr and "early" in result.stderr
    assert is_finished(DATA) and DATA.stat().st_mode & 0o077 == 0


def test_quiet_prints_nothing_and_view_options_shape_the_report(phases):
    assert sprof("run", "-q", phases, 20).stderr == ""
    report = sprof("run", "--focus", "late", phases, 100, 100).stderr
    assert "late" in report and "early" not in report
    assert Profile().samples_in("early") > 0


def test_options_after_the_command_are_the_commands():
    assert sprof("run", "-q", "echo", "-o", "--flat", "--").stdout == "-o --flat --\n"


def test_options_overrule_variables():
    sprof("run", "-F", 300, "true", env={"SPROF_RATE": 100, "SPROF_OUTPUT": "named.data"})
    assert Profile("named.data").json["rate_hz"] == 300


@pytest.mark.parametrize("arguments, env, words", [
    ([], {}, "name the command"),
    (["-F", "0", "true"], {}, "1 to 20000"),
    (["--delay", "5", "true"], {}, "250ms"),
    (["--repeat", "0", "true"], {}, "whole number"),
    (["--rotate", "1s", "--repeat", "2", "true"], {}, "choose one"),
    (["--reapet", "2", "true"], {}, "no option --reapet"),
    (["--timer", "tick", "--clock", "wall", "true"], {}, "tick timer"),
    (["true"], {"SPROF_RATE": "fast"}, "SPROF_RATE"),
    (["-o", "absent/x", "echo", "ran"], {}, "No such file"),
    (["-o", "absent/x", "--repeat", "2", "echo", "ran"], {}, "No such file"),
    (["-o", ".", "echo", "ran"], {}, "not a profile"),
    (["-o", "-", "echo", "ran"], {}, "stdout"),
])
def test_our_own_failures_are_125(earlier_profile, arguments, env, words):
    result = sprof("run", *arguments, env=env, status=125)
    assert words in result.stderr and result.stdout == ""


@pytest.mark.parametrize("options", [[], ["--repeat", "2"], ["--rotate", "1s"]])
def test_a_file_that_is_no_profile_is_never_replaced(options):
    DATA.write_text("my thesis")
    assert sprof("run", *options, "echo", "ran", status=125).stdout == ""
    assert DATA.read_text() == "my thesis"


@pytest.mark.parametrize("text, mode, name, status, words", [
    ("", 0o755, "no-such-command", 127, "not found"),
    ("", 0o755, "./absent", 127, "No such file"),
    ("", 0o755, "my-script", 127, "write ./my-script"),
    ("", 0o644, "./my-script", 126, "chmod +x"),
    ("", 0o755, "/tmp", 126, "directory"),
    ("#!/absent/sh\n", 0o755, "./my-script", 127, "interpreter /absent/sh"),
    ("#!/bin/sh\r\n", 0o755, "./my-script", 127, "line endings"),
])
def test_a_command_that_cannot_run(earlier_profile, text, mode, name, status, words):
    script(text, mode)
    assert words in sprof("run", name, status=status).stderr


def test_an_exec_that_fails_unforeseen_gives_the_profile_its_name_back(earlier_profile):
    with open(shutil.copy("/bin/true", "busy"), "ab"):
        assert "busy" in sprof("run", "./busy", status=126).stderr


def test_a_script_without_a_first_line_runs_in_the_shell():
    assert sprof("run", "-q", script("echo ran")).stdout == "ran\n"


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_static_program_runs_and_is_explained(earlier_profile, flag):
    program = build("cli/runs_arguments.c", flag)
    for command in program, script(f"#!{program}\n"):
        message, = sprof("run", "--engine=signal", command, status=7).stderr.splitlines()
        assert f"{program} is statically linked" in message and "-static" in message


def test_the_advice_for_a_go_program_works():
    pathlib.Path("main.go").write_text(
        "package main\nvar sum int\nfunc main() { for i := 0; i < 2e8; i++ { sum += i } }\n")
    env = {"GOCACHE": BUILD / "programs" / "go-cache", "GOFLAGS": "", "CGO_ENABLED": 1}
    run("go", "build", "main.go", env=env, timeout=600)
    advice = re.search(r"for Go: (.*)\)", sprof("run", "--engine=signal", "./main").stderr)[1]
    run(*advice.split(), "main.go", env=env, timeout=600)
    assert record("./main")[1].samples_in("main.main") > 0


def test_what_a_static_program_starts_is_sampled(phases):
    _, profile = record(build("cli/runs_arguments.c", "-static"), phases, 200,
                        options=["--engine=signal"])
    assert profile.samples_in("early") > 0


def test_a_32_bit_program_is_explained(earlier_profile):
    run("gcc", "-m32", "-nostdlib", "-static", "-xassembler", "-", "-o", "old",
        stdin_text=".globl _start\n_start: mov $1,%eax; mov $7,%ebx; int $0x80\n")
    alone = run("env", "./old", status=None)
    assert "32-bit" in sprof("run", "./old", status=alone.returncode).stderr


def test_a_setuid_program_runs_and_is_explained(earlier_profile):
    program = "/usr/bin/passwd"
    if os.getuid() == 0:
        program = shutil.copy("/usr/bin/id", "./id")
        os.chown(program, 65534, 65534)
        os.chmod(program, 0o4755)
    result = sprof("run", program, "--help")
    assert result.stdout == run(program, "--help").stdout
    assert "is setuid" in result.stderr and "copy" in result.stderr


def test_a_program_started_through_the_loader_is_not_taken_for_static(phases):
    result, profile = record("/lib64/ld-linux-x86-64.so.2", phases, 100)
    assert result.stderr == "" and profile.samples_in("early") > 0


def test_the_earlier_profile_becomes_old(phases):
    record(phases, 100)
    record(phases, 0, 100)
    assert Profile(OLD).samples_in("early") > Profile().samples_in("early")
    assert sorted(os.listdir()) == [DATA.name, OLD.name]


def test_paths_with_spaces_colons_and_accents(phases):
    folder = pathlib.Path("é: a b").resolve()
    folder.mkdir()
    program = shutil.copy(phases, folder / "my: café")
    result = sprof("run", "-o", folder / "ü: x", program, 100)
    assert "'é: a b/ü: x'" in result.stderr
    assert Profile(folder / "ü: x").samples_in("early") > 0


def test_other_preloaded_libraries_stay():
    result, _ = record("sh", "-c", "echo $LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert result.stdout.startswith("libm.so.6:") and result.stdout.count("libsampler") == 1


def test_the_profile_survives_a_command_that_removes_it(phases):
    _, profile = record("sh", "-c", f"{phases} 100; rm sprof.data; {phases} 0 100")
    assert profile.samples_in("early") > 0 and profile.samples_in("late") > 0


def test_two_runs_in_one_folder_keep_apart(phases):
    with started(SPROF, "run", "-q", phases) as first:
        message = sprof("run", "-q", phases, 0, 100).stderr
        first.terminate()
        first.wait(60)
    other, = pathlib.Path().glob("sprof.data.*")
    assert other.name in message
    assert Profile(other).samples_in("late") > 0
    assert Profile().samples_in("late") == 0 and Profile().samples_in("early") > 0


def test_runs_that_start_together_leave_whole_profiles(phases):
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: sprof("run", "-q", phases, 60), range(6)))
    assert DATA.exists()
    for path in pathlib.Path().iterdir():
        assert len(Profile(path).samples_by("pid")) == 1


def test_a_run_inside_a_run_has_its_own_profile(phases):
    _, outer = record("sh", "-c", f"{phases} 100; {SPROF} run -q -o inner {phases} 0 100")
    inner = Profile("inner")
    assert outer.samples_in("early") > 0 and outer.samples_in("late") == 0
    assert inner.samples_in("late") > 0 and len(inner.samples_by("pid")) == 1


def test_a_straggler_is_waited_for():
    for _ in range(10):
        _, profile = record("sh", "-c", "sleep 0.01 &")
        assert "sleep" in [process["name"] for process in profile.json["processes"]]


def test_a_daemon_goes_on_recording(phases):
    result = sprof("run", "sh", "-c", f"{phases} >/dev/null 2>&1 & echo $!")
    daemon = int(result.stdout)
    try:
        assert "still recording" in result.stderr and not is_finished(DATA)
        wait_until(lambda: Profile().samples_in("early"))
        os.kill(daemon, signal.SIGUSR1)
        wait_until(lambda: Profile().samples_in("late"))
    finally:
        os.kill(daemon, signal.SIGKILL)


def test_the_raw_recording_stays_if_it_cannot_be_finished(phases):
    lower_limit = "prlimit --pid $PPID --fsize=99"
    result = sprof("run", "sh", "-c", f"{phases} 100; {lower_limit}")
    assert "raw recording sprof.data" in result.stderr and "early" in result.stderr
    assert os.listdir() == [DATA.name] and not is_finished(DATA)
    assert Profile().samples_in("early") > 0


def test_a_limit_on_file_size_harms_nothing(phases):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))
    _, profile = record(phases, 100, preexec_fn=limit)
    assert profile.samples_in("early") > 0


def test_delay_duration_and_paused_record_a_part(phases):
    command = ("sh", "-c", f"{phases} 50; sleep 2; {phases} 0 100")
    (_, delayed), (_, brief) = record_side_by_side((command, ["--delay=2s"]),
                                                   (command, ["--duration=2s"]))
    assert delayed.samples_in("early") == 0 and delayed.samples_in("late") > 0
    assert brief.samples_in("early") > 0 and brief.samples_in("late") == 0
    assert record(phases, 100, options=["--paused"])[1].samples == 0


def test_repeat_makes_one_profile_of_several_runs(phases):
    result, profile = record("sh", "-c", f"echo; exec {phases} 30",
                             options=["--repeat=5", "-F1000"])
    assert result.stdout == "\n" * 5
    assert len(profile.json["runs"]) == 5 and os.listdir() == [DATA.name]
    assert profile.weight_ns == pytest.approx(150e6, rel=0.25)


def test_every_repetition_gets_the_whole_input_file():
    pathlib.Path("input").write_text("line\n")
    assert run("sh", "-c", f"{SPROF} run -q --repeat 3 cat <input").stdout == "line\n" * 3


def test_a_failing_run_ends_the_series():
    result, profile = record("sh", "-c", "echo >>log; [ $(wc -l <log) != 3 ] || exit 9",
                             options=["--repeat", 10], status=9)
    assert len(profile.json["runs"]) == 3 and "run 3 failed" in result.stderr


def test_min_samples_gives_a_short_program_a_good_profile(phases):
    _, profile = record(phases, 5, options=["--min-samples", 200])
    assert 200 <= profile.samples < 220
    assert profile.samples_in("early") > profile.samples / 2


def test_min_samples_gives_up_on_a_program_that_yields_none():
    result, _ = record("sleep", 0.5, options=["--min-samples", 1000])
    assert "giving up" in result.stderr and "--clock wall" in result.stderr


def test_rotation_loses_and_overwrites_nothing(phases):
    pathlib.Path("sprof.data.0002").write_text("mine")
    sprof("run", "-q", "--rotate", "250ms", "-F", 1000, phases, 600, 600)
    mine, *parts = sorted(pathlib.Path().iterdir())
    assert mine.read_text() == "mine" and parts[0].name == "sprof.data.0003"
    assert len(parts) >= 3 and all(map(is_finished, parts))
    whole = Profile(*parts)
    assert whole.time_in("early") == pytest.approx(600e6, rel=0.05)
    assert whole.time_in("late") == pytest.approx(600e6, rel=0.05)
    assert Profile(parts[0]).samples_in("late") == Profile(parts[-1]).samples_in("early") == 0


def test_rotation_keeps_a_small_recording_from_filling(phases):
    sprof("run", "-q", "--rotate", "100ms", "--max-size", "256K", "-F", 10000, phases, 1500)
    whole = Profile(*pathlib.Path().iterdir())
    assert whole.samples * 24 > 256 << 10
    assert not whole.json["full"] and whole.json["lost"] == 0


@pytest.mark.parametrize("options", [[], ["--repeat", 2], ["--rotate", "1m"]])
def test_samples_go_to_tmpdir_when_the_outputs_folder_is_gone(phases, tmp_path, options):
    os.mkdir("gone")
    command = f"{phases} 100; rm -r gone; exit 3"
    result = sprof("run", "-o", "gone/x", *options, "sh", "-c", command, status=3,
                   env={"TMPDIR": tmp_path})
    rescued = list(tmp_path.iterdir())
    assert all(f"went to {path}" in result.stderr for path in rescued)
    assert Profile(*rescued).samples_in("early") > 0


def test_an_interval_that_cannot_be_written_is_not_recycled(tmp_path):
    os.mkdir("here")
    command = "mv here away; i=0; while [ $i -lt 500000 ]; do i=$((i+1)); done; sleep 1"
    result = sprof("run", "-o", "here/x", "--rotate", "200ms", "-F", 1000, "sh", "-c", command,
                   env={"TMPDIR": tmp_path})
    assert result.stderr.count("meanwhile") <= 2
    whole = Profile(*tmp_path.glob("sprof-*"), *tmp_path.glob("away/x.*"))
    assert whole.json["wall_ns"] > 1e9 and whole.samples > 0
