"""Checking and bundling shaders for many GPUs, and choosing a variant from C++.

Usage: python benchmarks/fleet.py SHADERS REPORTS      Two folders.
"""

import sys
import tempfile
from pathlib import Path

from timing import HERE, Job, built, process, race, show

import pyvk8bit as vk8


def commands(shaders: str, reports: str, folder: Path) -> None:
    def command(*arguments: object) -> Job:
        return process(sys.executable, "-m", "pyvk8bit", *arguments, check=False)

    header = folder / "shaders.hpp"
    jobs = {
        "list --report": command("list", "--report", reports),
        "check --report": command("check", shaders, "--report", reports),
        "lower": command("lower", shaders, "-o", folder / "lowered", "--features"),
        "bundle --report": command(
            "bundle", shaders, "-o", header, "--min-coverage", 0, "--report", reports
        ),
        "bundle": command("bundle", shaders, "-o", header),
    }
    show("Commands, from a cold start", race(jobs, 3))
    compiler = "c++", "-std=c++17", "-O2", f"-I{vk8.get_include()}"
    compiling = process(*compiler, "-c", "-o/dev/null", "-xc++", "/dev/null", "-include", header)
    show(f"A bundle of {header.stat().st_size / 1e6:.1f} MB", race({"compiling": compiling}, 3))

    command("bundle", built("kernels/read_blocks.comp"), "-o", folder / "blocks.hpp")()
    process(*compiler, f"-I{folder}", HERE / "choose.cpp", "-lvulkan", "-o", folder / "choose")()
    print(process(folder / "choose")(), end="")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        commands(sys.argv[1], sys.argv[2], Path(scratch))
