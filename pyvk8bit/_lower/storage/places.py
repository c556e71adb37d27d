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
from .views import AddressView, Descriptor, SharedView, View

PASSING = (Op.Phi, Op.Select, Op.FunctionParameter, Op.FunctionCall, Op.Function)
"""A pointer that one of these defines becomes an offset."""
MAX_STEPS = 8


class Step(NamedTuple):
    """An index that is not a constant, times a stride."""

    id: int
    stride: Size


class Place(NamedTuple):
    """The position is `base`, plus the steps, plus `constant`."""

    view: View
    placed: Placed
    base: int = 0
    """The id of a pointer that is an address or an offset when the shader runs, or 0."""
    alignment: int = 4
    """1, 2 or 4: what the base's position is known to be a multiple of."""
    steps: tuple[Step, ...] = ()
    constant: int = 0
    descriptor: Descriptor = Descriptor()
    choices: tuple[tuple[Step, int], ...] = ()
    """Steps that are taken by selecting among loaded words, each with the number of those."""


class Places:
    def __init__(
        self, code: Builder, layout: Layout, packing: Packing, views: dict[int, View]
    ) -> None:
        """`views` goes by the id of a variable, or of a buffer reference's pointer type."""
        self._code, self._module, self._layout, self._packing = code, code.module, layout, packing
        self._views, self._defuse = views, code.defuse
        self.of: dict[int, Place] = {}
        self.bases: set[int] = set()
        """The chains that others start from, which must exist when the shader runs."""
        for id, view in views.items():
            if not isinstance(view, AddressView):
                self.of[id] = Place(view, Placed(self._module.variables[id].type))
        roots = self._defuse.roots
        pointers = {id for id, found in roots.items() if not found.isdisjoint(views)}
        addresses = {id for id, view in views.items() if isinstance(view, AddressView)}
        for each in self._defuse.values_of(addresses):
            self.of[each.id] = Place(
                views[each.type], Placed(views[each.type].holders[0].type), each.id, 1
            )
        for each in (
            self._defuse.code if addresses else (e for e in self._defuse.code if e.id in pointers)
        ):
            if (each.op in ACCESS_CHAINS or each.op == Op.CopyObject) and each.operands[
                0
            ] in self.of:
                self.of[each.id] = self._derive(each)
            elif each.id in pointers:
                self.of[each.id] = self._passed(each, roots[each.id])

    def obstacle(
        self, pointer: int, each: Instruction, why: str, remedy: str, member: str = ""
    ) -> Obstacle:
        cause = f"{opname(each.op)} on {self._path(pointer)}{member} {why}"
        return Obstacle(self.of[pointer].view.features, cause, remedy, each)

    def _path(self, pointer: int) -> str:
        module, path, definitions = self._module, "", self._defuse.definitions
        while (
            (each := definitions[pointer]).op in ACCESS_CHAINS
            and each.operands[0] in self.of
            and len(path) < 400
        ):
            pointer, *indices = each.operands
            type, steps = self.of[pointer].placed.type, ""
            for index in indices[each.op in STRIDING_CHAINS :]:
                at = self._code.constants.fixed(index) or 0 if type.op == Op.TypeStruct else 0
                steps += (
                    f".{member_name(module, type, at)}"
                    if type.op == Op.TypeStruct
                    else "[]" * (type.op in ARRAYS)
                )
                type = type.parts[at]
            path = steps + path
        view = self.of[pointer].view
        return (
            block_name(module, next((v for v in view.holders if v.id == pointer), view.holders[0]))
            + path
        )

    def _passed(self, each: Instruction, roots: frozenset[int]) -> Place:
        views = {self._views.get(id) for id in roots}
        first = min(roots & self._views.keys())
        view = self._views[first]
        remedy = "Use an index instead, or inline functions with spirv-opt -O."
        if each.op not in PASSING:
            raise self.obstacle(first, each, "makes a pointer that cannot be followed", remedy)
        if len(views) > 1 or view.rank:
            raise self.obstacle(
                first, each, "makes a pointer that may lead into another buffer", remedy
            )
        pointee = self._module.pointee(self._module.types[each.type])
        return Place(view, Placed(pointee), each.id, self._packing.alignment(pointee))

    def _derive(self, each: Instruction) -> Place:
        base, *indices = each.operands
        module, place = self._module, self.of[base]
        if (
            len(place.steps) > MAX_STEPS and not place.choices
        ):  # This keeps a long run of chains linear.
            self.bases.add(base)
            alignment = math.gcd(
                place.alignment, place.constant, *(s.stride.fixed for s in place.steps)
            )
            place = place._replace(base=base, alignment=alignment, steps=(), constant=0)
        if place.view.rank and any(
            Decoration.NonUniform in module.decorated(id) for id in (each.id, *indices)
        ):
            place = place._replace(descriptor=place.descriptor._replace(non_uniform=True))
        if any(self._code.type_of(index).op != Op.TypeInt for index in indices):
            raise self._code.invalid(each, "an index that is no integer")
        if each.op in STRIDING_CHAINS:
            place = self._stride(place, indices.pop(0), self.stride_of(base, each))
        for index in indices:
            place = self._step(each, place, index)
        if module.types[each.type].pointee != place.placed.type.id:
            raise self._code.invalid(each, "the wrong result type")
        return place

    def stride_of(self, pointer: int, each: Instruction) -> Size:
        """How far apart the objects are that it steps over."""
        place = self.of[pointer]
        if isinstance(place.view, SharedView):
            return self._packing.size(place.placed.type)
        stride = self._module.decorated(self._defuse.definitions[pointer].type).get(
            Decoration.ArrayStride
        )
        if not stride or len(place.descriptor.indices) < place.view.rank:
            raise self.obstacle(pointer, each, "has no stride", "Index an array instead.")
        return Size(stride)

    def _step(self, each: Instruction, place: Place, index: int) -> Place:
        view, type, fixed = place.view, place.placed.type, self._code.constants.fixed(index)
        is_packed = isinstance(view, SharedView)
        if not type.parts or (
            type.op == Op.TypeStruct and (fixed is None or fixed >= len(type.parts))
        ):
            raise self._code.invalid(each, "an index that leads nowhere")
        if type.op == Op.TypeStruct and fixed is not None:
            offset, member = self._layout.members(type)[fixed]
            if is_packed:
                member = Placed(member.type)
                return self._stride(
                    place._replace(placed=member),
                    self._code.number(1),
                    self._packing.offsets(type)[fixed],
                )
            return place._replace(placed=member, constant=place.constant + offset)
        if is_packed:
            return self._stride(
                place._replace(placed=Placed(type.parts[0])),
                index,
                self._packing.size(type.parts[0]),
            )
        stride, element = self._layout.element(place.placed)
        if len(place.descriptor.indices) < view.rank:
            descriptor = place.descriptor._replace(indices=(*place.descriptor.indices, index))
            return place._replace(placed=element, descriptor=descriptor)
        if view.storage == StorageClass.PushConstant and fixed is None and type.op not in ARRAYS:
            # An array of push constants may be indexed only uniformly. A vector has no such rule.
            return place._replace(
                placed=element, choices=(*place.choices, (Step(index, Size(stride)), type.count))
            )
        return self._stride(place._replace(placed=element), index, Size(stride))

    def _stride(self, place: Place, index: int, stride: Size) -> Place:
        fixed = self._code.constants.fixed(index)
        if fixed is None or stride.scale:
            return place._replace(steps=(*place.steps, Step(index, stride)))
        return place._replace(
            constant=place.constant + signed(fixed, self._code.type_of(index).width) * stride.fixed
        )
