"""The limits that docs/format.md states, tried under caps on memory and time.

The files are written here, from that page alone. ASan cannot run under a cap on memory, so these
are not marked `reading`.
"""
import pathlib
import resource
import struct
import zlib

import pytest

from harness import ROOT, Profile, sprof

MEMORY_CAP, SECONDS_CAP = 256 << 20, 20
END, PART, MODULE, FRAME, LOCATION, NODE = range(1, 7)
RUN, PROCESS, THREAD, TRACE = range(10, 14)
MAX_ROWS, MAX_RATIO, MAX_DEPTH = 1 << 16, 64, 2048


def capped(*arguments, status):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))
    return sprof(*arguments, status=status, preexec_fn=cap)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def zstd_frame(pieces):
    """A frame of uncompressed blocks, for bytes, and run-length blocks, for (byte, count)."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58"
    for piece in pieces:
        kind, size, content = (0, len(piece), piece) if isinstance(piece, bytes) else \
            (1, piece[1], bytes([piece[0]]))
        frame += (size << 3 | kind << 1).to_bytes(3, "little") + content
    return frame + b"\1\0\0"


def section(kind, rows=0, body=b"", plain_size=0):
    header = struct.pack("<5I", kind, rows, len(body), plain_size, zlib.crc32(body))
    return header + struct.pack("<I", zlib.crc32(header)) + body


def table(kind, *columns, strings=b""):
    slices = [strings] + [b"".join(map(varint, column)) for column in columns]
    pieces = [varint(len(content)) + content for content in slices]
    return section(kind, len(columns[0]), zstd_frame(pieces), sum(map(len, pieces)))


def row(kind, *values, strings=b""):
    return table(kind, *([value] for value in values), strings=strings)


def crafted(nodes, leaf=1, samples=7):
    """A profile whose one location is `work` at app.c:3. Differences are doubled, by zigzag."""
    pathlib.Path("made.data").write_bytes(b"".join([
        b"SPROF\0\r\n" + struct.pack("<II", 1, 2),
        row(MODULE, 0, 1, 0, 0, 0, 0, 0, 1, 0, 5, 0, 0, strings=b"/app\0"),
        row(FRAME, 1, 1, 2, 3, 0, 2, 1, 0, 0, 0, strings=b"work\0/src/app.c\0"),
        row(LOCATION, 1, 0x1010, 0x1000, 1),
        nodes,
        section(PART),
        row(RUN, 1, 0, 0, 2**32 - 1, 1, 0, 0, 100, 0, 0, 10**9, 10**9, 0, 0, 0, 0, *[0] * 5,
            strings=b"app\0"),
        row(PROCESS, 1, 2 * 5, 1, 1, 1, 1, 0, strings=b"app\0"),
        row(THREAD, 2 * 1, 2 * 5, 1, 0, 0, 0, 0, 0, strings=b"app\0"),
        row(TRACE, 2 * 1, 2 * leaf, 0, 0, 0, samples, 7 * 10**7),
        section(END)]))
    return "made.data"


def chain(depth):
    return table(NODE, [0] + [2 * 1] * (depth - 1), [1] * depth)


def many_roots(padded):
    pieces = [b"\0" + varint(MAX_ROWS), (0, MAX_ROWS), varint(MAX_ROWS), (1, MAX_ROWS)]
    plain_size = 2 * MAX_ROWS + len(pieces[0] + pieces[2])
    body = zstd_frame(pieces).ljust(plain_size // MAX_RATIO + 1 if padded else 0, b"\0")
    return section(NODE, MAX_ROWS, body, plain_size)


def test_a_file_written_from_the_manual_is_read():
    profile = Profile(crafted(chain(2), leaf=2))
    assert (profile.samples, profile.weight_ns) == (7, 7 * 10**7)
    assert [(frame["function"], frame["line"]) for frame in profile.stacks[0]["frames"]] == \
        [("work", 3)] * 2


@pytest.mark.parametrize("command", [["report", "--recursion", "keep"], ["report", "--inverted"],
                                     ["export", "--format", "svg"], ["view", "-o", "page.html"]])
def test_the_deepest_stack_is_shown(command):
    capped(*command, crafted(chain(MAX_DEPTH), leaf=MAX_DEPTH), status=0)


def test_a_deeper_stack_is_refused():
    assert "over 2048 deep" in capped("report", crafted(chain(MAX_DEPTH + 1)), status=1).stderr


def test_a_count_past_the_limit_is_refused():
    assert "made.data" in capped("report", crafted(chain(1), samples=2**62 + 1), status=1).stderr
    half = crafted(chain(1), samples=2**61 + 1)
    assert "past sprof's limit" in capped("report", half, half, status=1).stderr


def test_a_decompression_bomb_is_refused():
    error = capped("report", crafted(many_roots(padded=False) * 4000), status=1).stderr
    assert "made.data is damaged" in error and "impossible size" in error


def test_a_file_too_large_for_memory_is_refused():
    error = capped("report", crafted(many_roots(padded=True) * 4000), status=1).stderr
    assert "not enough memory to read made.data" in error


def sparse_recording(size, used=None):
    content = bytearray((ROOT / "tests" / "fixtures" / "version-1-raw.data").read_bytes())
    struct.pack_into("<Q", content, 24, size)
    if used:
        struct.pack_into("<QQ", content, 128, used, used)
    with open("sparse.data", "wb") as file:
        file.write(content)
        file.truncate(size)
    return "sparse.data"


def test_the_hole_that_a_killed_program_leaves_costs_nothing():
    assert "Samples" in capped("info", sparse_recording(64 << 30), status=0).stdout


def test_a_recording_that_claims_its_hole_is_dealt_with_quickly():
    claims_all = sparse_recording(64 << 30, used=64 << 30)
    assert "not enough memory" in capped("info", claims_all, status=1).stderr
    assert "cut short" in sprof("info", sparse_recording(4 << 30, used=4 << 30), timeout=20).stderr
    assert "impossible size" in capped("info", sparse_recording(65 << 30), status=1).stderr
