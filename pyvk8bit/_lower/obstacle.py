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
        at = next((at for at, each in enumerate(block.instructions) if each is culprit), 0)
        for each in reversed(block.instructions[:at]):
            if each.op == Op.Line:
                return f"{module.strings().get(each.operands[0], '')}:{each.operands[1]}"
            if module.is_debug_info(each) and each.operands[1] == _DEBUG_LINE and each.operands[3:]:
                source = next(
                    (g.operands[2:3] for g in module.globals if g.id == each.operands[2]), ()
                )
                line = module.constants.get(each.operands[3])
                if source and line and line.operands:
                    return f"{module.strings().get(source[0], '')}:{line.operands[0]}"
    return ""
