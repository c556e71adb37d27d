import contextlib
import ctypes
import gc
import struct

import hosts
import pytest
import vulkan as vk
from harness import FLOAT16_INT8, KHR, NAMES, S8, SUPPORT, VULKAN12, Fake, gpu, python
from hosts import DEVICE_GROUP, FEATURES2, LOADER, PLACES, PRIVATE_DATA, UNKNOWN, CreateInfo, node
from hypothesis import given, settings
from hypothesis import strategies as st

import pyvk8bit as vk8
from pyvk8bit import Feature

PROPERTIES2 = ["VK_KHR_get_physical_device_properties2"]


@pytest.fixture(scope="module")
def borrowed():
    """By minor version: the host's physical device, and our Gpu for it."""
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(hosts.instance(minor, PROPERTIES2)) for minor in range(4)]


def test_their_handles_work_here(borrowed, lavapipe):
    for physical, theirs in borrowed:
        assert (theirs.name, theirs.supported) == (lavapipe.name, Feature(15))
        assert theirs.vk_physical_device == hosts.number(physical)
        with vk8.create_device(Feature(15), gpu=theirs) as device:
            assert device.gpu is theirs


def test_our_handles_work_there(lavapipe):
    physical = vk.ffi.cast("VkPhysicalDevice", lavapipe.vk_physical_device)
    assert physical in list(
        vk.vkEnumeratePhysicalDevices(vk.ffi.cast("VkInstance", lavapipe.vk_instance))
    )
    assert vk.vkGetPhysicalDeviceProperties(physical).deviceName == lavapipe.name
    with vk8.create_device(Feature(1)) as device:
        queue = vk.vkGetDeviceQueue(
            vk.ffi.cast("VkDevice", device.vk_device), device.queue_family, 0
        )
        assert hosts.number(queue) == device.vk_queue


def test_borrowed_handles_are_never_destroyed():
    with hosts.instance(2) as (physical, theirs):
        vk8.create_device(Feature(1), gpu=theirs).close()
        del theirs
        gc.collect()
        assert vk.vkGetPhysicalDeviceProperties(physical).deviceName.startswith("llvmpipe")


def test_the_hosts_entry_point_is_used(lavapipe):
    kind = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
    real = kind(("vkGetInstanceProcAddr", ctypes.CDLL("libvulkan.so.1")))
    asked = []
    spy = kind(lambda instance, name: asked.append(name) or real(instance, name))
    handles = lavapipe.vk_instance, lavapipe.vk_physical_device
    address = ctypes.cast(spy, ctypes.c_void_p).value
    theirs = vk8.borrow(*handles, api_version=(1, 3), get_proc_addr=address)
    vk8.create_device(Feature(1), gpu=theirs).close()
    assert {b"vkGetPhysicalDeviceFeatures2", b"vkCreateDevice"} <= set(asked)


def test_an_instance_that_cannot_be_asked_gives_unknown():
    with hosts.instance(0) as (_, theirs):
        assert (theirs.supported, theirs.unknown) == (Feature(0), Feature(15))
        assert theirs.missing(Feature(15)) == tuple(NAMES)
        with pytest.raises(vk8.Unsupported, match=PROPERTIES2[0]):
            vk8.create_device(Feature(1), gpu=theirs)
        with pytest.raises(vk8.Unsupported, match=PROPERTIES2[0]):
            theirs.enable(Feature(1), (info := CreateInfo()).address)
        assert theirs.enable(Feature(0), info.address)


def test_the_hosts_version_decides():
    code = "import hosts\nwith hosts.instance({}) as (_, g): print(g.supported.value)"
    env = Fake(gpu(minor=4)).env | {"PYTHONPATH": str(SUPPORT)}  # It lists no extension.
    assert [python(code.format(minor), env) for minor in (1, 2)] == ["0", "15"]


def test_bad_arguments(lavapipe):
    handles = {
        "vk_instance": lavapipe.vk_instance,
        "vk_physical_device": lavapipe.vk_physical_device,
    }
    for change in (
        {"vk_instance": 0},
        {"vk_physical_device": 0},
        {"vk_physical_device": -1},
        {"get_proc_addr": 0},
        {"api_version": (0, 9)},
        {"api_version": 2 << 22},
        {"instance_extensions": PROPERTIES2[0]},
        {"vk_instance": None},
    ):
        with pytest.raises((ValueError, TypeError), match=next(iter(change))):
            vk8.borrow(**handles | {"api_version": (1, 2)} | change)
    with pytest.raises(vk8.Error, match="create_info"):
        lavapipe.enable(Feature(1), 0)


@pytest.mark.parametrize("minor", range(4))
def test_merged_chains_create_valid_devices(borrowed, minor):
    physical, theirs = borrowed[minor]
    chains = [[], [node(FEATURES2)]]
    if minor >= 2:
        group = DEVICE_GROUP, [0, 0, 0, 0]
        chains += [[node(FEATURES2), node(hosts.VULKAN11), node(VULKAN12, 2)], [node(S8), group]]
    for nodes in chains:
        info = CreateInfo(nodes)
        with theirs.enable(Feature(13), info.address) as address:
            hosts.create_and_destroy(physical, address)


