"""The recipes of docs/symbols.md for Python, Node and Java."""
import pathlib
import re
import sys

import pytest

from harness import BUILD, PROGRAMS, ROOT, Profile, record, run, sprof

SOURCES = PROGRAMS / "runtimes"


def recipe(runtime):
    manual = (ROOT / "docs" / "symbols.md").read_text()
    return re.search(rf"`{runtime} (-[^`]*)`", manual)[1].split()


def record_with_map(*command):
    """Returns each stack's names as the default report has them, and how many samples it has."""
    result, _ = record(*command, options=("-F", 1000))
    pathlib.Path(f"/tmp/perf-{result.stdout.strip()}.map").unlink()
    return [([frame["name"] for frame in stack["frames"]], stack["samples"])
            for stack in Profile("sprof.data", "--mine").stacks]


def share(stacks, pattern):
    return (sum(samples for names, samples in stacks if re.fullmatch(pattern, ";".join(names))) /
            sum(samples for _, samples in stacks))


def test_python():
    python = sys.executable if sys.version_info >= (3, 12) else BUILD / "python-3.12/bin/python"
    if not pathlib.Path(python).exists():
        pytest.skip("needs Python 3.12, which make fetches if micromamba is on PATH")
    stacks = record_with_map(python, *recipe("python"), SOURCES / "shop.py")
    assert share(stacks, "py::<module>;py::main(;py::churn)+.*") > 0.3
    assert share(stacks, "py::<module>;py::main;py::tally.*") > 0.03
    tree = sprof("report", "--width", 200).stdout.split("Hottest")[0]
    assert re.search(r"shop.py +py::main.*shop.py +py::churn", tree, re.S)
    assert not re.search(r"fractions.py|─ [^→\n]*_PyEval", tree.split("[callers unknown]")[0])


def test_node():
    stacks = record_with_map("node", *recipe("node"), SOURCES / "shop.cjs")
    assert share(stacks, r"\(anonymous\);main(;churn)?") > 0.4
    assert share(stacks, ".*churn") > 0.2
    assert re.search(r"shop.cjs +churn", sprof("report").stdout)


def test_java():
    run("javac", "-d", ".", SOURCES / "Shop.java")
    stacks = record_with_map("java", *recipe("java"), "Shop")
    assert share(stacks, "Shop.churn(;Shop.churn)*") > 0.4
    # main is still interpreted, and its callers lie beyond the interpreter's frame.
    profile = Profile("sprof.data")
    churning = [stack for stack in profile.stacks if "churn" in stack["frames"][-1]["name"]]
    assert (sum(stack["samples"] for stack in churning if stack["complete"]) >
            0.7 * sum(stack["samples"] for stack in churning))
    assert "Shop.churn" in sprof("report").stdout


def test_without_a_map_the_report_gives_the_recipe():
    record("node", SOURCES / "shop.cjs")
    assert sprof("report").stderr.count("run node with --perf-basic-prof") == 1
