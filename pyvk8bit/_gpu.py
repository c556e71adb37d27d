"""The GPUs of this machine."""

from __future__ import annotations

import os

from ._errors import unavailable
from ._feature import Feature
from ._info import KINDS, GpuInfo, format_uuid, unpack_version
from ._startup import first_use, load_extension

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import _core
    from ._facts import Facts

RANK = {"discrete": 0, "integrated": 1, "virtual": 2, "other": 3, "software": 4}


class Gpu(GpuInfo):
    """A GPU that this process can create devices on."""

    __module__ = "pyvk8bit"

    _native: _core.Gpu

    @property
    def vk_instance(self) -> int:
        return self._native.handles()[0]

    @property
    def vk_physical_device(self) -> int:
        return self._native.handles()[1]

    def _known(self) -> Facts:
        if "_facts" not in vars(self):
            with first_use:
                from ._facts import LiveFacts
            vars(self)["_facts"] = LiveFacts(self._native)
        return self._facts

    def _key(self) -> tuple[object, ...]:
        return (self._native,)  # Two cards of one model may differ in nothing else.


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
