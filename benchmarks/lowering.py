"""How long lowering takes, and what it costs a kernel. Needs numpy."""

import struct
from functools import partial

import numpy as np
from timing import built, duration, race, show

import pyvk8bit as vk8

NONE = vk8.Feature(0)


def lowering() -> None:
    print("Shader.lower")
    for times in ("X1", "X10", "X100"):
        shader = vk8.Shader.load(built("kernels/long.comp", f"-DTIMES={times}"))
        (seconds,) = race({"": partial(shader.lower, NONE)}, 3).values()
        print(f"  {len(shader.code) // 1000:>5} kB{duration(seconds):>10}")


def kernel(name: str, flag: str, invocations: int, rounds: int) -> None:
    """A run with no rounds moves the same buffers, so the difference is the kernel's own time."""
    original = vk8.Shader.load(built(f"kernels/{name}.comp", flag))
    shaders = {"original": original, "lowered": original.lower(NONE)}
    source = np.random.default_rng(0).integers(0, 64, 9 * invocations + 4096 * rounds, np.uint8)
    results = {label: np.zeros(invocations, np.uint32) for label in shaders}
    with vk8.create_device(original) as device:

        def run(label: str, count: int) -> None:
            buffers, push = {0: source, 1: results[label]}, struct.pack("I", count)
            device.run(shaders[label], buffers, groups=invocations // 256, push=push)

        jobs = {"idle": partial(run, "original", 0)}
        times = race(jobs | {label: partial(run, label, rounds) for label in shaders}, 15)
    assert results["original"].any() and np.array_equal(*results.values())
    show(f"{name} {flag}", {label: times[label] - times["idle"] for label in shaders})


if __name__ == "__main__":
    lowering()
    best = vk8.gpus()[0]
    print(best.name, best.driver)
    size = (1 << 16, 64) if best.kind == "software" else (1 << 20, 4096)
    kernel("read_blocks", "-DUNROLLED", *size)
    for each in ("read_blocks", "read_bytes", "write_bytes"):
        kernel(each, "", *size)
