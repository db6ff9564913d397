"""From a raw recording to the file:line tree.

`sprof report` does the whole job: it reads the recording, symbolizes and prints. llvm-symbolizer is
given only the distinct addresses of the same recording. google-pprof and perf report each read
their own recording of the same command, at the same rate as sprof's beside it, and run once;
gperftools cannot pass 250 Hz. The large case is Ceph's libraries, of which libceph-common alone has
275 MB of debug data once it is unpacked.

Times are median wall times. sprof symbolizes in worker processes, so its memory is the greatest
sum of resident sizes over its process tree, polled without pause in a run of its own. That counts
shared pages once for each process, and so errs against sprof.
"""
import glob
import pathlib
import resource
import shutil
import subprocess

from harness import PROGRAMS, SPROF, Profile, build, environment, preloaded, run
from llvm_symbolizer import agreement, frames_by_address
from measuring import Cost, Row, cost

PYTHON = (*glob.glob("/usr/bin/python3.*[0-9]d"), PROGRAMS / "workloads" / "interpreter.py", 20)
PYTHON_RATE = 1500  # some 5,000 samples
REPORT = (SPROF, "report", "raw.data")


def resident_pages(pid):
    try:
        own = int(pathlib.Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return own + sum(map(resident_pages, children))


def report_cost(runs):
    seconds, largest_process = cost(*REPORT, runs=runs)
    pages = 0
    with subprocess.Popen(REPORT, env=environment(), stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            pages = max(pages, resident_pages(process.pid))
    return Cost(seconds, max(largest_process, pages * resource.getpagesize() / 2**20))


def record_raw(command, rate):
    preloaded(*command, env={"SPROF_OUTPUT": "raw.data", "SPROF_RATE": rate})


def compared(what, ours, peer, theirs, time_goal, memory_goal):
    yield Row(f"{what}, time", ours.seconds * 1000, "ms", peer, theirs.seconds * 1000, time_goal)
    yield Row(f"{what}, memory", ours.megabytes, "MB", peer, theirs.megabytes, memory_goal)


def beside_llvm(name, command, rate, runs):
    record_raw(command, rate)
    profile = Profile("raw.data")
    pathlib.Path("addresses").write_text("".join(
        f"{module} {address}\n" for module, frames in frames_by_address(profile).items()
        for address in frames if module and module.startswith("/")))
    llvm = cost("llvm-symbolizer", stdin="addresses", runs=runs)
    yield from compared(f"{name}, {profile.samples:,} samples", report_cost(runs),
                        "llvm-symbolizer", llvm, "<= 0.4", "<= 0.5")
    share, count = agreement(profile)
    yield Row(f"{name}, lines as llvm's at {count:,} addresses", 100 * share, "%", goal=">= 99.9")


def beside_pprof():
    record_raw(PYTHON, 250)
    run(*PYTHON, env={"LD_PRELOAD": glob.glob("/usr/lib/*/libprofiler.so.0")[0],
                      "CPUPROFILE": "gperf.data", "CPUPROFILE_FREQUENCY": 250})
    pprof = cost("google-pprof", "--text", "--lines", PYTHON[0], "gperf.data", runs=1)
    yield from compared("python-dbg at 250 Hz", report_cost(runs=9), "google-pprof", pprof,
                        "<= 0.1", "")


def beside_perf():
    record = ("perf", "record", "-N", "-e", "cpu-clock:u", "-F", PYTHON_RATE, "-o", "perf.data",
              "--call-graph", "dwarf")
    if shutil.which("perf") and run(*record, *PYTHON, status=None).returncode == 0:
        record_raw(PYTHON, PYTHON_RATE)
        perf = cost("perf", "report", "--stdio", "--inline", "-g", "caller,address", runs=1)
        yield from compared(f"python-dbg at {PYTHON_RATE} Hz", report_cost(runs=9), "perf report",
                            perf, "<= 0.1", "<= 0.25")


def measure():
    yield from beside_llvm("python-dbg", PYTHON, PYTHON_RATE, runs=9)
    yield from beside_pprof()
    yield from beside_perf()
    ceph = build("symbols/ceph_config.c", "-l:librados.so.2")
    yield from beside_llvm("Ceph", [ceph], rate=2500, runs=3)
