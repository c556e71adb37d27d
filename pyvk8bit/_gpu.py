"""The GPUs that this process can use: the machine's, and those that a host lends."""

from __future__ import annotations

import os
import sys

from ._errors import ArgumentError, FormatError, Unsupported, unavailable
from ._feature import Feature, require_feature
from ._info import KINDS, GpuInfo, format_uuid, unpack_version
from ._needs import needs_of
from ._refusal import refusal
from ._startup import first_use, load_extension

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from . import _core
    from ._facts import LiveFacts
    from ._verify import Verification

RANK = {"discrete": 0, "integrated": 1, "virtual": 2, "other": 3, "software": 4}


class Gpu(GpuInfo):
    """A GPU that this process can create devices on."""

    __module__ = "pyvk8bit"

    _native: _core.Gpu
    _facts: LiveFacts

    @property
    def vk_instance(self) -> int:
        return self._native.handles()[0]

    @property
    def vk_physical_device(self) -> int:
        return self._native.handles()[1]

    def enable(self, features: Feature, create_info: int) -> Merged:
        """Add `features` to the host's VkDeviceCreateInfo at that address, without writing to it.

        Use it in a `with` statement, which yields the address to give vkCreateDevice.
        """
        from ._core import Enable

        if lacking := self._unmet(needs_of(require_feature(features, "features"))):
            raise refusal([self], [lacking], chosen=True)
        native = Enable(self._native, features.value, _address(create_info, "create_info"))
        if not native.address:
            raise (FormatError if native.invalid else Unsupported)(native.message)
        return Merged(native)

    def verify(self) -> Verification:
        """Run 8-bit shaders for each supported feature, and compare every byte of their results."""
        with first_use:
            from ._verify import verify
        return verify(self)

    def _known(self) -> LiveFacts:
        if "_facts" not in vars(self):
            with first_use:
                from ._facts import LiveFacts
            vars(self)["_facts"] = LiveFacts(self._native)
        return self._facts

    def _key(self) -> tuple[object, ...]:
        return (self._native,)  # Two cards of one model may differ in nothing else.


class Merged:
    """Keeps a merged create-info alive."""

    def __init__(self, native: _core.Enable) -> None:
        self._native = native

    def __enter__(self) -> int:
        return self._native.address

    def __exit__(self, *exception: object) -> None:
        pass


def _address(value: int, argument: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{argument} must be an address as an int, not {type(value).__name__}")
    if not 0 < value <= 2 * sys.maxsize + 1:
        raise ArgumentError(f"{argument} is {value}. Pass the host's pointer, which is never null.")
    return value.__index__()


def _wrap(native: _core.Gpu) -> Gpu:
    told = native.describe()
    return Gpu(
        name=told["name"].decode(errors="replace"),
        kind=KINDS.get(told["type"], "other"),
        api_version=unpack_version(told["api_version"]),
        driver=" ".join(told["driver"].decode(errors="replace").split()),
        vendor_id=told["vendor_id"],
        device_id=told["device_id"],
        uuid=format_uuid(told["uuid"]),
        supported=Feature(told["supported"]),
        unknown=Feature(told["unknown"]),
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
            load_extension()
            from . import _core

            _found[:] = _found or sorted(map(_wrap, _core.gpus()), key=lambda gpu: RANK[gpu.kind])
        if not _found:
            raise unavailable("the installed drivers found no hardware")
    return _found.copy()


def borrow(
    vk_instance: int,
    vk_physical_device: int,
    *,
    api_version: tuple[int, int],
    instance_extensions: Iterable[str] = (),
    get_proc_addr: int | None = None,
) -> Gpu:
    """Wrap a host's handles. They stay the host's, and must outlive every use of the result.

    Vulkan cannot tell what an instance was created with, so pass on the (major, minor) version and
    the extensions that the host asked for. `get_proc_addr` is the address of the host's
    vkGetInstanceProcAddr, which is needed if the host has its own copy of the loader.
    """
    match api_version:
        case (1, int(minor), *_) if 0 <= minor < 1024:
            packed = 1 << 22 | minor << 12
        case _:
            raise ArgumentError(f"api_version is {api_version!r}. Pass a pair such as (1, 2).")
    if isinstance(instance_extensions, str):
        raise TypeError("instance_extensions must be a list of names, not one string")
    arguments = (
        _address(vk_instance, "vk_instance"),
        _address(vk_physical_device, "vk_physical_device"),
        packed,
        list(instance_extensions),
        0 if get_proc_addr is None else _address(get_proc_addr, "get_proc_addr"),
    )
    load_extension()
    from . import _core

    return _wrap(_core.borrow(*arguments))
