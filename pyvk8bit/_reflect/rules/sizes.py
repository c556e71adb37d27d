"""The demands that an entry point's workgroups, memory and interface make on a GPU's limits."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ..._spirv.layout import Placed, UnknownLength, round_up
from ..._spirv.module import Variable
from ..._spirv.types import ARRAYS, Type
from ..._tables.spirv import Decoration, ExecutionMode, ExecutionModel, Op, StorageClass
from ..._vulkan.limits import Demand
from .. import interface
from ..interface import Descriptor
from .context import RuleContext

_WORKGROUPS = {
    ExecutionModel.GLCompute: "Compute",
    ExecutionModel.TaskEXT: "Task",
    ExecutionModel.MeshEXT: "Mesh",
}
_COUNTED_AS = {
    Descriptor.UniformBuffer: ["UniformBuffers"],
    Descriptor.StorageBuffer: ["StorageBuffers"],
    Descriptor.Sampler: ["Samplers"],
    Descriptor.SampledImage: ["SampledImages"],
    Descriptor.CombinedImageSampler: ["Samplers", "SampledImages"],
    Descriptor.StorageImage: ["StorageImages"],
    Descriptor.UniformTexelBuffer: ["SampledImages"],
    Descriptor.StorageTexelBuffer: ["StorageImages"],
    Descriptor.InputAttachment: ["InputAttachments"],
}
_MODE_LIMITS = {
    (ExecutionModel.MeshEXT, ExecutionMode.OutputVertices): "maxMeshOutputVertices",
    (ExecutionModel.MeshEXT, ExecutionMode.OutputPrimitivesEXT): "maxMeshOutputPrimitives",
    (ExecutionModel.Geometry, ExecutionMode.OutputVertices): "maxGeometryOutputVertices",
    (ExecutionModel.Geometry, ExecutionMode.Invocations): "maxGeometryShaderInvocations",
    (ExecutionModel.TessellationControl, ExecutionMode.OutputVertices): "maxTessellationPatchSize",
}
_IN, _OUT = StorageClass.Input, StorageClass.Output
# The limit on a stage's locations, and whether its variables are arrays with an element a vertex.
_LOCATIONS = {
    (ExecutionModel.Vertex, _IN): ("maxVertexInputAttributes", False),
    (ExecutionModel.Vertex, _OUT): ("maxVertexOutputComponents", False),
    (ExecutionModel.TessellationControl, _IN): (
        "maxTessellationControlPerVertexInputComponents",
        True,
    ),
    (ExecutionModel.TessellationControl, _OUT): (
        "maxTessellationControlPerVertexOutputComponents",
        True,
    ),
    (ExecutionModel.TessellationEvaluation, _IN): (
        "maxTessellationEvaluationInputComponents",
        True,
    ),
    (ExecutionModel.TessellationEvaluation, _OUT): (
        "maxTessellationEvaluationOutputComponents",
        False,
    ),
    (ExecutionModel.Geometry, _IN): ("maxGeometryInputComponents", True),
    (ExecutionModel.Geometry, _OUT): ("maxGeometryOutputComponents", False),
    (ExecutionModel.Fragment, _IN): ("maxFragmentInputComponents", False),
    (ExecutionModel.Fragment, _OUT): ("maxFragmentOutputAttachments", False),
    (ExecutionModel.MeshEXT, _OUT): ("maxMeshOutputComponents", True),
}


def is_specializable(context: RuleContext, variables: Iterable[Variable]) -> bool:
    lengths = (type.length for each in variables for type in each.type.within() if type.length)
    return any(context.constants.fixed(length) is None for length in lengths)


def _demand(
    context: RuleContext, limit: str, variables: list[Variable], amount: Callable[[], int]
) -> Demand:
    try:
        return Demand(limit, amount(), is_specializable(context, variables))
    except UnknownLength:
        return Demand(limit, None, True)


def workgroups(context: RuleContext) -> Iterator[Demand]:
    module = context.module
    for entry in context.entries:
        if stage := _WORKGROUPS.get(entry.model):
            ids = interface.workgroup_size_ids(module, entry)
            given = (module.constants[id].op for id in ids if id in module.constants)
            varies = any(op not in (Op.Constant, Op.ConstantComposite) for op in given)
            sides = interface.workgroup_size(module, context.constants, entry)[:3]
            for axis, side in enumerate(sides):
                yield Demand(f"max{stage}WorkGroupSize[{axis}]", side, varies)
            total = None if None in sides else math.prod(side or 0 for side in sides)
            yield Demand(f"max{stage}WorkGroupInvocations", total, varies)


def shared_memory(context: RuleContext) -> Iterator[Demand]:
    for entry, used in context.used:
        if stage := _WORKGROUPS.get(entry.model):
            shared = [each for each in used if each.storage == StorageClass.Workgroup]
            payload = [
                each for each in used if each.storage == StorageClass.TaskPayloadWorkgroupEXT
            ]
            groups = {f"max{stage}SharedMemorySize": shared}
            if stage != "Compute":
                groups[f"max{stage}PayloadAndSharedMemorySize"] = payload + shared
                groups["maxTaskPayloadSize"] = payload
            for limit, variables in groups.items():
                yield _demand(
                    context, limit, variables, partial(context.layout.size_of_all, variables)
                )


def push_size(context: RuleContext, block: Variable) -> int:
    return round_up(context.layout.size(Placed(block.type)), 4)


def push_constants(context: RuleContext) -> Iterator[Demand]:
    for each in (each for _, used in context.used for each in used):
        if each.storage == StorageClass.PushConstant:
            yield _demand(
                context, "maxPushConstantsSize", [each], partial(push_size, context, each)
            )


def _elements(context: RuleContext, type: Type) -> int:
    """The host chooses the length of a runtime array, so it counts as one."""
    return (
        (context.layout.count(type) or 1) * _elements(context, type.parts[0])
        if type.op in ARRAYS
        else 1
    )


def descriptors(context: RuleContext) -> Iterator[Demand]:
    module = context.module
    for entry, used in context.used:
        bound = [(v, slot) for v in used if (slot := interface.slot(module, v))]
        yield Demand("maxBoundDescriptorSets", max((slot[0] + 1 for _, slot in bound), default=0))
        arrays = [each for each, _ in bound if each.type.length]
        varies = any(context.constants.fixed(each.type.length) is None for each in arrays)
        counts: dict[
            tuple[interface.Slot, str], int
        ] = {}  # Several variables may view one binding.
        try:
            for each, slot in bound:
                if kind := interface.descriptor(module, each):
                    for name in _COUNTED_AS[kind]:
                        counts[slot, name] = max(
                            counts.get((slot, name), 0), _elements(context, each.type)
                        )
        except UnknownLength:
            yield Demand("maxPerStageResources", None, True)
        totals = Counter[str]()
        for (_, name), count in counts.items():
            totals[name] += count
        yield from (
            Demand(f"maxPerStageDescriptor{n}", count, varies) for n, count in totals.items()
        )
        is_fragment = entry.model == ExecutionModel.Fragment
        colours = [
            v for v in used if v.storage == _OUT and Decoration.Location in module.decorated(v.id)
        ]
        outputs = (
            sum(_elements(context, v.type) for v in colours if not is_specializable(context, [v]))
            * is_fragment
        )
        yield Demand("maxPerStageResources", totals.total() - totals["Samplers"] + outputs, varies)
        if is_fragment:
            written = totals["StorageBuffers"] + totals["StorageImages"] + outputs
            yield Demand("maxFragmentCombinedOutputResources", written, varies)


def output_counts(context: RuleContext) -> Iterator[Demand]:
    for entry in context.entries:
        for (model, mode), limit in _MODE_LIMITS.items():
            for operands in context.module.mode(entry, mode) if model == entry.model else ():
                yield Demand(limit, operands[0] if operands else None)


def long_vectors(context: RuleContext) -> Iterator[Demand]:
    for type in context.module.types.values():
        if type.op == Op.TypeVector and type.count > 4:
            yield Demand("maxVectorComponents", type.count)


def locations(context: RuleContext) -> Iterator[Demand]:
    module, sizes = context.module, dict[Type, int]()

    def end_of(type: Type, start: int) -> int:
        """The location after the last that it takes."""
        if type.op != Op.TypeStruct:
            return start + size_of(type)
        end = start
        for index, part in enumerate(type.parts):
            start = module.decorated((type.id, index)).get(Decoration.Location, start) + size_of(
                part
            )
            end = max(end, start)
        return end

    def size_of(type: Type) -> int:
        if type not in sizes:
            if type.op == Op.TypeStruct:
                sizes[type] = end_of(type, 0)
            elif type.is_aggregate:
                sizes[type] = min(context.layout.count(type) * size_of(type.parts[0]), 1 << 32)
            else:
                sizes[type] = 2 if type.scalar.width == 64 and type.count > 2 else 1
        return sizes[type]

    def own_type(variable: Variable, per_vertex: bool) -> Type:
        own, type = module.decorated(variable.id), variable.type
        per_vertex = (per_vertex and Decoration.Patch not in own) or Decoration.PerVertexKHR in own
        return type.parts[0] if per_vertex and type.op in ARRAYS else type

    def components(type: Type) -> int:
        if type.op == Op.TypeStruct:
            return sum(map(components, type.parts))
        return context.layout.count(type) * components(type.parts[0]) if type.parts else 1

    def amount(variables: list[Variable], limit: str, per_vertex: bool) -> int:
        """The validation layer adds the components of built-ins to those of all locations."""
        end = built_in = 0
        for variable in variables:
            own, type = module.decorated(variable.id), own_type(variable, per_vertex)
            found = own | module.decorated((type.id, 0))
            if Decoration.Location in found:
                end = max(end, end_of(type, own.get(Decoration.Location, 0)))
            elif Decoration.BuiltIn in found and type.depth <= 2:  # Any deeper is not valid.
                built_in += components(type)
        if "Components" not in limit:
            return end
        return 4 * end + built_in if "Mesh" not in limit else 4 * end

    for entry in context.entries:
        listed = [module.variables[id] for id in entry.interface if id in module.variables]
        for storage in (_IN, _OUT):
            variables = [variable for variable in listed if variable.storage == storage]
            if variables and (row := _LOCATIONS.get((entry.model, storage))):
                yield _demand(context, row[0], variables, partial(amount, variables, *row))
