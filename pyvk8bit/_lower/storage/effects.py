"""Which memory an instruction may touch. One that is not known to be harmless touches all."""

from ..._reflect.interface import slot
from ..._spirv.builder import Builder
from ..._spirv.ir import ACCESS_CHAINS, Instruction, ops_of_class
from ..._tables.spirv import Decoration, Glsl, Op, StorageClass

BUFFERS, SHARED = 1, 2
ALL = BUFFERS | SHARED
_DOMAINS = {
    StorageClass.StorageBuffer: BUFFERS,
    StorageClass.PhysicalStorageBuffer: BUFFERS,
    StorageClass.Uniform: BUFFERS,
    StorageClass.Workgroup: SHARED,
}
_HARMLESS = ops_of_class("Arithmetic", "Bit", "Composite", "Conversion", "Debug", "Derivative")
_HARMLESS |= ops_of_class("Non-Uniform", "Relational_and_Logical") | ACCESS_CHAINS
_HARMLESS |= {Op.Phi, Op.LoopMerge, Op.SelectionMerge, Op.Branch, Op.BranchConditional, Op.Switch}
_HARMLESS |= {Op.Variable, Op.Undef, Op.Nop, Op.ArrayLength}
_WITHIN_FUNCTION = {Op.Function, Op.FunctionParameter, Op.Return, Op.ReturnValue, Op.Unreachable}


def domain(storage: int | None) -> int:
    return _DOMAINS.get(storage or 0, 0)


class Effects:
    """Of the code as it is before the pass."""

    def __init__(self, code: Builder) -> None:
        self._code, self._module, self._roots = code, code.module, code.defuse.roots
        self._types = code.value_types.copy()
        self._bodies = {id: list(function) for id, function in code.module.functions.items()}
        self._own: dict[int, int] = {}
        buffers = [v for v in self._module.variables.values() if self._module.is_storage_buffer(v)]
        changing = {
            slot(self._module, each)
            for each in buffers
            if not self._module.all_members_have(each, Decoration.NonWritable)
            or Decoration.Aliased in self._module.decorated(each.id)
        }
        self._changing = {each.id for each in buffers if slot(self._module, each) in changing}

    def of(self, each: Instruction) -> int:
        """A load of memory that nothing can write does not count."""
        op = each.op
        if op in _HARMLESS:
            return 0
        if op == Op.Load or op == Op.Store:
            pointer = each.operands[0]
            type = self._module.types.get(self._types.get(pointer, 0))
            touched = domain(type.storage) if type else ALL
            is_constant = (
                touched == BUFFERS
                and pointer in self._roots
                and self._changing.isdisjoint(self._roots[pointer])
            )
            return 0 if is_constant and op == Op.Load else touched
        if op == Op.FunctionCall:
            found = 0
            for function in self._module.reachable(each.operands[0]):
                found |= self._of_function(function)
            return found
        if self._module.instruction_set(each) == "GLSL.std.450":
            return ALL if each.operands[1] in (Glsl.Modf, Glsl.Frexp) else 0
        return 0 if self._module.is_debug_info(each) else ALL

    def _of_function(self, id: int) -> int:
        """Without what it calls."""
        if id not in self._own:
            self._own[id] = 0
            for each in self._bodies[id]:
                if each.op not in _WITHIN_FUNCTION and each.op != Op.FunctionCall:
                    self._own[id] |= self.of(each)
        return self._own[id]
