"""The JSON reports: vulkaninfo's, gpuinfo.org's, Android's, and device simulation files."""

import json
import re
from collections.abc import Iterator

from .._commands import ASK_FOR_REPORT
from .._errors import FormatError
from .._tables.vulkan import STRUCTS
from . import profiles
from .record import CORE, Record, as_list, as_object

Object = dict[str, object]
MAX_DAMAGED = 100  # Lines of noise that look like JSON.
_START = re.compile(r'[\r\n][^\S\r\n]*+\ufeff?(?=(?:\[\s*+)?\{\s*+")')
_FOLLOWING = re.compile(r'[\s,\ufeff]*+(?=(?:\[\s*+)?\{\s*+")')
_OF_A_REPORT = re.compile(
    r'"(deviceName|apiVersion|api-version|capabilities|devicefeatures2)"\s*+:'
)
_BY_EXTENSION: dict[tuple[str, bool], list[str]] = {}
for _struct, _row in STRUCTS.items():
    for _provider in _row[1]:
        _BY_EXTENSION.setdefault((_provider, "Features" in _struct), []).append(_struct)


def split(content: str) -> Iterator[str | Object]:
    """Each JSON object, alone or in an array, and the text around them."""
    decoder, done, at, damaged = json.JSONDecoder(strict=False), 0, 0, 0
    while start := (at == done and _FOLLOWING.match(content, at)) or _START.search(content, at):
        try:
            document, end = decoder.raw_decode(content, start.end())
        except (ValueError, RecursionError) as error:
            damaged += 1
            is_noise = damaged < MAX_DAMAGED and not _OF_A_REPORT.search(content, start.end())
            if (
                not is_noise
                or _is_cut(content, start.end(), error)
                or not re.search(r"GPU\d", content)
            ):
                raise FormatError(
                    f"The JSON is cut short or damaged: {error}. {ASK_FOR_REPORT}"
                ) from None
            at = start.end() + 1
            continue
        yield _without_json(content[done : start.end()])
        yield from map(as_object, document if isinstance(document, list) else [document])
        done = at = end
    yield _without_json(content[done:])


def _is_cut(content: str, start: int, error: Exception) -> bool:
    """Noise is one line. JSON that goes on for more, or to the very end, was a document."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    rest = content[error.pos :].rstrip()
    reaches_the_end = "\n" not in rest and not rest.endswith("}")
    return reaches_the_end or content.count("\n", start, error.pos) > 1


def _without_json(text: str) -> str:
    if _OF_A_REPORT.search(text):
        raise FormatError(
            "A JSON report in it has lost its start, or each line has a prefix, as in a log. "
            "Remove the prefixes, or get the file itself."
        )
    return text


def read(document: Object, folder: str | None) -> list[Record]:
    """None for JSON that has nothing to do with GPUs."""
    if isinstance(document.get("devices"), list):
        return [
            _device(as_object(each), f"Device {at}")
            for at, each in enumerate(as_list(document["devices"]))
        ]
    if "capabilities" in document or isinstance(document.get("profiles"), dict):
        record = Record("The JSON")
        record.add_block(as_object(as_object(document.get("capabilities")).get("device")))
        is_one_gpu = (
            "deviceName" in record.identity and len(as_object(document.get("profiles"))) <= 1
        )
        return [record] if is_one_gpu else profiles.read(document, folder)
    record = _device(document, "The JSON")
    return [record] if record.identity or record.values else []


def _device(document: Object, place: str) -> Record:
    record = Record(place)
    for key, value in document.items():
        if re.fullmatch(r"core1\d", key):
            for kind in ("features", "properties"):
                record.add_struct(
                    f"{CORE}Vulkan{key[4:]}{kind.title()}", as_object(value).get(kind)
                )
        elif key in ("extensions", "ArrayOfVkExtensionProperties") and isinstance(value, list):
            record.list_extensions(as_object(row).get("extensionName") for row in value)
        elif key == "extended":
            _read_extended(record, as_object(value))
        else:  # Android keeps each extension's structs under the extension's name.
            for name, members in (
                as_object(value).items() if key.startswith("VK_") else [(key, value)]
            ):
                record.add_struct(_struct_name(name), members)
                record.add_struct(
                    f"{CORE}SubgroupProperties", as_object(members).get("subgroupProperties")
                )
    return record


def _struct_name(key: str) -> str:
    """`bit8StorageFeaturesKHR` stands for VkPhysicalDevice8BitStorageFeaturesKHR."""
    key = re.sub(r"^bit(\d+)", r"\1Bit", key)
    return key if key.startswith(CORE) else CORE + key[:1].upper() + key[1:]


def _read_extended(record: Record, extended: Object) -> None:
    """gpuinfo.org's rows name the extension, not the struct."""
    for key, field in (("deviceproperties2", "value"), ("devicefeatures2", "supported")):
        for row in map(as_object, as_list(extended.get(key))):
            for struct in _BY_EXTENSION.get(
                (str(row.get("extension")), field == "supported"), [""]
            ):
                record.add(struct, str(row.get("name")), row.get(field))
