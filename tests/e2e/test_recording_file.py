"""The live recording and the stub that stands for it, under `sprof run` and plain LD_PRELOAD."""
import mmap
import os
import pathlib
import shutil
import signal
import sys
import time

import pytest
from background import started, wait_until
from harness import BUILD, LIBSAMPLER, ROOT, SPROF, Profile, build, run, sprof

WAYS_IN = {"run": (SPROF, "run", "-q", "-F", 1000),
           "preload": ("env", f"LD_PRELOAD={LIBSAMPLER}", "SPROF_QUIET=1", "SPROF_RATE=1000")}
either_way = pytest.mark.parametrize("way_in", WAYS_IN.values(), ids=WAYS_IN)
DATA = pathlib.Path("sprof.data")


@pytest.fixture
def phases():
    return build("cli/phases.c")


@pytest.fixture(autouse=True)
def store(tmp_path_factory, monkeypatch):
    """Where the live folders are."""
    folder = tmp_path_factory.mktemp("store")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def is_stub(path):
    with open(path, "rb") as file:
        return file.read(13).endswith(b"\3")


def kill_everything(way_in, phases):
    """Leaves a stub that nobody has read."""
    run(*way_in, "sh", "-c", f"{phases} 50; kill -9 0", status=-signal.SIGKILL)


def stub_seems_unread():
    return DATA.stat().st_atime == 0 and run("stat", "-fc%T", ".").stdout.strip() in (
        "ext2/ext3", "tmpfs") and not os.statvfs(".").f_flag & os.ST_NOATIME


@either_way
def test_children_that_end_first_take_nothing_from_the_rest(way_in, phases, store):
    run(*way_in, "sh", "-c",
        f"for i in $(seq 40); do /bin/true & done; wait; {phases} 100; {phases} 0 100")
    assert os.listdir(store) == [] and os.listdir() == [DATA.name]
    profile = Profile(shutil.copy(DATA, "copy"))
    assert [process["name"] for process in profile.json["processes"]].count("true") == 40
    assert min(profile.time_in("early"), profile.time_in("late")) > 70e6
    assert not profile.json["full"] and not profile.json["live"]


@either_way
def test_a_daemon_keeps_the_recording_live_and_settles_it(way_in, phases, store):
    daemon = int(run(*way_in, "sh", "-c", f"({phases} >/dev/null 2>&1 & echo $!)").stdout)
    try:
        wait_until(lambda: Profile().samples_in("early"))
        assert Profile().json["live"] and is_stub(DATA)
        assert "sprof.data." in sprof("run", "-q", "true").stderr
    finally:
        os.kill(daemon, signal.SIGKILL)
    wait_until(lambda: not Profile().json["live"])
    assert Profile().samples_in("early") and not is_stub(DATA)


@either_way
def test_the_last_process_settles_it_though_others_were_killed(way_in, phases, store):
    os.mkfifo("go")
    run(*way_in, "sh", "-c",
        f"sleep 9 & kill -9 $!; (read x <go; {phases} 50) >/dev/null 2>&1 &")
    pathlib.Path("go").write_text("\n")
    wait_until(lambda: os.listdir(store) == [])
    assert Profile().samples_in("early")


@either_way
def test_a_program_that_walks_the_working_folder_meets_nothing_large(way_in, store):
    for temporary in store, os.getcwd():
        run("sh", "-c", '"$@" tar cf - . >"$0"', store / "tar", *way_in, env={"TMPDIR": temporary})
        assert (store / "tar").stat().st_size < 100000


@either_way
@pytest.mark.parametrize("mishap", [": >sprof.data", "truncate -s0 * .[!.]*"])
def test_truncating_the_output_harms_nothing(way_in, phases, mishap):
    run(*way_in, "sh", "-ec", f"{phases} 50; {mishap}; {phases} 0 50")
    assert Profile().samples_in("early") and Profile().samples_in("late")


@either_way
def test_what_is_written_over_the_stub_is_not_taken_for_it(way_in, store):
    run(*way_in, "sh", "-c", "rm sprof.data; echo mine >sprof.data", status=None)
    assert DATA.read_text() == "mine\n"


@either_way
def test_killing_everything_loses_nothing(way_in, phases, store):
    kill_everything(way_in, phases)
    wait_until(lambda: not Profile().json["live"])
    shutil.rmtree(store)
    assert Profile().samples_in("early")


@pytest.mark.parametrize("keep", [shutil.copy, shutil.move])
def test_a_stub_may_be_copied_or_moved_after_a_sudden_death(keep, phases):
    kill_everything(WAYS_IN["preload"], phases)
    keep(DATA, "kept")
    for _ in range(3):
        sprof("run", "-q", "true")
    assert Profile("kept").samples_in("early") and not is_stub("kept")


