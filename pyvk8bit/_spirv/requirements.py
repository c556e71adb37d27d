"""Everything that a module asks of a device."""

from collections.abc import Iterator

from .._facts import FORBIDDEN, brought_by, version_of
from .._feature import BY_NAME, INT8, NONE, SB, UB, Feature, names
from .._needs import Need
from .._tables.spirv import Capability, ExecutionMode, ExecutionModel, Op, StorageClass
from .._tables.vulkan import CAPABILITIES, SPIRV_EXTENSIONS
from .layout import Layout, Placed
from .module import Module, Type
from .uses import (
    BY_CLASS,
    does_more_than_store,
    holders,
    is_block,
    needed_by_types,
)

# By SPIR-V's minor version. The specification has this in prose only.
_VERSIONS: list[Need] = [
    ("VK_VERSION_1_0",),
    *[("VK_VERSION_1_1",)] * 3,
    ("VK_VERSION_1_2", "VK_KHR_spirv_1_4"),
    ("VK_VERSION_1_2",),
    ("VK_VERSION_1_3",),
]
_STORES = {
    ExecutionModel.Fragment: "fragmentStoresAndAtomics",
    **dict.fromkeys(range(ExecutionModel.Fragment), "vertexPipelineStoresAndAtomics"),
}
# As with bytes, modules declare less than the validation layer demands for their 16-bit data.
_HALVES = {
    **{storage: "storageBuffer16BitAccess" for storage in BY_CLASS if BY_CLASS[storage] == SB},
    StorageClass.Uniform: "uniformAndStorageBuffer16BitAccess",
    StorageClass.PushConstant: "storagePushConstant16",
    StorageClass.Input: "storageInputOutput16",
    StorageClass.Output: "storageInputOutput16",
}


def with_implied(capabilities: list[int]) -> list[int]:
    found = dict.fromkeys(capabilities)
    pending = list(found)
    for capability in pending:
        for implied in CAPABILITIES.get(capability, ("", (), ()))[1]:
            if implied not in found:
                found[implied] = None
                pending.append(implied)
    return pending


def features_of(capabilities: list[int]) -> Feature:
    found = NONE
    for capability in capabilities:
        for name in CAPABILITIES.get(capability, ("", (), ()))[2]:
            found |= BY_NAME.get(name, NONE)
    return found


def closed(features: Feature) -> Feature:
    """The uniform capability implies the storage one, so whatever requires it requires both."""
    return features | SB if UB in features else features


def declared(module: Module) -> Feature:
    return features_of(with_implied(module.capabilities))


def required(module: Module) -> Feature:
    return closed(declared(module) | needed_by_types(module))


def unused(module: Module) -> Feature:
    """The features whose capabilities could be dropped."""
    if Capability.UntypedPointersKHR in module.capabilities:
        return NONE  # The width of each access decides, and types do not show it.
    found = features_of(module.capabilities) & ~closed(needed_by_types(module))
    return found & ~INT8 if INT8 in found and needs_int8(module) else found


def implies_int8(module: Module) -> bool:
    others = [each for each in module.capabilities if each != Capability.Int8]
    return Capability.Int8 in with_implied(others)


def needs_int8(module: Module) -> bool:
    return INT8 in needed_by_types(module) or implies_int8(module) or does_more_than_store(module)


def other_needs(module: Module, features: Feature) -> list[Need]:
    """What it needs besides `features`, without what is bound to come with the rest."""
    minor = module.version[1]
    version = _VERSIONS[minor] if minor < len(_VERSIONS) else (f"SPIR-V 1.{minor}",)
    needs = [*_declared_needs(module), *_undeclared_needs(module), version]
    floor = version_of(version[0]) if len(version) == 1 else (1, 1)
    certain = brought_by([*names(features), *(need[0] for need in needs)])

    def is_implied(name: str) -> bool:
        asked = version_of(name)
        return name in BY_NAME or name in certain or bool(asked and floor and asked <= floor)

    kept = [need for need in needs if not any(map(is_implied, need))]
    return list(dict.fromkeys(kept + ([version] if minor else [])))


