"""Choosing a GPU and creating a device on it."""

from __future__ import annotations

import sys

from ._feature import BY_NAME, NONE, Feature, names, require_feature
from ._gpu import RANK, Gpu, gpus
from ._needs import Need, Unmet, features_of, needs_of
from ._refusal import refusal
from ._startup import first_use

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import Any, Self

    from ._extras import Extras
    from ._run.dispatcher import Dispatcher
    from ._shader import Shader

    Buffer = Any  # Before Python 3.12, NumPy's stubs do not declare the buffer protocol.


class Device:
    """A VkDevice with one queue. Make it with create_device(), and close it when done."""

    __module__ = "pyvk8bit"

    def __init__(self, gpu: Gpu, enabled: Feature, extras: Extras | None) -> None:
        from ._core import Device

        self._gpu = gpu
        self._enabled = enabled
        self._extras = extras
        self._dispatcher: Dispatcher | None = None
        structs, extensions = (extras.structs(), extras.extensions) if extras else ({}, [])
        self._native = Device(gpu._native, enabled.value, structs, extensions)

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

    def run(
        self,
        shader: Shader,
        buffers: Mapping[Any, Buffer | Sequence[Buffer]],
        *,
        groups: int | Sequence[int],
        push: Buffer = b"",
        constants: Mapping[Any, float] | None = None,
        entry: str | None = None,
    ) -> None:
        """Dispatch a compute shader once, and wait. Buffers that it writes are updated in place.

        `buffers` maps a binding, or (set, binding), to a contiguous buffer such as a NumPy array.
        `constants` maps the ids or names of specialization constants to values. A call that is
        refused changes nothing.
        """
        if self._dispatcher is None:
            with first_use:
                from ._run.dispatcher import Dispatcher

                self._dispatcher = Dispatcher(self._native, self._gpu, self._enabled, self._extras)
        self._dispatcher.run(shader, buffers, groups, push, constants, entry)

    def close(self) -> None:
        """Wait for the device's work, then destroy it. Closing again does nothing."""
        self._native.close()

    def __enter__(self) -> Self:
        self._native.require_open()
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


def create_device(
    required: Feature | Shader,
    *,
    optional: Feature = NONE,
    also: Iterable[str] = (),
    gpu: Gpu | None = None,
) -> Device:
    """Create a device with `required`, and with those of `optional` that its GPU supports.

    A Shader stands for all that it needs. `also` has the Vulkan names of other features and device
    extensions. Without `gpu`, the best kind of GPU that meets the request is chosen, and within
    that kind the one with most of `optional`. Raises Unsupported, before any device is made, if no
    GPU meets it.
    """
    features, needs = features_of(required), needs_of(required)
    require_feature(optional, "optional")
    if gpu is not None and not isinstance(gpu, Gpu):
        raise TypeError(f"gpu must come from gpus() or borrow(), not be a {type(gpu).__name__}")
    if also := [also] if isinstance(also, str) else list(also):
        with first_use:
            from ._facts import require_known
        require_known(also)
        needs += [(name,) for name in also]
        for name in also:
            features |= BY_NAME.get(name, NONE)

    candidates = gpus() if gpu is None else [gpu]
    offers = [_offer(each, needs) for each in candidates]
    capable = [offer for offer in offers if not offer[1]]
    if not capable:
        shader = None if isinstance(required, Feature) else required
        raise refusal(candidates, [offer[1] for offer in offers], gpu is not None, shader)
    if len(capable) > 1:
        capable.sort(key=lambda offer: (RANK[offer[0].kind], -len(offer[0].supported & optional)))
    best, _, extras = capable[0]
    return Device(best, features | optional & best.supported if optional else features, extras)


def _offer(gpu: Gpu, needs: list[Need]) -> tuple[Gpu, Unmet, Extras | None]:
    """What the GPU lacks, and otherwise what to enable besides the four features."""
    lacking = gpu._unmet(needs)
    if not gpu._native.can_compute:
        lacking["VK_QUEUE_COMPUTE_BIT"] = False
    if lacking or all(need[0] in BY_NAME for need in needs):
        return gpu, lacking, None
    with first_use:
        from ._extras import Extras
    extras = Extras(gpu._known(), needs)
    return gpu, extras.unmet, extras
