"""Reads exports back, through each format's real reader where there is one to install.

A stack is a tuple of names from the root to the leaf.
"""
import collections
import decimal
import json
import pathlib
import re
import xml.etree.ElementTree as ElementTree

from harness import run

SVG = "{http://www.w3.org/2000/svg}"
Box = collections.namedtuple("Box", "stack samples percent x width fill")


def load_exactly(path):
    return json.loads(pathlib.Path(path).read_text("ascii"), parse_float=decimal.Decimal)


def folded(text):
    """Samples by stack."""
    samples = collections.Counter()
    for line in text.split("\n")[:-1]:
        stack, count = line.rsplit(" ", 1)
        samples[tuple(stack.split(";"))] += int(count)
    return samples


def go_pprof(path, *options):
    result = run("go", "tool", "pprof", *options, path,
                 env={"PPROF_TMPDIR": pathlib.Path.cwd(), "TZ": "UTC"})
    assert result.stderr == ""
    return result.stdout


def pprof(path, measure="0", *options):
    """The measure at that index, by stack."""
    text = go_pprof(path, "-traces", f"-sample_index={measure}", "-unit=ns", *options)
    amounts = collections.Counter()
    for trace in re.split(r"^-+\+-+\n", text, flags=re.M)[1:-1]:
        amount, names = re.search(r"^ *(\d+)(?:ns)?   (.*)", trace, re.M | re.S).groups()
        stack = [name.strip().removesuffix(" (inline)") for name in names.split("\n")[:-1]]
        amounts[tuple(reversed(stack))] += int(amount)
    return amounts


def callgrind(path, *options):
    """Nanoseconds by "file:function"."""
    result = run("callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no", *options,
                 path)
    assert result.stderr == ""
    rows = re.findall(r"^ *[\d,]+ +([\d,]+) +(.+?)(?: \[(?:/.*|\?\?\?|\[.*)\])?$",
                      result.stdout.split("file:function")[1], re.M)
    times = collections.Counter()
    for nanoseconds, name in rows:
        times[name] += int(nanoseconds.replace(",", ""))
    return +times


def speedscope(*paths):
    """For each file: for each profile's name, the weights by stack."""
    script = pathlib.Path(__file__).parent / "readers" / "speedscope.mjs"
    files = []
    for file in json.loads(run("node", script, *paths).stdout):
        profiles = collections.defaultdict(collections.Counter)
        for profile in file["profiles"]:
            stack, now = (), 0
            for event in profile["events"]:
                if stack and event["at"] > now:
                    profiles[profile["name"]][stack] += event["at"] - now
                name = file["shared"]["frames"][event["frame"]]["name"]
                stack, now = (*stack, name) if event["type"] == "O" else stack[:-1], event["at"]
        files.append(profiles)
    return files


