"""Removes the 8-bit integer types from a shader that no longer keeps any in a buffer.

Each 8-bit value becomes a 32-bit one from 0 to 255, whatever its sign. Moving values needs no
change then. Conversions are rewritten, and arithmetic is refused.
"""

from .._errors import Unsupported
from .._feature import INT8
from .._spirv import requirements, uses
from .._spirv.layout import Layout
from .._spirv.module import INTEGERS, Module, Type
from .._spirv.stream import opname
from .._tables.spirv import Op, StorageClass
from . import bits
from .editor import Editor, Instruction, referenced, refusal, result, roles

GUARANTEED_SHARED_MEMORY = 16384
# fmt: off
_MOVES = {
    Op.AccessChain, Op.CompositeConstruct, Op.CompositeExtract, Op.CompositeInsert, Op.Constant,
    Op.ConstantComposite, Op.ConstantNull, Op.CopyLogical, Op.CopyObject, Op.Function,
    Op.FunctionCall, Op.FunctionParameter, Op.InBoundsAccessChain, Op.Load, Op.Phi, Op.ReturnValue,
    Op.Select, Op.Store, Op.Undef, Op.Variable, Op.VectorExtractDynamic, Op.VectorInsertDynamic,
    Op.VectorShuffle, Op.TypeArray, Op.TypeRuntimeArray, Op.TypeStruct, Op.TypePointer,
    Op.TypeFunction, Op.ExpectKHR, Op.GroupNonUniformBroadcast, Op.GroupNonUniformBroadcastFirst,
    Op.GroupNonUniformShuffle, Op.GroupNonUniformShuffleXor, Op.GroupNonUniformShuffleUp,
    Op.GroupNonUniformShuffleDown, Op.GroupNonUniformQuadBroadcast, Op.GroupNonUniformQuadSwap,
    Op.GroupNonUniformRotateKHR,
}
# fmt: on
_FROM_INTEGERS = (Op.UConvert, Op.SConvert, Op.ConvertUToF, Op.ConvertSToF)
_FROM_FLOATS = (Op.ConvertFToU, Op.ConvertFToS)
_REMEDY = "Convert to 32 bits before computing, or use a GPU with shaderInt8."


def to_words(module: Module) -> Module:
    if requirements.implies_int8(module):
        raise refusal(module, INT8, "it has dot products of 8-bit vectors", "Use packed words.")
    if not any(type.bytes & INTEGERS for type in module.types.values()):
        return module
    for holder in uses.holders(module):
        own = holder.storage == StorageClass.Private or (
            holder.storage == StorageClass.Workgroup and not uses.is_block(module, holder)
        )
        if holder.type.bytes & INTEGERS and not own:
            cause = f"the layout of {uses.block_name(module, holder)} must not change"
            raise refusal(module, INT8, cause, "Widen its members to 32 bits.")
    widened = Widener(module).finish()
    before, after = (
        Layout(each).shared_size(each.variables.values()) for each in (module, widened)
    )
    if after > max(before, GUARANTEED_SHARED_MEMORY):
        cause = f"its shared memory would grow to {after} bytes, more than every GPU has"
        raise refusal(module, INT8, cause, "Pack the shared bytes into words.")
    return widened


