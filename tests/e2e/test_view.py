"""The file that `sprof view` writes, and when it opens a browser. tests/browser uses the page."""
import json
import os
import pathlib
import re
import shutil
import time

import pytest

from harness import PROGRAMS, random_profile, run, sprof

pytestmark = pytest.mark.reading
NO_DESKTOP = {"BROWSER": "", "DISPLAY": "", "WAYLAND_DISPLAY": ""}


@pytest.fixture(autouse=True)
def with_a_profile(in_empty_folder):
    random_profile("sprof.data", 1, 300)


def view(*arguments, env=None, **options):
    return sprof("view", *arguments, env={**NO_DESKTOP, **(env or {})}, **options)


def data_of(page):
    return json.loads(re.search(r'<script type="application/json" id="data">(.*?)</script>', page,
                                re.DOTALL)[1])


def fake_browser(name):
    """Notes its arguments in NAME.calls, and then stays open until NAME is removed."""
    path = pathlib.Path(name).absolute()
    path.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >"$0.draft" && mv "$0.draft" "$0.calls"\n'
                    'for _ in $(seq 600); do [ -e "$0" ] && sleep 0.1; done\n')
    path.chmod(0o700)
    return path


def arguments_of(browser):
    calls = pathlib.Path(f"{browser}.calls")
    deadline = time.monotonic() + 30
    while not calls.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    browser.unlink()
    return calls.read_text().splitlines()


def test_the_page_is_one_private_file_that_refers_to_no_other():
    result = view()
    assert "sprof.html" in result.stderr and not result.stdout
    assert sorted(os.listdir()) == ["sprof.data", "sprof.html"]
    assert os.stat("sprof.html").st_mode & 0o777 == 0o600
    page = pathlib.Path("sprof.html").read_text()
    assert "default-src 'none'" in page
    assert all(target.startswith("data:") for target in re.findall(r'(?:src|href)="([^"]*)', page))
    assert view("-o", "-").stdout == page


@pytest.mark.parametrize("seed", range(2, 8))
def test_any_profile_gives_both_views(seed):
    random_profile("random.data", seed, clock=("cpu", "wall")[seed % 2])
    options = [(), ("--all", "--by", "thread"), ("--granularity", "file", "--recursion", "fold")]
    (data,) = data_of(view("-o", "-", "random.data", *options[seed % 3]).stdout)["measures"]
    assert sorted(each["code"] for each in data["views"]) == ["all", "mine"]
    for each in data["views"]:
        assert each["tree"]["nodeOfTrace"]["count"] == data["traces"]["samples"]["count"] > 0


def test_a_comparison_has_both_views():
    random_profile("sprof.data.old", 2, 300)
    sprof("diff", "--html", "--no-open", "-o", "diff.html")
    data = data_of(pathlib.Path("diff.html").read_text())
    assert data["compares"]
    assert sorted(each["code"] for each in data["measures"][0]["views"]) == ["all", "mine"]


def test_options_decide_how_the_page_starts():
    page = view("-o", "-", "--all", "--inverted", "--granularity", "function").stdout
    assert data_of(page)["start"] == \
        {"measure": "cpu", "code": "all", "invert": "1", "by": "function"}


def test_what_is_not_selected_stays_out_of_the_page():
    assert '"user_3"' in view("-o", "-").stdout
    assert '"user_3"' not in view("-o", "-", "--ignore", "^user_3$").stdout


def test_only_source_near_samples_is_included_and_a_changed_file_is_flagged():
    source = pathlib.Path(shutil.copy(PROGRAMS / "page" / "changing.c", "app.c"))
    text = source.read_text()
    source.write_text(text + "\n" * 30 + "/* far from any sample */\n")
    run("gcc", "-O2", "-g", source, "-o", "app")
    sprof("run", "-q", "./app")

    def listing():
        return next(file for file in data_of(view("-o", "-").stdout)["files"]
                    if file["shortPath"] == "app.c")

    line = str(text.splitlines().index("    parse();") + 1)
    assert listing()["lines"][line] == "    parse();" and not listing()["note"]
    assert "/* far from any sample */" not in listing()["lines"].values()
    source.write_text("\n" + text)
    assert listing()["lines"][line] == "    parse();" and "changed" in listing()["note"]


def test_the_first_browser_that_exists_gets_the_address_and_is_not_waited_for():
    browser = fake_browser("browser")
    result = view("-o", "a page; #1.html", timeout=30,
                  env={"BROWSER": f"./missing:{browser} --new-tab %s"})
    assert "your browser" in result.stderr
    flag, address = arguments_of(browser)
    assert flag == "--new-tab"
    assert re.fullmatch(r"file:///\S*/a%20page(;|%3B)%20%231\.html", address)


def test_xdg_open_is_only_used_on_a_desktop_and_when_wanted():
    opener = fake_browser("xdg-open")
    path = {"PATH": f"{opener.parent}:{os.environ['PATH']}"}
    desktop = {**path, "WAYLAND_DISPLAY": "test"}
    assert "your browser" not in view("-o", "headless.html", env=path).stderr
    assert "your browser" not in view("-o", "closed.html", "--no-open", env=desktop).stderr
    assert "your browser" in view(env=desktop).stderr
    assert arguments_of(opener) == [pathlib.Path("sprof.html").absolute().as_uri()]


@pytest.mark.parametrize("arguments, status, words", [
    (("--focus", "no_such_function"), 1, "--focus"),
    (("-o", "missing/page.html"), 1, "cannot write missing/page.html"),
    (("-o", "sprof.data"), 1, "is a profile"),
    (("missing.data",), 1, "missing.data"),
    (("--callers", "user_1"), 2, "sprof report")])
def test_a_failure_says_why_and_leaves_no_page(arguments, status, words):
    assert words in view(*arguments, status=status).stderr
    assert os.listdir() == ["sprof.data"]
