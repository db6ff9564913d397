"""--heap on programs whose use of the heap is known."""
import gzip
import json
import os
import random
import re
import signal
import struct
import subprocess
import time

import pytest

from harness import (BUILD, LIBSAMPLER, LINK_SAMPLER, SPROF, Profile, build, environment, run,
                     sprof)
from sampling import scenario

MIB = 1 << 20
EXACT = ("--heap-interval", "1")
MEASURES = ("allocated", "allocations", "peak", "leaked")
HEAP_LIBRARY = BUILD / "libsampler-heap.so"
ALLOCATORS = ("", "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so")
DEVIATIONS = 5


def scenes():
    return build("heap/scenes.c", "-lm", "-Wl,-z,now")


def record(*command, options=EXACT, **run_options):
    return sprof("run", "-q", *options, "--", *command, **run_options)


def heap(measure, *arguments):
    return Profile("--measure", measure, *arguments)


def weight_in(profile, function):
    return sum(stack["weight"] for stack in profile.through(function))


def error_in(profile, function):
    return sum(stack["standard_error"] ** 2 for stack in profile.through(function)) ** 0.5


def assert_estimates(profile, function, truth, most_error):
    error = error_in(profile, function)
    assert abs(weight_in(profile, function) - truth) <= DEVIATIONS * error + 1, function
    assert error <= most_error * truth, function


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_relative_of_malloc_counts_once(allocator):
    record(scenes(), "relatives", env={"LD_PRELOAD": allocator})
    allocated, calls, leaked = heap("allocated"), heap("allocations"), heap("leaked")
    sizes = {"malloc": 101, "calloc": 102, "realloc": 103, "reallocarray": 104,
             "posix_memalign": 105, "aligned_alloc": 128, "memalign": 107, "valloc": 108,
             "strdup": 13, "strndup": 7}
    for name, size in sizes.items():
        found = [weight_in(profile, f"by_{name}") for profile in (allocated, calls, leaked)]
        assert found == [2 * size, 2, size], name
    assert (weight_in(allocated, "grown"), weight_in(leaked, "grown")) == (5010, 5000)
    assert weight_in(allocated, "failed_to_grow") == weight_in(leaked, "failed_to_grow") == 77
    assert all(stack["complete"] for stack in allocated.through("main"))


def assert_every_form_counts_once():
    allocated, leaked = heap("allocated"), heap("leaked")
    for kind in "single", "array":
        for form in "plain", "sized", "nothrow", "aligned", "sized_aligned", "aligned_nothrow":
            name = f"form_{kind}_{form}"
            assert (weight_in(allocated, name), weight_in(leaked, name)) == (2048, 1024), name
    assert leaked.json["weight"] == 12 * 1024


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_form_of_new_and_delete_counts_once(allocator):
    throws = ["throw"] if "mimalloc" not in allocator else []  # which aborts instead
    result = record(build("heap/forms.cpp", "-std=c++17"), *throws, env={"LD_PRELOAD": allocator})
    assert result.stdout == "caught\n" * len(throws)
    assert_every_form_counts_once()
    assert re.search(r"push_back\(i\); +18 calls +→ (std::)?vector::push_back",
                     sprof("report").stdout)


def test_a_cxx_library_in_a_c_program_keeps_its_own_new():
    library = build("heap/forms.cpp", "-std=c++17", "-shared", "-fPIC")
    assert record(build("heap/host.c"), library).stdout == "caught\n"
    assert_every_form_counts_once()


@pytest.mark.parametrize("allocator, found", [("", "0"), ("libjemalloc.so.2", "1")])
def test_an_allocator_s_own_functions_exist_only_with_it(allocator, found):
    assert record(scenes(), "sized_free", env={"LD_PRELOAD": allocator}).stdout.strip() == found
    assert weight_in(heap("leaked"), "sized_free") == (0 if allocator else 900)


@pytest.mark.parametrize("source", ["leak.rs", "leak.f90"])
def test_other_languages_leak_only_what_they_lose(source):
    record(build(f"heap/{source}"), options=["--heap"])
    assert heap("leaked").json["weight"] == 30000
    assert re.search(rf"Lines that leak\n +100.0% +29.3 KiB +\S*{source}:\d",
                     sprof("report").stdout)


