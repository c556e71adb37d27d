"""What lowering may rely on."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Set
from functools import lru_cache
from typing import NamedTuple

from .._errors import ArgumentError
from .._reflect.narrow import BUFFER_ACCESS, NARROW, SHARED_ACCESS, UNIFORM_ACCESS
from .._reflect.rules.declarations import versions_last
from .._tables.vulkan import CAPABILITIES, SPIRV_EXTENSIONS
from .._text import suggestion
from .._vulkan.facts import Facts
from .._vulkan.feature import BY_NAME, Feature, names
from .._vulkan.info import GpuInfo, facts_of, has
from .._vulkan.limits import LIMITS
from .._vulkan.requirements import Need

_SHARED = "maxComputeSharedMemorySize"
_BASIC, _BALLOT, _SHUFFLE = (f"VK_SUBGROUP_FEATURE_{n}_BIT" for n in ("BASIC", "BALLOT", "SHUFFLE"))
NEWEST_SPIRV = 255
SPIRV_OF = {"VK_VERSION_1_1": 3, "VK_VERSION_1_2": 5, "VK_VERSION_1_3": 6, "VK_VERSION_1_4": 6}
"""The minor version of SPIR-V that each accepts."""
_NAMES = (*NARROW, *SPIRV_OF, _BALLOT, _SHUFFLE)
MAINTENANCE_4: Need = ("maintenance4",)
_HALF_CONTROLS = "DenormPreserve DenormFlushToZero RoundingModeRTE RoundingModeRTZ"
BESIDE_NARROW: frozenset[Need] = frozenset(
    {
        ("scalarBlockLayout",),
        ("uniformBufferStandardLayout", "scalarBlockLayout"),
        ("shaderSubgroupExtendedTypes",),
        *((f"shader{mode}Float16",) for mode in _HALF_CONTROLS.split()),
    }
)
"""The needs that may go with a shader's narrow types."""
_NON_SEMANTIC = SPIRV_EXTENSIONS["SPV_KHR_non_semantic_info"]
ALL_NEEDS = frozenset(
    {*(row[2] for row in CAPABILITIES.values()), *SPIRV_EXTENSIONS.values(), MAINTENANCE_4} - {()}
)
"""Those of every capability and extension of SPIR-V."""
_ALL_BUT_NON_SEMANTIC = ALL_NEEDS - {_NON_SEMANTIC}


class Target(NamedTuple):
    features: frozenset[str]
    """The narrow features that may stay."""
    shared_memory: int = LIMITS[_SHARED].guaranteed
    has_subgroups: bool = False
    """Whether it is known to have ballot and shuffle."""
    has_shuffle: bool = False
    spirv: int = NEWEST_SPIRV
    """The newest minor version that it accepts without an extension."""
    has_spirv_1_4: bool = False
    """Whether it has that extension."""
    unwanted: frozenset[Need] = frozenset()
    """Hints, unused capabilities and narrow views of shared memory go if they have such a need."""
    forbidden: frozenset[Need] = frozenset()
    """It is not known to meet these, so no rewrite may bring one in."""

    def accepts(self, minor: int) -> bool:
        return minor <= self.spirv or (minor <= 4 and self.has_spirv_1_4)

    def granting(self, names: Set[str]) -> Target:
        """As if it had these too."""
        has_version = any(name.startswith(("VK_VERSION", "SPIR-V")) for name in names)
        return self._replace(
            features=self.features | (names & set(NARROW)),
            spirv=NEWEST_SPIRV if has_version else self.spirv,
            unwanted=frozenset(
                need for need in self.unwanted if versions_last(need)[0] not in names
            ),
        )

    @staticmethod
    def of(available: Feature | GpuInfo | Iterable[str]) -> Target:
        if isinstance(available, Feature):
            others = (name for name in NARROW if name not in BY_NAME)
            return Target(_usable({*names(available), *others}))
        if isinstance(available, GpuInfo):
            return Target.shared_by([available])
        if not isinstance(available, Iterable):
            raise TypeError(
                "available must be Feature flags, a GpuInfo or Vulkan names, "
                f"not {type(available).__name__}"
            )
        given = [available] if isinstance(available, str) else list(available)
        for name in given:
            if name not in _NAMES:
                hint = suggestion(str(name), _NAMES) or f" They are: {', '.join(_NAMES)}."
                raise ArgumentError(f"{name!r} is not one of the names that lowering takes.{hint}")
        return _named(set(given))

    @staticmethod
    def class_of(gpu: GpuInfo) -> Target:
        """One that many GPUs share. It drops all that can go, and its results must be judged."""
        facts = facts_of(gpu)
        spirv = max((minor for name, minor in SPIRV_OF.items() if facts.has(name)), default=0)
        has_shuffle = all(map(facts.has, (_BASIC, _SHUFFLE)))
        return Target(
            _usable({name for name in NARROW if has(gpu, name)}),
            facts.limit(_SHARED) or LIMITS[_SHARED].guaranteed,
            has_subgroups=has_shuffle and bool(facts.has(_BALLOT)),
            has_shuffle=has_shuffle,
            spirv=spirv,
            has_spirv_1_4=spirv == 3 and bool(facts.has("VK_KHR_spirv_1_4")),
            # Those instructions can stand in the way of lowering, so it matters whether they stay.
            unwanted=_ALL_BUT_NON_SEMANTIC if facts.meets(_NON_SEMANTIC) else ALL_NEEDS,
            forbidden=frozenset(need for need in BESIDE_NARROW if not facts.meets(need)),
        )

    @staticmethod
    def shared_by(gpus: Collection[GpuInfo]) -> Target:
        """What all of them have."""
        distinct = {facts_of(gpu): gpu for gpu in gpus}
        classes = set(map(Target.class_of, distinct.values()))
        lacking = _lacking(frozenset(distinct))
        return Target(
            frozenset.intersection(*(target.features for target in classes)),
            min(target.shared_memory for target in classes),
            has_subgroups=all(target.has_subgroups for target in classes),
            has_shuffle=all(target.has_shuffle for target in classes),
            spirv=min(target.spirv for target in classes),
            has_spirv_1_4=all(target.accepts(4) for target in classes),
            unwanted=lacking,
            forbidden=lacking,
        )


@lru_cache(8)
def _lacking(gpus: frozenset[Facts]) -> frozenset[Need]:
    return frozenset(
        need for need in ALL_NEEDS | BESIDE_NARROW if not all(facts.meets(need) for facts in gpus)
    )


def _named(given: set[str]) -> Target:
    """Narrow views of shared memory count as narrow storage."""
    views = ((SHARED_ACCESS[width],) for width, name in BUFFER_ACCESS.items() if name not in given)
    return Target(
        _usable(given.intersection(NARROW)),
        has_subgroups=given >= {_BALLOT, _SHUFFLE},
        has_shuffle=_SHUFFLE in given,
        spirv=max((SPIRV_OF[name] for name in given & SPIRV_OF.keys()), default=NEWEST_SPIRV),
        unwanted=frozenset(views),
    )


def _usable(features: set[str]) -> frozenset[str]:
    """A uniform feature is of no use without the storage one, which its capability implies."""
    useless = {
        UNIFORM_ACCESS[width] for width, name in BUFFER_ACCESS.items() if name not in features
    }
    return frozenset(features - useless)
