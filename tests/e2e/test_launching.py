"""A program that cannot be sampled runs as if the sampler were not there. It is named with its true
cause, and its time is counted."""
import os
import pathlib
import re
import shutil

import pytest

from harness import LIBSAMPLER, PROGRAMS, ROOT, SPROF, Profile, build, preloaded, record, run, sprof
from sampling import FAST

pytestmark = pytest.mark.hazard

WAYS = ["execve", "fexecve", "syscall", "posix_spawnp", "system", "popen", "wordexp"]
OWN_NAMESPACE = ("unshare", "--map-root-user")


def launcher(*flags):
    return build("launching/launcher.c", *flags)


def busy(*flags, **options):
    return build("launching/busy.c", *flags, **options)


def with_older_glibc():
    """A copy of this glibc, less the function by which the sampler knows 2.35."""
    shutil.copy("/lib64/ld-linux-x86-64.so.2", "ld.so")
    libc = pathlib.Path(run("gcc", "-print-file-name=libc.so.6").stdout.strip()).read_bytes()
    pathlib.Path("libc.so.6").write_bytes(libc.replace(b"_dl_find_object\0", b"_dl_find_objecT\0"))
    return busy("-Wl,--dynamic-linker=./ld.so,-rpath,.")


FOREIGN = {
    "is linked with musl": lambda: busy(compiler="musl-gcc"),
    "is statically linked": lambda: busy("-static"),
    "has a loader and libc of its own": with_older_glibc,
    "uses no libc": lambda: build("launching/no_libc.c", "-nostdlib", "-pie", "-fPIE"),
    "is a 32-bit program": lambda: busy("-m32"),
}


def causes(profile):
    return {(p["name"], p["cause"]) for p in profile.json["processes"] if p["unsampled"]}


def assert_one_cause(profile, words):
    [(name, cause)] = causes(profile)
    assert words in cause
    assert re.search(f"{name} ran unsampled, as it .*{words}",
                     " ".join(sprof("report", status=None).stderr.split()))
    info = sprof("info").stdout
    assert words in " ".join(info.split()) and not re.search("Lost +nothing", info)


@pytest.mark.parametrize("cause", FOREIGN)
def test_a_foreign_child_is_quiet_named_and_counted(cause):
    program = FOREIGN[cause]()
    result, profile = record("sh", "-c", f"{program}; true")
    assert result.stderr == ""
    assert_one_cause(profile, cause)
    assert profile.json["cpu_ns"] > (5e6 if "no libc" in cause else 95e6)


@pytest.mark.parametrize("cause", [cause for cause in FOREIGN if "32" not in cause])
def test_a_foreign_program_survives_the_library(cause):
    program = FOREIGN[cause]()
    assert preloaded(program).stderr == "" and not os.path.exists("sprof.data")
    static_parent = build("cli/runs_arguments.c", "-static")
    assert record("env", static_parent, program, "argument")[0].stderr == ""


@pytest.mark.parametrize("way", WAYS)
def test_every_way_to_start_a_script_for_32_bits_is_quiet(way):
    pathlib.Path("script").write_text(f"#!{build('hazards/nothing.c', '-m32')}\n")
    os.chmod("script", 0o755)
    result, profile = record(launcher(), way, "./script")
    assert result.stderr == "" and causes(profile) == {("script", "is a 32-bit program")}


@pytest.mark.parametrize("way", ["execve", "posix_spawnp", "system"])
@pytest.mark.parametrize("hindrance, cause", [("landlock", "sandbox that hides"),
                                              ("limit", "under a limit")])
def test_a_hindered_child_is_quiet_and_named(way, hindrance, cause):
    command = launcher(), way, "/bin/true", hindrance
    bare = run(*command, status=None)
    if bare.returncode == 77:
        pytest.skip("this kernel has no Landlock")
    if hindrance == "limit" and way != "execve":
        command = "sh", "-c", f"ulimit -v 30000; exec {launcher()} {way} /bin/true"
    result, profile = record(*command)
    assert result.stderr == ""
    assert_one_cause(profile, cause)


def test_a_child_in_a_chroot_is_quiet_and_named():
    os.mkdir("root")
    for path in "/bin/true", *re.findall(r"/\S+", run("ldd", "/bin/true").stdout):
        run("cp", "--parents", "--dereference", path, "root")
    result, profile = record(*OWN_NAMESPACE, "chroot", "root", "/bin/true")
    assert result.stderr == ""
    assert_one_cause(profile, "chroot")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_drop_to_another_user_is_named_as_that():
    result, profile = record("setpriv", "--reuid=65534", "/bin/true")
    assert result.stderr == ""
    assert_one_cause(profile, "another user")


