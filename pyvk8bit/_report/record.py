"""Collects what a report says about one GPU, in whatever spelling."""

import re
from collections.abc import Iterable

from .._errors import FormatError
from .._facts import HOMES, Facts, is_feature
from .._feature import BY_NAME, NONE
from .._info import KINDS, GpuInfo, format_uuid, unpack_version
from .._tables.vulkan import ALIASES, RENAMED, SUBGROUP_BITS

IDENTITY = {"deviceName", "deviceType", "apiVersion", "vendorID", "deviceID", "deviceUUID"}
IDENTITY |= {"driverName", "driverInfo"}
OPERATIONS = ("supportedOperations", "subgroupSupportedOperations")
_TYPES = {"INTEGRATED": 1, "DISCRETE": 2, "VIRTUAL": 3, "CPU": 4}


def number(value: object) -> int | None:
    if isinstance(value, str):
        word = value.strip().lower()
        if re.fullmatch(r"0x[0-9a-f]{1,8}|0|[1-9][0-9]{0,9}", word):
            return int(word, 0)
        return {"true": 1, "false": 0}.get(word)
    return int(value) if isinstance(value, int) and 0 <= value < 1 << 32 else None


class Record:
    def __init__(self, place: str) -> None:
        self.place = place
        self.identity: dict[str, object] = {}
        self.facts = Facts((1, 0))

    def tell(self, struct: str, member: str, value: object) -> None:
        if member in IDENTITY:
            self.identity.setdefault(member, value)
            return
        if member in OPERATIONS:
            member = OPERATIONS[0]
            if isinstance(value, list):
                value = sum({SUBGROUP_BITS.get(str(name), 0) for name in value})
        struct = ALIASES.get(struct, struct)
        name = RENAMED.get((struct, member), member)
        # A feature counts only in its own structs. Properties repeat in aggregates unknown to us.
        if name in HOMES and (struct in HOMES[name] or not is_feature(name)):
            told = number(value)
            if told is not None:
                self.facts.values.setdefault(name, set()).add(told)

    def list_extensions(self, names: Iterable[object], *, whole: bool = True) -> None:
        self.facts.extensions.update(name for name in names if isinstance(name, str))
        self.facts.lists_all_extensions = whole

    def finish(self) -> GpuInfo:
        told = self.identity
        name, version = told.get("deviceName"), self._version()
        if not isinstance(name, str) or not version or not version[0]:
            raise FormatError(f"{self.place} has no deviceName, or no valid apiVersion.")
        self.facts.version = version[:2]
        answers = {flag: self.facts.has(feature) for feature, flag in BY_NAME.items()}
        supported = unknown = NONE
        for flag, answer in answers.items():
            supported |= flag if answer else NONE
            unknown |= flag if answer is None else NONE
        driver = (told.get("driverName"), told.get("driverInfo"))
        return GpuInfo(
            name=name,
            kind=KINDS.get(self._type(), "other"),
            api_version=version,
            driver=" ".join(
                word for part in driver if isinstance(part, str) for word in part.split()
            ),
            vendor_id=number(told.get("vendorID")),
            device_id=number(told.get("deviceID")),
            uuid=self._uuid(),
            supported=supported,
            unknown=unknown,
            _facts=self.facts,
        )

    def _version(self) -> tuple[int, int, int] | None:
        """As 4198519, "1.1.119", or both with either in brackets."""
        value = self.identity.get("apiVersion")
        if isinstance(value, str) and (dotted := re.search(r"\b(\d)\.(\d{1,3})\.(\d{1,4})", value)):
            return int(dotted[1]), int(dotted[2]), int(dotted[3])
        packed = number(value)
        return unpack_version(packed) if packed else None

    def _type(self) -> int:
        value = self.identity.get("deviceType")
        named = (type for word, type in _TYPES.items() if isinstance(value, str) and word in value)
        return next(named, number(value) or 0)

    def _uuid(self) -> str | None:
        value = self.identity.get("deviceUUID")
        try:
            if isinstance(value, list):
                return format_uuid(bytes(map(int, value)))
            return format_uuid(bytes.fromhex(str(value).replace("-", "")))
        except (ValueError, TypeError, OverflowError):
            return None
