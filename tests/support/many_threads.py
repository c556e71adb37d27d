"""A program whose threads query, create, run and close at once, from the very first call."""

import ctypes
import random
import struct
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyvk8bit as vk8

EXAMPLE = Path(__file__).parents[2] / "examples" / "dequantize.spv"
THREADS, ROUNDS = 8, 10
PROCESS = ctypes.CDLL(None) if sys.platform == "linux" else None
SANITIZED = hasattr(PROCESS, "__tsan_release")
together = threading.Barrier(THREADS, timeout=300)
shared: dict[object, object] = {}


def meet() -> None:
    """Wait for the other threads. ThreadSanitizer cannot see Python's locks, so tell it too."""
    if SANITIZED:
        PROCESS["__tsan_release"](ctypes.py_object(together))
    together.wait()
    if SANITIZED:
        PROCESS["__tsan_acquire"](ctypes.py_object(together))


def dequantize(device: "vk8.Device", shader: "vk8.Shader", dice: random.Random) -> None:
    weights = [dice.randrange(-128, 128) for _ in range(dice.randrange(1, 300))]
    scale, values = dice.randrange(1, 9), bytearray(4 * len(weights))
    buffers = {0: struct.pack(f"{len(weights)}b", *weights), 1: values}
    device.run(shader, buffers, groups=len(weights) // 64 + 1, push=struct.pack("f", scale))
    assert memoryview(values).cast("f").tolist() == [scale * weight for weight in weights]


def work(seed: int) -> "vk8.Gpu":
    dice = random.Random(seed)
    meet()
    gpu = vk8.gpus()[0]
    for turn in range(ROUNDS):
        original = shared.setdefault(("shader", turn), vk8.Shader.load(EXAMPLE))
        meet()
        shader = original.lower(()) if seed % 2 else original
        handles = gpu.vk_instance, gpu.vk_physical_device
        assert not vk8.borrow(*handles, api_version=(1, 2)).missing(shader)
        with vk8.create_device(shader) as own:
            dequantize(own, shader, dice)
        device = shared.setdefault(("device", turn), vk8.create_device(original))
        meet()
        dequantize(device, shader, dice)
        meet()
        if seed < 2:
            time.sleep(dice.random() / 100)
            device.close()
        try:  # Each call either succeeds, or says that another thread has closed the device.
            while device.vk_queue:
                dequantize(device, shader, dice)
        except vk8.Error as error:
            assert "closed" in str(error)
    return gpu


def work_or_stop_all(seed: int) -> "vk8.Gpu | None":
    try:
        return work(seed)
    except threading.BrokenBarrierError:
        return None
    except BaseException:
        together.abort()
        raise


if __name__ == "__main__":
    with ThreadPoolExecutor(THREADS) as pool:
        (seen,) = set(pool.map(work_or_stop_all, range(THREADS)))
    free = sysconfig.get_config_var("Py_GIL_DISABLED") and not sys._is_gil_enabled()
    print(f"{THREADS} threads agree on {seen.name}, {'without' if free else 'with'} the GIL")
