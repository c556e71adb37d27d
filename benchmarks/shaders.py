"""Reading, checking and lowering shaders, and loading a report. Peers: spirv-cross, -val and -opt.

Usage: python benchmarks/shaders.py FOLDER      Any folder of .spv files will do.
"""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import BUILD, built, process, race, show

import pyvk8bit as vk8


def on_each(command: str, folder: Path) -> list[str]:
    """A shell loop, so that Python's own cost of starting processes is not the peer's."""
    return ["sh", "-c", f'for file in "$0"/*.spv; do {command}; done >/dev/null', str(folder)]


def read(paths: list[Path]) -> object:
    return [(s.requires, s.also_requires, s.uses) for s in map(vk8.Shader.load, paths)]


def fair_copy(source: Path, folder: Path) -> None:
    """A peer gives up early on a module that is newer than itself, so those are left out."""
    for path in source.glob("*.spv"):
        with contextlib.suppress(subprocess.CalledProcessError):
            process("spirv-cross", path, "--reflect")()
            process("spirv-val", path)()
            shutil.copy(path, folder)


def shaders(folder: Path) -> None:
    paths = sorted(folder.glob("*.spv"))
    print(f"{len(paths)} modules, {sum(path.stat().st_size for path in paths) / 1e6:.1f} MB")
    reflect = process(*on_each('spirv-cross "$file" --reflect', folder))
    jobs = {"Shader.load, with needs and uses": lambda: read(paths), "spirv-cross": reflect}
    show("Reading", race(jobs, 9))
    check = process(sys.executable, "-m", "pyvk8bit", "check", folder, check=False)
    validate = process(*on_each('spirv-val "$file"', folder))
    show("Checking", race({"pyvk8bit check": check, "spirv-val": validate}, 9))
    jobs = {
        "Shader.load, and lower to 32 bits": lambda: [vk8.Shader.load(p).lower(()) for p in paths],
        "spirv-opt": process(*on_each('spirv-opt --eliminate-dead-const "$file" -o -', folder)),
    }
    show("Lowering", race(jobs, 5))


def growth() -> None:
    sizes = (built("kernels/long.comp", f"-DTIMES={times}") for times in ("X1", "X10", "X100"))
    jobs = {f"{len(s.code) // 1000} kB": partial(s.lower, ()) for s in map(vk8.Shader.load, sizes)}
    show("Lowering nothing but byte loads and stores", race(jobs, 3))


def report() -> None:
    path = BUILD / "report.txt"
    BUILD.mkdir(parents=True, exist_ok=True)
    path.write_text(process("vulkaninfo", "--show-formats")())
    title = f"This machine's report, {path.stat().st_size // 1000} kB"
    show(title, race({"load_report": lambda: vk8.load_report(path)}, 21))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as copies:
        fair_copy(Path(sys.argv[1]), Path(copies))
        shaders(Path(copies))
    growth()
    report()
