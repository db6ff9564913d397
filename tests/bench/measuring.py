"""What the benchmarks share: a row of the table, and timing a command."""
import collections
import dataclasses
import os
import statistics
import subprocess
import time

from harness import environment

Cost = collections.namedtuple("Cost", "seconds megabytes")


def figure(value, unit):
    return f"{value:,.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}"


@dataclasses.dataclass
class Row:
    what: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float = 0
    goal: str = ""

    def cells(self):
        beside = f"{self.peer} {figure(self.peer_value, self.unit)}" if self.peer else ""
        ratio = f"{self.value / self.peer_value:.2f}" if self.peer_value > 0 else ""
        return f"  {self.what}", figure(self.value, self.unit), beside, ratio, self.goal


def cost(*command, runs=5, env=None, stdin=os.devnull):
    """The median wall time and the peak resident memory of a command, whose output is dropped."""
    seconds = []
    for _ in range(runs):
        with open(stdin) as source:
            start = time.perf_counter()
            # GNU time is the parent because a child's peak starts at that of whoever forked it.
            subprocess.run(["time", "-f", "%M", "-o", "peak-memory", *map(str, command)],
                           check=True, env=environment(env), stdin=source,
                           stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            seconds.append(time.perf_counter() - start)
    with open("peak-memory") as peak:
        return Cost(statistics.median(seconds), int(peak.read()) / 1024)