def _declared_needs(module: Module) -> Iterator[Need]:
    explicit = set(module.capabilities)
    for capability in with_implied(module.capabilities):
        name, _, enablers = CAPABILITIES.get(capability, (str(capability), (), ()))
        if enablers or capability in explicit:
            yield _versions_last(enablers) or (f"SPIR-V capability {name}",)
    for extension in module.extensions:
        yield _versions_last(SPIRV_EXTENSIONS.get(extension, ())) or (
            f"SPIR-V extension {extension}",
        )


def _versions_last(enablers: Need) -> Need:
    return tuple(sorted(enablers, key=lambda name: version_of(name) is not None))


def _undeclared_needs(module: Module) -> Iterator[Need]:
    """Features that Vulkan demands for a construct, with no capability to announce it."""
    for holder in holders(module):
        if holder.storage in (StorageClass.Input, StorageClass.Output):
            yield (FORBIDDEN,)
        elif holder.storage == StorageClass.Workgroup and is_block(module, holder):
            yield ("workgroupMemoryExplicitLayout8BitAccess",)
    for each in module.memory:
        if each.type.halves and each.storage in _HALVES:
            yield (_HALVES[each.storage],)
    if any(mode == ExecutionMode.LocalSizeId for _, mode in module.modes):
        yield ("maintenance4",)
    variables = module.variables.values()
    if any(each.storage == StorageClass.Workgroup and each.initialized for each in variables):
        yield ("shaderZeroInitializeWorkgroupMemory",)
    if stages := [_STORES[each.model] for each in module.entry_points if each.model in _STORES]:
        buffers = {each.type: each for each in variables if module.is_storage_buffer(each)}
        if not all(map(module.is_read_only, buffers.values())):
            yield from ((name,) for name in stages)
    yield from _subgroup_needs(module)
    yield from _layout_needs(module)


def _subgroup_needs(module: Module) -> Iterator[Need]:
    def is_extended(type: Type) -> bool:
        scalar = (type.parts or [type])[0]
        if scalar.op == Op.TypeInt:
            return scalar.operands[0] != 32
        return scalar.op == Op.TypeFloat and scalar.operands[0] < 32

    words, types, compared = module.words, set[int](), set()
    for at in module.find(b"g"):
        op = words[at] & 0xFFFF
        types.add(words[at + 1])
        if op == Op.GroupNonUniformAllEqual:  # Its result is a bool.
            compared.add(words[at + 4])
        elif op == Op.GroupNonUniformBroadcast and words[at + 5] not in module.constants:
            yield ("subgroupBroadcastDynamicId",)
        elif op == Op.GroupNonUniformRotateKHR and words[at] >> 16 == 7:
            yield ("shaderSubgroupRotateClustered",)
    if compared:
        types.update(words[at - 1] for at in module.occurrences("R", compared))
    if any(is_extended(module.types[id]) for id in types & module.types.keys()):
        yield ("shaderSubgroupExtendedTypes",)


def _layout_needs(module: Module) -> Iterator[Need]:
    layout = Layout(module)
    for each in module.memory:
        shared = each.storage == StorageClass.Workgroup and is_block(module, each)
        block = Placed(each.type.without_arrays())
        if not (shared or each.storage in BY_CLASS) or block.type.op != Op.TypeStruct:
            continue
        std140 = each.storage == StorageClass.Uniform and not module.is_storage_buffer(each)
        if not layout.fits(block, std140=std140, relaxed=True):
            if shared:
                yield ("workgroupMemoryExplicitLayoutScalarBlockLayout",)
            elif std140 and layout.fits(block, std140=False, relaxed=True):
                yield ("uniformBufferStandardLayout", "scalarBlockLayout")
            else:
                yield ("scalarBlockLayout",)
        elif module.version == (1, 0) and not layout.fits(block, std140=std140, relaxed=False):
            yield ("VK_KHR_relaxed_block_layout", "VK_VERSION_1_1", "scalarBlockLayout")