def test_exact_mode_agrees_with_dhat():
    program = build("heap/forms.cpp", "-std=c++17")
    run("valgrind", "--tool=dhat", "--dhat-out-file=dhat.json", program)
    with open("dhat.json") as file:
        sites = json.load(file)["pps"]
    record(program)
    for measure, key in ("allocated", "tb"), ("allocations", "tbk"), ("peak", "gb"):
        assert heap(measure).json["weight"] == sum(site[key] for site in sites), measure
        assert heap(measure).json["standard_error"] == 0


def test_sampled_totals_are_true_whatever_the_sizes():
    report = sprof("run", "--heap", scenes(), "sizes").stderr
    allocated, calls, peak, leaked = map(heap, MEASURES)
    for function, size, count in (("churn_tiny", 24, 8000000), ("churn_small", 1000, 400000),
                                  ("churn_middling", 400000, 1000), ("churn_large", 20 * MIB, 20),
                                  ("leak", 4096, 50000)):
        assert_estimates(allocated, function, size * count, 0.08)
        assert_estimates(calls, function, count, 0.08)
    assert_estimates(peak, "hold_for_a_while", 300e6, 0.08)
    assert_estimates(leaked, "leak", 4096 * 50000, 0.08)
    assert weight_in(leaked, "leak") == leaked.json["weight"]
    assert allocated.samples < 100000
    assert re.search(r"Heap: .* allocated \(±.*\nSampled .*\n\nLines that allocate most\n(.|\n)*"
                     r"Lines that hold the peak\n.*malloc\(100000\)(.|\n)*"
                     r"Lines that leak\n +100.0% +\d+ MiB ±\d+% .*malloc\(4096\)", report)
    assert Profile().json["measures"] == ["cpu", *MEASURES]


def test_the_peak_of_a_steady_heap_is_not_the_peak_of_its_noise():
    """Each run's highest estimate is about 40% too high; their mean is known to 3%."""
    record(scenes(), "steady", options=["--heap-interval", "64K", "--repeat", 20])
    assert weight_in(heap("peak"), "steady") / 20 == pytest.approx(4e6, rel=0.15)


def test_what_is_within_its_error_is_not_ranked():
    """Five lines have 1.6 samples each on average, and it takes five to stand out."""
    record(scenes(), "sizes", options=["--heap-interval", "256M"])
    report = sprof("report", "--measure", "allocated", "--flat").stdout
    rows = [line for line in report.splitlines() if "scenes.c" in line]
    assert all(int(error) <= 100 for error in re.findall(r"±(\d+)%", "".join(rows)))
    assert "Sampled up to 256 MiB apart" in report


def test_frees_on_another_thread():
    record(scenes(), "threads")
    leaked = heap("leaked")
    assert sorted((stack["thread"], stack["weight"]) for stack in leaked.stacks) \
        == [("producer", 200)] * 4
    assert weight_in(heap("allocations"), "produce") == 20000


def test_each_process_has_its_own_heap():
    record(scenes(), "processes")
    allocated, leaked = heap("allocated"), heap("leaked")
    for function, size in ("in_parent", 1111), ("in_child", 2222), ("after_exec", 4444):
        assert weight_in(allocated, function) == weight_in(leaked, function) == size
    assert (weight_in(allocated, "before_exec"), weight_in(leaked, "before_exec")) == (3333, 0)
    assert len({stack["pid"] for stack in leaked.stacks}) == 3


def test_an_allocator_that_a_script_preloads_is_seen():
    record("env", "LD_PRELOAD=libjemalloc.so.2", scenes(), "relatives")
    assert weight_in(heap("leaked"), "by_malloc") == 101


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_the_program_s_mappings_count_and_the_allocator_s_do_not(allocator):
    record(scenes(), "mappings", env={"LD_PRELOAD": allocator})
    allocated, leaked = heap("allocated"), heap("leaked")
    for function, made, left in (("map_and_trim", 10, 7), ("map_and_grow", 5, 4),
                                 ("reserve", 0, 0), ("large_block", 64, 64)):
        assert weight_in(allocated, function) == made * MIB, function
        assert weight_in(leaked, function) == left * MIB, function
    assert heap("leaked", "--focus", "mmap|mremap").json["weight"] == 11 * MIB


