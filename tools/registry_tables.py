"""Facts from Vulkan's registry, as the vulkan-object package ships it."""

import re
import xml.etree.ElementTree as ElementTree
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import vulkan_object

Names = tuple[str, ...]
CORE = "VkPhysicalDeviceFeatures"
SUBGROUPS = "VkPhysicalDeviceSubgroupProperties"
# The property structs that shaders depend on. All of their members have 32 bits.
PROPERTIES = (
    SUBGROUPS,
    "VkPhysicalDeviceFloatControlsProperties",
    "VkPhysicalDeviceDescriptorIndexingProperties",
    "VkPhysicalDeviceMeshShaderPropertiesEXT",
    "VkPhysicalDeviceComputeShaderDerivativesPropertiesKHR",
    "VkPhysicalDeviceCooperativeMatrixPropertiesKHR",
    "VkPhysicalDeviceShaderLongVectorPropertiesEXT",
)
# Dependencies between features that exist only as prose, with the ends of their VUIDs.
REPLAY = "rayTracingPipelineShaderGroupHandleCaptureReplay"
PROSE_ONLY = {
    "variablePointers": "variablePointersStorageBuffer",  # 01431
    f"{REPLAY}Mixed": REPLAY,  # 03575
    "sparseImageInt64Atomics": "shaderImageInt64Atomics",  # 04896
    "multiviewMeshShader": "multiview",  # 07032
    "primitiveFragmentShadingRateMeshShader": "primitiveFragmentShadingRate",  # 07033
}


def is_aggregate(name: str) -> bool:
    return re.fullmatch(r"VkPhysicalDeviceVulkan\d+Features", name) is not None


def alternatives(expression: str) -> tuple[Names, ...]:
    """Expand a `depends` expression. `+` (and) and `,` (or) bind alike, left to right."""
    tokens = iter(re.findall(r"\w+|\S", expression))

    def group() -> list[Names]:
        result: list[Names] = [()]
        operator = "+"
        for token in tokens:
            if token == ")":
                break
            if token in "+,":
                operator = token
                continue
            right = group() if token == "(" else [(token,)]
            result = result + right if operator == "," else [a + b for a in result for b in right]
        return result

    return tuple(group())


