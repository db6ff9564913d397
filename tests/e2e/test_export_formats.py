"""Every format, read back by its reader, says what the JSON export says."""
import collections
import itertools
import json
import pathlib
import re
import shutil
import xml.etree.ElementTree as ElementTree
from fractions import Fraction

import pytest

import export_readers as read
from harness import LINK_SAMPLER, PROGRAMS, Profile, build, random_profile, run, sprof

pytestmark = pytest.mark.reading
KITCHEN = PROGRAMS / "exports" / "kitchen.c"
CHROME_STEP_NS = 125
FILTERS = [(), ("--mine",), ("--root", "user_[1-4]"), ("--hide", "user_[0-3]$|library"),
           ("--time", "3ms..21ms"), ("--by", "thread"), ("--granularity", "file"),
           ("--max-depth", "3"), ("--zone", "zone_[0-3]"), ("--recursion", "fold")]


@pytest.fixture(scope="module", name="kitchens")
def record_kitchens(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kitchen")
    for clock in "cpu", "wall":
        sprof("run", "-q", "-F", 2000, "--clock", clock, "-o", folder / clock,
              build(KITCHEN, *LINK_SAMPLER))
    return {clock: folder / clock for clock in ("cpu", "wall")}


@pytest.fixture(name="selection", params=["cpu", "wall", *range(len(FILTERS))])
def choose_selection(request):
    """The arguments that select some samples of a real or a random profile."""
    if request.param in ("cpu", "wall"):
        return [request.getfixturevalue("kitchens")[request.param]]
    seed = request.param
    return [random_profile("random.data", seed, 300, ("cpu", "wall")[seed % 2]), *FILTERS[seed]]


def export(output, *arguments):
    sprof("export", "-o", output, *arguments)
    return output


def by_stack(profile, measure, name=lambda frame: frame["name"]):
    sums = collections.Counter()
    for stack in profile.stacks:
        sums[tuple(map(name, stack["frames"]))] += stack[measure]
    assert sums
    return sums


def added(counters):
    return sum(counters, collections.Counter())


def line_of(comment):
    return next(number for number, line in enumerate(KITCHEN.read_text().split("\n"), 1)
                if comment in line)


def test_json_has_one_entry_for_each_thread_and_stack(selection):
    document = Profile(*selection).json
    stacks = document["stacks"]
    assert len({(stack["pid"], stack["tid"], *stack["frames"]) for stack in stacks}) == len(stacks)
    assert {index for stack in stacks for index in stack["frames"]} == \
        set(range(len(document["frames"])))
    for measure in "samples", "weight_ns":
        assert sum(stack[measure] for stack in stacks) == document[measure] > 0
        assert sum(thread[measure] for thread in document["threads"]) == document[measure]
        for stack in stacks:
            assert sum(part[measure] for part in stack.get("parts", [stack])) == stack[measure]


def test_json_frames_have_lines_inlined_calls_and_addresses(kitchens):
    profile = Profile(kitchens["cpu"])
    frames = max(profile.through("chop"), key=lambda stack: stack["samples"])["frames"]
    program = str(build(KITCHEN, *LINK_SAMPLER))
    assert [(frame["function"], frame["file"], frame["line"], frame["inlined"], frame["module"],
             frame["user"]) for frame in frames[-3:]] == [
        ("main", str(KITCHEN), line_of("one call site"), False, program, True),
        ("chop", str(KITCHEN), line_of("the inlining line"), False, program, True),
        ("stir", str(KITCHEN), line_of("the inlined line"), True, program, True)]
    for frame in frames[-3], frames[-1]:
        assert f"kitchen.c:{frame['line']}" in run("addr2line", "-e", program,
                                                   frame["address"]).stdout
    assert (frames[0]["function"], frames[0]["user"]) == ("_start", False)


def test_json_says_null_for_what_is_unknown():
    frames = Profile(random_profile("random.data", 1, 300)).json["frames"]
    stripped = [frame for frame in frames if frame["module"].endswith("libz.so.1")]
    assert {(frame["function"], frame["file"], frame["line"]) for frame in stripped} == \
        {(None, None, None)}
    assert all(frame["name"].startswith("libz.so.1+0x") for frame in stripped)


def test_json_tells_states_and_zones_apart(kitchens):
    profile = Profile(kitchens["wall"])
    assert profile.json["clock"] == "wall" and profile.json["rate_hz"] == 2000
    assert {"running", "sleep"} <= set(profile.samples_by("state"))
    assert {tuple(stack["zones"]) for stack in profile.through("knead")} == \
        {("dish", "odd dough"), ("dish", "even dough")}
    assert any(stack["zones"] is None and len(stack["parts"]) == 2
               for stack in profile.json["stacks"])


def test_folded_numbers_are_time(selection):
    text = sprof("export", "--format", "folded", *selection).stdout
    assert read.folded(text) == by_stack(Profile(*selection), "weight_ns")


def test_folded_names_lines_when_asked(kitchens):
    text = sprof("export", "-f", "folded", "--granularity", "line", kitchens["cpu"]).stdout
    assert f";chop (kitchen.c:{line_of('the inlining line')});stir (kitchen.c:" in text


def test_go_pprof_reads_samples_and_time(selection):
    profile = Profile(*selection)
    export("out.pprof", *selection)
    assert read.pprof("out.pprof", "0") == by_stack(profile, "samples")
    assert read.pprof("out.pprof", "1") == by_stack(profile, "weight_ns")


def test_pprof_has_lines_inlined_calls_and_build_ids(kitchens):
    program = build(KITCHEN, *LINK_SAMPLER)
    raw = read.go_pprof(export("out.pb.gz", kitchens["cpu"]), "-raw")
    assert "PeriodType: cpu nanoseconds\nPeriod: 500000\n" in raw
    assert re.search(rf"M=1 stir {re.escape(str(KITCHEN))}:{line_of('the inlined line')}\b.*\n"
                     rf" +chop {re.escape(str(KITCHEN))}:{line_of('the inlining line')}\b", raw)
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program).stdout)[1]
    assert f" {program} {build_id} [FN][FL][LN][IN]" in raw.split("Mappings\n")[1].split("\n")[0]
    assert re.search(r"^ *[\d.]+m?s +[\d.]+m?s +[0-9a-f]+: ",
                     read.go_pprof("out.pb.gz", "-disasm=chop"), re.M)


