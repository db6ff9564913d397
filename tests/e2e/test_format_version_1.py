"""Every release must open the two profiles in tests/fixtures whole. Never record them again.

They are one run of programs/profile/orchard.c, in wall mode at 1000 Hz: as it was recorded, with
the host renamed and the vDSO's image freed, and as `sprof merge` finished it. version-1.json is
what the release that wrote them read in them.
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
                 for frame in stack["frames"] if not frame["inlined"])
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


@pytest.mark.parametrize("form", ["raw", "finished"])
def test_a_profile_of_version_1_opens_whole(form):
    expected = json.loads((FIXTURES / "version-1.json").read_text())
    assert contents_of(FIXTURES / f"version-1-{form}.data") == expected
    assert len(expected["zone_events"]) == 3 * (1 + 10) and expected["lost"] == 0


def test_the_finished_form_has_its_symbols_and_source():
    report = sprof("report", FIXTURES / "version-1-finished.data").stdout
    assert "orchard.c:17  pick (inlined)" in report and "basket = basket * 31 + apple;" in report