class Registry:
    def __init__(self) -> None:
        self.vk: Any = vulkan_object.get_vulkan_object()
        self.xml = ElementTree.fromstring((files("vulkan_object") / "vk.xml").read_bytes())
        self.title = f"Vulkan's registry {self.vk.headerVersionComplete}"
        self.stypes = {field.name: field.value for field in self.vk.enums["VkStructureType"].fields}
        self.chained = [s for s in self.vk.structs.values() if "VkDeviceCreateInfo" in s.extends]
        self.features = [self.vk.structs[CORE]] + [
            s for s in self.chained if "VkPhysicalDeviceFeatures2" in s.extends
        ]
        self.renamed = self._renamed()
        self.enablers = {row.name: self._enablers(row.enable) for row in self.vk.spirv}

    def _renamed(self) -> dict[tuple[str, str], str]:
        """A name that several structs use belongs to the most official; the rest get a suffix."""
        names: dict[tuple[str, str], str] = {}
        plain = [s for s in self.features if not is_aggregate(s.name)]
        counts = Counter(m.name for s in plain for m in s.members if m.type == "VkBool32")
        for name in (name for name, count in counts.items() if count > 1):
            owners = [s.name for s in plain if any(m.name == name for m in s.members)]
            tags = {owner: owner.rpartition("Features")[2] for owner in owners}
            owners.sort(key=lambda owner: {"": 0, "KHR": 1, "EXT": 2}.get(tags[owner], 3))
            names.update({(owner, name): name + tags[owner] for owner in owners[1:]})
        for member in self.vk.structs[SUBGROUPS].members[3:]:  # As Vulkan11Properties has them.
            names[SUBGROUPS, member.name] = f"subgroup{member.name[0].upper()}{member.name[1:]}"
        return names

    def _feature(self, struct: str, member: str) -> str:
        return self.renamed.get((dict(self.aliases()).get(struct, struct), member), member)

    def _members(self, struct: Any) -> Names:
        """Each element of an array counts as a member."""
        names: list[str] = []
        for member in (m for m in struct.members if m.name not in ("sType", "pNext")):
            name = self.renamed.get((struct.name, member.name), member.name)
            length = int(member.fixedSizeArray[0]) if member.fixedSizeArray else 0
            names += [f"{name}[{index}]" for index in range(length)] or [name]
        return tuple(names)

    def _enablers(self, rows: list[Any]) -> Names:
        bits = self.vk.bitmasks["VkSubgroupFeatureFlagBits"].flags
        current = {alias: bit.name for bit in bits for alias in bit.aliases}
        names = []
        for row in rows:
            if row.feature:
                names.append(self._feature(row.struct, row.feature))
            elif row.property:
                is_flag = row.value == "VK_TRUE"
                names.append(row.member if is_flag else current.get(row.value, row.value))
            else:
                names.append(row.version or row.extension)
        return tuple(dict.fromkeys(names))

    def _size(self, struct: Any, pointer: int) -> int:
        size = 0
        for member in struct.members:
            if member.type == CORE:
                size += 4 * len(self.vk.structs[CORE].members)
            elif member.pointer or member.type.startswith("PFN_"):
                size += -size % pointer + pointer
            else:
                flags = self.vk.flags.get(member.type)
                narrow = member.type in ("VkBool32", "uint32_t") or member.type in self.vk.enums
                if member.fixedSizeArray or not (narrow or (flags and flags.bitWidth == 32)):
                    raise SystemExit(f"teach _size about {struct.name}.{member.name}")
                size += 4
        return size + -size % pointer

    def chain_structs(self) -> list[tuple[int, int, int, int, bool, str]]:
        """sType, 32-bit size, 64-bit size, sType of the absorbing aggregate, may repeat, name."""
        aggregates = [s for s in self.chained if is_aggregate(s.name)]
        rows = []
        for s in self.chained:
            absorbing = [
                self.stypes[a.sType]
                for a in aggregates
                if s.version and s is not a and set(self._members(s)) <= set(self._members(a))
            ]
            sizes = self._size(s, 4), self._size(s, 8)
            aggregate = absorbing[0] if absorbing else 0
            rows.append((self.stypes[s.sType], *sizes, aggregate, s.allowDuplicate, s.name))
        return sorted(rows)

    def structs(self) -> Iterator[tuple[str, tuple[int, Names, Names]]]:
        for s in self.features + [self.vk.structs[name] for name in PROPERTIES]:
            providers = (*([s.version.name] if s.version else []), *s.extensions)
            stype = self.stypes.get(s.sType, 0)
            yield s.name, (stype, providers or ("VK_VERSION_1_0",), self._members(s))

    def aliases(self) -> Iterator[tuple[str, str]]:
        for s in self.features + [self.vk.structs[name] for name in PROPERTIES]:
            yield from ((alias, s.name) for alias in s.aliases)

    def builds_on(self) -> Iterator[tuple[str, Names]]:
        found: dict[str, dict[str, None]] = {}
        for require in self.xml.iter("require"):
            # "If X is supported then so is Y", where it names one Y and no other condition.
            condition = re.fullmatch(r"(\w+)::(\w+)", require.get("depends", ""))
            bases = {
                self._feature(row.attrib["struct"], row.attrib["name"])
                for row in require.findall("feature")
            }
            if condition and len(bases) == 1:
                found.setdefault(self._feature(*condition.groups()), {})[bases.pop()] = None
        for s in self.features[1:]:
            # multiviewGeometryShader refines multiview, and so on: a struct leads with its base.
            if not is_aggregate(s.name):
                first, *rest = self._members(s)
                for name in rest:
                    if name.startswith(s.members[2].name):
                        found.setdefault(name, {})[first] = None
        del found["protectedMemory"]  # A promise of support in 1.4, not a dependency.
        found |= {name: {base: None} for name, base in PROSE_ONLY.items()}
        yield from ((name, tuple(bases)) for name, bases in sorted(found.items()))

    def extensions(self) -> Iterator[tuple[str, tuple[Names, ...]]]:
        for e in self.vk.extensions.values():
            if e.device:
                yield e.name, alternatives(e.depends or "")

    def promotions(self) -> Iterator[tuple[str, str]]:
        for e in self.vk.extensions.values():
            if (e.promotedTo or "").startswith("VK_VERSION"):
                yield e.name, e.promotedTo

    def extension_flags(self) -> Iterator[tuple[str, str]]:
        """Extensions without a feature struct got a flag of the same name when promoted."""
        plain = {m for s in self.features if not is_aggregate(s.name) for m in self._members(s)}
        promoted = {name.split("_", 2)[2].replace("_", ""): name for name, _ in self.promotions()}
        # The one exception: VUID-VkDeviceCreateInfo-ppEnabledExtensionNames-02835.
        for name in ("shaderoutputviewportindex", "shaderoutputlayer"):
            promoted[name] = "VK_EXT_shader_viewport_index_layer"
        for member in (m for s in self.features for m in self._members(s) if m not in plain):
            if member.lower() in promoted:
                yield member, promoted[member.lower()]

    def bits(self, bitmask: str) -> Iterator[tuple[str, int]]:
        for bit in self.vk.bitmasks[bitmask].flags:
            yield from ((name, bit.value) for name in (bit.name, *bit.aliases))

    def guarantees(self) -> Iterator[tuple[int, Names]]:
        found: dict[int, dict[str, None]] = {}
        for version in self.xml.findall("feature"):
            if "vulkan" in version.attrib["api"].split(","):
                names = found.setdefault(int(version.attrib["number"][2:]), {})
                for require in version.findall("require"):
                    rows = [] if require.get("depends") else require.findall("feature")
                    names |= dict.fromkeys(row.attrib["name"] for row in rows)
        yield from ((minor, tuple(names)) for minor, names in found.items())
