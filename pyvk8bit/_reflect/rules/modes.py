"""The needs that follow from stages, execution modes and built-in variables."""

from collections.abc import Iterator

from ..._spirv.ir import names_of
from ..._tables.spirv import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    FPFastMathMode,
    Op,
)
from ..._vulkan.limits import INDEPENDENCE, Demand
from ..._vulkan.requirements import Need
from .context import RuleContext, stage_bit

_MESH_STAGES = {
    ExecutionModel.TaskEXT: "taskShader",
    ExecutionModel.MeshEXT: "meshShader",
    ExecutionModel.TaskNV: "taskShaderNV",
    ExecutionModel.MeshNV: "meshShaderNV",
}
_MODES = {
    ExecutionMode.LocalSizeId: "maintenance4",
    ExecutionMode.MaximallyReconvergesKHR: "shaderMaximalReconvergence",
    ExecutionMode.SubgroupUniformControlFlowKHR: "shaderSubgroupUniformControlFlow",
    ExecutionMode.PointMode: "tessellationPointMode",
    ExecutionMode.Isolines: "tessellationIsolines",
    ExecutionMode.EarlyAndLateFragmentTestsAMD: "shaderEarlyAndLateFragmentTests",
    **dict.fromkeys(
        range(ExecutionMode.StencilRefUnchangedFrontAMD, ExecutionMode.StencilRefLessBackAMD + 1),
        "shaderEarlyAndLateFragmentTests",
    ),
}
_DERIVATIVES = (ExecutionMode.DerivativeGroupQuadsKHR, ExecutionMode.DerivativeGroupLinearKHR)
_INDEPENDENT = {
    "denormBehaviorIndependence": (ExecutionMode.DenormPreserve, ExecutionMode.DenormFlushToZero),
    "roundingModeIndependence": (ExecutionMode.RoundingModeRTE, ExecutionMode.RoundingModeRTZ),
}
FLOAT_CONTROLS = (
    *(m for pair in _INDEPENDENT.values() for m in pair),
    ExecutionMode.SignedZeroInfNanPreserve,
)
"""Each takes a width, and has a capability of the same name."""
_NO_SPECIAL_VALUES = FPFastMathMode.NotNaN | FPFastMathMode.NotInf | FPFastMathMode.NSZ


def stages(context: RuleContext) -> Iterator[Need]:
    module = context.module
    for entry in context.entries:
        if entry.model in _MESH_STAGES:
            yield (_MESH_STAGES[entry.model],)
            if any(module.mode(entry, mode) for mode in _DERIVATIVES):
                yield ("meshAndTaskShaderDerivatives",)
        if (
            entry.model == ExecutionModel.Fragment
            and Capability.TileShadingQCOM in module.capabilities
        ):
            yield ("tileShadingFragmentStage",)
    if Capability.InterpolationFunction in module.capabilities:
        yield ("shaderSampleRateInterpolationFunctions",)
    if Capability.FragmentShadingRateKHR in module.capabilities:
        built_ins = (found.get(Decoration.BuiltIn) for found in module.decorations.values())
        if BuiltIn.PrimitiveShadingRateKHR in built_ins:
            yield ("primitiveFragmentShadingRate",)
            if ExecutionModel.MeshEXT in context.models:
                yield ("primitiveFragmentShadingRateMeshShader",)


def execution_modes(context: RuleContext) -> Iterator[Need]:
    for each in context.module.modes:
        if each.operands[1:] and each.operands[1] in _MODES:
            yield (_MODES[each.operands[1]],)


def uniform_control_flow_stages(context: RuleContext) -> Iterator[Demand]:
    for entry in context.entries:
        if context.module.mode(entry, ExecutionMode.SubgroupUniformControlFlowKHR):
            yield Demand("subgroupSupportedStages", stage_bit(entry))


def float_controls(context: RuleContext) -> Iterator[Need]:
    for each in context.module.modes:
        if len(each.operands) == 3 and each.operands[1] in FLOAT_CONTROLS:
            _, mode, width = each.operands
            yield (f"shader{names_of(ExecutionMode)[mode]}Float{width}",)


def independent_float_controls(context: RuleContext) -> Iterator[Demand]:
    for entry in context.entries:
        for limit, pair in _INDEPENDENT.items():
            one, other = (set(context.module.mode(entry, mode)) for mode in pair)
            if one and other:
                only_32_differs = {(32,)} in (one, other)
                allowed = 1 << INDEPENDENCE["ALL"] | only_32_differs << INDEPENDENCE["32_BIT_ONLY"]
                yield Demand(limit, allowed)


def fast_math(context: RuleContext) -> Iterator[Need]:
    """Leaving out a fast-math flag asks the GPU to preserve those values."""
    module = context.module
    if Capability.FloatControls2 not in module.capabilities:
        return
    types = []
    for entry in context.entries:
        for operands in module.mode(entry, ExecutionMode.FPFastMathDefault):
            if (
                len(operands) == 2
                and ~(context.constants.value(operands[1]) or 0) & _NO_SPECIAL_VALUES
            ):
                types.append(module.types.get(operands[0]))
    flags = {
        id: found.get(Decoration.FPFastMathMode, -1) for id, found in module.decorations.items()
    }
    strict = {id for id, value in flags.items() if ~value & _NO_SPECIAL_VALUES}
    for each in context.find(module.binary.opcodes) if strict else ():
        if each.id in strict:
            types += map(context.type_of, (each.id, *each.ids()))
    for part in (part for type in dict.fromkeys(types) if type for part in type.within()):
        if part.op == Op.TypeFloat and len(part.operands) == 1:
            yield (f"shaderSignedZeroInfNanPreserveFloat{part.width}",)
