"""Why a feature cannot be removed."""

from collections.abc import Collection, Iterable

from .._spirv.ir import Instruction, names_of
from .._spirv.module import IdOrMember, Module
from .._tables.spirv import Decoration, Op

_DEBUG_LINE = 103  # In NonSemantic.Shader.DebugInfo.100.


class Obstacle(Exception):
    def __init__(
        self, features: Iterable[str], cause: str, remedy: str, at: Instruction | None = None
    ) -> None:
        """With `features` the target would not need the rewrite that failed."""
        self.features = frozenset(features)
        self.cause, self.remedy, self.at = cause, remedy, at

    def explain(self, module: Module) -> str:
        line = _source_line(module, self.at) if self.at else ""
        return f"{self.cause}{line and f' at {line}'}. {self.remedy}"


def require_known_decorations(
    module: Module, target: IdOrMember, known: Collection[int], name: str, features: Iterable[str]
) -> None:
    for decoration in module.decorated(target):
        if decoration not in known:
            spelled = names_of(Decoration).get(decoration, decoration)
            raise Obstacle(features, f"{name} has the decoration {spelled}", "Compile without it.")


def _source_line(module: Module, culprit: Instruction) -> str:
    """ "file:line", if debug information gives one."""
    for block in (block for function in module.functions.values() for block in function.blocks):
        at = next((at for at, inst in enumerate(block.instructions) if inst == culprit), 0)
        for inst in reversed(block.instructions[:at]):
            if inst.op == Op.Line:
                return f"{module.strings().get(inst.operands[0], '')}:{inst.operands[1]}"
            if module.is_debug_info(inst) and inst.operands[1] == _DEBUG_LINE and inst.operands[3:]:
                source = next(
                    (g.operands[2:3] for g in module.globals if g.id == inst.operands[2]), ()
                )
                line = module.constants.get(inst.operands[3])
                if source and line and line.operands:
                    return f"{module.strings().get(source[0], '')}:{line.operands[0]}"
    return ""
