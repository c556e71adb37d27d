"""The narrow features: which capability stands for each, and which of them a module needs."""

from collections.abc import Iterable
from itertools import chain

from .._spirv.ir import ACCESS_CHAINS, EXTENDED, ops_of_class
from .._spirv.module import Module, Variable
from .._spirv.types import HALF, INT8, INT16, OF_WIDTH
from .._tables.spirv import Capability, Op, StorageClass
from .._tables.vulkan import CAPABILITIES

DOT_PRODUCT = "shaderIntegerDotProduct"
BUFFER_ACCESS = {8: "storageBuffer8BitAccess", 16: "storageBuffer16BitAccess"}
UNIFORM_ACCESS = {8: "uniformAndStorageBuffer8BitAccess", 16: "uniformAndStorageBuffer16BitAccess"}
PUSH_ACCESS = {8: "storagePushConstant8", 16: "storagePushConstant16"}
SHARED_ACCESS = {width: f"workgroupMemoryExplicitLayout{width}BitAccess" for width in (8, 16)}
"""For blocks of shared memory. These are not among the narrow features."""
ARITHMETIC = {INT8: "shaderInt8", INT16: "shaderInt16", HALF: "shaderFloat16"}
"""By kind of number."""
ACCESS = {
    StorageClass.StorageBuffer: BUFFER_ACCESS,
    StorageClass.PhysicalStorageBuffer: BUFFER_ACCESS,
    StorageClass.ShaderRecordBufferKHR: BUFFER_ACCESS,
    StorageClass.Uniform: UNIFORM_ACCESS,  # With BufferBlock too: the validation layer demands it.
    StorageClass.PushConstant: PUSH_ACCESS,
}
"""By storage class, then by width."""
CAPABILITY = {
    BUFFER_ACCESS[8]: Capability.StorageBuffer8BitAccess,
    UNIFORM_ACCESS[8]: Capability.UniformAndStorageBuffer8BitAccess,
    PUSH_ACCESS[8]: Capability.StoragePushConstant8,
    ARITHMETIC[INT8]: Capability.Int8,
    BUFFER_ACCESS[16]: Capability.StorageBuffer16BitAccess,
    UNIFORM_ACCESS[16]: Capability.UniformAndStorageBuffer16BitAccess,
    PUSH_ACCESS[16]: Capability.StoragePushConstant16,
    ARITHMETIC[INT16]: Capability.Int16,
    ARITHMETIC[HALF]: Capability.Float16,
    DOT_PRODUCT: Capability.DotProduct,
}
NARROW = tuple(CAPABILITY)
_WIDTHS = {
    name: width
    for by_width in (BUFFER_ACCESS, UNIFORM_ACCESS, PUSH_ACCESS, SHARED_ACCESS)
    for width, name in by_width.items()
} | {ARITHMETIC[INT8]: 8, ARITHMETIC[INT16]: 16, ARITHMETIC[HALF]: 16}
STAGE_INTERFACE = (StorageClass.Input, StorageClass.Output)
# Any of these lets a module declare numbers of that width.
STORING = {
    8: {
        Capability.StorageBuffer8BitAccess,
        Capability.StoragePushConstant8,
        Capability.WorkgroupMemoryExplicitLayout8BitAccessKHR,
    },
    16: {
        Capability.StorageBuffer16BitAccess,
        Capability.StoragePushConstant16,
        Capability.StorageInputOutput16,
        Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR,
    },
}
_OLDER_WAYS = {INT16: "SPV_AMD_gpu_shader_int16", HALF: "SPV_AMD_gpu_shader_half_float"}
_LOADABLE = (Op.TypeInt, Op.TypeFloat, Op.TypeVector, Op.TypeMatrix)
_COMPUTING = (ops_of_class("Arithmetic", "Relational_and_Logical") - {Op.Select}) | EXTENDED
_COMPUTING |= {Op.Transpose, Op.GroupNonUniformAllEqual, Op.GroupNonUniformFAdd}
_COMPUTING |= {Op.GroupNonUniformFMul, Op.GroupNonUniformFMin, Op.GroupNonUniformFMax}
# All that the storage capabilities allow.
_STORAGE_ONLY = {Op.Load, Op.Store, Op.CopyObject, Op.UConvert, Op.SConvert, Op.FConvert}


def with_implied(capabilities: Iterable[int]) -> list[int]:
    found = list(dict.fromkeys(capabilities))
    for capability in found:
        found += (
            each for each in CAPABILITIES.get(capability, ("", (), ()))[1] if each not in found
        )
    return found


def features_of(capabilities: Iterable[int]) -> set[str]:
    """The narrow features that these need."""
    rows = (CAPABILITIES.get(each, ("", (), ())) for each in with_implied(capabilities))
    return {name for _, _, enablers in rows for name in enablers if name in CAPABILITY}


