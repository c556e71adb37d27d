"""Inside a host's Python."""

import ctypes
import gc
import pickle
import sys

import hosts
import pytest
import vulkan as vk
from harness import ROOT, S8, SUPPORT, Fake, gpu, python, run
from spirv import PUSH, glsl

import pyvk8bit as vk8
from pyvk8bit import Feature


def test_a_sub_interpreter_is_refused_at_once_with_the_cause():
    code = """
        import sys, _testcapi
        inside = f'''
        import sys
        sys.path[:] = {sys.path}
        import pyvk8bit
        try:
            pyvk8bit.gpus()
        except pyvk8bit.Error as error:
            print(error, flush=True)
        '''
        for _ in range(2):
            _testcapi.run_in_subinterp(inside)
            print(len(vk8.gpus()), flush=True)
    """
    lines = python(code, timeout=30).splitlines()
    assert ["from a sub-interpreter" in line for line in lines[::2]] == [True, True]
    assert lines[1::2] == ["1", "1"]


def test_finalizing_with_live_objects_prints_nothing():
    code = f"""
import builtins, sys, threading, pyvk8bit as vk8
shader = vk8.Shader.load({str(ROOT / "examples" / "dequantize.spv")!r})
gpus, device = vk8.gpus(), vk8.create_device(shader)
builtins.kept = sys.kept = [vk8.create_device(shader), vk8.create_device(shader).vk_device]
sys.kept.append(sys.kept)
started = threading.Semaphore(0)
def work(make):
    while True:
        make().run(shader, {{0: b"abcd", 1: bytearray(16)}}, groups=1, push=bytes(4))
        started.release()
for make in (lambda: device, lambda: device, lambda: vk8.create_device(shader)):
    threading.Thread(target=work, args=[make], daemon=True).start()
for _ in range(50):
    started.acquire()
"""
    done = run(sys.executable, "-X", "dev", "-c", code, timeout=60)
    assert done.stdout + done.stderr == ""


def test_many_threads_from_the_first_call():
    """scripts/platforms runs this program without the GIL too, under ThreadSanitizer."""
    assert "threads agree on llvmpipe" in run(sys.executable, SUPPORT / "many_threads.py").stdout


@pytest.mark.parametrize(
    "convert",
    [
        ctypes.c_void_p,
        ctypes.c_uint64,
        lambda number: ctypes.cast(number, ctypes.POINTER(ctypes.c_char)),
        ctypes.CFUNCTYPE(None),
        lambda number: vk.ffi.cast("VkInstance", number),
    ],
)
def test_handles_as_hosts_have_them(convert, lavapipe):
    get_proc = ctypes.CDLL("libvulkan.so.1").vkGetInstanceProcAddr
    handles = convert(lavapipe.vk_instance), convert(lavapipe.vk_physical_device)
    borrowed = vk8.borrow(*handles, api_version=vk.VK_MAKE_VERSION(1, 2, 7), get_proc_addr=get_proc)
    assert (borrowed.vk_instance, borrowed.supported) == (lavapipe.vk_instance, lavapipe.supported)


@pytest.mark.parametrize("null", [ctypes.c_void_p(), vk.ffi.NULL])
def test_null_pointers_are_refused(null, lavapipe):
    with pytest.raises(ValueError, match="never null"):
        vk8.borrow(null, lavapipe.vk_physical_device, api_version=(1, 2))


def test_enable_takes_a_shader_and_a_cffi_struct(lavapipe):
    info = vk.VkDeviceCreateInfo()
    with lavapipe.enable(glsl(PUSH), info) as address:
        assert hosts.read(address)[0] == [hosts.node(S8, 4)]


def test_enable_names_a_flag_that_the_host_set_and_the_gpu_lacks(swiftshader):
    info = hosts.CreateInfo([hosts.node(hosts.VULKAN12, 4)])
    with pytest.raises(
        vk8.Unsupported, match=r"lacks storagePushConstant8\. The create-info itself"
    ) as refusal:
        swiftshader.enable(Feature(0), info.address)
    assert refusal.value.missing == ("storagePushConstant8",)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_live_objects_refuse_to_be_pickled(protocol, lavapipe):
    info = hosts.CreateInfo()
    with vk8.create_device(Feature(0)) as device:
        for live in (lavapipe, device, lavapipe.enable(Feature(0), info.address)):
            with pytest.raises(TypeError, match="pickled"):
                pickle.dumps(live, protocol)
        assert pickle.loads(pickle.dumps(device.vk_device, protocol)) == device.vk_device
    assert pickle.loads(pickle.dumps(glsl(PUSH), protocol)) == glsl(PUSH)


def test_a_handle_keeps_its_device_alive():
    handle = vk8.create_device(Feature(0)).vk_device
    gc.collect()
    assert isinstance(handle, int)
    vk.vkDeviceWaitIdle(vk.ffi.cast("VkDevice", handle))


def test_a_device_goes_with_its_last_handle():
    fake = Fake(gpu())
    code = f"""
        handle = vk8.create_device(Feature(0)).vk_queue
        for _ in range(2):
            print("vkDestroyDevice" in open({str(fake.log)!r}).read())
            handle = None
    """
    assert python(code, fake.env).split() == ["False", "True"]


@pytest.mark.parametrize("start", ["import pyvk8bit._core", "vk8.create_device(Feature(1))"])
def test_a_forked_child_pays_nothing_where_no_driver_has_threads(start):
    code = f"""
        import os
        {start}
        def size():
            return int(open("/proc/self/statm").read().split()[0]) * 4096
        before = size()
        if os.fork() == 0:
            print(size() - before, flush=True)
            os._exit(0)
        os.wait()
    """
    assert int(python(code, Fake(gpu()).env)) < 2 << 20
