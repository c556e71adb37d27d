"""What lowering costs a kernel, by GPU timestamps. Needs numpy."""

import struct

import numpy as np
from recorded import Work, gpu_times
from timing import built, show

import pyvk8bit as vk8
from pyvk8bit._lower.target import Target
from pyvk8bit._shader import lower


def forms(original: vk8.Shader) -> dict[str, vk8.Shader]:
    """The last is what a GPU with subgroups and no narrow feature would be given."""
    merging, _ = lower(original, Target.of(())._replace(has_subgroups=True))
    found = {"original": original, "plain 32-bit": original.lower(())}
    return found if merging in found.values() else found | {"with subgroups": merging}


def kernel(gpu: vk8.Gpu, name: str, flag: str, invocations: int, rounds: int) -> None:
    shaders = forms(vk8.Shader.load(built(f"kernels/{name}.comp", flag)))
    source = np.random.default_rng(0).integers(0, 64, 9 * invocations + 4096 * rounds, np.uint8)
    buffers = [source.tobytes(), bytes(4 * invocations)]
    work = Work(buffers, (invocations // 256, 1, 1), struct.pack("I", rounds))
    results = set()
    for shader in shaders.values():
        with vk8.create_device(shader, gpu=gpu) as device:
            result = bytearray(buffers[1])
            device.run(shader, {0: source, 1: result}, groups=work.groups, push=work.push)
            results.add(bytes(result))
    assert len(results) == 1 and buffers[1] not in results
    show(f"{name} {flag}", gpu_times(shaders, work, gpu))


if __name__ == "__main__":
    best = vk8.gpus()[0]
    print(best.name, best.driver)
    size = (1 << 16, 64) if best.kind == "software" else (1 << 20, 1024)
    for each in (
        ("read_blocks", "-DUNROLLED"),
        ("read_blocks", ""),
        ("read_bytes", ""),
        ("write_bytes", ""),
        ("write_bytes", "-DPIXELS"),
        ("write_bytes", "-DRECORDS"),
    ):
        kernel(best, *each, *size)