def test_clean_up_and_the_runtime_s_buffers_are_no_leaks():
    record(scenes(), "tidy", options=["--heap"])
    assert weight_in(heap("allocated"), "freed_at_exit") == 5555
    assert heap("allocations").json["weight"] > 10
    assert heap("leaked").stacks == []
    assert "0 B leaked" in sprof("report", "--measure", "leaked").stdout


def test_an_allocator_that_cannot_be_seen_is_named():
    report = sprof("run", "--heap", build("heap/own_allocator.c")).stderr
    assert "own_allocator has an allocator that cannot be seen" in report


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSEGV])
def test_it_survives_a_sudden_death_under_plain_preloading(death):
    run(scenes(), "killed", int(death), status=-death,
        env={"LD_PRELOAD": f"{HEAP_LIBRARY}:{LIBSAMPLER}"})
    assert weight_in(heap("leaked"), "in_parent") == 1111
    assert "still live" in sprof("report").stdout


def test_asking_for_the_heap_without_its_library_says_so():
    result = run(scenes(), "tidy", env={"LD_PRELOAD": LIBSAMPLER, "SPROF_HEAP": 1})
    assert "libsampler-heap.so" in result.stderr


def test_the_program_s_errno_and_floating_point_state_are_kept():
    record(scenes(), "state_kept", options=["--heap-interval", "4K"])
    assert heap("allocated").samples > 10000


def test_the_recording_does_not_grow_with_the_length_of_the_run():
    record(scenes(), "churn", 500000, options=[*EXACT, "--max-size", "128K"])
    calls = heap("allocations")
    assert (weight_in(calls, "churn"), calls.json["full"]) == (500000, False)

    record(scenes(), "thread_for_each_request", 1000)
    calls = heap("allocations")
    assert weight_in(calls, "serve_request") == 1000
    assert len(calls.through("serve_request")) <= 257