def test_abandoned_recordings_do_not_pile_up(phases, store):
    for _ in range(3):
        kill_everything(WAYS_IN["preload"], phases)
    goes_at_once = stub_seems_unread()
    DATA.unlink()
    if not goes_at_once:
        for path in store.glob(".*/*.raw"):
            os.utime(path, (0, 0))
    sprof("run", "-q", "-o", "other", "true")
    assert os.listdir(store) == []
    assert Profile("sprof.data.old").samples_in("early")


def test_many_abandoned_folders_go_sooner_than_a_few(store):
    yesterday = time.time() - 24 * 60 * 60
    for count, left in (3, 3), (70, 0):
        for number in range(count):
            os.makedirs(store / f".sprof-live-{number}", exist_ok=True)
            os.utime(store / f".sprof-live-{number}", (yesterday, yesterday))
        sprof("run", "-q", "true")
        assert len(os.listdir(store)) == left


def test_a_stub_whose_recording_is_gone_says_so(phases, store):
    kill_everything(WAYS_IN["preload"], phases)
    shutil.rmtree(store)
    assert "unfinished recording" in sprof("report", status=1).stderr


def test_ctl_does_not_take_an_abandoned_recording_for_that_of_who_settles_it(phases, store):
    kill_everything(WAYS_IN["preload"], phases)
    abandoned, = store.glob(".sprof-live-*/*.raw")
    with open(abandoned, "r+b") as file, mmap.mmap(file.fileno(), 4096):
        assert "has not loaded" in sprof("ctl", os.getpid(), "pause", status=1).stderr


def test_another_run_leaves_a_live_recording_alone(phases):
    with started(*WAYS_IN["preload"], phases) as first:
        sprof("run", "-q", "-o", "other", "true")
        first.send_signal(signal.SIGUSR1)
        wait_until(lambda: Profile().samples_in("late"))


def test_a_volume_keeps_its_own_recording(phases, store):
    """As when a container is killed and removed."""
    os.makedirs("work"), os.makedirs("volume")
    run("unshare", "--map-root-user", "--mount", "sh", "-c", f"""
        mount -t tmpfs none {store} && cd work &&
        SPROF_OUTPUT=../volume/p LD_PRELOAD={LIBSAMPLER} sh -c '{phases} 50; kill -9 $$'""",
        status=None)
    assert Profile("volume/p").samples_in("early")


def wait_for_checkpoint():
    def place():
        return DATA.read_bytes()[24:40]
    last = place()
    wait_until(lambda: place() != last)


def test_a_volume_that_is_the_working_folder_keeps_checkpoints(phases, store):
    """The live folder may not lie there, and goes with the container."""
    script = f'mount -t tmpfs none {store} && exec "$@"'
    with started("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh",
                 *WAYS_IN["run"], phases) as recorder:
        wait_for_checkpoint()
        recorder.send_signal(signal.SIGUSR1)
        wait_for_checkpoint()
    assert is_stub(DATA) and not os.listdir(store)
    profile = Profile()
    assert profile.samples_in("early") and profile.samples_in("late") and profile.json["cut_short"]
    assert "cut short" in sprof("report").stderr


MOUNTS = {"tmpfs": "mount -t tmpfs none root",
          "overlayfs": "mount -t tmpfs none layers; cd layers; mkdir low up work; "
                       "mount -t overlay -o lowerdir=low,upperdir=up,workdir=work none ../root"}


@pytest.mark.parametrize("kind", MOUNTS)
def test_the_same_holds_on(kind, tmp_path):
    """Both the output and the live folder are on that file system, as in a container."""
    os.makedirs("root"), os.makedirs("layers")
    chosen = ("test_children_that_end or daemon or last_process or killing_everything or "
              "leaves_a_live or relative_preload or (every_way and default) or "
              "(sudden_death_keeps and SIGKILL) or rotation_loses")
    files = [ROOT / "tests/e2e" / f"test_{name}.py"
             for name in ("recording_file", "process_trees", "run")]
    run("unshare", "--map-root-user", "--mount", "sh", "-ec", f'{MOUNTS[kind]}; exec "$@"', "sh",
        sys.executable, "-B", "-m", "pytest", "-c", ROOT / "tests/pytest.ini",
        f"--basetemp={tmp_path}/root/tests", "-k", chosen, *files, timeout=600,
        env={"TMPDIR": tmp_path / "root", "SPROF_BUILD": BUILD})


@pytest.mark.parametrize("way_in, status", [("run", 125), ("preload", 0)])
def test_a_sandbox_like_gvisor_is_told_what_it_lacks(way_in, status):
    command = [word for word in WAYS_IN[way_in] if word != "SPROF_QUIET=1"]
    result = run(build("launching/without_populate.c"), *command, "true", status=status)
    assert "MADV_POPULATE_WRITE" in result.stderr and "gVisor" in result.stderr
    assert not DATA.exists()
