"""Files that are gone by the end of the run, and debug data that comes after it."""
import os
import pathlib
import shutil
import signal
import tempfile

import pytest

from binaries import build_id
from harness import LIBSAMPLER, PROGRAMS, SPROF, Profile, build, record, run, sprof

PLUGIN = "symbols/plugin.c"
SMALL, LARGE = "-DBALLAST=0", "-DBALLAST=5000000"
# In a user namespace even root is refused /proc/PID/map_files, as users are.
UNPRIVILEGED = ("unshare", "-r") if os.geteuid() == 0 else ()


def profile_with(launcher, *command, status=0):
    prefix = {"run": (SPROF, "run", "-q", "-F", 1000, "--"),
              "preload": ("env", f"LD_PRELOAD={LIBSAMPLER}", "SPROF_RATE=1000")}[launcher]
    run(*UNPRIVILEGED, *prefix, *command, status=status)
    return Profile("sprof.data")


def assert_named(profile):
    named = [stack for stack in profile.through("plugin_inner") if stack["frames"][-1]["line"]]
    assert sum(stack["samples"] for stack in named) > profile.samples / 2


@pytest.mark.parametrize("launcher", ["run", "preload"])
@pytest.mark.parametrize("way, flags", [
    ("at once, killed", (SMALL,)), ("memfd, killed", (SMALL, "-Wl,--build-id=none")),
    ("at once", (LARGE,)), ("at the end", (LARGE, "-fuse-ld=lld")), ("unloaded", (SMALL,)),
    ("replaced", (SMALL, "-Wl,--build-id=none"))])
def test_a_library_whose_file_is_lost(launcher, way, flags):
    if (launcher, way) == ("preload", "unloaded") and not os.getcwd().startswith("/tmp/"):
        pytest.skip("only a library in a temporary folder is expected to go")
    shutil.copy(build(PLUGIN, "-shared", "-fPIC", *flags), "plugin.so")
    shutil.copy(build(PLUGIN, "-shared", "-fPIC", "-Dplugin_inner=wrong", *flags), "other.so")
    assert_named(profile_with(launcher, build("symbols/loses_plugin.c"), way,
                              status=-signal.SIGKILL if "killed" in way else 0))


@pytest.mark.parametrize("launcher", ["run", "preload"])
def test_a_program_in_another_mount_namespace(launcher):
    os.mkdir("opt")
    script = f'mount -t tmpfs none opt && cp {build(PLUGIN, SMALL)} opt/app && "$PWD/opt/app"'
    assert_named(profile_with(launcher, "unshare", "-rm", "sh", "-c", script + " && umount opt"))


@pytest.mark.parametrize("launcher", ["run", "preload"])
def test_a_program_in_a_chroot(launcher):
    os.mkdir("root")
    script = f"""mount --rbind / root && mount -t tmpfs none root/mnt &&
                 cp {build(PLUGIN, SMALL)} root/mnt/app && exec /usr/sbin/chroot root /mnt/app"""
    assert_named(profile_with(launcher, "unshare", "-rm", "sh", "-c", script))


def test_a_program_that_is_overwritten_between_two_of_its_runs():
    shutil.copy(build(PLUGIN, SMALL), "app")
    other = build(PLUGIN, SMALL, "-Dplugin_inner=rebuilt_inner")
    profile = profile_with("run", "sh", "-c", f"./app && cp {other} app && ./app && rm app")
    assert min(map(profile.samples_in, ["plugin_inner", "rebuilt_inner"])) > profile.samples / 4


def stripped_app(*prepare):
    """Records ./app, and returns its debug data, which was not to be found meanwhile."""
    shutil.copy(build(PLUGIN, SMALL), "app")
    for command in prepare:
        run(*command)
    run("objcopy", "--only-keep-debug", "app", "hidden")
    run("strip", "app")
    return pathlib.Path("hidden")


def put(file, path):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.move(file, path)


