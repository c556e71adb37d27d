import contextlib
import pickle

import pytest
import vulkan as vk
from harness import FLOAT16_INT8, KHR, S8, Fake, gpu, python, wrapped

import pyvk8bit as vk8
from pyvk8bit import Feature

EVERY_REQUEST = """
    for bits in range(16):
        with vk8.create_device(Feature(bits)) as device:
            assert device.enabled == Feature(bits) and device.vk_device and device.vk_queue
    print(device.gpu.api_version[1])
"""
REFUSAL = """
    try:
        vk8.create_device({})
    except vk8.Unsupported as error:
        print(error.missing, error)
"""


@pytest.mark.parametrize("minor", range(5))
def test_exactly_the_selected_features_reach_the_driver(minor):
    fake = Fake(gpu(minor=minor, extensions=KHR))
    python(EVERY_REQUEST, fake.env)
    calls = fake.calls("vkCreateDevice")
    assert [call["features"] for call in calls] == list(range(16))
    for bits, call in enumerate(calls):
        storage, int8 = bool(bits & 7), bool(bits & 8)
        assert sorted(call["chain"]) == [FLOAT16_INT8] * int8 + [S8] * storage
        needed = [storage and minor < 2, int8 and minor < 2, storage and minor < 1]
        assert sorted(call["extensions"]) == [e for e, on in zip(KHR, needed, strict=True) if on]
    assert len(fake.calls("vkDestroyDevice")) == 16


@pytest.mark.parametrize("minor", range(4))
def test_every_request_is_valid_on_lavapipe(minor):
    assert python(EVERY_REQUEST, wrapped(minor=minor)) == str(minor)


def test_the_validation_layer_can_fail_a_test(validation):
    with vk8.create_device(Feature(0)) as device:
        handle = vk.ffi.cast("VkDevice", device.vk_device)
        info = vk.VkFenceCreateInfo(flags=0x80)
        with contextlib.suppress(vk.VkError, KeyError):  # Newer layers fail the call too.
            vk.vkDestroyFence(handle, vk.vkCreateFence(handle, info, None), None)
    assert "VUID-VkFenceCreateInfo-flags-parameter" in validation.take()


def test_a_refusal_names_each_gpu_and_precedes_the_driver():
    fake = Fake(gpu("Old", features=0b1001), gpu("Radeon", features=0b1011))
    printed = python(REFUSAL.format("Feature(7)"), fake.env)
    assert printed.startswith("('storagePushConstant8',) No GPU supports storagePushConstant8")
    assert (
        "0  Old (fake): lacks uniformAndStorageBuffer8BitAccess, storagePushConstant8\n" in printed
    )
    assert "1  Radeon (fake): lacks storagePushConstant8\n" in printed
    assert fake.calls("vkCreateDevice") == []


def test_a_chosen_gpu_is_never_swapped():
    fake = Fake(gpu("Good"), gpu("Weak", features=0))
    printed = python(REFUSAL.format("Feature(1), gpu=vk8.gpus()[1]"), fake.env)
    assert "Weak (fake): lacks storageBuffer8BitAccess" in printed


@pytest.mark.parametrize(
    ("gpus", "request_", "outcome"),
    [
        ([gpu(features=0b1011)], "Feature(0), optional=Feature(7)", "Fake fake 3"),
        ([gpu(features=8)], "Feature(0), optional=Feature(7)", "Fake fake 0"),
        ([gpu(features=0, driver="Dozen"), gpu(driver="own")], "Feature(1)", "Fake own 1"),
        ([gpu(features=0), gpu(driver="own")], "Feature(0), optional=Feature(3)", "Fake own 3"),
        (
            [gpu("CPU", kind=4), gpu(minor=2, features=1)],
            "Feature(1), optional=Feature(2)",
            "Fake fake 1",
        ),
        ([gpu("CPU", kind=4), gpu(minor=1, extensions=KHR)], "Feature(1)", "Fake  1"),
        ([gpu("CPU", kind=4), gpu(features=0)], "Feature(1)", "CPU fake 1"),
        ([gpu("Video", queues=[32]), gpu(kind=1)], "Feature(1)", "Fake fake 1"),
    ],
)
def test_choice(gpus, request_, outcome):
    code = f"d = vk8.create_device({request_}); print(d.gpu.name, d.gpu.driver, d.enabled.value)"
    assert python(code, Fake(*gpus).env) == outcome


@pytest.mark.parametrize(("queues", "family"), [([1, 2, 3], 2), ([4, 1, 2, 6], 2), ([3, 3], 0)])
@pytest.mark.parametrize("robust", [0, 1])
def test_queue_and_robustness(queues, family, robust):
    fake = Fake(gpu(queues=queues, features=robust << 4))
    assert python("print(vk8.create_device(Feature(0)).queue_family)", fake.env) == str(family)
    (call,) = fake.calls("vkCreateDevice")
    assert (call["family"], call["robust"]) == (family, robust)


def test_portability_driver():
    fake = Fake(gpu(extensions=["VK_KHR_portability_subset"]), portability=True)
    python("vk8.create_device(Feature(7))", fake.env)
    assert fake.calls("vkCreateDevice")[0]["extensions"] == ["VK_KHR_portability_subset"]


@pytest.mark.parametrize(
    ("result", "name"),
    [
        (-1, "VK_ERROR_OUT_OF_HOST_MEMORY"),
        (-2, "VK_ERROR_OUT_OF_DEVICE_MEMORY"),
        (-3, "VK_ERROR_INITIALIZATION_FAILED"),
        (-4, "VK_ERROR_DEVICE_LOST"),
        (-7, "VK_ERROR_EXTENSION_NOT_PRESENT"),
        (-8, "VK_ERROR_FEATURE_NOT_PRESENT"),
        (-10, "VK_ERROR_TOO_MANY_OBJECTS"),
        (-1000174001, "VkResult -1000174001"),
    ],
)
def test_driver_errors(result, name):
    code = """
        try:
            vk8.create_device(Feature(1))
        except vk8.VulkanError as error:
            print(error.result, error)
    """
    printed = python(code, Fake(gpu(), fail=f"vkCreateDevice {result}").env)
    assert printed.startswith(f"{result} vkCreateDevice failed with {name}. ")


def test_wrong_types_are_named():
    with pytest.raises(TypeError, match="Feature"):
        vk8.create_device("storageBuffer8BitAccess")
    with pytest.raises(TypeError, match="optional"):
        vk8.create_device(Feature(0), optional=1)
    with pytest.raises(TypeError, match=r"gpus\(\)"):
        vk8.create_device(Feature(0), gpu=0)


def test_errors_cross_processes():
    assert pickle.loads(pickle.dumps(vk8.Unsupported("text", ("a",)))).missing == ("a",)
    assert pickle.loads(pickle.dumps(vk8.VulkanError("text", -4))).result == -4
