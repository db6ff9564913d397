"""A profile that was recorded on one CPU reads on the other. This runs on both."""
import re

import exchange
import pytest
from harness import Profile, sprof

CALL = {"aarch64": r"\bbl +", "x86_64": r"\bcallq? +"}


def test_profiles_are_recorded():
    exchange.record()
    assert Profile(exchange.FOLDER / f"{exchange.OWN}-finished").through("keep_calling")


@pytest.mark.parametrize("form", ["finished", "raw"])
def test_a_profile_of_the_other_cpu_has_names_lines_and_instructions(form):
    path = exchange.FOLDER / f"{exchange.OTHER}-{form}"
    profile = Profile(path)
    stacks = profile.through("keep_calling")
    assert profile.samples_in("keep_calling") > 200 and all(stack["complete"] for stack in stacks)
    assert "do_nothing@plt" in {stack["frames"][-1]["function"] for stack in stacks}
    assert "stubs.c:" in sprof("report", path).stdout
    listing = sprof("annotate", "--asm", "--function", "keep_calling", path).stdout
    assert re.search(CALL[exchange.OTHER], listing), listing