@pytest.mark.reading
@pytest.mark.parametrize("place", ["by build id", "by name", "beside", "in its place"])
def test_debug_data_that_turns_up_later(place):
    debug = stripped_app()
    assert not record("./app", options=("-F", 1000))[1].through("plugin_inner")
    identity, env = build_id("app"), {"SPROF_DEBUG_PATH": "store"}
    if place == "in its place":
        shutil.copy(build(PLUGIN, SMALL), "app")
    else:
        put(debug, {"by build id": f"store/.build-id/{identity[:2]}/{identity[2:]}.debug",
                    "by name": "store/app.debug", "beside": "app.debug"}[place])
        os.remove("app")
    for view in ("report",), ("export", "-f", "folded"), ("annotate",):
        assert "plugin_inner" in sprof(*view, env=env).stdout
    sprof("merge", "-o", "named.data", "sprof.data", env=env)
    run("rm", "-rf", "store", "app", "app.debug")
    assert_named(Profile("named.data"))


@pytest.mark.reading
def test_another_builds_debug_data_is_not_taken_later():
    stripped_app()
    record("./app", options=("-F", 1000))
    shutil.copy(build(PLUGIN, SMALL, "-O1"), "app.debug")
    assert not Profile("sprof.data").through("plugin_inner")


@pytest.mark.reading
def test_a_dwz_file_that_turns_up_in_the_debug_path():
    link = "/usr/lib/debug/.dwz/x86_64-linux-gnu/sprof-test.debug"
    debug = stripped_app(("cp", "app", "twin"), ("dwz", "-m", "common", "-M", link, "app", "twin"))
    put(debug, "app.debug")
    record("./app", options=("-F", 1000))
    assert "needs the dwz file" in sprof("info").stdout
    put("common", link.replace("/usr/lib/debug", "store"))
    sprof("merge", "-o", "named.data", "sprof.data", env={"SPROF_DEBUG_PATH": "store"})
    assert "needs the dwz file" not in sprof("info", "named.data").stdout
    assert_named(Profile("named.data"))


def part(folder, function):
    os.mkdir(folder)
    pathlib.Path(folder, "util.c").write_text(
        f'#include "{PROGRAMS}/symbols/spin.h"\nstatic volatile int {folder}_sink;\n'
        f"void {function}(void) {{ FOR_MILLISECONDS(60) SPIN({folder}_sink, 100000); }}\n")
    run("gcc", "-O2", "-g", "-fPIC", f"-ffile-prefix-map={os.path.abspath(folder)}=.", "-c",
        "util.c", cwd=folder, env={"PWD": os.path.abspath(folder)})


@pytest.mark.reading
@pytest.mark.parametrize("linked", ["shared", "static"])
@pytest.mark.parametrize("sources", ["at hand", "gone"])
def test_two_sources_of_one_relative_path_stay_apart(linked, sources):
    part("net", "send_all")
    part("db", "query")
    run("gcc", "-shared", "net/util.o", "-o", "net/libnet.so")
    net = os.path.abspath("net/libnet.so" if linked == "shared" else "net/util.o")
    run("gcc", "-xc", "-", "-xnone", "db/util.o", net, "-o", "db/app",
        stdin_text="void send_all(void), query(void); int main(void) { send_all(); query(); }")
    if sources == "gone":
        os.remove("net/util.c")
    sprof("run", "-q", "-F", 1000, "-o", "../sprof.data", "./app", cwd="db")
    files = {frame["function"]: frame["file"] for frame in Profile("sprof.data").json["frames"]}
    assert files["query"] == "util.c" != files["send_all"]
    hottest = sprof("report", "--width", 200, "../sprof.data", cwd="db").stdout.split("Hottest")[1]
    assert hottest.count("db_sink") == 1 and hottest.count("net_sink") == (sources == "at hand")


@pytest.mark.reading
def test_a_relative_compilation_folder_is_tried_from_the_binary():
    part("src", "main")
    os.mkdir("build")
    run("sh", "-c", 'cd build && gcc -O2 -g -fdebug-prefix-map="$PWD"=. ../src/util.c -o app')
    record("build/app", options=("-F", 1000), status=None)
    assert "src_sink" in sprof("report", "--width", 200).stdout


def test_the_sampler_does_not_copy_itself_from_a_temporary_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        library = shutil.copy(LIBSAMPLER, folder)
        run("true", env={"LD_PRELOAD": library})
        assert os.path.getsize("sprof.data") < os.path.getsize(library) / 4
