"""Every release must open the profiles in tests/fixtures whole. Never record them again.

Each version has one run of programs/profile/orchard.c, in wall mode at 1000 Hz: as it was recorded,
with the host renamed and the vDSO's image freed, and as `sprof merge` finished it. Version 2 has
the heap too. version-N.json is what the release that wrote them read in them.
"""
import json

import pytest

from harness import ROOT, Profile, sprof, zone_table

pytestmark = pytest.mark.reading
FIXTURES = ROOT / "tests" / "fixtures"


def zone_rows(*arguments, columns):
    return [" ".join(row[column] for column in columns) for row in zone_table(*arguments)]


def describe(stack):
    addresses = (frame["module"].rpartition("/")[2] + "+" + frame["address"]
                 for frame in stack["frames"] if not frame["inlined"] and not frame["tail_call"])
    facts = (stack[key] for key in ("pid", "tid", "thread", "samples", "weight_ns", "state", "end"))
    return " ".join([*map(str, facts), *stack.get("zones", []), *addresses])


def contents_of(path):
    profile = Profile(path)
    totals = ("clock", "rate_hz", "samples", "lost", "wall_ns", "cpu_ns", "cut_short")
    return {
        **{key: profile.json[key] for key in totals},
        **{key: profile.json["runs"][0][key] for key in ("command", "host", "directory")},
        "samples_in_first_10_ms": Profile("--time", "0..10ms", path).samples,
        "stacks": sorted(map(describe, profile.stacks)),
        "zones": zone_rows(path, columns=("name", "count", "sum_ns", "min_ns", "p50_ns", "max_ns")),
        "zone_events": zone_rows("--events", path, columns=("name", "start_ns", "duration_ns")),
    }


def added_in_version_2(path):
    profile = Profile(path)
    return {
        **{key: profile.json["runs"][0][key] for key in ("status", "signal", "usage")},
        "modes": {str(mode): count for mode, count in profile.samples_by("mode").items()},
        "measures": {name: Profile("--measure", name, path).json["weight"]
                     for name in profile.json["measures"]},
    }


@pytest.mark.parametrize("form", ["raw", "finished"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_profile_opens_whole(version, form):
    expected = json.loads((FIXTURES / f"version-{version}.json").read_text())
    path = FIXTURES / f"version-{version}-{form}.data"
    assert contents_of(path) | (added_in_version_2(path) if version == 2 else {}) == expected
    assert len(expected["zone_events"]) == 3 * (1 + 10) and expected["lost"] == 0


@pytest.mark.parametrize("version", [1, 2])
def test_the_finished_form_has_its_symbols_and_source(version):
    path = FIXTURES / f"version-{version}-finished.data"
    report = sprof("report", "--measure", "wall", "--width", "200", path).stdout
    assert "orchard.c:17  pick (inlined)" in report and "basket = basket * 31 + apple;" in report
