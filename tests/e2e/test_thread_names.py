"""A thread that is renamed keeps each name for the samples taken under it."""
import pytest

from harness import build, record, sprof


@pytest.mark.parametrize("way", ["pthread_setname_np", "prctl"])
@pytest.mark.parametrize("options", [[], ["-F", "2000"]])
def test_each_sample_has_the_name_of_its_moment(way, options):
    _, profile = record(build("workloads/renamed.c"), way, options=options)
    for job in "compact", "flush":
        named = sum(stack["samples"] for stack in profile.through(job) if stack["thread"] == job)
        assert named > 0.9 * profile.samples_in(job) > 0
    assert len({thread["tid"] for thread in profile.json["threads"]}) == 2
    assert " flush\n" not in sprof("report", "--thread", "compact").stdout
    by_thread = sprof("report", "--by", "thread").stdout
    assert "compact (thread" in by_thread and "flush (thread" in by_thread
