"""Prints one table from every bench_*.py here, or from those named: `make bench ONLY=sampling`.

Each module has a generator `measure()` of Rows, and runs in an empty folder.
"""
import importlib
import os
import pathlib
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
LAYOUT = "{:<58} {:>12} {:>30} {:>7}  {}"


def main(names):
    print(LAYOUT.format("", "sprof", "beside", "ratio", "goal"))
    for name in names or sorted(path.stem[len("bench_"):] for path in HERE.glob("bench_*.py")):
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            for row in importlib.import_module(f"bench_{name}").measure():
                print(LAYOUT.format(*row.cells()), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
