"""From a raw recording to the file:line tree.

`sprof report` does the whole job: it reads the recording, symbolizes and prints. llvm-symbolizer is
given only the distinct addresses of the same recording. google-pprof and perf report each read
their own recording of the same command, at the same 250 Hz, and run once. The large case is Ceph's
libraries, of which libceph-common alone has 275 MB of debug data once it is unpacked.

Times are median wall times. sprof symbolizes in worker processes, so its memory is the greatest
sum of resident sizes over its process tree, polled without pause in a run of its own. That counts
shared pages once for each process, and so errs against sprof.
"""
import glob
import pathlib
import resource
import shutil
import subprocess

from harness import LIBSAMPLER, PROGRAMS, SPROF, Profile, build, environment, run
from llvm_symbolizer import agreement, frames_by_address
from measuring import Cost, Row, cost

PYTHON = (*glob.glob("/usr/bin/python3.*[0-9]d"), PROGRAMS / "workloads" / "interpreter.py", 20)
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
    run(*command, env={"LD_PRELOAD": LIBSAMPLER, "SPROF_OUTPUT": "raw.data", "SPROF_RATE": rate})


def compared(what, ours, peer, theirs, time_goal, memory_goal):
    yield Row(f"{what}, time", ours.seconds * 1000, "ms", peer, theirs.seconds * 1000, time_goal)
    yield Row(f"{what}, memory", ours.megabytes, "MB", peer, theirs.megabytes, memory_goal)


def beside_llvm(name, command, rate, runs):
    record_raw(command, rate)
    profile = Profile("raw.data")
    pathlib.Path("addresses").write_text("".join(
        f"{module} {address}\n" for module, frames in frames_by_address(profile).items()
        for address in frames if module and module.startswith("/")))
    yield from compared(f"{name}, {profile.samples:,} samples", report_cost(runs), "llvm-symbolizer",
                        cost("llvm-symbolizer", stdin="addresses", runs=runs), "<= 0.5", "<= 0.5")
    share, count = agreement(profile)
    yield Row(f"{name}, lines as llvm's at {count:,} addresses", 100 * share, "%", goal=">= 99.9")


def beside_profilers():
    record_raw(PYTHON, 250)
    ours, what = report_cost(runs=9), "python-dbg at 250 Hz"
    run(*PYTHON, env={"LD_PRELOAD": glob.glob("/usr/lib/*/libprofiler.so.0")[0],
                      "CPUPROFILE": "gperf.data", "CPUPROFILE_FREQUENCY": 250})
    pprof = cost("google-pprof", "--text", "--lines", PYTHON[0], "gperf.data", runs=1)
    yield from compared(what, ours, "google-pprof", pprof, "<= 0.1", "")
    perf_record = ("perf", "record", "-N", "-e", "cpu-clock:u", "-F", 250, "--call-graph", "dwarf")
    if shutil.which("perf") and run(*perf_record, *PYTHON, status=None).returncode == 0:
        perf = cost("perf", "report", "--stdio", "--inline", "-g", "caller,address", runs=1)
        yield from compared(what, ours, "perf report", perf, "<= 0.1", "<= 0.25")


def measure():
    yield from beside_llvm("python-dbg", PYTHON, rate=1500, runs=9)
    yield from beside_profilers()
    ceph = build("symbols/ceph_config.c", "-l:librados.so.2")
    yield from beside_llvm("Ceph", [ceph], rate=2500, runs=3)
