"""Where a module keeps 8-bit data, and which feature each place needs."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from .._spirv.ir import names_of
from .._spirv.module import Module, Variable
from .._spirv.types import ARRAYS, INT8, OF_WIDTH, Type
from .._tables.spirv import Decoration, Op, StorageClass
from .._vulkan.feature import BY_NAME, NONE, Feature
from .narrow import ACCESS

# Types that fan out have more paths than could be listed. Past these, a block gets just one.
MAX_USES_IN_BLOCK = 256
MAX_USES = 4096


class Use(NamedTuple):
    """One 8-bit member, and the feature that it needs."""

    block: str
    member: str
    """The path within the block, such as "blocks[].scale". Stripped members go by index."""
    storage_class: str
    feature: Feature

    def __str__(self) -> str:
        is_named = self.member and not self.member.startswith("[")
        return f"{self.block}.{self.member}" if is_named else self.block + self.member


def holders(module: Module) -> list[Variable]:
    """The variables that hold 8-bit data, and the pointer types that refer to some by address."""
    found = [each for each in module.variables.values() if each.type.narrow & OF_WIDTH[8]]
    references = [each for each in module.references() if each.type.narrow & OF_WIDTH[8]]
    blocks = [each for each in references if Decoration.Block in module.decorated(each.type.id)]
    return found + (blocks or references)


def _feature_for(module: Module, holder: Variable) -> Feature:
    if holder.storage in ACCESS:
        return BY_NAME[ACCESS[holder.storage][8]]
    if holder.storage == StorageClass.Workgroup and module.is_block(holder):
        return NONE  # It has a feature of its own, which is not one of the four.
    return Feature.SHADER_INT8 if holder.type.narrow & INT8 else NONE


def block_name(module: Module, holder: Variable) -> str:
    own = module.name_of(holder.type.without_arrays().id) if holder.storage in ACCESS else ""
    if name := own or module.name_of(holder.id):
        return name
    found = module.decorated(holder.id)
    if Decoration.Binding not in found:
        return f"%{holder.id}"
    return f"(set {found.get(Decoration.DescriptorSet, 0)}, binding {found[Decoration.Binding]})"


def member_name(module: Module, struct: Type, index: int) -> str:
    return module.name_of((struct.id, index))[:200] or str(index)


def list_uses(module: Module) -> tuple[Use, ...]:
    steps: dict[int, list[tuple[str, Type]]] = {}

    def paths(type: Type) -> Iterator[str]:
        if type.op in ARRAYS:
            yield from ("[]" + path for path in paths(type.parts[0]))
        elif type.op != Op.TypeStruct:
            yield ""
        else:
            if type.id not in steps:
                held = (each for each in enumerate(type.parts) if each[1].narrow & OF_WIDTH[8])
                steps[type.id] = [(member_name(module, type, index), part) for index, part in held]
            for name, part in steps[type.id]:
                for path in paths(part):
                    yield f".{name}{path}"

    uses: dict[Use, None] = {}
    listed = 0
    for holder in holders(module):
        if feature := _feature_for(module, holder):
            block = block_name(module, holder)
            storage = names_of(StorageClass).get(holder.storage, str(holder.storage))
            for path in islice(paths(holder.type), MAX_USES_IN_BLOCK if listed < MAX_USES else 1):
                uses[Use(block, path.removeprefix("."), storage, feature)] = None
                listed += 1
    return tuple(uses)
