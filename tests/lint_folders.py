"""Checks that includes run one way: each folder only from those before it, and none in a circle."""
import collections
import graphlib
import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
LAYERS = "arch format unwind record capture perf profile symbols view report api".split()
ORDER = ["include", *(f"libsampler/{name}" for name in LAYERS), "cli"]
INCLUDE = re.compile(r'^\s*#\s*include "([^"]+)"', re.MULTILINE)


def includes(root):
    """Pairs of a source file and a header of the project's that it includes."""
    for top in "include", "libsampler", "cli":
        for source in sorted((root / top).rglob("*.[ch]")):
            for name in INCLUDE.findall(source.read_text()):
                places = source.parent, root / "include", root / "libsampler", root
                header = next((place / name for place in places if (place / name).exists()), None)
                if header:
                    yield source.relative_to(root), header.resolve().relative_to(root)


def rank(path):
    return next((i for i, folder in enumerate(ORDER) if path.is_relative_to(folder)), None)


def faults(root):
    uses = collections.defaultdict(dict)
    for source, header in includes(root):
        if rank(source) is None or rank(header) is None:
            yield f"{source} includes {header}, and one of them is in no known folder"
        elif rank(header) > rank(source):
            yield f"{source} includes {header}, from a later folder"
        elif source.parent != header.parent:
            uses[source.parent].setdefault(header.parent, f"{source} includes {header}")
    while True:
        try:
            return graphlib.TopologicalSorter(uses).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            steps = [uses[user].pop(used) for user, used in zip(circle, circle[1:])]
            yield "a circle of folders: " + "; ".join(steps)


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or None)
