"""Every release must open the two files in tests/fixtures whole. Never record them again.

They are one run of programs/profile/orchard.c, in wall mode at 1000 Hz: as it was recorded, with
the host renamed and the vDSO's image freed, and as `sprof merge` finished it.
"""
import csv

import pytest

from harness import ROOT, Profile, sprof

pytestmark = pytest.mark.reading
FIXTURES = {form: ROOT / "tests" / "fixtures" / f"version-1-{form}.data"
            for form in ("raw", "finished")}
both_forms = pytest.mark.parametrize("path", FIXTURES.values(), ids=FIXTURES)


def table(*arguments):
    return list(csv.DictReader(sprof("zones", "--csv", *arguments).stdout.splitlines()))


@both_forms
def test_the_run_and_its_samples(path):
    profile = Profile(path)
    facts = ("clock", "rate_hz", "samples", "lost", "wall_ns", "cpu_ns", "cut_short")
    assert [profile.json[fact] for fact in facts] == \
        ["wall", 1000, 132, 0, 73603165, 22989093, False]
    assert [(run["command"], run["host"], run["directory"]) for run in profile.json["runs"]] == \
        [("./orchard", "example", "/tmp/orchard")]
    assert profile.samples_by("pid") == {2504: 109, 2521: 23}
    assert profile.samples_by("tid") == {2504: 73, 2506: 36, 2521: 23}
    assert profile.samples_by("state") == {"running": 80, "lock": 16, "sleep": 36}
    assert profile.samples_by("complete") == {True: 132}


@both_forms
def test_the_timeline(path):
    assert Profile("--time", "40ms..1s", path).samples_by("tid").keys() == {2504, 2521}
    events = table("--events", path)
    assert len(events) == 33
    assert (events[0]["start_ns"], events[0]["duration_ns"]) == ("262591", "20554984")


@both_forms
def test_the_zones(path):
    assert [(zone["name"], zone["count"], zone["sum_ns"], zone["p50_ns"]) for zone in table(path)] \
        == [("row", "3", "79575618", "22937600"), ("tree", "30", "79564794", "684032")]
    assert Profile("--zone", "tree", path).samples == 80


def test_both_forms_hold_the_same_addresses():
    def addresses(path):
        return [(stack["samples"], [(frame["module"], frame["address"])
                                    for frame in stack["frames"] if not frame["inlined"]])
                for stack in Profile(path).stacks]
    assert addresses(FIXTURES["raw"]) == addresses(FIXTURES["finished"])


def test_the_finished_form_has_its_symbols_and_source():
    assert Profile(FIXTURES["finished"]).samples_in("pick") == 58
    report = sprof("report", FIXTURES["finished"]).stdout
    assert "orchard.c:17  pick (inlined)" in report and "basket = basket * 31 + apple;" in report