def in_order(features: Iterable[str]) -> tuple[str, ...]:
    """The narrow ones first."""
    given = set(features)
    return (*(name for name in NARROW if name in given), *sorted(given.difference(NARROW)))


def arithmetic_features(kinds: int) -> list[str]:
    return [name for kind, name in ARITHMETIC.items() if kind & kinds]


def widths_of(features: Iterable[str]) -> set[int]:
    """Of the numbers that these features are about."""
    return {_WIDTHS[name] for name in features if name in _WIDTHS}


def access_features(holder: Variable) -> set[str]:
    """The storage features that a variable or a buffer reference needs."""
    by_width = ACCESS.get(holder.storage, {})
    return {name for width, name in by_width.items() if holder.type.narrow & OF_WIDTH[width]}


def closed(features: set[str]) -> set[str]:
    """The uniform capability implies the storage one, so whatever requires it requires both."""
    return features | {BUFFER_ACCESS[w] for w, name in UNIFORM_ACCESS.items() if name in features}


def stored(module: Module) -> set[str]:
    """The storage features that the module's types need, whatever it declares."""
    return closed(
        {name for each in module.memory() if each.type.narrow for name in access_features(each)}
    )


def has_fixed_layout(module: Module, holder: Variable) -> bool:
    """Whether a storage capability can be enough for narrow data in it."""
    shared_block = holder.storage == StorageClass.Workgroup and module.is_block(holder)
    return shared_block or holder.storage in ACCESS or holder.storage in STAGE_INTERFACE


def shared_blocks(module: Module) -> list[Variable]:
    variables = module.variables.values()
    return [v for v in variables if v.storage == StorageClass.Workgroup and module.is_block(v)]


def shared_access_features(block: Variable) -> set[str]:
    return {name for width, name in SHARED_ACCESS.items() if block.type.narrow & OF_WIDTH[width]}


def has_half_arithmetic(module: Module) -> bool:
    """Whether it does more with halves than move and convert them."""
    binary = module.binary
    makers = list(binary.values_of({id for id, t in module.types.items() if t.narrow & HALF}))
    if makers and any(inst.operands[0] == Op.FConvert for inst in binary.find({Op.SpecConstantOp})):
        return True  # Only code that runs can round it.
    return any(
        inst.op in _COMPUTING and not module.is_debug_info(inst)
        for inst in chain(makers, binary.users({inst.id for inst in makers}))
    )


def computes_with(module: Module, kind: int) -> bool:
    """Whether numbers of that kind do anything but go to and from buffers and change width."""
    binary, types = module.binary, module.types
    holding = {id for id, type in types.items() if type.narrow & kind}
    if not holding:
        return False
    if any(
        v.type.id in holding and not has_fixed_layout(module, v) for v in module.variables.values()
    ):
        return True
    local = {
        id for id, t in types.items() if t.storage == StorageClass.Function and t.pointee in holding
    }
    values = set()
    for each in binary.values_of(holding | local):
        if each.op not in _STORAGE_ONLY or types[each.type].op not in _LOADABLE:
            return True
        values.add(each.id)
    if any(e.op not in _STORAGE_ONLY and not module.is_debug_info(e) for e in binary.users(values)):
        return True
    copied = (binary.value_types.get(each.operands[0]) for each in binary.find({Op.CopyMemory}))
    return any(type in types and types[type].pointee in holding for type in copied if type)


def handles_addresses_of(module: Module, kind: int) -> bool:
    """Whether it keeps, casts or passes on bare pointers to such numbers, as Slang does.

    spirv-val counts that as arithmetic, unless the pointer's type was declared forward.
    """
    bare = {each.id for each in module.references() if each.type.narrow & kind}
    bare -= module.forward_pointers
    if not bare:
        return False
    held = (
        id for type in module.types.values() for id in (type.pointee, *(p.id for p in type.parts))
    )
    makers = list(module.binary.values_of(bare))
    if not bare.isdisjoint(held) or any(inst.op not in ACCESS_CHAINS for inst in makers):
        return True
    users = module.binary.users({inst.id for inst in makers})
    return any(inst.op in (Op.Bitcast, Op.ConvertPtrToU) for inst in users)


def undeclared_kinds(module: Module) -> int:
    """The kinds of narrow number that the module uses more than its capabilities allow."""
    found = only_stored = 0
    capabilities = set(with_implied(module.capabilities))
    present = {type.narrow for type in module.types.values() if not type.parts}
    for kind in (INT8, INT16, HALF):
        allowed = CAPABILITY[ARITHMETIC[kind]] in capabilities
        if kind in present and not allowed and _OLDER_WAYS.get(kind) not in module.extensions:
            if capabilities & STORING[8 if kind & OF_WIDTH[8] else 16]:
                only_stored |= kind
            else:
                found |= kind
    if computes_with(module, only_stored):  # Seldom, so all kinds are asked about at once first.
        found |= sum(kind for kind in ARITHMETIC if computes_with(module, kind & only_stored))
    return found
