"""Boots Debian's arm64 kernel under qemu, with no network, and runs tests there.

    run.py [--short | PYTEST ARGUMENTS]

ARM_KERNEL may name a folder with another kernel's package unpacked in it."""
import base64
import compileall
import os
import pathlib
import shlex
import shutil
import socket
import subprocess
import sys
import threading

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parent.parent))
import exchange  # noqa: E402
from harness import BUILD, ROOT, environment  # noqa: E402

HERE = pathlib.Path(__file__).resolve().parent
ARM = BUILD / "aarch64"
KERNEL = pathlib.Path(os.environ.get("ARM_KERNEL", ARM / "root"))
MODULES = ["virtio_mmio", "virtio_console", "9pnet_virtio", "9p", "overlay"]
LONGEST_RUN_S = 3 * 3600


def listed_tests(name):
    lines = (HERE / name).read_text().splitlines()
    return [word for line in lines for word in shlex.split(line, comments=True)]


def add_module(name, folder, order):
    """Copies a module of the kernel's after those that it needs, unless it is built in."""
    source = next(KERNEL.glob(f"usr/lib/modules/*/kernel/**/{name}.ko*"), None)
    if not source or name in order:
        return
    unpack = ["xz", "-dc"] if source.suffix == ".xz" else ["cat"]
    code = subprocess.check_output([*unpack, source])
    for needed in filter(None, code.split(b"\0depends=")[1].split(b"\0")[0].decode().split(",")):
        add_module(needed, folder, order)
    (folder / name).write_bytes(code)
    order.append(name)


def make_initramfs(command):
    folder = ARM / "initramfs"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    order = []
    for name in MODULES:
        add_module(name, folder, order)
    (folder / "modules").write_text("".join(f"{name}\n" for name in order))
    (folder / "tree_path").write_text(f"{ROOT}\n")
    (folder / "command").write_text(command)
    shutil.copy(HERE / "init.sh", folder / "init")
    shutil.copy(HERE / "compile.sh", folder)
    shutil.copy(ARM / "root/usr/bin/busybox", folder)
    subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-O", ARM / "initramfs.cpio"],
                   cwd=folder, input="\n".join(os.listdir(folder)), text=True, check=True)
    return ARM / "initramfs.cpio"


def serve_compilers(port):
    for line in port.makefile("rb"):
        folder, tool, *arguments = base64.b64decode(line).decode().split("\0")[:-1]
        status = subprocess.call([ARM / "bin" / tool, *arguments],
                                 cwd=folder) if os.path.isdir(folder) else 1
        port.sendall(b"%d\n" % status)


def boot(command):
    """The machine's clock counts its instructions, so the load on this one does not show there."""
    ours, theirs = socket.socketpair()
    threading.Thread(target=serve_compilers, args=(ours,), daemon=True).start()
    options = ["-M", "virt", "-cpu", "max,pauth-impdef=on", "-m", "2G", "-icount", "shift=1",
               "-nic", "none", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot",
               "-kernel", next(KERNEL.glob("boot/vmlinuz-*")), "-initrd", make_initramfs(command),
               "-append", "console=ttyAMA0 quiet panic=-1 cryptomgr.notests",
               "-chardev", f"socket,id=compilers,fd={theirs.fileno()}",
               "-device", "virtio-serial-device", "-device", "virtserialport,chardev=compilers"]
    for tag, folder in ("root", ARM / "root"), ("tree", ROOT):
        options += ["-fsdev", f"local,id={tag},path={folder},security_model=none,multidevs=remap",
                    "-device", f"virtio-9p-device,fsdev={tag},mount_tag={tag}"]
    subprocess.run(["qemu-system-aarch64", *options], stdin=subprocess.DEVNULL, check=True,
                   pass_fds=[theirs.fileno()], timeout=LONGEST_RUN_S)


def main(arguments):
    if not arguments or arguments == ["--short"]:
        arguments = listed_tests("short.txt" if arguments else "all.txt")
    for folder in (ARM / "root/usr/lib").glob("python3*"):
        compileall.compile_dir(folder, quiet=2)
    shutil.rmtree(exchange.FOLDER, ignore_errors=True)
    exchange.record()
    passed = ARM / "passed"
    passed.unlink(missing_ok=True)
    pytest = ["-B", "-m", "pytest", "-c", "tests/pytest.ini", "--tb=short", "--color=no"]
    in_guest = ["-p", "prompt_failures", "-o", "pythonpath=. e2e"]
    boot(f"""cd {shlex.quote(str(ROOT))}
        export PYTHONPATH={shlex.quote(str(HERE))}
        export SPROF_BUILD={shlex.quote(str(ARM / "build"))}
        python3 {shlex.join([*pytest, *in_guest, *arguments])} &&
            touch {shlex.quote(str(passed))}
        sync; busybox poweroff -f\n""")
    if not passed.exists():
        return 1
    if not any(exchange.FOLDER.glob("aarch64-*")):
        return 0
    return subprocess.call([sys.executable, *pytest, HERE / "test_exchange.py", "-k", "other_cpu"],
                           cwd=ROOT, env=environment({"SPROF_BUILD": BUILD}))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
