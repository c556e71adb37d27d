"""Whether a GPU has a Vulkan version, extension, feature or property, each known by its name.

An answer is True, False, or None where the source does not say.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

from .._errors import ArgumentError
from .._tables.vulkan import EXTENSIONS, STRUCTS, SUBGROUP_BITS
from .._text import suggestion
from .limits import LIMITS, Demand, Test
from .requirements import FORBIDDEN, INVALID, UNDECLARED, Need, Verdict, any_of

OPERATIONS = "subgroupSupportedOperations"
PORTABILITY = "VkPhysicalDevicePortabilitySubsetFeaturesKHR"
_ZERO_IF_UNSUPPORTED = ("minTexelGatherOffset", "maxTexelGatherOffset")


def is_aggregate(struct: str) -> bool:
    return struct.startswith("VkPhysicalDeviceVulkan1")


# The structs that hold each member. Aggregates come last, as they exist on fewer versions.
HOMES: dict[str, list[str]] = {}
for _struct in sorted(STRUCTS, key=is_aggregate):
    for _member in STRUCTS[_struct][2]:
        HOMES.setdefault(_member, []).append(_struct)


def is_feature(name: str) -> bool:
    return name in HOMES and "Features" in HOMES[name][0]


def version_of(name: str) -> tuple[int, int] | None:
    """(1, 2) for VK_VERSION_1_2, and None for any other kind of name."""
    return (int(name[-3]), int(name[-1])) if name.startswith("VK_VERSION_") else None


def brought_by(name: str) -> set[str]:
    """The extensions that come with a feature, on versions that need an extension."""
    homes = HOMES[name] if is_feature(name) else ()
    brought = {each for home in homes for each in STRUCTS[home][1] if each in EXTENSIONS}
    if len(brought) > 1:  # A GPU may have any one of them.
        return set()
    return brought.union(*(EXTENSIONS[each][0] for each in brought)) & EXTENSIONS.keys()


def require_known(names: Iterable[str]) -> None:
    for name in names:
        if not is_feature(name) and name not in EXTENSIONS:
            hint = suggestion(str(name), [*filter(is_feature, HOMES), *EXTENSIONS])
            raise ArgumentError(f"{name!r} is not a Vulkan feature or device extension.{hint}")


class LimitState(NamedTuple):
    """All that decides a demand on one limit of one GPU."""

    value: int | None
    guaranteed: int
    is_absent: bool

    def judge(self, demand: Demand) -> Verdict:
        if demand.is_met_by(self.guaranteed if self.value is None else self.value):
            return Verdict()
        figures = [(demand.limit, demand.figures(self.value))]
        if demand.amount is None or (self.value is None and not self.is_absent):
            return Verdict(unknown=[demand.limit], figures=figures)
        return Verdict([demand.limit], figures=figures)


class Facts(ABC):
    version: tuple[int, int]

    @abstractmethod
    def lists(self, extension: str) -> bool | None: ...

    @abstractmethod
    def values(self, member: str) -> set[int]:
        """What the source gives for a feature, a property or a limit, in all its structs."""

    def has(self, name: str) -> bool | None:
        if version := version_of(name):
            return self.version >= version
        if name in SUBGROUP_BITS:
            return self._flag(OPERATIONS, SUBGROUP_BITS[name])
        if name in HOMES:
            return self._flag(name, -1)
        if name in EXTENSIONS:
            return self.lists(name)
        return False if name == FORBIDDEN or name.startswith((UNDECLARED, INVALID)) else None

    def meets(self, need: Need) -> bool | None:
        return any_of(map(self.has, need))

    def provides(self, struct: str) -> bool | None:
        return self.meets(STRUCTS[struct][1])

    def _flag(self, member: str, mask: int) -> bool | None:
        if HOMES[member][0] == PORTABILITY and self.provides(PORTABILITY) is False:
            return True  # Its members are what any other driver can do.
        if answers := {bool(value & mask) for value in self.values(member)}:
            return answers.pop() if len(answers) == 1 else None  # The structs disagree.
        return False if self.is_absent(member) else None

    def is_absent(self, member: str) -> bool:
        """For one of which the source gives no value: whether the GPU is known to lack it."""
        return member in HOMES and any_of(map(self.provides, HOMES[member])) is False

    def limit(self, name: str) -> int | None:
        values = self.values(name)
        if LIMITS[name].test is not Test.one_of and name not in _ZERO_IF_UNSUPPORTED:
            values = values - {0}  # That of a stage which the GPU lacks, or a placeholder.
        return min(values) if len(values) == 1 else None

    def limit_state(self, name: str) -> LimitState:
        value = self.limit(name)
        return LimitState(
            value, LIMITS[name].floor(self.version), value is None and self.is_absent(name)
        )

    def judge(self, demand: Demand) -> Verdict:
        return self.limit_state(demand.limit).judge(demand)
