"""Neither another user nor a profile from elsewhere decides which local files sprof touches."""
import os
import pathlib
import re
import shutil

import pytest
from harness import LIBSAMPLER, SPROF, Profile, build, preloaded, run, sprof

pytestmark = pytest.mark.reading

WRITERS = {
    "sprof.html": (SPROF, "view", "--no-open", "../p"),
    "sprof-diff.html": (SPROF, "diff", "--html", "--no-open", "../p", "../p"),
    "out.json": (SPROF, "export", "-o", "out.json", "../p"),
    "merged": (SPROF, "merge", "-o", "merged", "../p"),
    "sprof.data": (SPROF, "run", "-q", "true"),
    "preloaded": ("env", f"LD_PRELOAD={LIBSAMPLER}", "SPROF_OUTPUT=preloaded", "true"),
}


def plant(path):
    """Gives a file to another user, as only root or a user with subordinate ids can."""
    as_root = () if os.getuid() == 0 else ("unshare", "--map-root-user", "--map-auto")
    if run(*as_root, "chown", "-h", "1", path, status=None).returncode:
        pytest.skip("there is no second user id to be had")


@pytest.fixture
def public():
    sprof("run", "-q", "-F", 1000, "-o", "p", build("cli/phases.c"), 20)
    os.mkdir("public")
    os.chmod("public", 0o1777)
    return pathlib.Path("public")


@pytest.mark.parametrize("name", WRITERS)
def test_only_our_own_link_in_a_shared_folder_is_followed(public, name):
    victim = pathlib.Path("victim").resolve()
    (public / name).symlink_to(victim)
    run(*WRITERS[name], cwd=public)
    assert victim.stat().st_size > 0
    victim.write_text("")
    plant(public / name)
    assert "another user" in run(*WRITERS[name], cwd=public, status=None).stderr
    assert victim.read_text() == "" and os.listdir(public) == [name]


def test_a_page_is_not_written_into_another_users_pipe(public):
    os.mkfifo(public / "sprof.html")
    plant(public / "sprof.html")
    assert "another user" in run(*WRITERS["sprof.html"], cwd=public, status=1).stderr


SECRET = "private-remark"


def program_that_names(path):
    run("gcc", "-g", "-xc", "-", "-o", "app", stdin_text=f"""#line 2 "{path}"
int main(void) {{ for (volatile long i = 0; i < 30000000; i++); }}""")


def write_secret(path="notes.txt"):
    pathlib.Path(path).write_text(f"{SECRET}\n" * 5)
    os.utime(path, (0, 0))


def shows_secret(*arguments):
    """The same answer for each command that can carry source text."""
    commands = [("annotate",), ("annotate", "--quickfix"), ("report",)]
    answers = {SECRET in sprof(*command, *arguments).stdout for command in commands}
    assert len(answers) == 1
    return answers.pop()


def merge_keeps_secret(*files):
    sprof("merge", "-o", "merged", *files)
    os.rename("notes.txt", "away")
    kept = shows_secret("merged")
    os.rename("away", "notes.txt")
    return kept


def test_a_finished_profile_gets_no_file_that_it_only_names(tmp_path):
    program_that_names(tmp_path / "notes.txt")
    sprof("run", "-q", "-F", 1000, "./app")
    pages = [len(sprof("view", "-o", "-").stdout)]
    write_secret()
    pages.append(len(sprof("view", "-o", "-").stdout))
    assert not shows_secret() and pages[0] == pages[1]
    assert not merge_keeps_secret("sprof.data")
    assert not merge_keeps_secret("sprof.data", shutil.copy("sprof.data", "twin"))
    assert shows_secret("--source-map", f"{tmp_path}={tmp_path}")


def test_a_raw_recording_vouches_only_on_its_own_machine(tmp_path):
    program_that_names(tmp_path / "notes.txt")
    write_secret()
    preloaded("./app", env={"SPROF_RATE": 1000})
    assert shows_secret() and merge_keeps_secret(shutil.copy("sprof.data", "copy"))
    boot = int(pathlib.Path("/proc/sys/kernel/random/boot_id").read_text()[:8], 16) + 1
    foreign, count = re.subn(re.escape(boot.to_bytes(8, "little")), b"abcdefgh",
                             pathlib.Path("sprof.data").read_bytes())
    pathlib.Path("foreign").write_bytes(foreign)
    assert count == 1 and Profile("foreign").samples > 0
    assert not shows_secret("foreign") and not merge_keeps_secret("foreign")