class Service:
    def __init__(self, *options):
        command = [SPROF, "run", "-q", "--heap", *options, scenes(), "service"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, env=environment())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=60)

    def serve(self):
        print(file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == "done\n"


def test_peek_and_top_give_what_is_live_now():
    with Service() as service:
        pid = service.process.pid
        for name in "first.data", "second.data":
            service.serve()
            sprof("ctl", pid, "peek", "-o", name)
        assert re.search(r"still live\n(.|\n)*195 KiB .*for_request",
                         sprof("ctl", pid, "peek").stdout)
        assert re.search(r"live now\n(.|\n)*80.0% .*for_request",
                         sprof("top", "--measure", "leaked", "--interval", "1ms", pid).stdout)
    result = sprof("diff", "--measure", "leaked", "--fail-above", 50, "first.data", "second.data",
                   status=3)
    assert "for_request grew by 97.7 KiB" in result.stderr
    sprof("diff", "--measure", "leaked", "--fail-above", 70, "first.data", "second.data")


def await_rotations(count):
    """Returns the last of so many more files."""
    name = f"sprof.data.{sum(name.startswith('sprof.data.0') for name in os.listdir()) + count:04}"
    deadline = time.monotonic() + 60
    while not os.path.exists(name):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return name


def test_each_rotated_file_has_what_was_live_then():
    with Service("--rotate", "100ms") as service:
        service.serve()
        first = await_rotations(4)
        service.serve()
        second = await_rotations(2)
        service.serve()
    for name, requests in (first, 1), (second, 2):
        for measure in "leaked", "peak":
            assert weight_in(heap(measure, name), "for_request") == requests * 100000
            assert weight_in(heap(measure, name), "at_start") == 50000
    assert heap("allocated", first).stacks == []
    files = [name for name in os.listdir() if name.startswith("sprof.data.0")]
    for measure in "allocated", "peak", "leaked":
        assert weight_in(heap(measure, *files), "for_request") == 300000, measure


def test_the_c_api_benches_and_zones():
    result = run(build("heap/api.c", "-lsampler-heap", *LINK_SAMPLER))
    *measures, bench = result.stdout.splitlines()
    assert measures == ["allocated 10000 10000 bytes", "allocations 31 31 count",
                        "peak 7100 7100 bytes", "leaked 7000 7000 bytes"]
    _, allocations, size, calls = bench.split()
    assert (allocations, size) == ("3", "300")
    assert "Each call allocates 300 B in 3 allocations" in result.stderr
    assert_estimates(heap("allocated", "bench.data"), "body", 300 * int(calls), 0.2)
    assert sprof("zones", "--measure", "allocated", "--csv", "api.data").stdout.splitlines() == [
        "name,count,sum,mean,self,error", "outer,1,10000,10000,7000,0",
        "inner,10,3000,300,3000,0"]
    assert heap("allocated", "--zone", "inner", "api.data").json["weight"] == 3000


@pytest.mark.reading
@pytest.mark.parametrize("measure, pprof_name", zip(MEASURES, (
    b"alloc_space", b"alloc_objects", b"inuse_space", b"inuse_space")))
def test_every_export_adds_up_to_the_measure(measure, pprof_name):
    record(scenes(), "relatives")
    profile = heap(measure).json
    total, unit = profile["weight"], "count" if measure == "allocations" else "bytes"
    assert (profile["measure"], profile["unit"], "weight_ns" in profile) == (measure, unit, False)

    def export(name):
        return sprof("export", "--measure", measure, "--format", name).stdout
    assert sum(int(line.split()[-1]) for line in export("folded").splitlines()) == total
    profiles = json.loads(export("speedscope"))["profiles"]
    assert sum(sum(one["weights"]) for one in profiles) == total
    threads = json.loads(export("firefox"))["threads"]
    assert sum(sum(thread["samples"]["weight"]) for thread in threads) == total
    assert export("callgrind").split()[-1] == str(total)
    assert "by_calloc" in export("svg") and "by_calloc" in export("chrome")
    sprof("export", "--measure", measure, "-o", "heap.pprof")
    with gzip.open("heap.pprof") as file:
        assert pprof_name in file.read()
    assert "realloc(kept, 5000)" in sprof("annotate", "--measure", measure).stdout


def test_a_measure_that_is_not_there_is_refused_with_the_remedy():
    record(scenes(), "tidy", options=())
    for command in "report", "annotate", "info", "zones":
        assert "record with --heap" in sprof(command, "--measure", "peak", status=1).stderr


@pytest.mark.hazard
@pytest.mark.parametrize("program, name", [
    ("processes", "fork_among_threads"), ("processes", "exit_among_threads"),
    ("processes", "fork_in_a_handler"), ("stacks", "least_thread_stack"), ("stacks", "coroutine"),
    ("state", "address_limit"), ("sandboxes", "strict")])
def test_hazards_pass_with_every_allocation_recorded(program, name):
    assert "leaked" in scenario(program, name, options=EXACT).json["measures"]


@pytest.mark.hazard
def test_a_short_stack_and_a_handler_that_jumps_away():
    record(scenes(), "short_stack")
    assert weight_in(heap("leaked"), "in_child") == 2222
    record(scenes(), "jumps_away")


@pytest.mark.reading
def test_a_damaged_heap_is_read_or_refused():
    run(scenes(), "relatives", env={"LD_PRELOAD": f"{HEAP_LIBRARY}:{LIBSAMPLER}"})
    with open("sprof.data", "rb") as file:
        whole = file.read()
    offset, places = 4096, []
    while (head := struct.unpack_from("<2I", whole, offset))[1]:
        places += range(offset + 8, offset + min(head[1], 512)) if head[0] in (14, 15) else []
        offset += head[1]
    assert places
    chance = random.Random(1)
    for _ in range(40):
        damaged = bytearray(whole)
        for place in chance.sample(places, 12):
            damaged[place] = chance.choice([0, 1, 0x7f, 0xff])
        with open("damaged.data", "wb") as file:
            file.write(damaged)
        assert sprof("report", "damaged.data", status=None).returncode in (0, 1)