@pytest.mark.parametrize("label, wanted", [
    ("thread=assistant", lambda stack: stack["thread"] == "assistant"),
    ("zone=odd", lambda stack: stack["zones"][-1:] == ["odd dough"]),
    ("zone_path=^dish", lambda stack: stack["zones"][:1] == ["dish"]),
    ("state=sleep", lambda stack: stack["state"] == "sleep")])
def test_pprof_labels_select_samples(kitchens, label, wanted):
    selected = read.pprof(export("out.pprof", kitchens["wall"]), "0", f"-tagfocus={label}")
    assert 0 < sum(selected.values()) == \
        sum(stack["samples"] for stack in Profile(kitchens["wall"]).stacks if wanted(stack))


def test_callgrind_annotate_reads_own_and_inclusive_time(selection):
    def name(frame):
        return frame["function"] or frame["name"]

    def by_function(times):
        return added(collections.Counter({key.split(":", 1)[1]: ns}) for key, ns in times.items())

    profile = Profile(*selection, "--granularity", "function") \
        if "--granularity" not in selection else Profile(*selection)
    own, inclusive = collections.Counter(), collections.Counter({"[all]": profile.weight_ns})
    for stack, time in by_stack(profile, "weight_ns",
                                lambda frame: (name(frame), frame["module"])).items():
        own[stack[-1][0]] += time
        for function, _ in set(stack):
            inclusive[function] += time
    export("callgrind.out.1", *selection)
    assert by_function(read.callgrind("callgrind.out.1")) == own
    assert by_function(read.callgrind("callgrind.out.1", "--inclusive=yes")) == inclusive


