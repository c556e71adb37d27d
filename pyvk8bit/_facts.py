"""Whether a GPU has a Vulkan version, extension, feature or property, each known by its name.

An answer is True, False, or None where the source does not tell.
"""

from __future__ import annotations

from ._errors import ArgumentError
from ._needs import any_of
from ._tables.vulkan import EXTENSIONS, STRUCTS, SUBGROUP_BITS
from ._text import suggestion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from . import _core

FORBIDDEN = "8-bit Input or Output (no GPU allows it)"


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


def brought_by(names: Iterable[str]) -> set[str]:
    """The extensions that come with these features, on versions that need an extension."""
    homes = {home for name in filter(is_feature, names) for home in HOMES[name]}
    brought = {each for home in homes for each in STRUCTS[home][1] if each in EXTENSIONS}
    return brought.union(*(EXTENSIONS[each][0] for each in brought)) & EXTENSIONS.keys()


def require_known(names: Iterable[str]) -> None:
    for name in names:
        if not is_feature(name) and name not in EXTENSIONS:
            hint = suggestion(str(name), [*filter(is_feature, HOMES), *EXTENSIONS])
            raise ArgumentError(f"{name!r} is not a Vulkan feature or device extension.{hint}")


class Facts:
    """What a source told."""

    def __init__(self, version: tuple[int, int]) -> None:
        self.version = version
        self.extensions: set[str] = set()
        self.lists_all_extensions = False
        self.values: dict[str, set[int]] = {}
        """For each member, its values in the structs that hold it."""

    def has(self, name: str) -> bool | None:
        if version := version_of(name):
            return self.version >= version
        if name in SUBGROUP_BITS:
            return self._member("supportedOperations", SUBGROUP_BITS[name])
        if name in HOMES:
            return self._member(name, -1)
        if name in self.extensions:
            return True
        return (
            False
            if name == FORBIDDEN or (self.lists_all_extensions and name in EXTENSIONS)
            else None
        )

    def provides(self, struct: str) -> bool | None:
        return any_of(map(self.has, STRUCTS[struct][1]))

    def _member(self, name: str, mask: int) -> bool | None:
        told = {bool(value & mask) for value in self._told(name)}
        if told:
            return told.pop() if len(told) == 1 else None  # Structs that disagree tell nothing.
        return False if any_of(map(self.provides, HOMES[name])) is False else None

    def _told(self, name: str) -> Iterable[int]:
        return self.values.get(name, ())


class LiveFacts(Facts):
    """Asks the driver, one struct at a time and only when needed."""

    def __init__(self, native: _core.Gpu) -> None:
        packed = native.effective_version
        super().__init__((packed >> 22, packed >> 12 & 0x3FF))
        self.extensions = {name.decode(errors="replace") for name in native.extensions}
        self.lists_all_extensions = True
        self.native = native

    def _told(self, name: str) -> Iterable[int]:
        if name not in self.values and (home := next(filter(self.provides, HOMES[name]), None)):
            stype, _, members = STRUCTS[home]
            ask = self.native.features if is_feature(name) else self.native.properties
            for answer in ask({stype: [0] * len(members)}).values():
                self.values.update({m: {v} for m, v in zip(members, answer, strict=True)})
        return super()._told(name)
