"""What is known about a GPU, be it in this machine or in a report."""

from __future__ import annotations

from ._feature import BY_NAME, Feature, names
from ._needs import Need, Unmet, needs_of, unmet
from ._text import dotted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._facts import Facts
    from ._shader import Shader

# By VkPhysicalDeviceType.
KINDS = {0: "other", 1: "integrated", 2: "discrete", 3: "virtual", 4: "software"}


def unpack_version(packed: int) -> tuple[int, int, int]:
    return packed >> 22 & 0x7F, packed >> 12 & 0x3FF, packed & 0xFFF


def format_uuid(raw: bytes) -> str | None:
    digits = raw.hex()
    parts = digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]
    return "-".join(parts) if len(raw) == 16 else None


class GpuInfo:
    """An immutable description of a GPU."""

    __module__ = "pyvk8bit"

    name: str
    kind: str
    """One of "discrete", "integrated", "virtual", "software" and "other"."""
    api_version: tuple[int, int, int]
    driver: str
    """The driver's name and version, or "" where the source does not tell."""
    vendor_id: int | None
    device_id: int | None
    uuid: str | None
    supported: Feature
    unknown: Feature
    """The features of which the source does not tell whether they are supported."""

    _facts: Facts

    def __init__(self, **fields: object) -> None:
        """Private: instances come from gpus(), borrow() and load_report()."""
        vars(self).update(fields)

    def missing(self, required: Feature | Shader) -> tuple[str, ...]:
        """The Vulkan names of what is not known to be supported. Empty when all is met."""
        return tuple(self._unmet(needs_of(required)))

    def _has(self, name: str) -> bool | None:
        """None where the source does not tell."""
        flag = BY_NAME.get(name)
        if flag is None:
            return self._known().has(name)
        return None if flag in self.unknown else flag in self.supported

    def _known(self) -> Facts:
        return self._facts

    def _unmet(self, needs: Iterable[Need]) -> Unmet:
        return unmet(needs, self._has)

    def _fields(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in GpuInfo.__annotations__ if name[0] != "_"}

    def _key(self) -> tuple[object, ...]:
        return tuple(self._fields().values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GpuInfo) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __repr__(self) -> str:
        unknown = f", unknown: {' '.join(names(self.unknown))}" if self.unknown else ""
        return (
            f"<{type(self).__name__} {self.name!r}, {self.kind}, Vulkan {dotted(self.api_version)},"
            f" supported: {' '.join(names(self.supported)) or 'none'}{unknown}>"
        )
