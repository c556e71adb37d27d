"""What an entry point takes from the host: descriptors, push constants and a workgroup size."""

import enum
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._spirv.constants import Constants
from .._spirv.defuse import DefUse
from .._spirv.ir import ACCESS_CHAINS
from .._spirv.layout import Layout, Placed
from .._spirv.module import EntryPoint, Module, Variable
from .._spirv.types import NUMBERS, POINTERS, Type
from .._tables.spirv import BuiltIn, Decoration, Dim, ExecutionMode, Op, StorageClass
from . import markers

Slot = tuple[int, int]
"""A set and a binding."""
# These cannot write through a pointer. Those that pass it on are followed by DefUse.roots.
_NOT_WRITING = {Op.Load, Op.AtomicLoad, Op.ArrayLength, Op.UntypedArrayLengthKHR, *ACCESS_CHAINS}
_NOT_WRITING |= {Op.Phi, Op.Select, Op.CopyObject, Op.FunctionCall, Op.ReturnValue}
_NOT_WRITING |= {Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff, Op.CooperativeMatrixLoadKHR}
_STORAGE_IMAGE = 2  # OpTypeImage's Sampled operand.


class Descriptor(enum.Enum):
    """Named as in Vulkan's features."""

    UniformBuffer = enum.auto()
    StorageBuffer = enum.auto()
    Sampler = enum.auto()
    SampledImage = enum.auto()
    CombinedImageSampler = enum.auto()
    StorageImage = enum.auto()
    UniformTexelBuffer = enum.auto()
    StorageTexelBuffer = enum.auto()
    InputAttachment = enum.auto()


def descriptor(module: Module, variable: Variable) -> Descriptor | None:
    if variable.storage in (StorageClass.Uniform, StorageClass.StorageBuffer):
        is_storage = module.is_storage_buffer(variable)
        return Descriptor.StorageBuffer if is_storage else Descriptor.UniformBuffer
    type = variable.type.without_arrays()
    if type.op == Op.TypeSampler:
        return Descriptor.Sampler
    image = module.types.get(type.operands[0]) if type.op == Op.TypeSampledImage else type
    if not image or image.op != Op.TypeImage:
        return None
    _, dim, _, _, _, sampled, *_ = image.operands
    if dim == Dim.SubpassData:
        return Descriptor.InputAttachment
    if sampled == _STORAGE_IMAGE:
        return Descriptor.StorageTexelBuffer if dim == Dim.Buffer else Descriptor.StorageImage
    if dim == Dim.Buffer:
        return Descriptor.UniformTexelBuffer
    return Descriptor.SampledImage if image is type else Descriptor.CombinedImageSampler


def slot(module: Module, variable: Variable) -> Slot | None:
    found = module.decorated(variable.id)
    if Decoration.Binding not in found:
        return None
    return found.get(Decoration.DescriptorSet, 0), found[Decoration.Binding]


def used_variables(module: Module, entry: EntryPoint) -> list[Variable]:
    """Those that Vulkan calls statically used."""
    ids = set[int]().union(*map(module.binary.operands_in, module.reachable(entry.function)))
    return [each for id, each in module.variables.items() if id in ids]


class Access(NamedTuple):
    """The ids of the variables that some function may write, and may ask the length of."""

    written: set[int]
    measured: set[int]


def access(module: Module, defuse: DefUse, functions: Iterable[int]) -> Access:
    found, roots = Access(set(), set()), defuse.roots
    for each in (each for id in functions for each in defuse.bodies[id]):
        pointers = [id for id in each.ids() if id in roots]
        if each.op in (Op.ArrayLength, Op.UntypedArrayLengthKHR):
            if module.name_of(each.id) != markers.BOUNDS_CHECK:
                found.measured.update(*(roots[id] for id in pointers))
        elif pointers and each.op not in _NOT_WRITING and not module.is_debug_info(each):
            targets = each.operands[:1] if each.op in (Op.Store, Op.CopyMemory) else pointers
            found.written.update(*(roots.get(id, ()) for id in targets))
    return found


def least_size(layout: Layout, block: Type) -> int:
    """How many bytes the host must supply."""
    size, original = layout.size(Placed(block)), markers.original_size(layout.module, block)
    return size if original is None else max(original, size - 15)


def contents(module: Module, block: Type) -> set[str]:
    """The number types that a block holds, or held before lowering. Empty if that is not known."""
    if markers.original_size(module, block) is not None:
        return markers.original_contents(module, block)
    leaves = (type for type in block.within() if type.op in (*NUMBERS, *POINTERS))
    return set(map(str, leaves))


class Number(NamedTuple):
    offset: int
    size: int
    type: str


def numbers(layout: Layout, placed: Placed, offset: int = 0) -> Iterator[Number]:
    """Each one in a small block. A lowered block has none."""
    type = placed.type
    if type.op == Op.TypeStruct:
        if markers.original_size(layout.module, type) is None:
            for start, member in layout.members(type):
                yield from numbers(layout, member, offset + start)
    elif type.parts:
        stride, element = layout.element(placed)
        for index in range(layout.count(type) if stride else 0):
            yield from numbers(layout, element, offset + index * stride)
    else:
        yield Number(offset, layout.size(placed), str(type))


def workgroup_size_ids(module: Module, entry: EntryPoint) -> tuple[int, ...]:
    """The id of a vector, or of three scalars. Empty if the size is given as literals."""
    for id, found in module.decorations.items():
        if found.get(Decoration.BuiltIn) == BuiltIn.WorkgroupSize and id in module.constants:
            return (module.constants[id].id,)
    return next(iter(module.mode(entry, ExecutionMode.LocalSizeId)), ())


def workgroup_size(module: Module, constants: Constants, entry: EntryPoint) -> list[int | None]:
    """None stands for a side that cannot be worked out. The list is empty if there is no size."""
    ids = workgroup_size_ids(module, entry)
    if len(ids) == 1:
        sides = constants.folded(ids[0])
        return (
            [s if isinstance(s, int) else None for s in sides]
            if isinstance(sides, tuple)
            else [None] * 3
        )
    return list(
        map(constants.value, ids)
        if ids
        else next(iter(module.mode(entry, ExecutionMode.LocalSize)), ())
    )
