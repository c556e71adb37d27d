"""Collects what a report says about one GPU, in whatever spelling."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

from .._commands import ASK_FOR_REPORT
from .._errors import FormatError
from .._tables.vulkan import ALIASES, RENAMED, STAGE_BITS, STRUCTS, SUBGROUP_BITS
from .._vulkan.facts import HOMES, OPERATIONS, is_feature
from .._vulkan.feature import BY_NAME, Feature
from .._vulkan.info import KINDS, GpuInfo, format_uuid, unpack_version
from .._vulkan.limits import INDEPENDENCE
from .facts import NUMBERS, StatedFacts

MAX_SIZE = 32 << 20  # Of a file.
CORE = "VkPhysicalDevice"
_IDENTITY = {"deviceName", "deviceType", "apiVersion", "vendorID", "deviceID", "deviceUUID"}
_IDENTITY |= {"driverName", "driverInfo"}
_TYPES = {"INTEGRATED": 1, "DISCRETE": 2, "VIRTUAL": 3, "CPU": 4}
_NUMBER = re.compile(r"0x[0-9a-f]{1,8}|0|-?[1-9][0-9]{0,9}")
# Old versions of vulkaninfo list a name such as SHADER_STAGE_ALL if any of its bits is set.
_FLAG_BITS = {name[3:]: bit for name, bit in (STAGE_BITS | SUBGROUP_BITS).items() if "_BIT" in name}
_FLAG_BITS |= {re.sub("_BIT", "", name): bit for name, bit in _FLAG_BITS.items()}
# Vulkan forbids a zero in these, so it means that the report's writer never asked the driver.
_NEVER_ZERO = {OPERATIONS, "subgroupSupportedStages"}
_ARRAYS = {name.partition("[")[0] for name in NUMBERS if "[" in name}
# The structs that have properties and limits whose own structs are older, or have no name.
_GENERAL = re.compile(rf"{CORE}(Vulkan1\d)?Properties|{CORE}Limits")
_MEMBERS = {*HOMES, *NUMBERS, *_ARRAYS, *(member for _, member in RENAMED)}


def _spellings() -> dict[str, str]:
    """In lower case, and without a vendor's suffix where that leaves no doubt."""
    names = {name.lower(): ALIASES.get(name, name) for name in (*STRUCTS, *ALIASES)}
    bare = {
        (re.sub(r"(?<=features)\w+|(?<=properties)\w+", "", name), names[name]) for name in names
    }
    counts = Counter(name for name, _ in bare)
    return {
        name: struct for name, struct in bare if counts[name] == 1 and "features" in name
    } | names


_SPELLINGS = _spellings()


@lru_cache(4096)
def _member_name(struct: str, member: str) -> str | None:
    """Ours for it, if the struct is one that holds it."""
    home = _SPELLINGS.get(struct.lower(), struct)
    name = RENAMED.get((home, member), member)
    first = f"{name}[0]" if name in _ARRAYS else name
    is_general = (
        _GENERAL.fullmatch(struct)
        and (first in NUMBERS or first in HOMES)
        and not is_feature(first)
    )
    is_pasted = not struct and member in BY_NAME  # As by grep. No other struct has these names.
    return name if is_general or is_pasted or home in HOMES.get(first, ()) else None


def number(value: object) -> int | None:
    """Android writes every number as a float."""
    if isinstance(value, str):
        word = value.strip().lower()
        if _NUMBER.fullmatch(word):
            return int(word, 0)
        _, is_named, name = word.upper().partition("INDEPENDENCE_")
        return (
            INDEPENDENCE.get(name.removesuffix("_KHR"))
            if is_named
            else {"true": 1, "false": 0}.get(word)
        )
    if isinstance(value, int | float) and -(1 << 31) <= value < 1 << 32 and value == int(value):
        return int(value)
    return None


def version_in(value: object) -> tuple[int, int, int] | None:
    """As 4198519, "1.1.119", or both with either in brackets."""
    if isinstance(value, str) and (
        dotted := re.search(r"\b(\d)\.(\d{1,3})(?:\.(\d{1,4}))?", value)
    ):
        return int(dotted[1]), int(dotted[2]), int(dotted[3] or 0)
    packed = number(value)
    return unpack_version(packed) if packed and packed > 0 else None


def as_object(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


class Record:
    def __init__(self, place: str) -> None:
        self.place = place
        self.identity: dict[str, object] = {}
        self.values: dict[str, set[int]] = {}
        """For each member, its values in the structs that hold it."""
        self.extensions: set[str] = set()
        self.lists_all_extensions = False
        self.is_promise = False

    def add(self, struct: str, member: str, value: object) -> None:
        if member in _IDENTITY:
            self.identity.setdefault(member, value)
        elif member in _MEMBERS and (name := _member_name(struct, member)):
            if name in _ARRAYS:
                for index, element in enumerate(as_list(value)[:3]):
                    self._add_number(f"{name}[{index}]", element)
            elif isinstance(value, list) and name in NUMBERS:
                self._add_number(
                    name, sum({_FLAG_BITS.get(str(each).removeprefix("VK_"), 0) for each in value})
                )
            else:
                self._add_number(name, value)

    def _add_number(self, name: str, value: object) -> None:
        found = value if isinstance(value, bool) else number(value)
        if found == 0 and name in _NEVER_ZERO:
            return
        if found is not None and (found >= 0 or name.startswith("min")):
            is_wrapped = name.startswith("min") and found >= 1 << 31
            self.values.setdefault(name, set()).add(found - (is_wrapped << 32))

    def add_struct(self, struct: str, members: object) -> None:
        for member, value in as_object(members).items():
            if member == "limits":
                self.add_struct(
                    f"{CORE}Limits", {k: v for k, v in as_object(value).items() if k != "limits"}
                )
            else:
                self.add(struct, member, value)

    def add_block(self, block: Mapping[str, object]) -> None:
        """One of a profile's blocks of capabilities."""
        for kind in ("properties", "features"):
            for struct, members in as_object(block.get(kind)).items():
                self.add_struct(struct, members)
        if isinstance(block.get("extensions"), dict):
            self.list_extensions(as_object(block["extensions"]))

    def list_extensions(self, names: Iterable[object], *, whole: bool = True) -> None:
        self.extensions.update(name for name in names if isinstance(name, str))
        self.lists_all_extensions = whole

    def finish(self) -> GpuInfo:
        identity = self.identity
        name, version = identity.get("deviceName"), version_in(identity.get("apiVersion"))
        if not isinstance(name, str) or not version or not version[0]:
            raise FormatError(
                f"{self.place} has no deviceName, or no valid apiVersion. {ASK_FOR_REPORT}"
            )
        facts = StatedFacts.of(
            version[:2], self.values, self.extensions, self.lists_all_extensions, self.is_promise
        )
        answers = {flag.value: facts.has(feature) for feature, flag in BY_NAME.items()}
        driver = (identity.get("driverName"), identity.get("driverInfo"))
        return GpuInfo(
            facts,
            name=name,
            kind=KINDS.get(self._type(), "other"),
            api_version=version,
            driver=" ".join(
                word for part in driver if isinstance(part, str) for word in part.split()
            ),
            vendor_id=number(identity.get("vendorID")),
            device_id=number(identity.get("deviceID")),
            uuid=self._uuid(),
            supported=Feature(sum(bit for bit, answer in answers.items() if answer)),
            unknown=Feature(sum(bit for bit, answer in answers.items() if answer is None)),
        )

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
