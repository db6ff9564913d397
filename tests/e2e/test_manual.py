"""The manual's shell examples really run, and its links lead somewhere."""
import os
import re

import pytest
from harness import BUILD, LIBSAMPLER, ROOT, SPROF, Profile, run

DOCS = ROOT / "docs"


def run_examples(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (DOCS / page).read_text(), re.M | re.S)
    return run("sh", "-ec", "".join(blocks), env={"PATH": f"{SPROF.parent}:{os.environ['PATH']}"})


def test_the_first_profile():
    os.symlink(DOCS, "docs")
    os.mkdir("build")
    os.symlink(LIBSAMPLER, "build/libsampler.so")
    result = run_examples("first-profile.md")
    assert re.search(r"Hottest lines\n.*demo.c:17 .*hypot\(hypot", result.stderr)
    assert re.search(r"demo.c:48 +main +→ qsort.*\n.*nearer_first", result.stderr)
    assert "Faster: CPU time went from" in result.stdout
    assert Profile("build/first/kept.data").samples_in("nearer_first") > 0


def test_the_example_of_a_short_program():
    run_examples("commands.md")
    assert Profile().samples >= 500


def test_make_demo():
    result = run("make", "-s", "-C", ROOT, f"BUILD={BUILD}", "-o", "all", "demo")
    assert "nearer_first" in result.stderr and "The nearest star" in result.stdout


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))],
                         ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
                              for text in headings]
