"""What the rules look at."""

from collections.abc import Iterator, Sequence, Set
from functools import cached_property

from ..._spirv.constants import Constants
from ..._spirv.layout import Layout
from ..._spirv.module import EntryPoint, Module, Variable
from ..._spirv.types import Type
from ..._tables.spirv import ExecutionModel
from ..._tables.vulkan import STAGE_BITS
from .. import interface, narrow

_STAGES = {
    ExecutionModel.Vertex: "VERTEX_BIT",
    ExecutionModel.TessellationControl: "TESSELLATION_CONTROL_BIT",
    ExecutionModel.TessellationEvaluation: "TESSELLATION_EVALUATION_BIT",
    ExecutionModel.Geometry: "GEOMETRY_BIT",
    ExecutionModel.Fragment: "FRAGMENT_BIT",
    ExecutionModel.GLCompute: "COMPUTE_BIT",
    ExecutionModel.TaskNV: "TASK_BIT_EXT",
    ExecutionModel.MeshNV: "MESH_BIT_EXT",
    ExecutionModel.TaskEXT: "TASK_BIT_EXT",
    ExecutionModel.MeshEXT: "MESH_BIT_EXT",
    ExecutionModel.RayGenerationKHR: "RAYGEN_BIT_KHR",
    ExecutionModel.IntersectionKHR: "INTERSECTION_BIT_KHR",
    ExecutionModel.AnyHitKHR: "ANY_HIT_BIT_KHR",
    ExecutionModel.ClosestHitKHR: "CLOSEST_HIT_BIT_KHR",
    ExecutionModel.MissKHR: "MISS_BIT_KHR",
    ExecutionModel.CallableKHR: "CALLABLE_BIT_KHR",
}


def stage_bit(entry: EntryPoint) -> int:
    return STAGE_BITS.get(f"VK_SHADER_STAGE_{_STAGES.get(entry.model)}", 0)


class RuleContext:
    """A module with values for its specialization constants, and the entry points that count."""

    def __init__(self, module: Module, constants: Constants, entries: Sequence[EntryPoint]) -> None:
        self.module, self.constants, self.entries = module, constants, entries
        self.layout = Layout(module, constants)
        self.find = module.binary.find
        self.models = {entry.model for entry in entries}

    def type_of(self, id: int) -> Type | None:
        """None in a module that is not valid."""
        return self.module.types.get(self.module.binary.value_types.get(id, 0))

    @cached_property
    def used(self) -> list[tuple[EntryPoint, list[Variable]]]:
        return [(entry, interface.used_variables(self.module, entry)) for entry in self.entries]

    @cached_property
    def undeclared_kinds(self) -> int:
        return narrow.undeclared_kinds(self.module)

    def entries_with(self, ops: Set[int]) -> Iterator[EntryPoint]:
        """Those that may execute one of these opcodes."""
        binary = self.module.binary
        if not binary.opcodes.isdisjoint(ops):
            having = {id for id in binary.calls if not binary.opcodes_in(id).isdisjoint(ops)}
            for entry in self.entries:
                if not having.isdisjoint(self.module.reachable(entry.function)):
                    yield entry
