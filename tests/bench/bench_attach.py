"""The perf engine, beside `perf record --call-graph dwarf -p` on the same work, both at 4000 Hz.

Pause: as in bench_sampling.py, the median of 3. Own work: the profiler's CPU time while it records,
without its start and its symbols. First report: from Ctrl-C to the printed report; for perf,
`perf report` with lines. Postgres is measured if it is installed.
"""
import collections
import contextlib
import glob
import os
import pathlib
import shlex
import signal
import statistics
import subprocess
import time

from harness import PROGRAMS, SPROF, Profile, build, environment, run
from measuring import Row, cost

RATE = 4000
PROFILERS = {
    "sprof": (SPROF, "attach", "-F", RATE),
    "perf": ("perf", "record", "-qN", "-o", "perf.data", "-e", "cpu-clock:u", "-F", RATE,
             "--call-graph", "dwarf", "-p"),
}
Outcome = collections.namedtuple("Outcome", "result profiler_ns target_ns finish_seconds")


def cpu_ns(pid):
    return sum(int(path.read_text().split()[0])
               for path in pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat"))


@contextlib.contextmanager
def background(*command, ending=signal.SIGTERM):
    with subprocess.Popen(list(map(str, command)), env=environment(), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.send_signal(ending)


def observe(profiler, pid, work):
    with background(*PROFILERS[profiler], pid, ending=signal.SIGINT) as observer:
        time.sleep(0.6)
        before = cpu_ns(observer.pid), cpu_ns(pid)
        result = work()
        used = cpu_ns(observer.pid) - before[0], cpu_ns(pid) - before[1]
        start = time.perf_counter()
        observer.send_signal(signal.SIGINT)
        observer.communicate()
    return Outcome(result, *used, time.perf_counter() - start)


def observe_script(profiler, script):
    """Attaches to a shell, which then runs the script. The result is its first line of output."""
    with background("sh", "-c", f"read go; {script}; echo; read go") as shell:
        def work():
            print(file=shell.stdin, flush=True)
            return shell.stdout.readline()
        return observe(profiler, shell.pid, work)


def whole_stacks(name):
    profile = Profile()
    return Row(f"stacks that are not whole, {name} ({profile.samples:,} samples)",
               100 - 100 * profile.samples_by("end")["complete"] / profile.samples, "%",
               goal="at most 0.1%")


def pauses():
    stolen = build("workloads/stolen.c")
    rounds = [[run(stolen, 128, RATE).stdout,
               *(observe_script(profiler, f"{stolen} 128").result for profiler in PROFILERS)]
              for _ in range(3)]
    bare, ours, theirs = (statistics.median(float(text.split()[-1]) / 1000 for text in way)
                          for way in zip(*rounds))
    yield Row("pause per sample, 128 frames deep", ours, "us", "bare signal", bare, "at most 1")
    yield Row("pause per sample, 128 frames deep", ours, "us", "perf", theirs)


def interpreter():
    script = shlex.join(["python3.11d", str(PROGRAMS / "workloads/interpreter.py"), "30"])
    ours, theirs = (observe_script(profiler, script) for profiler in PROFILERS)
    samples = Profile().samples
    their_samples = len(run("perf", "script", "-iperf.data", "-F", "tid", "-G").stdout.split())
    yield whole_stacks("python3.11d")
    yield Row("own work a sample", ours.profiler_ns / samples / 1000, "us", "perf, no unwinding",
              theirs.profiler_ns / their_samples / 1000, "at most 10 us")
    yield Row("bytes a sample", os.path.getsize("sprof.data") / samples, "B", "perf",
              os.path.getsize("perf.data") / their_samples, "at most 0.01")
    # perf dies of SIGPIPE when its addr2line gives up on a file, such as the vDSO.
    report = cost("env", "--ignore-signal=PIPE", "perf", "report", "--stdio", "--inline", "-g",
                  "caller,address", runs=1)
    yield Row("first report with lines", 1000 * ours.finish_seconds, "ms", "perf",
              1000 * (theirs.finish_seconds + report.seconds), "at most 0.05")


def every_core():
    observe_script("sprof", f"{build('workloads/stolen.c')} 128 >/dev/null & "
                   * len(os.sched_getaffinity(0)) + "wait")
    yield Row("samples lost with every core busy", Profile().json["lost"], "", goal="0")


def crowd():
    with background(build("outside/target.c"), "crowd") as process:
        process.stdout.readline()
        ours = cost(*PROFILERS["sprof"], "--duration", "1s", process.pid, runs=1)
        theirs = cost(*PROFILERS["perf"], process.pid, "sleep", 1, runs=1)
    yield Row("memory for a process of 1,000 threads", ours.megabytes, "MB", "perf",
              theirs.megabytes, "under 100 MB")


def redis():
    with background("redis-server", "--port", 0, "--unixsocket", "socket", "--save", "",
                    "--logfile", "log") as server:
        outcome = observe("sprof", server.pid, lambda: run(
            "redis-benchmark", "-s", "socket", "-n", 100000, "-t", "set,get,lpush,zadd", "-q"))
    yield whole_stacks("redis-server")
    yield Row("redis-server's samples, in all", Profile().weight_ns / 1e6, "ms", "the kernel",
              outcome.target_ns / 1e6, "0.97 to 1.03")


def postgres():
    for programs in glob.glob("/usr/lib/postgresql/*/bin")[-1:]:
        user = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") * (os.getuid() == 0)
        os.chmod(".", 0o777)
        run(*user, f"{programs}/initdb", "--no-sync", "-U", "bench", "data")
        pgbench = f"{programs}/pgbench", "-h", os.getcwd(), "-U", "bench"
        with background(*user, f"{programs}/postgres", "-F", "-D", "data", "-h", "", "-k",
                        os.getcwd(), ending=signal.SIGINT) as server:
            time.sleep(1)
            run(*pgbench, "-i", "postgres")
            observe("sprof", server.pid, lambda: run(*pgbench, "-c", 4, "-T", 3, "postgres"))
        yield whole_stacks("postgres")


def measure():
    for part in pauses, interpreter, every_core, crowd, redis, postgres:
        yield from part()
