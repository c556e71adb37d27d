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


def require_known(names: Iterable[str]) -> None:
    for name in names:
        if not is_feature(name) and name not in EXTENSIONS:
            hint = suggestion(str(name), [*filter(is_feature, HOMES), *EXTENSIONS])
            raise ArgumentError(f"{name!r} is not a Vulkan feature or device extension.{hint}")


class Facts:
    """What a report told: a value for each (struct, member) that it holds."""

    def __init__(
        self,
        version: tuple[int, int],
        extensions: frozenset[str] | None,
        values: dict[tuple[str, str], int],
    ) -> None:
        self.version = version
        self.extensions = extensions
        self.values = values

    def has(self, name: str) -> bool | None:
        if version := version_of(name):
            return self.version >= version
        if name in SUBGROUP_BITS:
            return self._member("supportedOperations", SUBGROUP_BITS[name])
        if name in HOMES:
            return self._member(name, -1)
        return None if self.extensions is None else name in self.extensions

    def provides(self, struct: str) -> bool | None:
        return any_of(map(self.has, STRUCTS[struct][1]))

    def _member(self, name: str, mask: int) -> bool | None:
        told = {bool(value & mask) for value in self._told(name)}
        if told:
            return told.pop() if len(told) == 1 else None  # Structs that disagree tell nothing.
        return False if any_of(map(self.provides, HOMES[name])) is False else None

    def _told(self, name: str) -> list[int]:
        return [self.values[home, name] for home in HOMES[name] if (home, name) in self.values]


class LiveFacts(Facts):
    """Asks the driver, one struct at a time and only when needed."""

    def __init__(self, native: _core.Gpu) -> None:
        packed = native.effective_version
        extensions = frozenset(name.decode(errors="replace") for name in native.extensions)
        super().__init__((packed >> 22, packed >> 12 & 0x3FF), extensions, {})
        self.native = native

    def _told(self, name: str) -> list[int]:
        home = next(filter(self.provides, HOMES[name]), None)
        if home and (home, name) not in self.values:
            stype, _, members = STRUCTS[home]
            ask = self.native.features if is_feature(name) else self.native.properties
            for answer in ask({stype: [0] * len(members)}).values():
                self.values.update({(home, m): v for m, v in zip(members, answer, strict=True)})
        return super()._told(name)