def test_callgrind_annotate_puts_samples_on_source_lines(kitchens):
    samples = sum(stack["samples"] for stack in Profile(kitchens["cpu"]).stacks
                  if (stack["frames"][-1]["file"], stack["frames"][-1]["line"]) ==
                  (str(KITCHEN), line_of("the inlined line")))
    text = run("callgrind_annotate", export("out.callgrind", kitchens["cpu"])).stdout
    assert re.search(rf"^ *{samples:,} .*the inlined line", text, re.M)


def test_speedscope_reads_its_own_format_and_three_others(kitchens):
    wall, cpu = kitchens["wall"], kitchens["cpu"]
    random = random_profile("random.data", 3, 300), "--time", "3ms..21ms"
    own, clipped, folded, pprof, trace = read.speedscope(
        export("wall.speedscope.json", wall), export("random.speedscope.json", *random),
        export("out.folded", cpu), export("out.pprof", cpu), export("out.trace.json", cpu))
    assert sorted(name.split()[0] for name in own) == ["assistant", "kitchen"]
    assert added(own.values()) == by_stack(Profile(wall), "weight_ns")
    assert added(clipped.values()) == by_stack(Profile(*random), "weight_ns")
    profile = Profile(cpu)
    assert added(folded.values()) == by_stack(profile, "weight_ns")
    assert sum(added(pprof.values()).values()) == profile.weight_ns
    microseconds = sum(time for stack, time in added(trace.values()).items() if "chop" in stack)
    assert microseconds * 1000 == pytest.approx(profile.time_in("chop"))


def test_firefox_weights_give_the_shares_of_time(selection):
    profile = Profile(*selection)
    kind, weights = read.Firefox(export("out.firefox.json", *selection)).weights()
    assert weights == by_stack(profile, {"samples": "samples", "tracing-ms": "weight_ns"}[kind])
    for stack, time in by_stack(profile, "weight_ns").items():
        assert abs(float(weights[stack] / sum(weights.values())) - time / profile.weight_ns) < 0.005


def test_firefox_has_zones_as_markers_and_inlined_frames(kitchens):
    firefox = read.Firefox(export("out.firefox.json", kitchens["cpu"]))
    (main,) = [thread for thread in firefox.threads if thread["isMainThread"]]
    markers = firefox.rows(main["markers"])
    assert collections.Counter(firefox.strings[marker["name"]] for marker in markers) == \
        {"dish": 5, "even dough": 3, "odd dough": 2}
    assert {marker["data"]["type"] for marker in markers} == \
        {schema["name"] for schema in firefox.json["meta"]["markerSchema"]}
    doughs = [marker for marker in markers if "dough" in firefox.strings[marker["name"]]]
    kneading = [sample["time"] for sample in firefox.rows(main["samples"])
                if "knead" in firefox.stacks[sample["stack"]]]
    assert kneading
    for time in kneading:
        # Zones and samples read different clocks, which must agree to a tenth of a millisecond.
        assert any(dough["startTime"] - time < 0.1 and time - dough["endTime"] < 0.1
                   for dough in doughs)
    names = [firefox.strings[name] for name in firefox.shared["funcTable"]["name"]]
    assert {(names[frame["func"]], frame["inlineDepth"])
            for frame in firefox.rows(firefox.shared["frameTable"])
            if names[frame["func"]] in ("chop", "stir")} == {("chop", 0), ("stir", 1)}


def test_firefox_spreads_a_long_wait_over_its_time(kitchens):
    firefox = read.Firefox(export("out.firefox.json", kitchens["wall"]))
    asleep = [sample for thread in firefox.threads for sample in firefox.rows(thread["samples"])
              if any("nanosleep" in name for name in firefox.stacks[sample["stack"]])
              and sample["threadCPUDelta"] == 0]
    assert len(asleep) > 2 and asleep[-1]["time"] - asleep[0]["time"] > 50


