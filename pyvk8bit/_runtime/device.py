"""Choosing a GPU and creating a device on it."""

from __future__ import annotations

import sys

from .._lazy import LazyModule, first_use
from .._vulkan.feature import BY_NAME, NONE, Feature, names, require_feature
from .._vulkan.info import facts_of, judge
from .._vulkan.requirements import Requirements, Verdict, requirements_of
from .extension import core
from .gpu import RANK, Gpu, gpus, native_of
from .handles import owned

TYPE_CHECKING = False
if not TYPE_CHECKING:
    facts, enabling = LazyModule("_vulkan.facts"), LazyModule("_vulkan.enabling")
    dispatcher, refusal = LazyModule("_runtime.dispatcher"), LazyModule("_runtime.refusal")
else:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any, Self

    from .._shader import Shader
    from .._vulkan import enabling, facts
    from . import dispatcher, refusal

    Buffer = Any  # Before Python 3.12, NumPy's stubs do not declare the buffer protocol.


class Device:
    """A VkDevice with one queue. Make it with create_device(), and close it when done."""

    def __init__(self, gpu: Gpu, enabled: Feature, others: enabling.Enabling | None) -> None:
        self._gpu = gpu
        self._enabled = enabled
        self._others = others
        self._dispatcher: dispatcher.Dispatcher | None = None
        structs, extensions = (others.structs(), others.extensions) if others else ({}, [])
        self._native = core.Device(native_of(gpu), enabled.value, structs, extensions)

    @property
    def gpu(self) -> Gpu:
        return self._gpu

    @property
    def enabled(self) -> Feature:
        return self._enabled

    @property
    def vk_device(self) -> int:
        return owned(self._native.handles()[0], self)

    @property
    def vk_queue(self) -> int:
        return owned(self._native.handles()[1], self)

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
                parts = self._native, facts_of(self._gpu), self._enabled, self._others
                self._dispatcher = self._dispatcher or dispatcher.Dispatcher(*parts)
        self._dispatcher.run(shader, buffers, groups, push, constants, entry)

    def close(self) -> None:
        """Wait for the device's work, then destroy it. Closing again does nothing."""
        self._native.close()

    def __enter__(self) -> Self:
        self._native.require_open()
        return self

    def __exit__(self, *exception: object) -> None:
        self._native.close()

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # At exit a host's instance may be gone already, and so may `sys`. Leaking is safe.
        if not is_finalizing() and hasattr(self, "_native") and not self._native.closed:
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
    asked = requirements_of(required)
    require_feature(optional, "optional")
    if gpu is not None and not isinstance(gpu, Gpu):
        raise TypeError(f"gpu must come from gpus() or borrow(), not be a {type(gpu).__name__}")
    features, others = asked.features, list(asked.others)
    if also := [also] if isinstance(also, str) else list(also):
        facts.require_known(also)
        others += [(name,) for name in also if name not in BY_NAME]
        for name in also:
            features |= BY_NAME.get(name, NONE)
    # A size that can be specialized is left to run(), which knows the constants.
    asked = Requirements(
        features, others, (each for each in asked.demands if not each.specializable)
    )

    candidates = gpus() if gpu is None else [gpu]
    offers = [(each, *_offer(each, asked)) for each in candidates]
    capable = [offer for offer in offers if offer[1].met]
    if not capable:
        raise refusal.refusal(candidates, [offer[1] for offer in offers], gpu is not None, required)
    if len(capable) > 1:
        capable.sort(key=lambda offer: (RANK[offer[0].kind], -len(offer[0].supported & optional)))
    best, _, chosen = capable[0]
    return Device(best, features | optional & best.supported if optional else features, chosen)


def _offer(gpu: Gpu, asked: Requirements) -> tuple[Verdict, enabling.Enabling | None]:
    """What the GPU lacks, and otherwise what to enable besides the four features."""
    verdict, native = judge(gpu, asked), native_of(gpu)
    if not native.can_compute:
        verdict |= Verdict(["VK_QUEUE_COMPUTE_BIT"])
    if not verdict.met or not asked.others:
        return verdict, None
    others = enabling.Enabling(facts_of(gpu), native.instance_extensions, asked.others)
    return others.verdict, others
