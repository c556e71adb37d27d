"""What lowering costs a kernel, by GPU timestamps. Needs numpy."""

import struct
from typing import NamedTuple

import numpy as np
from recorded import Work, gpu_times
from timing import built, show

import pyvk8bit as vk8

SUBGROUPS = ["VK_SUBGROUP_FEATURE_BALLOT_BIT", "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"]


class Pattern(NamedTuple):
    """A way in which write_bytes.comp stores."""

    flag: str
    group: tuple[int, int]
    bytes_each: int
    """For each invocation."""


PATTERNS = {
    "rows": Pattern("", (256, 1), 1),
    "16 x 16 tiles": Pattern("-DTILES=16", (16, 16), 1),
    "8 x 8 tiles": Pattern("-DTILES=8", (8, 8), 1),
    "RGB pixels": Pattern("-DRGB", (256, 1), 3),
    "2 x 2 bytes": Pattern("-DQUADS", (16, 16), 4),
    "planes, in a loop": Pattern("-DLOOP", (256, 1), 4),
    "records, in a loop": Pattern("-DRECORDS", (256, 1), 34),
}


def forms(original: vk8.Shader) -> dict[str, vk8.Shader]:
    """The last is what a GPU with subgroups and no narrow feature would be given."""
    merging = original.lower(SUBGROUPS)
    found = {
        "original": original,
        "not optimized": original.lower((), optimize=False),
        "32-bit": original.lower(()),
    }
    return found if merging in found.values() else found | {"with subgroups": merging}


def kernel(gpu: vk8.Gpu, title: str, original: vk8.Shader, work: Work) -> None:
    shaders, (source, empty), results = forms(original), work.buffers, set()
    for shader in shaders.values():
        with vk8.create_device(shader, gpu=gpu) as device:
            result = bytearray(empty)
            device.run(shader, {0: source, 1: result}, groups=work.groups, push=work.push)
            results.add(bytes(result))
    assert len(results) == 1 and empty not in results
    show(title, gpu_times(shaders, work, gpu))


def noise(size: int) -> bytes:
    return np.random.default_rng(0).integers(0, 64, size, np.uint8).tobytes()


def reads(gpu: vk8.Gpu, invocations: int, rounds: int) -> None:
    buffers = [noise(9 * invocations + 4096 * rounds), bytes(4 * invocations)]
    work = Work(buffers, (invocations // 256, 1, 1), struct.pack("I", rounds))
    for name, flag in (("read_blocks", "-DUNROLLED"), ("read_blocks", ""), ("read_bytes", "")):
        kernel(gpu, f"{name} {flag}", vk8.Shader.load(built(f"kernels/{name}.comp", flag)), work)


def writes(gpu: vk8.Gpu, side: int) -> None:
    """Each writes about `side` by `side` bytes."""
    for title, (flag, (across, down), bytes_each) in PATTERNS.items():
        height = side // bytes_each // down * down
        buffers = [noise(4 * side * height), bytes(bytes_each * side * height)]
        work = Work(buffers, (side // across, height // down, 1), struct.pack("I", side))
        kernel(gpu, title, vk8.Shader.load(built("kernels/write_bytes.comp", flag)), work)


if __name__ == "__main__":
    best = vk8.gpus()[0]
    print(best.name, best.driver)
    is_slow = best.kind == "software"
    reads(best, *((1 << 16, 64) if is_slow else (1 << 20, 1024)))
    writes(best, 1024 if is_slow else 4096)