def assert_chrome_shows(profile, path):
    """DevTools adds times as doubles, and Perfetto has cut them to whole nanoseconds. Both must see
    what is written, which is true to a step for each sample."""
    rows = read.chrome(path)
    assert read.chrome(path, number=float) == rows
    assert read.chrome(path, number=lambda us: Fraction(int(float(us) * 1000), 1000)) == rows
    shown, times = added(rows.values()), by_stack(profile, "weight_ns")
    assert set(shown) <= set(times)
    for stack, samples in by_stack(profile, "samples").items():
        assert abs(shown[stack] - times[stack]) < CHROME_STEP_NS * max(samples, 1)


def test_chrome_slices_nest_and_last_as_long_as_their_samples(selection):
    assert_chrome_shows(Profile(*selection), export("out.trace.json", *selection))


@pytest.mark.parametrize("rate", [300, 997])
def test_chrome_slices_nest_at_any_rate(rate):
    sprof("run", "-q", "-F", rate, build(KITCHEN, *LINK_SAMPLER))
    assert_chrome_shows(Profile(), export("out.trace.json"))


@pytest.mark.parametrize("measure", ["allocated", "allocations"])
def test_chrome_slices_nest_for_other_measures_and_keep_small_counts(measure):
    sprof("run", "-q", "--heap-interval=1", "sh", "-c", ":")
    note = sprof("export", "-o", "out.trace.json", "--measure", measure).stderr
    assert "a microsecond of a slice" in note
    total = sum(read.folded(sprof("export", "--format", "folded", "--measure", measure).stdout)
                .values())
    assert added(read.chrome("out.trace.json", number=float).values()).total() == 1000 * total > 0


def test_chrome_has_zones_on_their_thread(kitchens):
    pid = Profile(kitchens["cpu"]).stacks[0]["pid"]
    zones = read.chrome(export("out.trace.json", kitchens["cpu"]), zones=True)
    assert {row: set(stacks) for row, stacks in zones.items()} == \
        {(pid, pid): {("dish",), ("dish", "odd dough"), ("dish", "even dough")}}
    assert sorted(event["args"]["name"] for event in read.load_exactly("out.trace.json")[
        "traceEvents"] if event["name"] == "thread_name") == \
        ["assistant", "kitchen", "kitchen (samples)"]
    odd = read.chrome(export("odd.trace.json", kitchens["cpu"], "--zone", "odd"), zones=True)
    assert set(odd[pid, pid]) == {("odd dough",)}


def test_threads_with_the_same_ids_stay_apart():
    both = random_profile("one.data", 1, 100), random_profile("other.data", 2, 100)
    profile = Profile(*both)
    threads = [thread for thread in profile.json["threads"] if thread["samples"]]
    assert len({thread["tid"] for thread in threads}) < len(threads)
    assert len(read.chrome(export("out.trace.json", *both))) == len(threads)
    assert len(read.Firefox(export("out.firefox.json", *both)).threads) == \
        len(profile.json["threads"])


def test_samples_without_a_time_still_count():
    sprof("run", "-q", "-F", 20000, "--max-size", "64K", "sh", "-c", "$0; $0; $0",
          build(KITCHEN, *LINK_SAMPLER))
    profile = Profile()
    assert profile.json["full"]
    assert "without their times" in sprof("export", "-o", "out.trace.json").stderr
    assert_chrome_shows(profile, "out.trace.json")
    kind, weights = read.Firefox(export("out.firefox.json")).weights()
    assert sum(weights.values()) == (profile.samples if kind == "samples" else profile.weight_ns)


def test_rotated_files_are_pprof_profiles_that_follow_each_other():
    sprof("run", "-q", "-F", 1000, "--rotate", "100ms", "-o", "service.data",
          build(KITCHEN, *LINK_SAMPLER))
    files = sorted(pathlib.Path().glob("service.data.[0-9]*[0-9]"))
    assert len(files) > 1
    exports = [export(f"{file}.pprof", file) for file in files]
    starts = [re.search(r"^Time: (.*) \+0000", read.go_pprof(path, "-raw"), re.M)[1]
              for path in exports]
    assert starts == sorted(set(starts))
    assert added(map(read.pprof, exports)) == by_stack(Profile(*files), "samples")


