"""What the benchmarks share. Rivals take turns, so that a noisy machine slows them alike."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import pyvk8bit as vk8

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build" / "benchmarks"
Job = Callable[[], object]

if Path(vk8.__file__).parents[1] == HERE.parent:
    # An editable install's start-up hook loads modules that users must wait for.
    sys.exit("The benchmarks measure a wheel. Run `pip install .` in a new environment first.")


def race(jobs: Mapping[str, Job], rounds: int, calls: int = 1) -> dict[str, float]:
    """The median seconds for one call of each job, after a warm-up."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            for _ in range(calls):
                job()
            times[name].append((time.perf_counter() - start) / calls)
    return {name: statistics.median(samples[1:]) for name, samples in times.items()}


def process(*command: object, check: bool = True) -> Callable[[], str]:
    words = list(map(str, command))
    return lambda: subprocess.run(words, check=check, capture_output=True, text=True).stdout


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def show(title: str, times: Mapping[str, float]) -> None:
    """Ratios are to the first entry."""
    first = next(iter(times.values()))
    print(title)
    for name, seconds in times.items():
        print(f"  {name:<42}{duration(seconds):>10}{seconds / first:>9.2f}x")


def built(source: str, flag: str = "") -> Path:
    """Compile a program or a kernel into build/benchmarks, unless it is there already."""
    path = HERE / source
    target = BUILD / (path.stem + flag + {".c": "", ".cpp": ".so", ".comp": ".spv"}[path.suffix])
    if not target.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        includes = [f"-I{vk8.get_include()}"]
        command = {
            ".c": ["cc", "-O2", path, "-lvulkan"],
            ".cpp": ["c++", "-O2", "-std=c++17", "-shared", "-fPIC", *includes, path, "-lvulkan"],
            ".comp": ["glslangValidator", "--target-env", "vulkan1.1", path],
        }[path.suffix]
        process(*command, *flag.split(), "-o", target)()
    return target
