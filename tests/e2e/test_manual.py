"""The manual's shell examples really run, and its links lead somewhere."""
import json
import os
import pathlib
import re
import shutil

import pytest
from harness import BUILD, LIBSAMPLER, ROOT, SPROF, Profile, build, run, sprof
from test_clusters import ONE_HOST

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
PAGES_WITH_A_TEST = {"annotate.md", "api.md", "clusters.md", "commands.md", "diff.md", "exports.md",
                     "first-profile.md", "install.md", "page.md", "symbols.md", "zones.md",
                     "attach.md", "heap.md", "services.md", "waits.md", "README.md"}
# What the manual leaves to the reader. The programs stand for the reader's own.
PROGRAMS = "app", "api-server", "service", "solver", "main/bench", "branch/bench"
UPLOAD = 'upload() { cp "$1" uploaded.pprof; }\n'
# For examples that go on until they have enough samples.
SOONER = {"SPROF_RATE": 2000}


def blocks_of(page, language):
    return [text for tag, text in BLOCK.findall((DOCS / page).read_text()) if tag == language]


def shell(script, env=None, **options):
    path = f"{SPROF.parent}:{os.environ['PATH']}"
    return run("sh", "-ec", script, env={"PATH": path, "BROWSER": "true", **(env or {})}, **options)


def run_examples(page, before="", **options):
    return shell(before + "".join(blocks_of(page, "sh")), **options)


