"""The JSON reports: Vulkan profiles, gpuinfo.org's own layout, and device simulation files."""

import json
import re

from .._errors import FormatError
from .._facts import HOMES
from .._tables.vulkan import RENAMED, STRUCTS
from .record import Record

Object = dict[str, object]
_CORE = "VkPhysicalDevice"


def read(content: str) -> Record:
    document = _parse(content)
    record = Record("The JSON")
    if "capabilities" in document:
        _read_profile(record, _object(document["capabilities"]).get("device"))
    else:
        _read_structs(record, document)
        _read_gpuinfo(record, document)
    return record


def _parse(content: str) -> Object:
    """Skips what stands around the JSON, such as a loader's warnings or a Markdown fence."""
    start = re.search(r'^[^\S\n]*+(\{)\s*+"', content, re.MULTILINE)
    if not start:
        raise FormatError("This is neither vulkaninfo's text about a GPU nor a JSON report.")
    try:
        return _object(json.JSONDecoder(strict=False).raw_decode(content, start.start(1))[0])
    except (ValueError, RecursionError) as error:
        raise FormatError(f"The JSON is cut short or damaged: {error}.") from None


def _object(value: object) -> Object:
    return value if isinstance(value, dict) else {}


def _rows(value: object) -> list[Object]:
    return list(map(_object, value)) if isinstance(value, list) else []


def _read_struct(record: Record, struct: str, members: object) -> None:
    for member, value in _object(members).items():
        record.tell(struct, member, value)


def _read_structs(record: Record, structs: object) -> None:
    for struct, members in _object(structs).items():
        if struct.startswith(_CORE):
            _read_struct(record, struct, members)


def _read_profile(record: Record, device: object) -> None:
    if not isinstance(device, dict):
        raise FormatError("This Vulkan profile has no `device` block, so it describes no one GPU.")
    _read_structs(record, device.get("properties"))
    _read_structs(record, device.get("features"))
    if isinstance(device.get("extensions"), dict):
        record.list_extensions(device["extensions"])


def _read_gpuinfo(record: Record, document: Object) -> None:
    for properties in map(_object, map(document.get, ("properties", f"{_CORE}Properties"))):
        _read_struct(record, "", properties)
        _read_struct(record, "", properties.get("subgroupProperties"))
    _read_struct(record, f"{_CORE}Features", document.get("features"))
    for key, core in document.items():
        if re.fullmatch(r"core1\d", key):
            _read_struct(record, f"{_CORE}Vulkan{key[4:]}Features", _object(core).get("features"))
            _read_struct(record, "", _object(core).get("properties"))
    for key in ("extensions", "ArrayOfVkExtensionProperties"):
        if isinstance(document.get(key), list):
            record.list_extensions(row.get("extensionName") for row in _rows(document[key]))

    extended = _object(document.get("extended"))
    for row in _rows(extended.get("deviceproperties2")):
        record.tell("", str(row.get("name")), row.get("value"))
    for row in _rows(extended.get("devicefeatures2")):
        # These name the extension, not the struct.
        member = str(row.get("name"))
        renamed = [struct for struct, name in RENAMED if name == member]
        for struct in [*HOMES.get(member, ()), *renamed]:
            if row.get("extension") in STRUCTS[struct][1]:
                record.tell(struct, member, row.get("supported"))
