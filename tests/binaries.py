"""Reads ELF files' headers, and writes recordings that sample chosen addresses in them."""
import collections
import os
import pathlib
import re
import struct

from harness import run

Section = collections.namedtuple("Section", "address offset size")
HEADER_SIZE, REF_UNIT, LARGEST_BLOCK = 4096, 32, 65536
PROCESS, THREAD, MODULE, NODES, SAMPLES = range(2, 7)
RECORDS_A_BLOCK = 2000
PERIOD_NS = 1_000_000


def sections(binary):
    rows = re.findall(r"\] (\S+) +\S+ +(\w{16}) (\w+) (\w+)", run("readelf", "-SW", binary).stdout)
    return {name: Section(*(int(number, 16) for number in numbers)) for name, *numbers in rows}


def build_id(binary):
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", binary, status=None).stdout)
    return found[1] if found else ""


def symbols(binary, *options):
    """{name: range of addresses}"""
    rows = re.findall(r"^(\w{16}) (\w{16}) \w (.+)", run("nm", "-S", *options, binary).stdout, re.M)
    return {name: range(int(start, 16), int(start, 16) + int(size, 16))
            for start, size, name in rows}


def spread_over(binary, section=".text", most=4000):
    """Every address of a section, or at most `most` of them at even steps."""
    start, _, size = sections(binary)[section]
    return range(start, start + size, -(-size // most))


def record_addresses(binary, addresses, output="sprof.data"):
    """Writes a raw recording with one sample at each address of `binary`."""
    return record_stacks(binary, [[(binary, address)] for address in addresses], output)


def record_stacks(program, stacks, output="sprof.data"):
    """Writes a raw recording (docs/format.md) with one sample of each stack, which is a list of
    (binary, address) from the root down. A block must hold all nodes, unless none has a parent."""
    blocks = bytearray()

    def add_block(kind, body, count=0, owner=0):
        ref = (HEADER_SIZE + len(blocks)) // REF_UNIT
        size = max(128, 1 << (REF_UNIT + len(body) - 1).bit_length())
        assert size <= LARGEST_BLOCK
        blocks.extend(struct.pack(f"<5I12x{size - REF_UNIT}s", kind, size, 0, count, owner, body))
        return ref

    def path_of(binary):
        return os.fsencode(os.path.abspath(binary)) + b"\0"

    def add_module(binary):
        identity, status, path = bytes.fromhex(build_id(binary)), os.stat(binary), path_of(binary)
        return add_block(MODULE, struct.pack("<xB?5x32sQQ", len(identity), binary == program,
                                             identity, status.st_size, status.st_mtime_ns) + path,
                         len(path))

    end_ns = (len(stacks) + 1) * PERIOD_NS
    binaries = dict.fromkeys([program, *(binary for stack in stacks for binary, _ in stack)])
    modules = {binary: add_module(binary) for binary in binaries}
    process = add_block(PROCESS, struct.pack("<iiQQ16xI4x16s", 1, 0, 1, end_ns, modules[program],
                                             b"program") + path_of(program), len(path_of(program)))
    thread = add_block(THREAD, struct.pack("<i4xQQ16x16s", 1, 1, end_ns, b"program"), 0, process)
    for first in range(0, len(stacks), RECORDS_A_BLOCK):
        block, nodes, samples = (HEADER_SIZE + len(blocks)) // REF_UNIT, [], []
        for number, stack in enumerate(stacks[first:first + RECORDS_A_BLOCK], first + 1):
            node = 0
            for binary, address in stack:
                nodes.append(struct.pack("<QII16x", address, node, modules[binary]))
                node = block + len(nodes)
            samples.append(struct.pack("<QQI4x", number * PERIOD_NS, PERIOD_NS, node))
        add_block(NODES, b"".join(nodes), len(nodes), thread)
        add_block(SAMPLES, b"".join(samples), len(samples), thread)
    size = HEADER_SIZE + len(blocks)
    header = struct.pack("<8sIIQQQQII4xi32xQ24xQQ", b"SPROF\0\r\n", 1, 1, 1, size, 1, 0, 1000,
                         PERIOD_NS, -1, end_ns, size, size)
    pathlib.Path(output).write_bytes(header.ljust(HEADER_SIZE, b"\0") + blocks)
    return output
