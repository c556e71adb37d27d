"""Device.run on other kinds of driver, from several threads, and over many calls."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import python, wrapped
from spirv import INCREMENT, glsl, saved

import pyvk8bit as vk8

SLOW = """
    layout(binding = 0) buffer B { uint state; };
    void main() {
        uint x = gl_WorkGroupID.x;
        for (int i = 0; i < 30000; ++i) x = x * x + 12345;
        atomicAdd(state, x == 1 ? 2 : 1);
    }
"""


@pytest.fixture
def opened(tmp_path):
    """The start of a program. `check(n)` runs the shader over n bytes and compares them."""
    path = saved(glsl(INCREMENT, env="1.0"), tmp_path / "increment.spv")
    return f"""
        import os, numpy as np
        shader = vk8.Shader.load({str(path)!r})
        device = vk8.create_device(shader)
        def check(size):
            source = np.random.default_rng(size).integers(0, 256, size, np.uint8)
            result = np.zeros(size + 3, np.uint8)
            device.run(shader, {{0: source, 1: result}}, groups=min(size // 64 + 1, 4096))
            assert np.array_equal(result, np.append(source + 1, [0, 0, 0]))
    """


@pytest.mark.parametrize("lies", [{"discrete": 1}, {"minor": 0}, {"minor": 1}])
def test_staging_copies_and_old_versions(opened, lies, lavapipe):
    sizes = [1, 70001, 5, (2 << 20) - 256, (5 << 20) + 3, 300]
    code = f"""{opened}
        for size in {sizes}:
            check(size)
            check(size)
        device.close()
        print(device.gpu.kind, device.gpu.api_version[1])
    """
    checks = {"VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"}
    if lavapipe.api_version >= (1, 4):  # Layers as new as that warn about the older setting.
        checks = {"VK_LAYER_VALIDATE_SYNC": "1"}
    kind, minor = python(code, wrapped(**lies) | checks).split()
    assert kind == "discrete" or int(minor) == lies["minor"]


@pytest.mark.parametrize("lies", [{}, {"discrete": 1}])
@pytest.mark.parametrize(
    ("call", "result", "name"),
    [("vkAllocateMemory", -2, "OUT_OF_DEVICE_MEMORY"), ("vkQueueSubmit", -4, "DEVICE_LOST")],
)
def test_driver_failures_raise(opened, lies, call, result, name):
    code = f"""{opened}
        check(8)
        os.environ["WRAP_FAIL"] = "{call} {result}"
        kept = bytearray(1 << 20)
        try:
            device.run(shader, {{0: b"a", 1: kept}}, groups=1)
        except vk8.VulkanError as error:
            print(error.result, error, any(kept))
        del os.environ["WRAP_FAIL"]
        if "{name}" != "DEVICE_LOST":
            check(8)
        device.close()
    """
    printed = python(code, wrapped(**lies))
    assert printed.startswith(f"{result} {call} failed with VK_ERROR_{name}")
    assert printed.endswith("False")


def test_threads_share_a_device():
    shader = glsl(INCREMENT)

    def work(size):
        data = np.zeros(size, np.uint8)
        for _ in range(40):
            device.run(shader, {0: data, 1: data}, groups=size // 64 + 1)
        return set(data.tolist())

    with vk8.create_device(shader) as device, ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, [1, 9, 100, 100, 5000, 70000])) == [{40}] * 6


def test_python_goes_on_during_a_run_and_close_waits_for_it():
    shader, state = glsl(SLOW), np.zeros(1, np.uint32)
    device = vk8.create_device(shader)
    device.run(shader, {0: state}, groups=0)
    runner = threading.Thread(target=lambda: device.run(shader, {0: state}, groups=5000))
    before = time.process_time()
    runner.start()
    while time.process_time() < before + 0.03 and runner.is_alive():
        time.sleep(0.001)
    assert state[0] == 0  # Had the run kept the GIL, it would be over by now.
    device.close()
    assert state[0] >= 5000
    runner.join()


def test_many_pipelines_are_kept_within_a_bound(tmp_path):
    source = """layout(constant_id = 0) const uint n = 0; layout(binding = 0) buffer B { uint a; };
                void main() { a = n; }"""
    code = f"""
        shader = vk8.Shader.load({str(saved(glsl(source), tmp_path / "s"))!r})
        with vk8.create_device(shader) as device:
            for n in [*range(100), 99, 50, 0]:
                result = bytearray(4)
                device.run(shader, {{0: result}}, groups=1, constants={{0: n}})
                assert result[0] == n
    """
    log = tmp_path / "pipelines"
    python(code, wrapped(pipelines=log))
    alive = np.cumsum([1 if sign == "+" else -1 for sign in log.read_text()])
    assert log.read_text().count("+") == 101  # 99 and 50 were still there, and 0 was not.
    assert (max(alive), alive[-1]) == (65, 0)
