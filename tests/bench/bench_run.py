"""What `sprof run` adds to very short commands, from its start to its report.

Each figure is the median wall time of 30 executions, less that of the bare command. perf is timed
for `perf record` alone, with no report. The series is timed for each of its 200 executions, and
`sprof top` for one table, on a service that has been recorded at 20,000 Hz for ten seconds.
"""
import shutil
import subprocess
import time

from harness import SPROF, build, environment
from measuring import Row, cost


def milliseconds(*command, runs=30):
    return cost(*command, runs=runs).seconds * 1000


def measure():
    phases = build("cli/phases.c")
    perf = ("perf", "record", "-q", "-o", "perf.data", "--call-graph", "dwarf")
    has_perf = shutil.which("perf") and subprocess.run([*perf, "true"]).returncode == 0
    for name, command in ("true", ["true"]), ("a 10 ms program", [phases, 10]):
        bare = milliseconds(*command)
        peer = ("perf record", milliseconds(*perf, *command, runs=3) - bare) if has_perf else ()
        yield Row(f"sprof run adds to {name}", milliseconds(SPROF, "run", *command) - bare, "ms",
                  *peer)
    series = milliseconds(SPROF, "run", "--repeat", 200, phases, 5, runs=3)
    loop = milliseconds("sh", "-c", f"for i in $(seq 200); do {phases} 5; done", runs=3)
    yield Row("--repeat, for each run of a 5 ms program", series / 200, "ms", "shell loop",
              loop / 200)
    with subprocess.Popen([SPROF, "run", "-q", "-F", "20000", phases], env=environment(),
                          stdout=subprocess.DEVNULL) as service:
        time.sleep(10)
        yield Row("sprof top, one table", milliseconds(SPROF, "top", service.pid, runs=5), "ms")
        service.terminate()
