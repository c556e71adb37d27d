"""The GPUs that this process can use: the machine's, and those that a host lends."""

from __future__ import annotations

import os

from .._errors import ArgumentError, FormatError, Unsupported, unavailable
from .._lazy import LazyModule, first_use
from .._vulkan.feature import Feature, names
from .._vulkan.info import KINDS, GpuInfo, format_uuid, judge, unpack_version
from .extension import core, require_extension

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._vulkan import requirements
    from . import facts, handles, refusal, verify
    from .verify import Verification
else:
    requirements, facts = LazyModule("_vulkan.requirements"), LazyModule("_runtime.facts")
    handles, refusal = LazyModule("_runtime.handles"), LazyModule("_runtime.refusal")
    verify = LazyModule("_runtime.verify")

RANK = {"discrete": 0, "integrated": 1, "virtual": 2, "other": 3, "software": 4}


class Gpu(GpuInfo):
    """A GPU that this process can create devices on."""

    _native: core.Gpu

    @property
    def vk_instance(self) -> int:
        return self._native.handles()[0]

    @property
    def vk_physical_device(self) -> int:
        return self._native.handles()[1]

    def enable(self, features: Feature | requirements.Demanding, create_info: object) -> Merged:
        """Add 8-bit features to the host's VkDeviceCreateInfo, without writing to it.

        A Shader stands for its `requires`. Use the result in a `with` statement, which yields the
        address to give vkCreateDevice.
        """
        wanted = requirements.requirements_of(features).features
        verdict = judge(self, requirements.Requirements(wanted))
        if not verdict.met:
            raise refusal.refusal([self], [verdict], chosen=True)
        native = core.Enable(
            self._native, wanted.value, handles.address(create_info, "create_info")
        )
        if not native.address:
            if native.invalid:
                raise FormatError(native.message)
            raise Unsupported(native.message, names(Feature(native.missing)))
        return Merged(native)

    def verify(self) -> Verification:
        """Run 8-bit shaders for each supported feature, and compare every byte of their results."""
        return verify.verify(self)

    def _load_facts(self) -> facts.LiveFacts:
        return facts.LiveFacts(self._native)

    def _key(self) -> tuple[object, ...]:
        return (self._native,)  # Two cards of one model may differ in nothing else.

    def __copy__(self) -> Gpu:
        return self

    def __deepcopy__(self, memo: object) -> Gpu:
        return self

    def __reduce__(self) -> str:
        raise TypeError("A Gpu belongs to its process, and cannot be pickled. Call gpus() there.")


def native_of(gpu: Gpu) -> core.Gpu:
    return gpu._native


class Merged:
    """Keeps a merged create-info alive."""

    def __init__(self, native: core.Enable) -> None:
        self._native = native

    def __enter__(self) -> int:
        return handles.owned(self._native.address, self._native)

    def __exit__(self, *exception: object) -> None:
        pass


def _wrap(native: core.Gpu) -> Gpu:
    described = native.describe()
    return Gpu(
        None,
        name=described["name"].decode(errors="replace"),
        kind=KINDS.get(described["type"], "other"),
        api_version=unpack_version(described["api_version"]),
        driver=" ".join(described["driver"].decode(errors="replace").split()),
        vendor_id=described["vendor_id"],
        device_id=described["device_id"],
        uuid=format_uuid(described["uuid"]),
        supported=Feature(described["supported"]),
        unknown=Feature(described["unknown"]),
        _native=native,
    )


_found: list[Gpu] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_found.clear)


def gpus() -> list[Gpu]:
    """This machine's GPUs, best first: discrete, integrated, virtual, software.

    The drivers are asked once in each process. Raises VulkanUnavailable if there is no GPU.
    """
    if not _found:
        with first_use:
            require_extension()
            if not _found:
                _found[:] = sorted(map(_wrap, core.gpus()), key=lambda gpu: RANK[gpu.kind])
        if not _found:
            raise unavailable("the installed drivers found no hardware")
    return _found.copy()


def borrow(
    vk_instance: object,
    vk_physical_device: object,
    *,
    api_version: tuple[int, int] | int,
    instance_extensions: Iterable[str] = (),
    get_proc_addr: object = None,
) -> Gpu:
    """Wrap a host's handles. They stay the host's, and must outlive every use of the result.

    Handles are ints, or pointers from ctypes or cffi. Vulkan cannot tell what an instance was
    created with, so pass on the version and the extensions that the host asked for. The version is
    (major, minor), or packed as in VkApplicationInfo. `get_proc_addr` is the host's
    vkGetInstanceProcAddr, which is needed if the host has its own copy of the loader.
    """
    match (
        unpack_version(api_version or 1 << 22)
        if type(api_version) is int and 0 <= api_version < 1 << 29
        else api_version
    ):
        case (1, int(minor), *_) if 0 <= minor < 1024:
            packed = 1 << 22 | minor << 12
        case _:
            raise ArgumentError(
                f"api_version is {api_version!r}. Pass a pair such as (1, 2), "
                "or VK_API_VERSION_1_2."
            )
    if isinstance(instance_extensions, str):
        raise TypeError("instance_extensions must be a list of names, not one string")
    arguments = (
        handles.address(vk_instance, "vk_instance"),
        handles.address(vk_physical_device, "vk_physical_device"),
        packed,
        list(instance_extensions),
        0 if get_proc_addr is None else handles.address(get_proc_addr, "get_proc_addr"),
    )
    require_extension()
    return _wrap(core.borrow(*arguments))
