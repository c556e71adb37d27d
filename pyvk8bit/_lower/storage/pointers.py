"""Turns a pointer that must exist when the shader runs into an offset, or into a bare address."""

from ..._spirv.builder import Builder
from ..._spirv.ir import Function, Instruction
from ..._tables.spirv import Op
from .paths import PASSING, AccessPaths
from .views import AddressView

NULL = 0xFFFFFFFF
"""The offset that stands for a null pointer."""
INLINE = "Load the value into a variable first, or inline functions with spirv-opt -O."
_COMPARISONS = {Op.PtrEqual: Op.IEqual, Op.PtrNotEqual: Op.INotEqual}
TAKING_OFFSETS = {*PASSING, *_COMPARISONS, Op.PtrDiff, Op.ReturnValue}


class Pointers:
    def __init__(self, code: Builder, paths: AccessPaths) -> None:
        self._code, self._module, self._paths = code, code.module, paths

    def materialize(self, chain: Instruction) -> None:
        code, path = self._code, self._paths.of[chain.id]
        is_address = isinstance(path.view, AddressView)
        loses_qualifiers = is_address and path.view.is_ordered and path.constant
        if path.placed.matrix_stride or path.choices or loses_qualifiers:
            why = "makes a pointer whose layout would be lost"
            raise self._paths.obstacle(chain.id, chain, why, INLINE)
        position = path.view.plus(path.emit_start(), path.constant)
        if is_address:
            code.emit(Op.Bitcast, self._module.types[chain.type], position, id=chain.id)
        else:
            code.emit(Op.CopyObject, code.uint, position, id=chain.id)

    def pass_offsets(self, inst: Instruction) -> None:
        """For an instruction in TAKING_OFFSETS."""
        code, operands = self._code, list(inst.operands)
        for at in self._pointer_operands(inst):
            operands[at] = self._offset(operands[at])
        if inst.op in _COMPARISONS or inst.op == Op.PtrDiff:
            self._require_one_view(inst)
        if inst.op == Op.PtrDiff:
            self._subtract(inst, *operands)
        elif inst.op == Op.ReturnValue:
            code.do(inst.op, *operands)
        else:
            type = code.uint if self._paths.is_offset(inst.id) else self._module.types[inst.type]
            code.emit(_COMPARISONS.get(inst.op, inst.op), type, *operands, id=inst.id)

    def rewrite_signature(self, function: Function) -> None:
        code, old = self._code, [function.head, *function.parameters]
        new = [i._replace(type=code.uint.id) if self._paths.is_offset(i.id) else i for i in old]
        if new != old:
            code.value_types.update((inst.id, inst.type) for inst in new)
            head, *function.parameters = new
            control, _ = head.operands
            signature = code.type(Op.TypeFunction, *(inst.type for inst in new))
            function.head = head._replace(operands=(control, signature.id))

    def _pointer_operands(self, inst: Instruction) -> list[int]:
        """Where they stand among its operands."""
        places = list(range(len(inst.operands)))
        if inst.op == Op.FunctionCall:
            parameters = self._module.functions[inst.callee].parameters
            if len(parameters) != len(inst.arguments):
                raise self._code.invalid(inst, "the wrong number of arguments")
            return [at for at, head in enumerate(parameters, 1) if self._paths.is_offset(head.id)]
        if inst.op == Op.Phi:
            return places[::2]
        return places[1:] if inst.op == Op.Select else places

    def _offset(self, pointer: int) -> int:
        """What takes the place of an operand that leads into the view, or else is null."""
        if pointer not in self._paths.of:
            return self._code.number(NULL)
        return self._code.number(0) if pointer in self._module.variables else pointer

    def _require_one_view(self, inst: Instruction) -> None:
        paths = self._paths
        ours, other = sorted(inst.operands, key=lambda id: id not in paths.of)
        view = paths.of[ours].view
        is_null = other in self._module.constants
        if view.rank or not (is_null or (other in paths.of and paths.of[other].view is view)):
            why = "compares pointers into two buffers"
            raise paths.obstacle(ours, inst, why, "Compare indices instead.")

    def _subtract(self, inst: Instruction, first: int, second: int) -> None:
        code, result = self._code, self._module.types[inst.type]
        pointer = next(id for id in inst.operands if id in self._paths.of)
        stride = self._paths.stride_of(pointer, inst)
        if stride.scale:
            why = "has a stride that can be specialized"
            raise self._paths.obstacle(pointer, inst, why, "Subtract indices.")
        distance = code.emit(Op.ISub, code.uint, first, second)
        count = code.emit(Op.SDiv, code.uint, distance, code.number(stride.fixed))
        if result.width != 32:
            count = code.emit(Op.SConvert, result, count)
        code.define(inst.id, code.cast(count, result))
