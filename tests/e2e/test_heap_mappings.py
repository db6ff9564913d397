"""The program's own mappings, against a model that the program keeps."""
import pytest

from harness import Profile, build, sprof


@pytest.mark.parametrize("seed", range(3))
def test_what_is_left_of_overlapping_mappings_is_exact(seed):
    left = sprof("run", "-q", "--heap", build("heap/remapping.c"), seed).stdout.split()
    leaked = Profile("--measure", "leaked")
    assert [sum(stack["weight"] for stack in leaked.through(function))
            for function in ("map_first", "map_second")] == list(map(int, left))
