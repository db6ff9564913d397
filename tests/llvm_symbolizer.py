"""Compares a profile's source positions with llvm-symbolizer's."""
import collections
import json
import os

from harness import run


def frames_by_address(profile):
    """{module: {address: its frames, from the outermost to the innermost}}"""
    modules = collections.defaultdict(dict)
    for stack in profile.stacks:
        for frame in stack["frames"]:
            if not frame["inlined"]:
                modules[frame["module"]][frame["address"]] = frames = []
            frames.append(frame)
    return modules


def position(path, line):
    """With a relative compilation folder, llvm-symbolizer 14 writes that folder twice."""
    if not line:
        return None
    return os.path.normpath(path) if os.path.isabs(path) else os.path.basename(path), line


def disagreements(frames, binary):
    """The addresses whose chain of file:line differs from llvm-symbolizer's for `binary`."""
    answers = run("llvm-symbolizer", "--output-style=JSON", "--functions=short", "--obj", binary,
                  stdin_text="".join(f"{address}\n" for address in frames)).stdout.splitlines()
    assert len(answers) == len(frames)
    found = []
    for (address, chain), answer in zip(frames.items(), answers):
        ours = [position(frame["file"], frame["line"]) for frame in chain]
        theirs = [position(frame["FileName"], frame["Line"])
                  for frame in reversed(json.loads(answer)["Symbol"])]
        if ours != theirs:
            found.append((address, ours, theirs))
    return found


def agreement(profile):
    """The share of the addresses in files on which the two agree, and how many there are."""
    modules = {path: frames for path, frames in frames_by_address(profile).items()
               if path and os.path.isfile(path)}
    count = sum(len(frames) for frames in modules.values())
    wrong = sum(len(disagreements(frames, path)) for path, frames in modules.items())
    return 1 - wrong / count, count