class Widener:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.editor = editor = Editor(module)
        editor.remove_unused_types(uses.byte_types(module))
        self.narrow = {id for id, type in module.types.items() if type.bytes & INTEGERS}
        self.narrow |= {id for id, type in editor.types_of.items() if type.id in self.narrow}
        """The types and the values that hold 8-bit integers."""
        self.replaced: dict[int, int] = {}

    def finish(self) -> Module:
        editor = self.editor
        signatures: dict[tuple[int, ...], int] = {}
        for each in editor.globals.copy():
            id = result(each)
            if id in editor.removed:
                continue
            if each[0] in (Op.TypeInt, Op.TypeVector) and id in self.narrow:
                wide = self._words(self.module.types[each[1]])
                editor.declare_first(editor.uint, wide)
                self._replace(each[1], wide)
                continue
            self._move(each)
            if each[0] == Op.Constant and id in self.narrow:
                each[3] &= 0xFF
            elif each[0] == Op.TypeFunction:  # Two may now be the same, which is invalid.
                self._replace(each[1], signatures.setdefault(tuple(each[2:]), each[1]))
        for each in editor.take_code():
            if each[0] in (*_FROM_INTEGERS, *_FROM_FLOATS, Op.Bitcast) and self._is_narrow(each):
                type = self.replaced.get(each[1], each[1])
                editor.define(each[2], type, self._convert(each))
            else:
                self._move(each)
                editor.code.append(each)
        return editor.finish()

    def _replace(self, old: int, new: int) -> None:
        if old != new:
            self.replaced[old] = new
            self.editor.removed.add(old)

    def _words(self, type: Type) -> int:
        return self.editor.vector(self.editor.uint, bits.shape(type)[1])

    def _in_each_lane(self, type: Type, number: int) -> int:
        editor = self.editor
        return bits.gather(editor, editor.uint, [editor.number(number)] * bits.shape(type)[1])

    def _is_narrow(self, each: Instruction) -> bool:
        return not (self.narrow.isdisjoint(each) or self.narrow.isdisjoint(referenced(each)))

    def _move(self, each: Instruction) -> None:
        if each[0] not in _MOVES and self._is_narrow(each) and not self.module.is_debug_info(each):
            raise self._refusal(each)
        if not self.replaced.keys().isdisjoint(each):
            for at, role in enumerate(roles(each)):
                if role in b"TI":
                    each[at] = self.replaced.get(each[at], each[at])

    def _refusal(self, each: Instruction) -> Unsupported:
        """Names the variable that an operand was loaded from, where there is one."""
        module, cause = self.module, f"{opname(each[0])} works on 8-bit integers"
        ids = {id for id in (result(each), *referenced(each)) if id in self.narrow}
        starts = (module.start_of(at) for at in module.occurrences("R", ids))
        loaded = [module.words[at + 3] for at in starts if module.words[at] & 0xFFFF == Op.Load]
        name = next(filter(None, map(module.name_of, [*sorted(ids), *loaded])), "")
        return refusal(module, INT8, f"{cause} ({name})" if name else cause, _REMEDY)

    def _convert(self, each: Instruction) -> int:
        editor, (op, _, _, value, *_) = self.editor, each
        to, source = self.module.types[each[1]], editor.types_of[value]
        scalars = bits.shape(to)[0], bits.shape(source)[0]
        if any(s.parts or (s.op == Op.TypeFloat and s.bytes and op == Op.Bitcast) for s in scalars):
            raise self._refusal(each)
        if op == Op.Bitcast:
            return self._reinterpret(each, to, source, value)
        words = self._words(to)
        if to.id in self.narrow:
            if op in _FROM_FLOATS or bits.width(scalars[1]) != 32:
                value = editor.emit(op if op in _FROM_FLOATS else Op.UConvert, words, value)
            return editor.emit(Op.BitwiseAnd, words, value, self._in_each_lane(to, 0xFF))
        if op in (Op.SConvert, Op.ConvertSToF):
            by = self._in_each_lane(to, 24)  # NVIDIA optimizes this better than OpBitFieldSExtract.
            value = editor.emit(Op.ShiftLeftLogical, words, value, by)
            value = editor.emit(Op.ShiftRightArithmetic, words, value, by)
        if op in (Op.UConvert, Op.SConvert) and bits.width(scalars[0]) == 32:
            return bits.cast(editor, to.id, words, value)
        return editor.emit(op, to.id, value)

    def _reinterpret(self, each: Instruction, to: Type, source: Type, value: int) -> int:
        editor = self.editor
        if to.id in self.narrow and source.id in self.narrow:
            return value
        count = bits.shape(to if to.id in self.narrow else source)[1]
        if count > 4:
            raise self._refusal(each)
        if source.id in self.narrow:
            lanes = bits.scatter(editor, editor.uint, value, count)
            return bits.from_word(editor, to, bits.pack(editor, dict(enumerate(lanes))))
        word = bits.to_word(editor, source, value)
        shifted = (editor.compute(Op.ShiftRightLogical, word, 8 * lane) for lane in range(count))
        lanes = [editor.compute(Op.BitwiseAnd, lane, 0xFF) for lane in shifted]
        return bits.gather(editor, editor.uint, lanes)