class Firefox:
    """A processed profile of version 70, checked against the rules of its published types."""
    # Each table's columns, with the table that a column's values are indexes into.
    SHARED = {
        "stackTable": {"frame": "frameTable", "prefixOffset": None},
        "frameTable": {"address": None, "lib": "libs", "inlineDepth": None, "func": "funcTable",
                       "category": "categories", "subcategory": None, "line": None, "column": None,
                       "nativeSymbol": "nativeSymbols", "innerWindowID": None,
                       "originalLocation": "sourceLocationTable"},
        "funcTable": {"name": "stringArray", "isJS": None, "relevantForJS": None,
                      "resource": "resourceTable", "source": "sources", "lineNumber": None,
                      "columnNumber": None, "originalLocation": "sourceLocationTable"},
        "resourceTable": {"name": "stringArray", "host": "stringArray", "type": None},
        "nativeSymbols": {"libIndex": "libs", "address": None, "name": "stringArray",
                          "functionSize": None},
        "sources": {"id": None, "filename": "stringArray", "startLine": None, "startColumn": None,
                    "sourceMapURL": "stringArray", "content": None},
        "sourceLocationTable": {"source": "sources", "line": None, "column": None},
    }
    THREAD = {
        "samples": {"stack": "stackTable", "time": None, "weight": None, "threadCPUDelta": None},
        "markers": {"name": "stringArray", "data": None, "startTime": None, "endTime": None,
                    "phase": None, "category": "categories"},
    }

    def __init__(self, path):
        self.json = load_exactly(path)
        self.shared, self.threads = self.json["shared"], self.json["threads"]
        self.strings = self.shared["stringArray"]
        meta = self.json["meta"]
        assert meta["preprocessedProfileVersion"] == 70
        self.sizes = {name: self.shared[name]["length"] for name in self.SHARED}
        self.sizes.update(libs=len(self.json["libs"]), stringArray=len(self.strings),
                          categories=len(meta["categories"]))
        self.check_tables(self.shared, self.SHARED)
        assert len({thread["tid"] for thread in self.threads}) == len(self.threads)
        for thread in self.threads:
            self.check_tables(thread, self.THREAD)
            times = [meta["profilingStartTime"], *thread["samples"]["time"],
                     meta["profilingEndTime"]]
            assert times == sorted(times)
        self.stacks = []
        for row in self.rows(self.shared["stackTable"]):
            function = self.shared["frameTable"]["func"][row["frame"]]
            above = self.stacks[-row["prefixOffset"]] if row["prefixOffset"] else ()
            self.stacks.append((*above, self.strings[self.shared["funcTable"]["name"][function]]))

    def check_tables(self, owner, tables):
        for name, columns in tables.items():
            for column, target in columns.items():
                values = owner[name][column]
                assert len(values) == owner[name]["length"], (name, column)
                none = -1 if column in ("lib", "resource") else None
                assert not target or all(value == none or 0 <= value < self.sizes[target]
                                         for value in values), (name, column)

    @staticmethod
    def rows(table):
        columns = {name: values for name, values in table.items() if isinstance(values, list)}
        return [dict(zip(columns, values)) for values in zip(*columns.values())]

    def weights(self):
        """The type of the weights, and their sums by stack: samples, or else nanoseconds."""
        (kind,) = {thread["samples"]["weightType"] for thread in self.threads}
        sums = collections.Counter()
        for thread in self.threads:
            for row in self.rows(thread["samples"]):
                sums[self.stacks[row["stack"]]] += row["weight"] * (1, 10**6)[kind != "samples"]
        return kind, sums


def chrome(path, zones=False, number=decimal.Decimal):
    """For each (pid, tid), nanoseconds by stack: of sampled frames, or of zones. Slices must nest,
    with the samples' times read by `number`."""
    rows = collections.defaultdict(list)
    for event in load_exactly(path)["traceEvents"]:
        assert event["ph"] in "XM" and {"name", "cat", "pid", "tid", "ts"} <= set(event)
        if event["ph"] == "X":
            if event["cat"] != "zone":
                event.update(ts=number(event["ts"]), dur=number(event["dur"]))
            rows[event["pid"], event["tid"]].append(event)
    times = collections.defaultdict(collections.Counter)
    for row, slices in rows.items():
        stack, ends = (), []
        for event in sorted(slices, key=lambda event: (event["ts"], -event["dur"])):
            while ends and ends[-1] <= event["ts"]:
                stack, ends = stack[:-1], ends[:-1]
            assert not ends or event["ts"] + event["dur"] <= ends[-1]
            if (event["cat"] == "zone") == zones:
                times[row][stack] -= event["dur"] * 1000
                times[row][(*stack, event["name"])] += event["dur"] * 1000
            stack, ends = (*stack, event["name"]), [*ends, event["ts"] + event["dur"]]
    return {row: +stacks for row, stacks in times.items()}


def svg(path):
    """The boxes, each with the stack that its place in the picture gives. The first has ()."""
    rows = collections.defaultdict(list)
    for group in ElementTree.parse(path).iter(f"{SVG}g"):
        rows[int(group.find(f"{SVG}rect").get("y"))].append(group)
    boxes, callers = [], None
    for y in sorted(rows):
        row = []
        for group in rows[y]:
            name, samples, percent = re.fullmatch(r"(.*) \(([\d,]+) samples?, ([\d.]+)%, [^()]*\)",
                                                  group.find(f"{SVG}title").text).groups()
            rectangle = group.find(f"{SVG}rect")
            x, width = float(rectangle.get("x")), float(rectangle.get("width"))
            stack = ()
            if callers:
                (parent,) = [box for box in callers if box.x < x + width / 2 < box.x + box.width]
                stack = (*parent.stack, name)
            row.append(Box(stack, int(samples.replace(",", "")), float(percent), x, width,
                           rectangle.get("fill")))
        boxes += row
        callers = row
    return boxes
