"""Works out, for each pointer into lowered memory, where in its view it points."""

import math
from typing import NamedTuple

from ..._reflect.uses import block_name, member_name
from ..._spirv.builder import Builder
from ..._spirv.constants import signed
from ..._spirv.ir import ACCESS_CHAINS, STRIDING_CHAINS, Instruction, opname
from ..._spirv.layout import Layout, Placed
from ..._spirv.types import ARRAYS
from ..._tables.spirv import Decoration, Op, StorageClass
from ..obstacle import Obstacle
from .packing import Packing, Size
from .views import AddressView, DescriptorIndex, SharedView, View

PASSING = (Op.Phi, Op.Select, Op.FunctionParameter, Op.FunctionCall, Op.Function)
"""A pointer that one of these defines becomes an offset."""
DERIVING = frozenset({*ACCESS_CHAINS, Op.CopyObject})
MAX_STEPS = 8
_MAX_SPELLED = 400  # Characters of a path in a message.


class Step(NamedTuple):
    """An index that is not a constant, times a stride."""

    id: int
    stride: Size


class AccessPath(NamedTuple):
    """The position is `base`, plus the steps, plus `constant`."""

    view: View
    placed: Placed
    base: int = 0
    """The id of a pointer that is an address or an offset when the shader runs, or 0."""
    base_alignment: int = 4
    """1, 2 or 4: what the base's position is known to be a multiple of."""
    steps: tuple[Step, ...] = ()
    constant: int = 0
    descriptor: DescriptorIndex = DescriptorIndex()
    choices: tuple[tuple[Step, int], ...] = ()
    """Steps that are taken by selecting among loaded words, each with the number of those."""

    @property
    def alignment(self) -> int:
        """What the position is a multiple of, whatever the indices are."""
        strides = (step.stride.fixed for step in self.steps)
        return math.gcd(self.base_alignment, self.constant, *strides)

    def emit_start(self) -> int:
        """The position without `constant`, or 0 for the start of the view."""
        view, code = self.view, self.view.code
        position = view.start(self.base) if self.base else 0
        for index, stride in self.steps:
            if stride.scale:
                index = code.emit(Op.IMul, code.uint, view.index_as_word(index), stride.scale)
            position = view.advance(position, index, stride.fixed)
        return position


