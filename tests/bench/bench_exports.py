"""Each export of a real profile, and of that profile scaled to 100,000 and to a million samples.

The real profile is python3.11d running workloads/interpreter.py; bench_scale.py says how it is
scaled. Beside it stands google-pprof, turning gperftools' recording of the same workload at the
same rate into the two of these formats that it has. Each figure is for the whole command, loading
included, with the output dropped.
"""
import glob
import shutil

from bench_scale import MILLION, scale
from harness import PROGRAMS, SPROF, Profile, run, sprof
from measuring import Row, cost

FORMATS = "json folded pprof firefox speedscope chrome callgrind svg".split()
PEER_OPTIONS = {"folded": "--collapsed", "callgrind": "--callgrind"}
WORKLOAD = shutil.which("python3.11d"), PROGRAMS / "workloads" / "interpreter.py", 120


def export(format_name, path):
    return cost(SPROF, "export", "--format", format_name, path, runs=3)


def measure():
    sprof("run", "-q", "-o", "real.data", *WORKLOAD, timeout=600)
    real = Profile("real.data")
    run(*WORKLOAD, env={"LD_PRELOAD": glob.glob("/usr/lib/*/libprofiler.so.0")[0],
                        "CPUPROFILE": "peer", "CPUPROFILE_FREQUENCY": real.json["rate_hz"]})
    for name in FORMATS:
        row = Row(f"{name}, {real.samples:,} samples", export(name, "real.data").seconds * 1000,
                  "ms", goal="30 ms")
        if name in PEER_OPTIONS:
            row.peer = "google-pprof"
            peer = cost(row.peer, PEER_OPTIONS[name], WORKLOAD[0], "peer", runs=1)
            row.peer_value = peer.seconds * 1000
        yield row

    sprof("merge", "-o", "tenth.data", scale("tenth.raw", MILLION // 10))
    sprof("merge", "-o", "million.data", scale("million.raw", MILLION))
    for name in FORMATS:
        tenth, million = export(name, "tenth.data"), export(name, "million.data")
        yield Row(f"{name}, a million samples: time", million.seconds, "s", "10 x a tenth",
                  10 * tenth.seconds, "ratio 1")
        yield Row(f"{name}, a million samples: memory", million.megabytes, "MB", "10 x a tenth",
                  10 * tenth.megabytes, "ratio 1")