def test_valgrind_finds_nothing_of_ours():
    result, profile = record("valgrind", "-q", "--error-exitcode=9", "/bin/true")
    assert result.stderr == ""
    assert_one_cause(profile, "valgrind")


def test_a_sandbox_in_a_vfork_child_spares_the_child_and_leaves_the_parent_sampled():
    assert record(launcher(), "vfork_into_a_sandbox", "/bin/true", options=FAST)[1].through("work")


@pytest.mark.parametrize("way", WAYS)
def test_a_child_is_sampled_after_clearenv(way):
    assert record(launcher(), way, busy(), "clearenv", options=FAST)[1].time_in("spin") > 80e6


def test_variables_that_change_while_a_shell_runs_stay_changed():
    record(launcher(), "setenv_during_system")


def test_a_child_of_pidfd_spawn_is_sampled_or_named():
    newer = build("launching/pidfd_spawn.c", "-shared", "-fPIC",
                  f"-Wl,--version-script={PROGRAMS}/launching/pidfd_spawn.map")
    program = launcher("-DWITH_PIDFD", newer)
    _, profile = record(program, "pidfd_spawn", busy(), options=FAST)
    assert profile.time_in("spin") > 80e6 and not causes(profile)
    assert_one_cause(record(program, "pidfd_spawn", busy("-static"))[1], "statically")


@pytest.mark.parametrize("offset", [-5, 100000])
@pytest.mark.parametrize("clock", ["cpu", "wall"])
def test_a_child_in_a_time_namespace_keeps_to_our_clock(offset, clock):
    _, profile = record(*OWN_NAMESPACE, "--time", f"--monotonic={offset}", "--fork", busy(),
                        options=("--clock", clock, "-F", 2000))
    assert 80e6 < profile.time_in("spin") < profile.json["wall_ns"] < 120e9


def kernels_ns(path):
    return sum(map(float, pathlib.Path(path).read_text().split())) * 1e9


@pytest.mark.parametrize("way_in", ["run", "preload"])
def test_the_cpu_total_has_exits_and_unsampled_children(way_in):
    command = ("bash", "-c", f"TIMEFORMAT='%3U %3S'; "
               f"{{ time {{ {launcher()} forks; {busy('-static')}; }} }} 2> truth")
    (record if way_in == "run" else preloaded)(*command)
    assert Profile().json["cpu_ns"] == pytest.approx(kernels_ns("truth") + 10e6, abs=15e6)


def test_an_orphans_time_adds_to_that_of_an_unsampled_child():
    _, profile = record("sh", "-c", f"({busy()} &) | cat; {busy('-static')}")
    assert 195e6 < profile.json["cpu_ns"] < 290e6


def test_every_call_of_the_sampler_is_one_that_services_may_make():
    def members(group):
        lines = run("systemd-analyze", "syscall-filter", group).stdout.split("\n")[1:]
        names = [line.strip() for line in lines if line.strip() and "#" not in line]
        return {call for name in names for call in (members(name) if "@" in name else [name])}

    def calls(*command):
        run("strace", "-f", "-o", "calls", *command)
        return set(re.findall(r"^\d+ +(\w+)\(", pathlib.Path("calls").read_text(), re.MULTILINE))

    sources = [path for folder in ("capture", "record", "unwind", "format")
               for path in (ROOT / "libsampler" / folder).rglob("*.[ch]")]
    written = {name for path in sources
               for name in re.findall(r"(?:KERNEL|CALL|raw_syscall)\(SYS_(\w+)", path.read_text())}
    command = launcher(), "system", busy()
    seen = calls(SPROF, "run", "-q", "--clock", "wall", *command)
    seen |= calls("-E", f"LD_PRELOAD={LIBSAMPLER}", *command)
    assert "timer_create" in written & seen
    assert (written | seen) - members("@system-service") == set()

    lists = [ROOT / "libsampler/capture/wrappers/sandbox.c", *ROOT.glob("libsampler/arch/*/abi.h")]
    listed = {name for path in lists for name in re.findall(r"SYS_(\w+)", path.read_text())}
    assert written - listed == set()
