"""Installs from a clone and from the tarball, removes the source, and works as an ordinary user."""
import os
import pathlib
import re
import shlex
import shutil
import tempfile

import pytest
from harness import BUILD, PROGRAMS, ROOT, run

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
SYSTEM_PATH = "/usr/bin:/bin"


def make(*arguments, **options):
    """Runs make in this tree, on what is built already."""
    return run("make", "-s", "-C", ROOT, f"BUILD={BUILD}", "-o", "all", *arguments, **options)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def public():
    """A folder that another user can reach, with the installations `cloned`, `un packed`, and
    `é: $odd` in it, and no source."""
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        folder.chmod(0o755)
        origin, clone = folder / "origin", folder / "clone"
        shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns(
            ".git", "build", "node_modules", "sprof.data*"))
        git = ("git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.org")
        for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Everything"]:
            run(*git, *step)
        run("git", "clone", origin.as_uri(), clone)
        # Unoptimised, which takes half as long to build and is installed in the same way.
        run("make", "-C", clone, f"-j{os.cpu_count()}", "install", "dist", "CFLAGS=-O0",
            f"PREFIX={folder}/cloned", timeout=1200, umask=0o077)
        for place in "un packed", "é: $odd":
            run("tar", "-C", folder, "-xzpf", *clone.glob("build/sprof-*.tar.gz"))
            next(folder.glob("sprof-*")).rename(folder / place)
        shutil.rmtree(origin)
        shutil.rmtree(clone)
        yield folder


@pytest.fixture
def as_user(public):
    """Runs a shell command as a user who is not root, in a new home with two sources in it."""
    home = pathlib.Path(tempfile.mkdtemp(dir=public))
    home.chmod(0o777)
    for source in "phases.c", "uses_api.c":
        (home / source).write_text((PROGRAMS / "cli" / source).read_text())
        (home / source).chmod(0o644)

    def call(prefix, command):
        env = {"HOME": home, "TMPDIR": home, "XDG_CACHE_HOME": home, "PATH": SYSTEM_PATH,
               "PREFIX": public / prefix, "PKG_CONFIG_PATH": public / prefix / "lib/pkgconfig"}
        return run("sh", "-ec", command, cwd=home, env=env, **NOBODY).stdout
    return call


@pytest.mark.parametrize("prefix", ["cloned", "un packed", "é: $odd"])
def test_sprof_run(as_user, prefix):
    report = as_user(prefix, 'cc -O2 -g phases.c; "$PREFIX/bin/sprof" run sh -c "./a.out 200" 2>&1')
    assert "phases.c:" in report and "early" in report and "ld.so" not in report


@pytest.mark.parametrize("prefix", ["cloned", "un packed"])
def test_preloading(as_user, prefix):
    assert "early" in as_user(prefix, """cc -O2 -g phases.c
        LD_LIBRARY_PATH="$PREFIX/lib" LD_PRELOAD=libsampler.so ./a.out 200
        "$PREFIX/bin/sprof" report""")


@pytest.mark.parametrize("prefix", ["cloned", "un packed"])
def test_the_api_through_pkg_config(as_user, prefix):
    flags = shlex.join(shlex.split(as_user(prefix, "pkg-config --cflags --libs sprof")))
    assert "uses_api.c:" in as_user(prefix, f"cc -O2 -g uses_api.c {flags}; ./a.out")
    assert "[libsampler.so.1]" in as_user(prefix, "readelf -d a.out")


def test_the_api_through_cmake(as_user):
    project = ("cmake_minimum_required(VERSION 3.16)\nproject(app C)\n"
               "find_package(sprof 0.1 REQUIRED)\nadd_executable(app uses_api.c)\n"
               "target_link_libraries(app sprof::sampler)\n")
    assert "uses_api.c:" in as_user("un packed", f"""echo '{project}' >CMakeLists.txt
        cmake -B out -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_BUILD_TYPE=Debug >&2
        cmake --build out >&2; out/app""")


@pytest.mark.parametrize("prefix", ["cloned", "un packed", "é: $odd"])
def test_the_heap(as_user, prefix):
    assert "take" in as_user(prefix, """
        echo 'void *malloc(); void take(void) { malloc(1L << 26); } int main() { take(); }' >heap.c
        cc -w -g heap.c; "$PREFIX/bin/sprof" run -q --heap ./a.out
        "$PREFIX/bin/sprof" report --measure allocated""")


