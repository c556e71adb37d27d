"""Finds the capabilities that a module declares and can do without.

The grammar says which instructions, decorations, modes and storage classes take a capability. Other
uses are in operands that our tables leave out, or only in the specification's prose. So each
capability also needs a test here that rules those out, and one without a test counts as used.
"""

from collections.abc import Callable

from .._reflect import narrow
from .._reflect.interface import slot
from .._reflect.rules.declarations import prerequisites
from .._spirv.builder import Builder
from .._spirv.defuse import DefUse
from .._spirv.ir import ops_of_class
from .._spirv.module import Module
from .._spirv.types import ARRAYS, BFLOAT16, FLOAT8, OF_WIDTH
from .._tables.spirv import BuiltIn, Capability, Decoration, ExecutionModel, Op, StorageClass
from .._tables.vulkan import CAPABILITIES
from . import capabilities
from .alias import annotated_within
from .target import Target

Test = Callable[[Module], bool]
"""Whether the module may use the capability in a way that the tables do not show."""

VARIABLE_POINTERS = [Capability.VariablePointers, Capability.VariablePointersStorageBuffer]
_PLAIN_POINTERS = {Op.Variable, Op.AccessChain, Op.InBoundsAccessChain, Op.CopyObject}
_PASSING_POINTERS = {Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff, Op.ReturnValue, Op.FunctionCall}
_PASSING_POINTERS |= {Op.Phi, Op.Select}
_PLAIN_STAGES = {ExecutionModel.Vertex, ExecutionModel.Fragment, ExecutionModel.GLCompute}
_PLAIN_BUILT_IN_NAMES = """Position PointSize FragCoord PointCoord FrontFacing SampleMask FragDepth
    HelperInvocation NumWorkgroups WorkgroupSize WorkgroupId LocalInvocationId GlobalInvocationId
    LocalInvocationIndex VertexIndex InstanceIndex"""
_PLAIN_BUILT_INS = {getattr(BuiltIn, name) for name in _PLAIN_BUILT_IN_NAMES.split()}
_SUBGROUP_MASKS = set(range(BuiltIn.SubgroupEqMask, BuiltIn.SubgroupLtMask + 1))
_SUBGROUP_BUILT_INS = {BuiltIn.SubgroupSize, BuiltIn.SubgroupLocalInvocationId, *_SUBGROUP_MASKS}
_SUBGROUP_BUILT_INS |= {BuiltIn.NumSubgroups, BuiltIn.SubgroupId}
_LOGICAL_GLSL450 = (0, 1)


def unwanted(module: Module, target: Target) -> list[int]:
    """Those that it can do without, and that the target lacks, or that imply one that it lacks."""
    declared = narrow.with_implied(module.capabilities)

    def is_lacking(capability: int) -> bool:
        rows = (CAPABILITIES.get(implied) for implied in narrow.with_implied([capability]))
        return any(row and row[2] in target.unwanted for row in rows)

    candidates = [number for number in declared if number in _TESTS and is_lacking(number)]
    if not candidates or not module.binary.all_known:
        return []
    taken = {number for _, (_, _, enablers) in prerequisites(module) for number in enablers}
    unused = {n for n in candidates if n not in taken and not _TESTS[n](module)}
    staying = narrow.with_implied(number for number in declared if number not in unused)
    return sorted(unused.difference(staying))


def remove(code: Builder, target: Target) -> None:
    if found := unwanted(code.module, target):
        capabilities.drop(code, found)


def has_variable_pointers(module: Module) -> bool:
    classes = (StorageClass.StorageBuffer, StorageClass.Workgroup)
    types = {id for id, type in module.types.items() if type.storage in classes}
    defuse = DefUse(module)
    pointers = {inst.id: inst.op for inst in defuse.values_of(types)}
    is_held = any(
        type.pointee in types or any(part.id in types for part in type.parts)
        for type in module.types.values()
    )
    is_passed = any(inst.op in _PASSING_POINTERS for inst in defuse.users(pointers.keys()))
    return is_held or is_passed or not _PLAIN_POINTERS.issuperset(pointers.values())


def _built_ins(module: Module) -> set[int]:
    decorations = module.decorations.values()
    return {found[Decoration.BuiltIn] for found in decorations if Decoration.BuiltIn in found}


def _has_special_stage_or_built_in(module: Module) -> bool:
    stages = {entry.model for entry in module.entry_points}
    return not (
        stages <= _PLAIN_STAGES and _built_ins(module) <= _PLAIN_BUILT_INS | _SUBGROUP_BUILT_INS
    )


def _has_subgroup_scope(module: Module) -> bool:
    """Any barrier or atomic may have it."""
    scoped = ops_of_class("Non-Uniform", "Atomic", "Barrier")
    return bool(_built_ins(module) & _SUBGROUP_BUILT_INS or module.opcodes & scoped)


def _has_number(op: int, width: int) -> Test:
    return lambda module: any((t.op, t.width) == (op, width) for t in module.types.values())


def _has_64_bit_atomic(module: Module) -> bool:
    return _has_number(Op.TypeInt, 64)(module) and bool(module.opcodes & ops_of_class("Atomic"))


def _has_narrow(kinds: int) -> Test:
    return lambda module: any(type.narrow & kinds for type in module.types.values())


def _needs_storage_capability(module: Module, width: int) -> bool:
    """Whether it has numbers of that width, and none of the narrow features to allow them."""
    allowed = narrow.features_of(module.capabilities)
    is_stored = not allowed.isdisjoint([narrow.BUFFER_ACCESS[width], narrow.PUSH_ACCESS[width]])
    computed = sum(kind for kind, name in narrow.ARITHMETIC.items() if name in allowed)
    return not is_stored and _has_narrow(OF_WIDTH[width] & ~computed)(module)


