"""Follows the original's pointers into lowered blocks, as byte offsets."""

import math

from .._errors import Unsupported
from .._spirv.layout import Layout, Placed
from .._spirv.module import ARRAYS
from .._spirv.stream import opname
from .._spirv.uses import member_name
from .._tables.spirv import Decoration, Op, StorageClass
from . import bits
from .editor import Editor, Instruction, refusal
from .indices import Sum, sums
from .views import AddressView, BlockView, Pointer, View


def cannot(pointer: Pointer, op: int, why: str, remedy: str) -> Unsupported:
    view = pointer.view
    return refusal(
        view.editor.module, view.feature, f"{opname(op)} on {pointer.path} {why}", remedy
    )


class Tracker:
    def __init__(self, editor: Editor, layout: Layout, views: dict[int, View]) -> None:
        """`views` goes by the id of a variable, or of a buffer reference's pointer type."""
        self.editor = editor
        self.layout = layout
        self.views = views
        self.sums = sums(editor, layout.constants)
        self.pointers = {
            id: Pointer(view, Placed(view.holder.type), view.name)
            for id, view in views.items()
            if not isinstance(view, AddressView)
        }

    def follows(self, id: int) -> bool:
        type = self.editor.types_of.get(id)
        return id in self.pointers or (type is not None and type.id in self.views)

    def get(self, id: int) -> Pointer:
        """A buffer reference may come from anywhere, so it is taken apart at each use."""
        if id in self.pointers:
            return self.pointers[id]
        view = self.views[self.editor.types_of[id].id]
        assert isinstance(view, AddressView)
        return Pointer(view, Placed(view.holder.type), view.name, view.address_of(id))

    def derive(self, instruction: Instruction) -> None:
        """Track the result of an access chain or a copy."""
        op, _, id, base, *indices = instruction
        module, pointer = self.editor.module, self.get(base)
        if any(Decoration.NonUniform in module.decorated(each) for each in (id, *indices)):
            pointer = pointer._replace(non_uniform=True)
        if op in (Op.PtrAccessChain, Op.InBoundsPtrAccessChain):
            stride = module.decorated(self.editor.types_of[base].id).get(Decoration.ArrayStride)
            if not stride:
                raise cannot(pointer, op, "has no stride", "Index an array instead.")
            pointer = self._stride(pointer, indices.pop(0), stride)
        for index in indices:
            pointer = self._step(pointer, index)
        view = pointer.view
        if isinstance(view, AddressView) and pointer.dynamic and pointer.constant:
            address = view.plus(pointer.dynamic, pointer.constant)
            pointer = pointer._replace(dynamic=address, constant=0)
        self.pointers[id] = pointer

    def _step(self, pointer: Pointer, index: int) -> Pointer:
        type, fixed = pointer.placed.type, self.layout.constants.fixed(index)
        if type.op == Op.TypeStruct:
            if fixed is None:
                raise ValueError("a struct's index is not a constant")
            offset, member = self.layout.members(type)[fixed]
            path = f"{pointer.path}.{member_name(self.editor.module, type, fixed)}"[-400:]
            return pointer._replace(placed=member, constant=pointer.constant + offset, path=path)
        stride, element = self.layout.element(pointer.placed)
        path = pointer.path + "[]" * (type.op in ARRAYS)
        pointer = pointer._replace(placed=element, path=path)
        if isinstance(pointer.view, BlockView) and len(pointer.descriptor) < pointer.view.rank:
            return pointer._replace(descriptor=(*pointer.descriptor, index))
        pushed = pointer.view.holder.storage == StorageClass.PushConstant
        if pushed and fixed is None and type.op not in ARRAYS:
            # Push constants may be indexed only uniformly, but for vectors and matrices.
            choice = index, stride, self.layout.count(type)
            return pointer._replace(choices=(*pointer.choices, choice))
        return self._stride(pointer, index, stride)

    def _stride(self, pointer: Pointer, index: int, stride: int) -> Pointer:
        fixed = self.layout.constants.fixed(index)
        if fixed is not None:
            half = 1 << min(bits.width(self.editor.types_of[index]), 64) - 1
            return pointer._replace(constant=pointer.constant + ((fixed ^ half) - half) * stride)
        # Offsets in a block wrap as 32-bit sums do. Addresses do not.
        known = self.sums.get(index) if isinstance(pointer.view, BlockView) else None
        base, constant, factor = known or Sum(index)
        return pointer._replace(
            dynamic=pointer.view.advance(pointer.dynamic, base, stride),
            constant=pointer.constant + constant * stride,
            alignment=math.gcd(pointer.alignment, factor * stride),
        )

    def make_real(self, instruction: Instruction, user: int) -> None:
        """Define a derived pointer after all, for an instruction that is left as it is."""
        editor, (_, type, id, *_) = self.editor, instruction
        pointer = self.pointers[id]
        view, pointee = pointer.view, pointer.placed.type
        castable = not pointer.placed.matrix_stride and (pointee.bytes or not pointee.halves)
        if isinstance(view, AddressView) and pointer.dynamic and castable:
            editor.code.append([Op.Bitcast, type, id, pointer.dynamic])
        elif view.typed and not pointee.parts and not pointee.bytes:
            view.element(pointer, pointer.constant, pointee.id, self.layout.size(pointer.placed))
            editor.code[-1][1:3] = type, id
        else:
            raise escapes(pointer, user)


def escapes(pointer: Pointer, user: int) -> Unsupported:
    remedy = "Load the value into a variable first, or inline functions with spirv-opt -O."
    return cannot(pointer, user, "needs a pointer to 8-bit storage", remedy)