def test_the_tarball_takes_only_glibc_from_the_system(as_user):
    loads = as_user("un packed", """cc -O2 -g phases.c; "$PREFIX/bin/sprof" run -q ./a.out 200
        LD_DEBUG=libs "$PREFIX/bin/sprof" annotate --asm 2>&1
        ldd "$PREFIX"/lib/*.so "$PREFIX"/lib/sprof/*""")
    paths = {pathlib.Path(path) for path in re.findall(r"(?:calling init:|=>) (/.*\.so\S*)", loads)}
    carried = {path.name for path in paths if "un packed" in path.parts}
    assert {path.name.split(".")[0] for path in paths if path.name not in carried} <= \
        {"libc", "libm", f"ld-linux-{os.uname().machine.replace('_', '-')}"}
    assert any(name.startswith("libcapstone") for name in carried)
    assert "libsprof-glib-2.0.so.0" in carried


def test_the_tarball_has_the_license_of_each_library(public):
    licenses = files_in(public / "un packed/share/doc/sprof/licenses")
    assert {"LGPL-2.1", "libiberty-dev", "sources"} <= licenses
    for library in files_in(public / "un packed/lib/sprof"):
        stem = re.match(r"lib(?:sprof-)?([a-z]+)", library)[1]
        assert any(re.match(f"(lib)?{stem}", name) for name in licenses), library


def test_the_package_installs_beside_glibcs_sprof_and_goes_again(tmp_path):
    package = re.search(r"apt install (.*)", make("deb").stdout)[1]
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert all(name in depends for name in ("libc6", "libglib", "libunwind", "libcapstone"))
    root, plain = tmp_path / "root", tmp_path / "plain"
    theirs = {"usr/bin/sprof", "usr/share/man/man1/sprof.1.gz"}
    for name in *theirs, "var/lib/dpkg/status":
        (root / name).parent.mkdir(parents=True)
        (root / name).touch()
    dpkg = ("dpkg", f"--root={root}", f"--log={tmp_path}/log",
            "--force-depends,not-root,script-chrootless,bad-path,unsafe-io")
    run(*dpkg, "--install", package)
    make("install", f"PREFIX={plain}")
    assert files_in(root / "usr/local") == files_in(plain) - {"share/sprof/manifest"}
    assert {f"lib/{path.name}" for path in BUILD.glob("lib*.so*")} <= files_in(plain)
    run(root / "usr/local/bin/sprof", "run", "--heap", "true")
    run(*dpkg, "--purge", "sprof")
    assert {f"usr/{name}" for name in files_in(root / "usr")} == theirs
    assert not any((root / name).read_text() for name in theirs)
    assert (root / "usr/local/bin").is_dir()


def test_destdir_holds_everything_and_uninstall_takes_it_away(tmp_path):
    place = (f"DESTDIR={tmp_path}/my stage", "PREFIX=/opt/it's")
    root = tmp_path / "my stage/opt/it's"
    make("install", *place)
    assert files_in(root) >= {
        "bin/sprof", "include/sprof.h", "lib/libsampler.so", "lib/libsampler.so.1",
        "lib/libsampler-heap.so.1", "share/doc/sprof/licenses/libunwind8",
        "lib/libsampler-reader.so", "lib/pkgconfig/sprof.pc", "lib/cmake/sprof/sprofConfig.cmake",
        "share/man/man1/sprof.1", "share/man/man1/sprof-run.1", "share/zsh/site-functions/_sprof",
        "share/bash-completion/completions/sprof", "share/fish/vendor_completions.d/sprof.fish"}
    make("install", *place)
    (root / "bin/other").touch()
    make("uninstall", *place)
    assert files_in(root) == {"bin/other"}


@pytest.mark.parametrize("name", ["bin/sprof", "share/man/man1/sprof.1"])
def test_glibcs_sprof_is_neither_overwritten_nor_removed(tmp_path, name):
    place, theirs = (f"DESTDIR={tmp_path}", "PREFIX=/usr"), tmp_path / "usr" / name
    make("install", *place)
    theirs.write_text("read and display shared object profiling data")
    make("uninstall", *place)
    assert "glibc" in make("install", *place, status=2).stderr
    assert files_in(tmp_path / "usr") == {name} and "shared object" in theirs.read_text()


def test_install_says_when_another_sprof_comes_first(tmp_path):
    (tmp_path / "sprof").touch(0o755)
    hidden = make("install", f"PREFIX={tmp_path}/new", env={"PATH": f"{tmp_path}:{SYSTEM_PATH}"})
    assert f"{tmp_path}/sprof, glibc's unrelated tool, comes first" in hidden.stdout
    first = make("install", f"PREFIX={tmp_path}/new",
                 env={"PATH": f"{tmp_path}/new/bin:{tmp_path}:{SYSTEM_PATH}"})
    assert "PATH" not in first.stdout
