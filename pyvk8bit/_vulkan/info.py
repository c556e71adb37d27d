"""What is known about a GPU, be it in this machine, in a report or in a profile."""

from __future__ import annotations

from .._lazy import LazyModule
from .._text import dotted
from .feature import BY_NAME, Feature, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import requirements
    from .facts import Facts
else:
    requirements = LazyModule("_vulkan.requirements")

# By VkPhysicalDeviceType.
KINDS = {0: "other", 1: "integrated", 2: "discrete", 3: "virtual", 4: "software"}
FIELDS = ("name", "kind", "api_version", "driver", "vendor_id", "device_id", "uuid")


def unpack_version(packed: int) -> tuple[int, int, int]:
    return packed >> 22 & 0x7F, packed >> 12 & 0x3FF, packed & 0xFFF


def format_uuid(raw: bytes) -> str | None:
    digits = raw.hex()
    parts = digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]
    return "-".join(parts) if len(raw) == 16 else None


class GpuInfo:
    """An immutable description of a GPU."""

    name: str
    kind: str
    """One of "discrete", "integrated", "virtual", "software" and "other"."""
    api_version: tuple[int, int, int]
    driver: str
    """The driver's name and version, or "" where the source does not say."""
    vendor_id: int | None
    device_id: int | None
    uuid: str | None
    supported: Feature
    unknown: Feature
    """The features of which the source does not say whether they are supported."""

    def __init__(self, facts: Facts | None, **fields: object) -> None:
        """Private: instances come from gpus(), borrow() and load_report()."""
        vars(self).update(fields, _known=facts)

    @property
    def _facts(self) -> Facts:
        if vars(self)["_known"] is None:
            vars(self)["_known"] = self._load_facts()
        known: Facts = vars(self)["_known"]
        return known

    def _load_facts(self) -> Facts:
        """For a GPU that is asked only when something beyond the four features matters."""
        raise NotImplementedError

    def missing(
        self,
        required: Feature | requirements.Demanding,
        *,
        constants: requirements.ConstantValues | None = None,
    ) -> tuple[str, ...]:
        """The Vulkan names of what is not known to be supported, and of the limits exceeded.

        It is empty when all is met. `constants` are a Shader's specialization constants.
        """
        return judge(self, requirements.requirements_of(required, constants)).missing

    def _key(self) -> tuple[object, ...]:
        return (*(getattr(self, name) for name in FIELDS), self._facts)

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


def facts_of(info: GpuInfo) -> Facts:
    return info._facts


def has(info: GpuInfo, name: str) -> bool | None:
    """The four 8-bit features need none of the tables."""
    if (flag := BY_NAME.get(name)) is None:
        return info._facts.has(name)
    return None if flag in info.unknown else flag in info.supported


def judge(info: GpuInfo, required: requirements.Requirements) -> requirements.Verdict:
    verdict = requirements.judge_needs(required.needs, lambda name: has(info, name))
    for demand in required.demands:
        verdict |= info._facts.judge(demand)
    return verdict


def label(info: GpuInfo) -> str:
    """With the driver, since one that is layered on another API often lacks what the GPU has."""
    driver = info.driver.partition(" Driver Build:")[0]  # Qualcomm's goes on for lines.
    return f"{info.name} ({driver})" if driver else info.name
