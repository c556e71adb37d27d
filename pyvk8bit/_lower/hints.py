"""Removes what only advises a compiler or a debugger, where the target would not accept it."""

from collections.abc import Callable

from .._spirv.builder import Builder
from .._spirv.ir import EXTENDED, Instruction
from .._spirv.module import Module
from .._tables.spirv import Capability, Decoration, Op
from .._tables.vulkan import SPIRV_EXTENSIONS
from . import capabilities
from .target import Target

NON_SEMANTIC = "SPV_KHR_non_semantic_info"
_FORWARD_REFERENCES = "SPV_KHR_relaxed_extended_instruction"
_FOR_REFLECTION = {
    "SPV_GOOGLE_hlsl_functionality1": (Decoration.CounterBuffer, Decoration.UserSemantic),
    "SPV_GOOGLE_user_type": (Decoration.UserTypeGOOGLE,),
    "SPV_GOOGLE_decorate_string": (),
}


def unwanted(module: Module, target: Target) -> list[str]:
    """The extensions of its hints."""
    return [
        name
        for name in module.extensions
        if name in _REMOVERS and SPIRV_EXTENSIONS.get(name) in target.unwanted
    ]


def remove(code: Builder, target: Target) -> None:
    for name in unwanted(code.module, target):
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
    code.remove_extensions("SPV_KHR_expect_assume")


_REMOVERS: dict[str, Callable[[Builder], None]] = {
    "SPV_KHR_expect_assume": _remove_assumptions,
    NON_SEMANTIC: remove_non_semantic,
    _FORWARD_REFERENCES: remove_non_semantic,
    **dict.fromkeys(_FOR_REFLECTION, remove_reflection),
}
