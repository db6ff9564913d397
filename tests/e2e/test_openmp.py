"""An OpenMP worker's time belongs under the line that opened its region."""
import pytest

from harness import build, record, run, sprof

PASSIVE = {"OMP_WAIT_POLICY": "passive"}
SLICES = {"setup": 3, "solve": 12, "loop": 6, "sections": 6, "nested": 6, "tasks": 6}


def names(stack):
    return [frame["name"] for frame in stack["frames"]]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_kind_of_region_is_under_its_caller(compiler):
    program = build("openmp/regions.c", "-fopenmp", compiler=compiler)
    result, profile = record(program, options=["-F", "1000"], env=PASSIVE)
    assert result.stdout == "84 84 15 2 168 6\n" == run(program).stdout
    working = profile.through("work")
    assert all(stack["complete"] and "main" in names(stack) for stack in working)
    whole = sum(stack["weight_ns"] for stack in working)
    for caller, slices in SLICES.items():
        own = [stack for stack in working if caller in names(stack)]
        assert len({stack["tid"] for stack in own}) > 1, caller
        share = sum(stack["weight_ns"] for stack in own) / whole
        assert share == pytest.approx(slices / sum(SLICES.values()), abs=0.03), caller

    by_thread = sprof("report", "--by", "thread", "--focus", "^solve$").stdout
    assert by_thread.count("(thread ") == 3


def test_fortran_workers_are_under_their_caller():
    _, profile = record(build("openmp/regions.f90", "-fopenmp", "-fno-inline"),
                        options=["-F", "1000"], env=PASSIVE)
    bodies = [stack for stack in profile.stacks if any("smooth" in name for name in names(stack))]
    assert len({stack["tid"] for stack in bodies}) == 3
    for stack in bodies:
        assert any("setup" in name or "solve" in name for name in names(stack))


@pytest.mark.hazard
@pytest.mark.parametrize("other_runtime", [[], ["libomp.so.5"]])
def test_a_plugin_keeps_its_private_runtime(other_runtime):
    plugin = build("openmp/plugin.c", "-fopenmp", "-shared", "-fPIC")
    result, profile = record(build("openmp/plugin.c"), plugin, *other_runtime,
                             options=["-F", "1000"], env=PASSIVE)
    assert result.stdout == "7\n"
    assert len({stack["tid"] for stack in profile.through("main")}) == 3


@pytest.mark.hazard
def test_a_constructor_may_wait_for_workers_that_open_regions():
    plugin = build("openmp/constructor.c", "-fopenmp", "-shared", "-fPIC")
    assert record(build("openmp/constructor.c"), plugin, env=PASSIVE)[0].stdout == "2\n"
