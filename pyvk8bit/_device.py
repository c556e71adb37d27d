"""Choosing a GPU and creating a device on it."""

from __future__ import annotations

import sys

from ._feature import NONE, Feature, names, require_feature
from ._gpu import RANK, Gpu, gpus
from ._needs import needs_of
from ._refusal import refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self


class Device:
    """A VkDevice with one queue. Make it with create_device(), and close it when done."""

    __module__ = "pyvk8bit"

    def __init__(self, gpu: Gpu, enabled: Feature) -> None:
        from ._core import Device

        self._gpu = gpu
        self._enabled = enabled
        self._native = Device(gpu._native, enabled.value, {}, [])

    @property
    def gpu(self) -> Gpu:
        return self._gpu

    @property
    def enabled(self) -> Feature:
        return self._enabled

    @property
    def vk_device(self) -> int:
        return self._native.handles()[0]

    @property
    def vk_queue(self) -> int:
        return self._native.handles()[1]

    @property
    def queue_family(self) -> int:
        return self._native.handles()[2]

    def close(self) -> None:
        """Wait for the device's work, then destroy it. Closing again does nothing."""
        self._native.close()

    def __enter__(self) -> Self:
        self._native.handles()  # Raises if closed.
        return self

    def __exit__(self, *exception: object) -> None:
        self._native.close()

    def __del__(self) -> None:
        # At exit a host's instance may be gone already, and leaking is safe.
        if not sys.is_finalizing() and hasattr(self, "_native") and not self._native.closed:
            self._native.close()

    def __reduce__(self) -> str:
        raise TypeError("A Device cannot be copied or pickled. Call create_device() again.")

    def __repr__(self) -> str:
        state = f"enabled: {' '.join(names(self._enabled)) or 'none'}"
        return f"<Device on {self._gpu.name!r}, {'closed' if self._native.closed else state}>"


def create_device(required: Feature, *, optional: Feature = NONE, gpu: Gpu | None = None) -> Device:
    """Create a device with `required`, and those of `optional` that its GPU supports.

    Without `gpu`, the best kind of GPU that meets `required` is chosen, and within that kind the
    one with most of `optional`. Raises Unsupported, before any device is made, if none does.
    """
    require_feature(optional, "optional")
    if gpu is not None and not isinstance(gpu, Gpu):
        raise TypeError(f"gpu must come from gpus() or borrow(), not be a {type(gpu).__name__}")
    needs = needs_of(required)
    candidates = gpus() if gpu is None else [gpu]
    lacks = [each._unmet(needs) for each in candidates]
    for each, lacking in zip(candidates, lacks, strict=True):
        if not each._native.can_compute:
            lacking["VK_QUEUE_COMPUTE_BIT"] = False
    capable = [each for each, lacking in zip(candidates, lacks, strict=True) if not lacking]
    if not capable:
        raise refusal(candidates, lacks, chosen=gpu is not None)
    best = min(capable, key=lambda each: (RANK[each.kind], -len(each.supported & optional)))
    return Device(best, required | optional & best.supported)
