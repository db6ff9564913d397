"""Builds real programs and runs sprof on them, for the end-to-end tests and the benchmarks."""
import collections
import concurrent.futures
import csv
import functools
import hashlib
import io
import json
import os
import pathlib
import re
import signal
import subprocess
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = pathlib.Path(os.environ.get("SPROF_BUILD", ROOT / "build"))
SPROF = pathlib.Path(os.environ.get("SPROF_BINARY", BUILD / "sprof"))
LIBSAMPLER = BUILD / "libsampler.so"
PROGRAMS = ROOT / "tests" / "programs"
LINK_SAMPLER = (f"-I{ROOT}/include", f"-L{BUILD}", "-lsampler", f"-Wl,-rpath,{BUILD}")
COMPILERS = {
    ".c": ("gcc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread"),
    ".cpp": ("g++", "-O2", "-g", "-pthread"),
    ".f90": ("gfortran", "-O2", "-g"),
    ".F90": ("gfortran", "-O2", "-g"),
    ".rs": ("rustc", "-O", "-g"),
}


def environment(extra=None):
    """The caller's environment, less whatever would steer sprof or a nested make, plus `extra`."""
    steering = ("SPROF_", "DEBUGINFOD_", "NO_COLOR", "COLUMNS", "LC_",
                "MAKE", "BUILD", "CPPFLAGS", "LDFLAGS")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    added = {name: str(value) for name, value in (extra or {}).items()}
    return {**kept, "LANG": "C.UTF-8", **added}


def run(*command, status=0, env=None, timeout=120, stdin_text="", **options):
    """Runs a command in its own process group. A time-out fails, and so does another status than
    `status` (negative for a signal; None takes any)."""
    command = [str(word) for word in command]
    with subprocess.Popen(command, env=environment(env), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8",
                          errors="surrogateescape", start_new_session=True, **options) as process:
        try:
            stdout, stderr = process.communicate(stdin_text, timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert status in (None, process.returncode), \
        f"{command} ended with {process.returncode}\n{stdout[-4000:]}\n{stderr[-4000:]}"
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def sprof(*arguments, **options):
    return run(SPROF, *arguments, **options)


@functools.lru_cache(maxsize=None)
def build(source, *flags, compiler=None):
    """Compiles tests/programs/`source` once for each set of flags, and returns what it made."""
    source = PROGRAMS / source
    variant = hashlib.sha256(repr((source, flags, compiler)).encode()).hexdigest()[:12]
    output = BUILD / "programs" / variant / (source.stem + (".so" if "-shared" in flags else ""))
    output.parent.mkdir(parents=True, exist_ok=True)
    default_compiler, *default_flags = COMPILERS[source.suffix]
    run(compiler or default_compiler, *default_flags, source, *flags, "-o", output,
        cwd=output.parent, timeout=600)
    return output


class Profile:
    """A profile as `sprof export --format json` gives it. Each stack's frames are the objects, and
    one that was seen in several states or zones is here once for each."""

    def __init__(self, *arguments):
        self.json = json.loads(sprof("export", "--format", "json", *arguments).stdout)
        self.samples = self.json["samples"]
        self.stacks = [
            {**stack, **part, "frames": [self.json["frames"][i] for i in stack["frames"]]}
            for stack in self.json["stacks"] for part in stack.get("parts", [{}])]
        self.weight_ns = sum(stack.get("weight_ns", 0) for stack in self.stacks)

    def through(self, function):
        """The stacks that pass through `function`."""
        return [stack for stack in self.stacks
                if any(frame["function"] == function for frame in stack["frames"])]

    def samples_in(self, function):
        return sum(stack["samples"] for stack in self.through(function))

    def time_in(self, function):
        return sum(stack["weight_ns"] for stack in self.through(function))

    def samples_by(self, key):
        totals = collections.Counter()
        for stack in self.stacks:
            totals[stack[key]] += stack["samples"]
        return totals


def record(*command, options=(), **run_options):
    """Profiles a command into sprof.data in its folder, and returns its result and its profile."""
    from_outside = re.search("perf|--event", " ".join(map(str, options)))
    heap = [] if from_outside else os.environ.get("SOAK_HEAP", "").split()
    result = sprof("run", "-q", *options, *heap, "--", *command, **run_options)
    return result, Profile(pathlib.Path(run_options.get("cwd", "."), "sprof.data"))


def record_side_by_side(*recordings):
    """For programs that mostly sleep. Takes (command, options) pairs and records all at once, each
    in a folder of its own."""
    with concurrent.futures.ThreadPoolExecutor(len(recordings)) as pool:
        futures = [pool.submit(record, *command, options=options, cwd=tempfile.mkdtemp(dir="."))
                   for command, options in recordings]
    return [future.result() for future in futures]


def preloaded(*command, env=None, **options):
    """Runs a command with the sampler in LD_PRELOAD, which leaves a raw recording."""
    return run(*command, env={"LD_PRELOAD": LIBSAMPLER, **(env or {})}, **options)


def zone_table(*arguments):
    """The rows of `sprof zones --csv`, as dictionaries."""
    return list(csv.DictReader(io.StringIO(sprof("zones", "--csv", *arguments).stdout)))


def random_profile(path, seed, samples=0, clock="cpu"):
    """Saves a profile of tests/unit/support/random_profile.h. The seed chooses 0 `samples`."""
    run(BUILD / "tests" / "unit" / "write_random_profile", path, seed, samples, clock)
    return path
