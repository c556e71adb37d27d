"""Where a module keeps 8-bit data, and which feature each place needs."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .._feature import INT8, NONE, PC, SB, UB, Feature
from .._tables.spirv import Decoration, Op, StorageClass
from .module import ARRAYS, INTEGERS, Module, Type, Variable

# Types that fan out have more paths than could be listed. Past these, a block gets just one.
MAX_USES_IN_BLOCK = 256
MAX_USES = 4096

CLASS_NAMES = {number: name for name, number in vars(StorageClass).items() if type(number) is int}
BY_CLASS = {
    StorageClass.StorageBuffer: SB,
    StorageClass.PhysicalStorageBuffer: SB,
    StorageClass.ShaderRecordBufferKHR: SB,
    StorageClass.Uniform: UB,  # With BufferBlock too: the validation layer demands it.
    StorageClass.PushConstant: PC,
}
# All that the storage capabilities allow without Int8.
_STORAGE_ONLY = {Op.Load, Op.Store, Op.CopyObject, Op.UConvert, Op.SConvert}


class Use(NamedTuple):
    """One 8-bit member, and the feature that it needs."""

    block: str
    member: str
    """The path within the block, such as "blocks[].scale". Stripped members go by index."""
    storage_class: str
    feature: Feature

    def __str__(self) -> str:
        return (
            f"{self.block}.{self.member}"
            if self.member[:1] not in "["
            else self.block + self.member
        )


def holders(module: Module) -> list[Variable]:
    """The variables that hold 8-bit data, and the pointer types that refer to some by address."""
    found = [variable for variable in module.variables.values() if variable.type.bytes]
    references = [reference for reference in module.references if reference.type.bytes]
    blocks = [each for each in references if Decoration.Block in module.decorated(each.type.id)]
    return found + (blocks or references)


def byte_types(module: Module) -> set[int]:
    """The types that hold 8-bit data, and the pointers to them."""
    return {
        id
        for id, type in module.types.items()
        if (module.pointee(type) if type.op == Op.TypePointer else type).bytes
    }


def is_block(module: Module, variable: Variable) -> bool:
    return Decoration.Block in module.decorated(variable.type.without_arrays().id)


def feature_for(module: Module, holder: Variable) -> Feature:
    if holder.storage in BY_CLASS:
        return BY_CLASS[holder.storage]
    if holder.storage == StorageClass.Workgroup and is_block(module, holder):
        return NONE  # It has a feature of its own, which is not one of the four.
    return INT8 if holder.type.bytes & INTEGERS else NONE


def needed_by_types(module: Module) -> Feature:
    needed = NONE
    for holder in holders(module):
        needed |= feature_for(module, holder)
    for type in module.types.values():
        is_local = type.op == Op.TypePointer and type.operands[0] == StorageClass.Function
        if is_local and module.pointee(type).bytes & INTEGERS:
            return needed | INT8
    return needed


def does_more_than_store(module: Module) -> bool:
    """Whether 8-bit integers do anything but go to and from buffers and change width."""
    types = {id for id, type in module.types.items() if type.bytes & INTEGERS}
    if not types:
        return False
    words, values = module.words, set()
    for at in module.occurrences("T", types):
        if words[at - 1] & 0xFFFF not in _STORAGE_ONLY or module.types[words[at]].op in (
            Op.TypeStruct,
            *ARRAYS,
        ):
            return True
        values.add(words[at + 1])
    return any(
        at > module.body and words[module.start_of(at)] & 0xFFFF not in _STORAGE_ONLY
        for at in module.occurrences("I", values)
    )


def block_name(module: Module, holder: Variable) -> str:
    block = holder.type.without_arrays()
    own = module.name_of(block.id) if holder.storage in BY_CLASS else ""
    if name := own or module.name_of(holder.id):
        return name
    found = module.decorated(holder.id)
    if Decoration.Binding in found:
        return (
            f"(set {found.get(Decoration.DescriptorSet, 0)}, binding {found[Decoration.Binding]})"
        )
    return f"%{holder.id}"


def member_name(module: Module, struct: Type, index: int) -> str:
    return module.name_of(struct.id, index)[:200] or str(index)


def list_uses(module: Module) -> tuple[Use, ...]:
    steps: dict[int, list[tuple[str, Type]]] = {}

    def paths(type: Type) -> Iterator[str]:
        if type.op in ARRAYS:
            yield from ("[]" + path for path in paths(type.parts[0]))
        elif type.op != Op.TypeStruct:
            yield ""
        else:
            if type.id not in steps:
                held = ((index, part) for index, part in enumerate(type.parts) if part.bytes)
                steps[type.id] = [(member_name(module, type, index), part) for index, part in held]
            for name, part in steps[type.id]:
                for path in paths(part):
                    yield f".{name}{path}"

    uses: dict[Use, None] = {}
    listed = 0
    for holder in holders(module):
        if feature := feature_for(module, holder):
            block = block_name(module, holder)
            storage = CLASS_NAMES.get(holder.storage, str(holder.storage))
            for path in islice(paths(holder.type), MAX_USES_IN_BLOCK if listed < MAX_USES else 1):
                uses[Use(block, path.removeprefix("."), storage, feature)] = None
                listed += 1
    return tuple(uses)
