import copy
import re
import sys
from pathlib import Path

import pytest
from harness import FLOAT16_INT8, KHR, NAMES, S8, Fake, driver, gpu, python, run, without_loader

import pyvk8bit as vk8
from pyvk8bit import Feature


def test_lavapipe_agrees_with_vulkaninfo(lavapipe):
    text = run("vulkaninfo", env={"VK_INSTANCE_LAYERS": ""}).stdout
    for flag, name in zip(Feature, NAMES, strict=True):
        assert set(re.findall(rf"\b{name} += (\w+)", text)) == {
            str(flag in lavapipe.supported).lower()
        }
    assert f"= {lavapipe.name}\n" in text
    assert f"= {lavapipe.uuid}\n" in text
    assert (lavapipe.kind, lavapipe.unknown) == ("software", Feature(0))
    assert lavapipe.driver.startswith("llvmpipe Mesa")


def test_results_are_immutable_and_readable(lavapipe):
    with pytest.raises(AttributeError, match="immutable"):
        lavapipe.supported = Feature(0)
    with pytest.raises(AttributeError, match="immutable"):
        del lavapipe.name
    vk8.gpus().clear()
    assert copy.copy(lavapipe) in vk8.gpus()
    assert "software, Vulkan 1." in repr(lavapipe)
    assert eval(repr(Feature(9))) == Feature(9)


@pytest.mark.parametrize(
    ("minor", "extensions", "features", "supported", "chain"),
    [
        (4, KHR, 0b1011, 0b1011, {S8, FLOAT16_INT8}),
        (4, [], 0b1000, 0b1000, {S8, FLOAT16_INT8}),  # 1.4 promises storage; drivers differ.
        (2, KHR, 0, 0, {S8, FLOAT16_INT8}),
        (3, [], 15, 15, {S8, FLOAT16_INT8}),
        (1, KHR, 15, 15, {S8, FLOAT16_INT8}),
        (0, KHR, 15, 15, {S8, FLOAT16_INT8}),
        (1, KHR[:1], 15, 7, {S8}),
        (1, KHR[1:], 15, 8, {FLOAT16_INT8}),
        (1, [], 15, 0, set()),
        (0, [], 15, 0, set()),
    ],
)
def test_flags_come_from_the_driver_through_valid_chains(
    minor, extensions, features, supported, chain
):
    fake = Fake(gpu(minor=minor, extensions=extensions, features=features))
    code = "(g,) = vk8.gpus(); print(g.supported.value, g.unknown.value, g.api_version)"
    assert python(code, fake.env) == f"{supported} 0 (1, {minor}, 7)"
    assert [set(call["chain"]) for call in fake.calls("vkGetPhysicalDeviceFeatures2")] == [chain]


def test_best_first_and_stable():
    kinds = {"cpu": 4, "odd": 0, "vm": 3, "igpu": 1, "b": 2, "a": 2}
    fake = Fake(*(gpu(name, kind=kind) for name, kind in kinds.items()))
    assert python("print(*(g.name for g in vk8.gpus()))", fake.env) == "b a igpu vm odd cpu"


def test_incomplete_lists_are_asked_again():
    fake = Fake(gpu(minor=1, extensions=["VK_KHR_other", *KHR]), incomplete=3)
    assert python("print(vk8.gpus()[0].supported.value)", fake.env) == "15"


def test_one_instance_for_many_threads():
    fake = Fake(gpu())
    code = """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(16) as pool:
            print(len(set(pool.map(lambda _: vk8.gpus()[0], range(64)))))
    """
    assert python(code, fake.env) == "1"
    assert len(fake.calls("vkCreateInstance")) == 1


FAILURE = """
    try:
        vk8.gpus()
    except vk8.Error as error:
        print(type(error).__name__, error)
"""


@pytest.mark.parametrize(
    "env",
    [
        without_loader,
        lambda: driver("/nonexistent.json"),
        lambda: driver(__file__),
        lambda: Fake().env,
        lambda: Fake(gpu(), fail="vkCreateInstance -9").env,
        lambda: Fake(gpu(), fail="vkEnumeratePhysicalDevices -3").env,
    ],
    ids=["no loader", "no manifest", "bad manifest", "no GPU", "incompatible", "no hardware"],
)
def test_no_vulkan_says_what_to_install(env):
    printed = python(FAILURE, env())
    assert printed.startswith("VulkanUnavailable")
    assert "apt install libvulkan1 mesa-vulkan-drivers" in printed


def test_a_failed_query_is_an_error_not_an_answer():
    fake = Fake(gpu(minor=1, extensions=KHR), incomplete=1000)
    assert re.match("VulkanError .* VK_INCOMPLETE", python(FAILURE, fake.env))


def test_a_query_loads_no_slow_modules():
    code = f"""
import sys
sys.path.append({str(Path(vk8.__file__).parent.parent)!r})
import pyvk8bit
pyvk8bit.create_device(pyvk8bit.gpus()[0].supported).close()
print(*sys.modules)
"""
    loaded = set(run(sys.executable, "-S", "-c", code).stdout.split())
    assert "pyvk8bit._core" in loaded
    assert not loaded & {"typing", "dataclasses", "re", "json", "pyvk8bit._tables"}
