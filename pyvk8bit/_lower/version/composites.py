"""Selects and logically copies structs, arrays and matrices, with one function for each type."""

from collections.abc import Callable, Hashable
from functools import partial

from ..._spirv import flow
from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction
from ..._spirv.types import NUMBERS, Type
from ..._tables.spirv import Op, StorageClass

MAX_UNROLLED = 16
_PLAIN = {*NUMBERS, Op.TypeBool, Op.TypeVector, Op.TypeMatrix, Op.TypeStruct, Op.TypeArray}


class Composites:
    def __init__(self, code: Builder) -> None:
        self._code = code
        self._functions: dict[Hashable, int] = {}
        self._boxes: dict[Type, Type] = {}

    @staticmethod
    def can_pass(code: Builder, inst: Instruction) -> bool:
        """Whether a function can take and return what the instruction gives."""
        type = code.type_of(inst.id)
        if type.op in (Op.TypePointer, Op.TypeUntypedPointerKHR):
            return True
        return all(
            part.op in _PLAIN or part.storage == StorageClass.PhysicalStorageBuffer
            for part in type.within()
        )

    def select(self, condition: int, yes: int, no: int) -> int:
        code, type = self._code, self._code.type_of(yes)

        def body(condition: int, yes: int, no: int) -> int:
            before = code.block.label
            with flow.when(code, condition):
                inside = code.block.label
            return code.emit(Op.Phi, type, yes, inside, no, before)

        return self._call("select", type, body, [], condition, yes, no)

    def converted(self, value: int, type: Type) -> int:
        code, source = self._code, self._code.type_of(value)
        if source.id == type.id:
            return value
        if source.op != type.op or len(source.parts) != len(type.parts) or not type.is_aggregate:
            raise code.module.binary.fault(None, "OpCopyLogical has types that do not match")
        variables: list[int] = []
        body = partial(self._convert, type, variables)
        return self._call("copy_logical", type, body, variables, value)

    def _call(
        self, name: str, result: Type, body: Callable[..., int], variables: list[int], *values: int
    ) -> int:
        """`body` emits the function the first time, and adds its local variables to the list."""
        code, types = self._code, [self._code.type_of(id) for id in values]
        arguments = list(map(self._boxed, values))

        def unboxing(*parameters: int) -> int:
            pairs = zip(parameters, types, strict=True)
            return body(
                *(
                    code.emit(Op.CompositeExtract, type, id, 0) if type in self._boxes else id
                    for id, type in pairs
                )
            )

        key = name, result, *types
        if key not in self._functions:
            function = flow.add_function(code, name, list(map(code.type_of, arguments)), unboxing)
            code.add_locals(code.module.functions[function], variables)
            self._functions[key] = function
        return flow.call(code, self._functions[key], *arguments)

    def _boxed(self, value: int) -> int:
        """Versions of spirv-val disagree on how to decorate a parameter that is an array of
        buffer references, so that goes in a struct.
        """
        code, type = self._code, self._code.type_of(value)
        if type.without_arrays().storage is None:
            return value
        if type not in self._boxes:
            self._boxes[type] = code.type(Op.TypeStruct, type.id)
        return code.emit(Op.CompositeConstruct, self._boxes[type], value)

    def _convert(self, type: Type, variables: list[int], value: int) -> int:
        code, source = self._code, self._code.type_of(value)
        pairs = list(zip(source.parts, type.parts, strict=True))
        if type.op == Op.TypeArray:
            length = code.constants.fixed(type.length)
            if length is None or length > MAX_UNROLLED:
                variables += code.new_local(source), code.new_local(type)
                return self._convert_in_loop(value, type, *variables)
            pairs *= length
        parts = [
            self.converted(code.emit(Op.CompositeExtract, old, value, index), new)
            for index, (old, new) in enumerate(pairs)
        ]
        return code.emit(Op.CompositeConstruct, type, *parts)

    def _convert_in_loop(self, value: int, type: Type, source: int, target: int) -> int:
        code = self._code
        (old,), (new,) = code.type_of(value).parts, type.parts

        def element(array: int, part: Type, index: int) -> int:
            return code.emit(
                Op.AccessChain, code.pointer(StorageClass.Function, part), array, index
            )

        def copy(index: int) -> None:
            part = self.converted(code.emit(Op.Load, old, element(source, old, index)), new)
            code.do(Op.Store, element(target, new, index), part)

        code.do(Op.Store, source, value)
        flow.for_each_element(code, type, copy)
        return code.emit(Op.Load, type, target)