@pytest.fixture
def workplace():
    """Copies of the examples, and a program under each name that the manual uses."""
    shutil.copytree(DOCS / "examples", ".", dirs_exist_ok=True)
    for name in map(pathlib.Path, PROGRAMS):
        name.parent.mkdir(exist_ok=True)
        shutil.copy(build("cli/brief.c"), name)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables that install.md asks for under a prefix of one's own."""
    prefix = tmp_path_factory.mktemp("prefix")
    run("make", "-s", "-C", ROOT, f"BUILD={BUILD}", "-o", "all", "install", f"PREFIX={prefix}")
    return {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig",
            "PATH": f"{prefix}/bin:{os.environ['PATH']}"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_escapes_these_tests(page):
    text = page.read_text()
    others = [body for tag, body in BLOCK.findall(text) if tag != "sh"]
    others += re.findall(r"^    (.*)", BLOCK.sub("", text), re.M)
    command = r"^(?:\$|sprof|cc|make|mpirun) (?!.*OPTIONS).*"
    assert not re.findall(command, "\n".join(others), re.M)
    assert bool(blocks_of(page, "sh")) == (page.name in PAGES_WITH_A_TEST)


def test_the_heap(workplace):
    result = run_examples("heap.md")
    assert re.search(r"Lines that allocate most\n.*leak.c:12 ", result.stderr)
    assert re.search(r"Lines that leak\n.*leak.c:17 ", result.stderr)
    assert "allocated memory went from" in result.stdout


def test_the_first_profile():
    os.symlink(DOCS, "docs")
    os.mkdir("build")
    os.symlink(LIBSAMPLER, "build/libsampler.so")
    result = run_examples("first-profile.md")
    assert re.search(r"Hottest lines\n.*demo.c:17 .*hypot\(hypot", result.stderr)
    assert re.search(r"demo.c:48 +main +→ qsort.*\n.*nearer_first", result.stderr)
    assert "Faster: CPU time went from" in result.stdout
    assert Profile("build/first/kept.data").samples_in("nearer_first") > 0


def test_commands(workplace):
    run_examples("commands.md", env=SOONER)
    assert Profile().samples >= 500


def test_services(workplace):
    shutil.copy(build("cli/brief.c", "-DMILLISECONDS=20000"), "service")
    assert len(re.findall(r"% +(?:\S+ +)*brief.c:", run_examples("services.md").stdout)) >= 2
    assert os.listdir("profiles") == ["api.0001"]


def test_the_perf_engine(workplace):
    run_examples("attach.md")
    assert Profile().json["measure"] == "page-faults"


def test_waits():
    shutil.copy(build("workloads/contended.c"), "app")
    result = run_examples("waits.md")
    assert "Worst lock holder" in result.stderr
    assert re.search(r"while the holder was at\n.*HOLDS THE MUTEX", result.stdout)


def test_annotate(workplace):
    text = run_examples("annotate.md").stdout
    assert re.search(r"% +12 │ .*strlen\(text\).*→ strlen", text)
    assert re.search(r"^words.c:12:\d+: warning: .* in count_words → strlen", text, re.M)
    assert re.search(r"% +\w+ +callq +0x\w+ <strlen@plt>", text)


def test_diff(workplace):
    fixing, checking = blocks_of("diff.md", "sh")
    assert re.search(r"was words.c:12 .*strlen", shell(fixing, SOONER).stdout)
    shutil.copy(build("cli/brief.c", "-DMILLISECONDS=40"), "branch/bench")
    assert "made by turns" in shell(checking, SOONER).stdout


def test_exports(workplace):
    sprof("run", "-q", "./app")
    text = run_examples("exports.md", env={"PPROF_TMPDIR": pathlib.Path.cwd()}).stdout
    assert re.search(r";main;work\b.* \d+$", text, re.M) and f"\n{Profile().samples}\n" in text
    assert "Showing nodes" in text
    for name in re.findall(r" -o (\S+)", "".join(blocks_of("exports.md", "sh"))):
        assert os.path.getsize(name) > 0


def test_every_json_key_is_described():
    sprof("run", "-q", "--heap", "--clock", "wall", build("workloads/contended.c"))
    keys = set()
    for measure in "wall", "allocated":
        json.loads(sprof("export", "--format", "json", "--measure", measure).stdout,
                   object_hook=keys.update)
    assert {"mode", "peak_bytes", "standard_error"} <= keys
    assert keys <= set(re.findall(r"`(\w+)`", (DOCS / "exports.md").read_text()))


def test_the_page(workplace):
    run_examples("page.md")
    assert sorted(map(str, pathlib.Path().glob("*.html"))) == \
        ["sprof-diff.html", "sprof.html", "start.html"]


def test_clusters(workplace):
    shell(blocks_of("services.md", "sh")[1])
    more_ranks_than_cores = {"OMPI_MCA_rmaps_base_oversubscribe": 1,  # Open MPI 4, and then 5
                             "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}
    run_examples("clusters.md", UPLOAD, env={**ONE_HOST, **more_ranks_than_cores})
    assert sorted(each["rank"] for each in Profile("job.data").json["runs"]) == [0, 1, 2, 3]
    assert os.path.exists("uploaded.pprof") and os.listdir("profiles") == []


def test_symbols(workplace):
    run_examples("symbols.md")
    assert "brief.c:" in sprof("run", "./app").stderr
    os.remove("app.debug")
    assert "brief.c:" not in sprof("run", "./app").stderr


def test_zones(workplace, installed):
    text = run_examples("zones.md", env=installed).stdout
    assert re.search(r"^ *5,000 .*request$|^request +5,000 ", text, re.M) and "zones.c:15" in text


def test_the_api(workplace, installed):
    assert "region.c:" in run_examples("api.md", env=installed).stdout


def test_linking_and_the_api_in_fragments(installed):
    region, view, bench = blocks_of("api.md", "c")
    before_freeing, freeing, _ = region.partition("sprof_profile_free(profile);")
    pathlib.Path("app.c").write_text(f"""#include <sprof.h>
        static volatile long sink;
        static void solve(void) {{ for (int i = 0; i < 1000; i++) sink += i; }}
        static void work(void) {{ for (int i = 0; i < 100000; i++) solve(); }}
        static void body(void *argument) {{ solve(); sink += argument != NULL; }}
        int main(int count, char **argument) {{ {before_freeing} {view} {freeing} {bench} }}""")
    assert run_examples("install.md", env=installed).stdout.startswith("sprof ")
    text = run("./a.out").stdout
    assert text.count(" samples") >= 3 and "median" in text


def commands_within_text():
    """All but the bare names of commands, and those that leave something to be filled in."""
    quoted = re.findall(r"`(sprof \w+ [^`]+)`",
                        "".join(page.read_text() for page in PAGES))
    return sorted({command for command in quoted
                   if not re.search(r" \[?[A-Z]+\b|[|*]|--(time|rotate)$", command)})


@pytest.mark.parametrize("command", commands_within_text())
def test_a_command_within_a_sentence_or_a_table(workplace, command):
    if "--locks" in command:
        sprof("run", "-q", "--clock", "wall", build("workloads/contended.c"))
    else:
        sprof("run", "-q", "./app")
    shutil.copy("sprof.data", "sprof.data.old")
    if command.startswith("sprof run") and "./app" not in command:
        command += " ./app"
    shell(command, env={"SPROF_RATE": 10000})


def test_make_demo():
    """The README's commands, less `deps`, which needs the network, and `test`, which is this."""
    assert re.findall(r"^make deps (\w+)", blocks_of(ROOT / "README.md", "sh")[0], re.M) == \
        ["demo", "test"]
    result = run("make", "-s", "-C", ROOT, f"BUILD={BUILD}", "-o", "all", "demo")
    assert "nearer_first" in result.stderr and "The nearest star" in result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
                              for text in headings]