def test_a_device_group_behind_read_only_structs(borrowed):
    physical, theirs = borrowed[2]
    members = ctypes.c_void_p(theirs.vk_physical_device)
    group = DEVICE_GROUP, list(struct.unpack("4I", struct.pack("IP", 1, ctypes.addressof(members))))
    info = CreateInfo([node(FEATURES2), group])
    with theirs.enable(Feature(1), info.address) as address:
        hosts.create_and_destroy(physical, address)


def test_behind_an_unknown_struct_both_remedies_work(lavapipe):
    info = CreateInfo([node(UNKNOWN), node(VULKAN12)])
    with pytest.raises(vk8.Unsupported, match=f"sType {UNKNOWN} .* Move unknown structs"):
        lavapipe.enable(Feature(1), info.address)
    for nodes in ([node(VULKAN12), node(UNKNOWN)], [node(UNKNOWN), node(VULKAN12, 1)]):
        info = CreateInfo(nodes)
        with lavapipe.enable(Feature(1), info.address) as address:
            assert dict(hosts.read(address)[0]) == dict([node(UNKNOWN), node(VULKAN12, 1)])


@pytest.mark.parametrize(
    ("nodes", "options", "rule"),
    [
        ([VULKAN12, S8], {}, "Vulkan12Features.*02830"),
        ([FLOAT16_INT8, UNKNOWN, VULKAN12], {}, "02830"),
        ([hosts.STORAGE16, hosts.VULKAN11], {}, "Vulkan11Features.*02829"),
        ([S8, FEATURES2, S8], {}, "sType-unique"),
        ([LOADER, UNKNOWN], {"cycle": True}, "cycle"),
        ([PRIVATE_DATA] * 1025, {}, "more than 1024"),
        ([], {"stype": 1}, "sType-sType"),
        ([FEATURES2], {"old_features": True}, "00373"),
    ],
)
def test_invalid_chains_are_refused_with_the_rule(lavapipe, nodes, options, rule):
    info = CreateInfo(list(map(node, nodes)), **options)
    with pytest.raises(vk8.FormatError, match=rule):
        lavapipe.enable(Feature(1), info.address)


def test_vulkan12_features_need_vulkan_12(borrowed):
    info = CreateInfo([node(VULKAN12)])
    with pytest.raises(vk8.FormatError, match=r"older than Vulkan 1\.2"):
        borrowed[1][1].enable(Feature(1), info.address)


@st.composite
def host_chains(draw):
    minor = draw(st.integers(0, 3))
    holders = [[], [S8], [FLOAT16_INT8], [S8, FLOAT16_INT8]] + [[VULKAN12]] * 3 * (minor >= 2)
    others = st.sets(st.sampled_from([FEATURES2, hosts.VULKAN11, hosts.VULKAN13, DEVICE_GROUP]))
    repeated = st.lists(st.sampled_from([PRIVATE_DATA, LOADER, UNKNOWN]), max_size=3)
    types = draw(
        st.permutations(draw(st.sampled_from(holders)) + sorted(draw(others)) + draw(repeated))
    )
    nodes = [node(stype, draw(st.integers(0, 15)), fill=7 + at) for at, stype in enumerate(types)]
    return minor, nodes, draw(st.lists(st.sampled_from([*KHR, "VK_KHR_swapchain"]), unique=True))


@settings(max_examples=400)
@given(host=host_chains(), wanted=st.integers(0, 15))
def test_any_valid_chain_gains_exactly_our_features(borrowed, host, wanted):
    minor, nodes, extensions = host
    types = [stype for stype, _ in nodes]
    expected, blocked = [], False
    for at, (stype, words) in enumerate(nodes):
        ours = {place for bit, place in PLACES.get(stype, {}).items() if wanted & bit}
        changed = [1 if place in ours else word for place, word in enumerate(words)]
        blocked |= changed != words and UNKNOWN in types[:at]
        expected.append((stype, changed))
    for stype, bits in ((S8, 7), (FLOAT16_INT8, 8)):
        if wanted & bits and not {stype, VULKAN12} & set(types):
            expected.insert(0, node(stype, wanted))
    needed = [wanted & 7 and minor < 2, wanted & 8 and minor < 2, wanted & 7 and minor < 1]
    added = [name for name, on in zip(KHR, needed, strict=True) if on and name not in extensions]

    info = CreateInfo(nodes, extensions)
    if blocked:
        with pytest.raises(vk8.Unsupported, match=str(UNKNOWN)):
            borrowed[minor][1].enable(Feature(wanted), info.address)
    else:
        with borrowed[minor][1].enable(Feature(wanted), info.address) as address:
            assert hosts.read(address) == (expected, extensions + added)
