"""What lowering may rely on."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from .._errors import ArgumentError
from .._reflect.narrow import BUFFER_ACCESS, NARROW, UNIFORM_ACCESS
from .._text import suggestion
from .._vulkan.feature import BY_NAME, Feature, names
from .._vulkan.info import GpuInfo, facts_of, has
from .._vulkan.limits import LIMITS

_SHARED = "maxComputeSharedMemorySize"
_SUBGROUP = [f"VK_SUBGROUP_FEATURE_{name}_BIT" for name in ("BASIC", "BALLOT", "SHUFFLE")]


class Target(NamedTuple):
    features: frozenset[str]
    """The narrow features that may stay."""
    shared_memory: int = LIMITS[_SHARED].guaranteed
    has_subgroups: bool = False
    """Whether it is known to have ballot and shuffle."""

    @property
    def has_everything(self) -> bool:
        return len(self.features) == len(NARROW)

    @staticmethod
    def of(available: Feature | GpuInfo | Iterable[str]) -> Target:
        if isinstance(available, Feature):
            return _with({*names(available), *(name for name in NARROW if name not in BY_NAME)})
        if isinstance(available, GpuInfo):
            memory = facts_of(available).limit(_SHARED) or LIMITS[_SHARED].guaranteed
            features = _with({name for name in NARROW if has(available, name)}).features
            return Target(features, memory, all(has(available, name) for name in _SUBGROUP))
        if not isinstance(available, Iterable):
            raise TypeError(
                "available must be Feature flags, a GpuInfo or Vulkan names, "
                f"not {type(available).__name__}"
            )
        given = [available] if isinstance(available, str) else list(available)
        for name in given:
            if name not in NARROW:
                hint = suggestion(str(name), NARROW) or f" They are: {', '.join(NARROW)}."
                raise ArgumentError(f"{name!r} is not one of the narrow features.{hint}")
        return _with(set(given))

    @staticmethod
    def shared_by(targets: Collection[Target]) -> Target:
        features, memories, subgroups = zip(*targets, strict=True)
        return Target(frozenset.intersection(*features), min(memories), all(subgroups))


def _with(features: set[str]) -> Target:
    """A uniform feature is of no use without the storage one, which its capability implies."""
    useless = {
        UNIFORM_ACCESS[width] for width, name in BUFFER_ACCESS.items() if name not in features
    }
    return Target(frozenset(features - useless))
