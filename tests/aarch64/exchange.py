"""The profiles that each of the two machines leaves for the other to read."""
import platform

from harness import BUILD, build, preloaded, sprof

IS_ARM = platform.machine() == "aarch64"
OWN, OTHER = ("aarch64", "x86_64") if IS_ARM else ("x86_64", "aarch64")
FOLDER = (BUILD.parent if IS_ARM else BUILD / "aarch64") / "exchange"


def record():
    """The raw one gets its names from the machine that reads it."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    program = build("aarch64/stubs.c", "-fno-builtin",
                    str(build("aarch64/stubs.c", "-DLIBRARY", "-shared", "-fPIC")))
    sprof("run", "-q", "-F", 5000, "-o", FOLDER / f"{OWN}-finished", program)
    preloaded(program, env={"SPROF_RATE": 5000, "SPROF_OUTPUT": FOLDER / f"{OWN}-raw"})