def _has_shared_block_of(width: int) -> Test:
    def test(module: Module) -> bool:
        is_held = any(v.type.narrow & OF_WIDTH[width] for v in narrow.shared_blocks(module))
        return is_held or _needs_storage_capability(module, width)

    return test


def _has_narrow_interface(module: Module) -> bool:
    staged = (v for v in module.variables.values() if v.storage in narrow.STAGE_INTERFACE)
    return any(variable.type.narrow for variable in staged) or _needs_storage_capability(module, 16)


def _has_shared_layout(module: Module) -> bool:
    """Any decoration within shared memory may be part of one."""
    shared = (v for v in module.variables.values() if v.storage == StorageClass.Workgroup)
    return any(annotated_within(module, variable.type) for variable in shared)


def _has_fragment_stage(module: Module) -> bool:
    return any(entry.model == ExecutionModel.Fragment for entry in module.entry_points)


def _has_descriptor_array(module: Module) -> bool:
    return any(v.type.op in ARRAYS and slot(module, v) for v in module.variables.values())


def _has_other_memory_model(module: Module) -> bool:
    return not module.memory_model or module.memory_model.operands != _LOGICAL_GLSL450


def _tests(test: Test, names: str) -> dict[int, Test]:
    return {getattr(Capability, name): test for name in names.split()}


_TESTS = {
    **_tests(
        lambda _: False,
        """GroupNonUniformVote GroupNonUniformArithmetic GroupNonUniformShuffle
        GroupNonUniformShuffleRelative GroupNonUniformClustered GroupNonUniformQuad
        GroupNonUniformRotateKHR GroupNonUniformPartitionedEXT FloatControls2 QuadControlKHR
        DerivativeControl ImageQuery SparseResidency ShaderClockKHR DemoteToHelperInvocation
        FragmentShaderSampleInterlockEXT FragmentShaderPixelInterlockEXT
        FragmentShaderShadingRateInterlockEXT SampleMaskPostDepthCoverage TransformFeedback
        GeometryStreams ComputeDerivativeGroupQuadsKHR ComputeDerivativeGroupLinearKHR
        DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ
        AtomicFloat16AddEXT AtomicFloat32AddEXT AtomicFloat64AddEXT AtomicFloat16MinMaxEXT
        AtomicFloat32MinMaxEXT AtomicFloat64MinMaxEXT ShaderNonUniform ExpectAssumeKHR
        ReplicatedCompositesEXT FMAKHR CooperativeMatrixKHR CooperativeMatrixNV RayQueryKHR""",
    ),
    **_tests(
        _has_special_stage_or_built_in,
        """Geometry Tessellation GeometryPointSize TessellationPointSize MultiViewport ShaderLayer
        ShaderViewportIndex ShaderViewportIndexLayerEXT ClipDistance CullDistance DrawParameters
        MultiView DeviceGroup SampleRateShading StencilExportEXT FragmentBarycentricKHR
        FragmentShadingRateKHR FragmentDensityEXT FragmentFullyCoveredEXT MeshShadingEXT
        MeshShadingNV RayTracingKHR RayTracingNV""",
    ),
    **_tests(
        lambda module: Op.TypeImage in module.opcodes,
        """ImageGatherExtended StorageImageMultisample ImageCubeArray SampledCubeArray ImageMSArray
        InputAttachment MinLod Sampled1D Image1D SampledBuffer ImageBuffer Int64ImageEXT
        StorageImageExtendedFormats StorageImageReadWithoutFormat StorageImageWriteWithoutFormat""",
    ),
    **{
        n: _has_descriptor_array
        for n, row in CAPABILITIES.items()
        if row[0].endswith("Indexing") and "Array" in row[0]
    },
    **_tests(_has_descriptor_array, "RuntimeDescriptorArray"),
    **_tests(
        lambda module: bool(_built_ins(module) & _SUBGROUP_BUILT_INS),
        "GroupNonUniformBallot",
    ),
    **_tests(_has_subgroup_scope, "GroupNonUniform SubgroupVoteKHR SubgroupBallotKHR"),
    **_tests(_has_fragment_stage, "InterpolationFunction"),
    **_tests(
        _has_narrow(BFLOAT16), "BFloat16TypeKHR BFloat16DotProductKHR BFloat16CooperativeMatrixKHR"
    ),
    **_tests(_has_narrow(FLOAT8), "Float8EXT Float8CooperativeMatrixEXT"),
    **_tests(_has_narrow_interface, "StorageInputOutput16"),
    **_tests(_has_number(Op.TypeInt, 64), "Int64"),
    **_tests(_has_number(Op.TypeFloat, 64), "Float64"),
    **_tests(_has_64_bit_atomic, "Int64Atomics"),
    **_tests(has_variable_pointers, "VariablePointers VariablePointersStorageBuffer"),
    **_tests(
        _has_other_memory_model,
        "VulkanMemoryModel VulkanMemoryModelDeviceScope PhysicalStorageBufferAddresses",
    ),
    **_tests(_has_shared_layout, "WorkgroupMemoryExplicitLayoutKHR"),
    **_tests(_has_shared_block_of(8), "WorkgroupMemoryExplicitLayout8BitAccessKHR"),
    **_tests(_has_shared_block_of(16), "WorkgroupMemoryExplicitLayout16BitAccessKHR"),
}
