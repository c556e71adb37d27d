"""Removes what only advises a compiler or a debugger, where the target would not accept it."""

from collections.abc import Callable

from .._spirv.builder import Builder
from .._spirv.ir import EXTENDED, Instruction
from .._spirv.module import Module
from .._tables.spirv import Capability, Decoration, Op
from .._tables.vulkan import CAPABILITIES, SPIRV_EXTENSIONS
from .._vulkan.requirements import Need
from . import capabilities
from .target import Target

NON_SEMANTIC = "SPV_KHR_non_semantic_info"
_ASSUMPTIONS = "SPV_KHR_expect_assume"
_FORWARD_REFERENCES = "SPV_KHR_relaxed_extended_instruction"
_FOR_REFLECTION = {
    "SPV_GOOGLE_hlsl_functionality1": (Decoration.CounterBuffer, Decoration.UserSemantic),
    "SPV_GOOGLE_user_type": (Decoration.UserTypeGOOGLE,),
    "SPV_GOOGLE_decorate_string": (),
}


def unwanted(module: Module, target: Target) -> dict[str, Need]:
    """The extensions of its hints that must go, each with the need that the target lacks."""
    found = {}
    for name in _REMOVERS.keys() & set(module.extensions):
        needs = [SPIRV_EXTENSIONS.get(name, ())]
        if name == _ASSUMPTIONS:
            needs.insert(0, CAPABILITIES[Capability.ExpectAssumeKHR][2])
        if unmet := [need for need in needs if need in target.unwanted]:
            found[name] = unmet[0]
    return found


def remove(code: Builder, target: Target) -> None:
    for name in sorted(unwanted(code.module, target)):
        _REMOVERS[name](code)


def non_semantic_sets(module: Module) -> set[int]:
    return {id for id, name in module.imports.items() if name.startswith("NonSemantic.")}


def remove_non_semantic(code: Builder) -> None:
    module = code.module
    sets = non_semantic_sets(module)

    def stays(inst: Instruction) -> bool:
        return inst.op not in EXTENDED or inst.operands[0] not in sets

    module.globals = list(filter(stays, module.globals))
    for function in module.functions.values():
        function.epilogue = list(filter(stays, function.epilogue))
        for block in function.blocks:
            block.instructions = list(filter(stays, block.instructions))
    module.imports = {id: name for id, name in module.imports.items() if id not in sets}
    code.remove_extensions(NON_SEMANTIC, _FORWARD_REFERENCES)


def remove_reflection(code: Builder) -> None:
    code.undecorate_all([number for numbers in _FOR_REFLECTION.values() for number in numbers])
    code.remove_extensions(*_FOR_REFLECTION)


def _remove_assumptions(code: Builder) -> None:
    def remove(inst: Instruction) -> None:
        if inst.op == Op.ExpectKHR:
            value, _ = inst.operands
            code.emit(Op.CopyObject, code.type_of(inst.id), value, id=inst.id)

    hints = (Op.AssumeTrueKHR, Op.ExpectKHR)
    code.rewrite(remove, (inst for inst in code.module.defuse.code if inst.op in hints))
    capabilities.drop(code, [Capability.ExpectAssumeKHR])
    code.remove_extensions(_ASSUMPTIONS)


_REMOVERS: dict[str, Callable[[Builder], None]] = {
    _ASSUMPTIONS: _remove_assumptions,
    NON_SEMANTIC: remove_non_semantic,
    _FORWARD_REFERENCES: remove_non_semantic,
    **dict.fromkeys(_FOR_REFLECTION, remove_reflection),
}