def test_svg_boxes_are_as_wide_as_their_time(selection):
    profile = Profile(*selection)
    times = collections.Counter()
    for stack, time in by_stack(profile, "weight_ns").items():
        times.update({stack[:depth]: time for depth in range(len(stack) + 1)})
    base, *boxes = read.svg(export("out.svg", *selection))
    assert (base.samples, base.percent) == (profile.samples, 100)
    shares = collections.Counter()
    for box in boxes:
        assert box.percent == pytest.approx(100 * box.width / base.width, abs=0.01)
        shares[box.stack] += box.width / base.width
    for stack in (set(times) | set(shares)) - {()}:
        assert shares[stack] == pytest.approx(times[stack] / profile.weight_ns, abs=0.0003)
    for one, other in itertools.pairwise(sorted(boxes, key=lambda box: (len(box.stack), box.x))):
        assert len(one.stack) != len(other.stack) or one.x + one.width <= other.x + 0.02


HOSTILE = b'<script>a;b"c\'&\\\n\t\x1b[31m\x7f\xff\xc2\x9b\xef\xbf\xbe\xe2\x80\xae%s]]> \xc3\xa9 42'
PRINTABLE = '<script>a;b"c\'&\\\\x0a \\x1b[31m\\x7f\\xff\\u009b\\ufffe\\u202e%s]]> é 42'


def test_hostile_names_stay_text_in_every_format():
    name = HOSTILE.decode(errors="surrogateescape")
    source = shutil.copy(PROGRAMS / "exports" / "hostile.c", name + ".c")
    # The same length, so that the name can be changed in place, in the symbols and the debug data.
    placeholder = "v" * len(HOSTILE)
    run("gcc", "-O1", "-g", f"-Dvictim={placeholder}", source, *LINK_SAMPLER, "-o", name)
    program = pathlib.Path(name)
    program.write_bytes(program.read_bytes().replace(placeholder.encode(), HOSTILE))
    sprof("run", "-q", "-F", 2000, f"./{name}", name)

    profile = Profile()
    exact = HOSTILE.decode(errors="replace")
    stack = profile.through(exact)[0]
    assert stack["zones"] == [exact] and stack["thread"] == exact[:15]
    assert stack["frames"][-1]["file"].endswith(f"/{exact}.c")

    outputs = ["o.json", "o.folded", "o.firefox.json", "o.speedscope.json", "o.trace.json",
               "o.callgrind", "o.svg", "o.pprof"]
    for output in outputs:
        export(output, "--full-names")
    texts = [pathlib.Path(output).read_text("utf-8") for output in outputs[:-1]]
    for text in *texts, read.go_pprof("o.pprof", "-raw"):
        assert text.replace("\n", "").isprintable()
    time, samples = profile.time_in(exact), profile.samples_in(exact)

    def leaves(stacks, leaf=PRINTABLE):
        return sum(amount for stack, amount in stacks.items() if stack[-1] == leaf)

    disarmed = PRINTABLE.replace(";", ":").replace(" 42", "_42")
    assert leaves(read.folded(texts[1]), disarmed) == time
    assert leaves(read.pprof("o.pprof")) == samples
    assert leaves(read.Firefox("o.firefox.json").weights()[1]) in (samples, time)
    assert leaves(added(read.speedscope("o.speedscope.json")[0].values())) == time
    shown = leaves(added(read.chrome("o.trace.json").values()))
    assert abs(shown - time) < CHROME_STEP_NS * samples
    assert list(added(read.chrome("o.trace.json", zones=True).values())) == [(PRINTABLE,)]
    assert read.callgrind("o.callgrind")[f"{PRINTABLE}.c:{PRINTABLE}"] == time
    assert [box.samples for box in read.svg("o.svg") if box.stack[-1:] == (PRINTABLE,)] == [samples]
    assert {node.tag.removeprefix(read.SVG) for node in ElementTree.parse("o.svg").iter()} == \
        {"svg", "style", "rect", "circle", "text", "g", "title"}
    assert json.loads(texts[3])["name"].count("<script>") == 2
