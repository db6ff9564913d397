"""Finding a plugin's OpenMP runtime among several does not wait for the loader."""
import pytest

from harness import build, record

pytestmark = pytest.mark.hazard


def test_a_constructor_may_wait_for_workers_that_open_regions():
    plugin = build("openmp/constructor.c", "-fopenmp", "-shared", "-fPIC")
    host = build("openmp/constructor.c", "-Wl,--no-as-needed", "-l:libomp.so.5")
    assert record(host, plugin, env={"OMP_WAIT_POLICY": "passive"})[0].stdout == "2\n"
