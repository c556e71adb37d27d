import copy
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Fake, gpu, python

import pyvk8bit as vk8
from pyvk8bit import Feature

# The layer keeps memory for each device, and a forked child's layer would empty its parent's log.
NO_LAYER = {"VK_INSTANCE_LAYERS": ""}


def test_close_twice_and_use_after_close():
    device = vk8.create_device(Feature(1))
    assert "enabled: storageBuffer8BitAccess" in repr(device)
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(device)
    device.close()
    device.close()
    assert "closed" in repr(device)
    assert device.enabled == Feature(1)
    for use in (lambda: device.vk_device, lambda: device.vk_queue, device.__enter__):
        with pytest.raises(vk8.Error, match="closed"):
            use()


def test_a_forgotten_device_is_destroyed():
    fake = Fake(gpu())
    python("vk8.create_device(Feature(1))", fake.env)
    assert len(fake.calls("vkDestroyDevice")) == 1


def test_exit_with_a_device_open():
    assert python("device = vk8.create_device(Feature(15)); print('bye')") == "bye"


@pytest.mark.parametrize("attempt", range(4))
def test_exit_while_daemon_threads_are_in_the_driver(attempt):
    code = """
        import threading, time
        def churn():
            while True:
                vk8.create_device(Feature(15)).close()
        for _ in range(4):
            threading.Thread(target=churn, daemon=True).start()
        time.sleep(0.2)
        print("bye")
    """
    assert python(code, timeout=30) == "bye"


def test_many_threads_create_and_close():
    with ThreadPoolExecutor(8) as pool:
        devices = list(pool.map(lambda bits: vk8.create_device(Feature(bits)), range(16)))
        list(pool.map(vk8.Device.close, [device for device in devices for _ in range(4)]))
    assert [device.enabled.value for device in devices] == list(range(16))


def test_a_forked_child_refuses_inherited_objects_and_makes_its_own():
    code = """
        import os, sys
        device = vk8.create_device(Feature(1))
        if os.fork() == 0:
            for use in (lambda: device.vk_device, lambda: device.gpu.vk_instance,
                        lambda: vk8.create_device(Feature(1), gpu=device.gpu)):
                try:
                    use()
                except vk8.Error as error:
                    print("fork()" in str(error))
            device.close()
            vk8.create_device(Feature(1)).close()
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]), device.vk_device != 0)
    """
    assert python(code, NO_LAYER, timeout=30).split() == ["True", "True", "True", "7", "True"]


@pytest.mark.parametrize(
    "work",
    [
        "vk8.gpus()[0].verify()",
        "[threading.Thread(target=time.sleep, args=[99], daemon=True).start() for _ in range(9)]",
    ],
)
def test_a_forked_child_with_new_threads_can_exit(work):
    code = f"""
        import os, signal, sys, threading, time
        vk8.gpus()[0].verify()
        device = vk8.create_device(Feature(1))
        if os.fork() == 0:
            signal.alarm(10)
            {work}
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert python(code, NO_LAYER) == "7"


def test_a_forked_child_ends_even_if_the_drivers_exit_handler_hangs():
    code = """
        import ctypes, os, sys
        libc = ctypes.CDLL(None)
        libc.__cxa_atexit(libc.pause, None, None)
        vk8.create_device(Feature(1))
        if os.fork() == 0:
            libc.printf(b"unflushed ")
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
        os._exit(0)
    """
    assert python(code, NO_LAYER, timeout=30) == "unflushed 7"


def test_fork_while_another_thread_is_in_the_driver():
    code = """
        import os, threading, time
        stop = False
        def churn():
            while not stop:
                vk8.create_device(Feature(1)).close()
        thread = threading.Thread(target=churn)
        thread.start()
        for _ in range(12):
            time.sleep(0.003)
            if os.fork() == 0:
                vk8.create_device(Feature(1)).close()
                os._exit(0)
            print(os.wait()[1], end="", flush=True)
        stop = True
    """
    assert python(code, NO_LAYER, timeout=60) == "0" * 12


def test_a_thousand_cycles_leave_the_process_flat(lavapipe):
    code = """
        import os
        def usage(cycles):
            for _ in range(cycles):
                vk8.create_device(Feature(15)).close()
            pages = int(open("/proc/self/statm").read().split()[1])
            return pages * 4096, *(len(os.listdir(f"/proc/self/{d}")) for d in ("task", "fd"))
        before, after = usage(100), usage(1000)
        print(*(b - a for a, b in zip(before, after)))
    """
    memory, threads, descriptors = map(int, python(code, NO_LAYER).split())
    leaks = lavapipe.api_version >= (1, 4)  # Mesa 26 loses 3.5 kB for each device, from C too.
    assert memory < (5 if leaks else 1) << 20
    assert (threads, descriptors) == (0, 0)