class AccessPaths:
    def __init__(
        self, code: Builder, layout: Layout, packing: Packing, views: dict[int, View]
    ) -> None:
        """`views` goes by the id of a variable, or of a buffer reference's pointer type."""
        self._code, self._module, self._layout, self._packing = code, code.module, layout, packing
        self._views, self._defuse = views, code.module.defuse
        self.of: dict[int, AccessPath] = {}
        self.bases: set[int] = set()
        """The chains that others start from, which must exist when the shader runs."""
        addresses = {id for id, view in views.items() if isinstance(view, AddressView)}
        for id in views.keys() - addresses:
            self.of[id] = AccessPath(views[id], Placed(self._module.variables[id].type))
        for inst in self._defuse.values_of(addresses):
            view = views[inst.type]
            self.of[inst.id] = AccessPath(view, Placed(view.holders[0].type), inst.id, 1)
        roots = self._defuse.roots
        pointers = {id for id, found in roots.items() if not views.keys().isdisjoint(found)}
        for inst in self._defuse.code:
            if inst.op in DERIVING and inst.pointer in self.of:
                self.of[inst.id] = self._derive(inst)
            elif inst.id in pointers:
                self.of[inst.id] = self._passed(inst, roots[inst.id])

    def is_offset(self, id: int) -> bool:
        """Whether the pointer is a 32-bit offset, if it exists when the shader runs."""
        return id in self.of and not isinstance(self.of[id].view, AddressView)

    def obstacle(
        self, pointer: int, inst: Instruction, why: str, remedy: str, member: str = ""
    ) -> Obstacle:
        cause = f"{opname(inst.op)} on {self._spelled(pointer)}{member} {why}"
        return Obstacle(self.of[pointer].view.features, cause, remedy, inst)

    def _spelled(self, pointer: int) -> str:
        module, spelled, definitions = self._module, "", self._defuse.definitions
        while len(spelled) < _MAX_SPELLED:
            chain = definitions[pointer]
            if chain.op not in ACCESS_CHAINS or chain.pointer not in self.of:
                break
            pointer, *indices = chain.operands
            type, steps = self.of[pointer].placed.type, ""
            for index in indices[1:] if chain.op in STRIDING_CHAINS else indices:
                part = 0
                if type.op == Op.TypeStruct:
                    part = self._code.constants.fixed(index) or 0
                    steps += f".{member_name(module, type, part)}"
                elif type.op in ARRAYS:
                    steps += "[]"
                type = type.parts[part]
            spelled = steps + spelled
        holders = self.of[pointer].view.holders
        holder = next((holder for holder in holders if holder.id == pointer), holders[0])
        return block_name(module, holder) + spelled

    def _passed(self, inst: Instruction, roots: frozenset[int]) -> AccessPath:
        views = {self._views.get(id) for id in roots}
        first = min(id for id in roots if id in self._views)
        view = self._views[first]
        remedy = "Use an index instead, or inline functions with spirv-opt -O."
        if inst.op not in PASSING:
            raise self.obstacle(first, inst, "makes a pointer that cannot be followed", remedy)
        if len(views) > 1 or view.rank:
            why = "makes a pointer that may lead into another buffer"
            raise self.obstacle(first, inst, why, remedy)
        pointee = self._module.pointee(self._module.types[inst.type])
        return AccessPath(view, Placed(pointee), inst.id, self._packing.alignment(pointee))

    def _derive(self, inst: Instruction) -> AccessPath:
        base, *indices = inst.operands
        module, path = self._module, self.of[base]
        if len(path.steps) > MAX_STEPS and not path.choices:  # It keeps a run of chains linear.
            self.bases.add(base)
            path = path._replace(base=base, base_alignment=path.alignment, steps=(), constant=0)
        if any(self._code.type_of(index).op != Op.TypeInt for index in indices):
            raise self._code.invalid(inst, "an index that is no integer")
        if inst.op in STRIDING_CHAINS:
            path = self._advanced(path, path.placed, indices.pop(0), self.stride_of(base, inst))
        for index in indices:
            path = self._into(inst, path, index)
        is_marked = path.view.rank and any(
            Decoration.NonUniform in module.decorated(id) for id in (inst.id, *indices)
        )
        if is_marked and not (
            path.descriptor.indices and path.descriptor.is_one_buffer(self._code)
        ):
            path = path._replace(descriptor=path.descriptor._replace(non_uniform=True))
        if module.types[inst.type].pointee != path.placed.type.id:
            raise self._code.invalid(inst, "the wrong result type")
        return path

    def stride_of(self, pointer: int, inst: Instruction) -> Size:
        """How far apart the objects are that it steps over."""
        path = self.of[pointer]
        if isinstance(path.view, SharedView):
            return self._packing.size(path.placed.type)
        pointer_type = self._defuse.definitions[pointer].type
        stride = self._module.decorated(pointer_type).get(Decoration.ArrayStride)
        if not stride or len(path.descriptor.indices) < path.view.rank:
            raise self.obstacle(pointer, inst, "has no stride", "Index an array instead.")
        return Size(stride)

    def _into(self, inst: Instruction, path: AccessPath, index: int) -> AccessPath:
        type = path.placed.type
        if type.op == Op.TypeStruct:
            member = self._code.constants.fixed(index)
            if member is not None and member < len(type.parts):
                return self._into_member(path, member)
        elif type.parts:
            return self._into_element(path, index)
        raise self._code.invalid(inst, "an index that leads nowhere")

    def _into_member(self, path: AccessPath, index: int) -> AccessPath:
        struct = path.placed.type
        if isinstance(path.view, SharedView):
            start = self._packing.offsets(struct)[index]
            return self._advanced(path, Placed(struct.parts[index]), self._code.number(1), start)
        offset, member = self._layout.members(struct)[index]
        return path._replace(placed=member, constant=path.constant + offset)

    def _into_element(self, path: AccessPath, index: int) -> AccessPath:
        view, type = path.view, path.placed.type
        if isinstance(view, SharedView):
            (part,) = type.parts
            return self._advanced(path, Placed(part), index, self._packing.size(part))
        stride, element = self._layout.element(path.placed)
        if len(path.descriptor.indices) < view.rank:
            descriptor = path.descriptor._replace(indices=(*path.descriptor.indices, index))
            return path._replace(placed=element, descriptor=descriptor)
        is_pushed_lane = view.storage == StorageClass.PushConstant and type.op not in ARRAYS
        if is_pushed_lane and self._code.constants.fixed(index) is None:
            # An array of push constants may be indexed only uniformly. A vector has no such rule.
            choice = Step(index, Size(stride)), type.count
            return path._replace(placed=element, choices=(*path.choices, choice))
        return self._advanced(path, element, index, Size(stride))

    def _advanced(self, path: AccessPath, to: Placed, index: int, stride: Size) -> AccessPath:
        fixed = self._code.constants.fixed(index)
        if fixed is None or stride.scale:
            return path._replace(placed=to, steps=(*path.steps, Step(index, stride)))
        count = signed(fixed, self._code.type_of(index).width)
        return path._replace(placed=to, constant=path.constant + count * stride.fixed)
