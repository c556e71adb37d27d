"""Small reports in each layout."""

import json

from harness import NAMES, scratch

import pyvk8bit as vk8

FILE = scratch() / "report"


def text(name="Card", version="1.3.250", flags="true true false true", struct=None, extensions=()):
    struct = struct or "VkPhysicalDeviceVulkan12Features"
    listed = "".join(f"\t{each}   : extension revision 1\n" for each in extensions)
    members = "".join(f"\t{n}   = {v}\n" for n, v in zip(NAMES, flags.split(), strict=False))
    return (
        "GPU0:\nVkPhysicalDeviceProperties:\n---------------------------\n"
        f"\tapiVersion = {version}\n\tvendorID = 0x1002\n\tdeviceName = {name}\n"
        "\tdeviceType = PHYSICAL_DEVICE_TYPE_DISCRETE_GPU\n\n"
        f"Device Extensions: count = {len(extensions)}\n{listed}\n"
        "VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR:\n-----\n"
        "\tworkgroupMemoryExplicitLayout8BitAccess = true\n\n"
        f"{struct}:\n-----\n{members}"
    )


def gpuinfo(minor=3, core=None, extended=(), extensions=(), name="Card", limits=None):
    """`extended` has (extension, feature, value) rows."""
    keys = "extension", "name", "supported"
    document = {
        "properties": {"deviceName": name, "apiVersion": 1 << 22 | minor << 12, "deviceType": 1},
        "features": {"shaderInt16": 1},
        "extensions": [{"extensionName": each, "specVersion": 1} for each in extensions],
        "extended": {"devicefeatures2": [dict(zip(keys, row, strict=True)) for row in extended]},
        "profiles": [],
    }
    document["properties"]["limits"] = limits or {}
    if core:
        document["core12"] = {"features": dict(zip(NAMES, core, strict=True))}
    return json.dumps(document, indent=1)


def promise(*features, **limits):
    """One of a profile's blocks of capabilities."""
    return {
        "features": {"VkPhysicalDeviceVulkan12Features": dict.fromkeys(features, True)},
        "properties": {"VkPhysicalDeviceProperties": {"limits": limits}},
    }


def profiles(blocks, **rows):
    """A row has a version, the names of blocks, and then those of parents."""
    listed = {
        name: {"api-version": version, "capabilities": used, "profiles": parents}
        for name, (version, used, *parents) in rows.items()
    }
    return json.dumps({"capabilities": blocks, "profiles": listed})


def load(content):
    FILE.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    return vk8.load_report(FILE)
