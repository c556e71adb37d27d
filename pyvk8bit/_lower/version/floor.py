"""The oldest version that a module can be rewritten for. What is not known to move stays."""

from collections.abc import Iterator
from typing import NamedTuple

from ..._reflect.rules.declarations import prerequisites, versions_last
from ..._spirv.builder import Builder
from ..._spirv.ir import names_of, opname
from ..._tables import spirv
from ..._tables.spirv import Capability, Op
from ..._tables.vulkan import CAPABILITIES, SPIRV_EXTENSIONS
from ..._vulkan.requirements import Need
from ..target import Target
from . import declarations, instructions

OLDEST, NEWEST_KNOWN = 3, 6
_LEAVE_OUT = "Do without it on these GPUs."
# The grammar does not say what version an extension is written against.
_NEEDING_1_4 = """SPV_KHR_ray_tracing SPV_KHR_ray_query SPV_KHR_ray_cull_mask SPV_EXT_mesh_shader
    SPV_KHR_ray_tracing_position_fetch SPV_KHR_workgroup_memory_explicit_layout
    SPV_EXT_opacity_micromap SPV_EXT_shader_invocation_reorder SPV_NV_shader_invocation_reorder
    SPV_NV_cluster_acceleration_structure SPV_NV_linear_swept_spheres SPV_NV_displacement_micromap
    SPV_NV_ray_tracing_motion_blur SPV_QCOM_image_processing SPV_QCOM_image_processing2
    SPV_AMDX_shader_enqueue"""
_NEEDING_1_6 = """SPV_NV_cooperative_matrix2 SPV_NV_tensor_addressing SPV_NV_cooperative_vector
    SPV_ARM_graph"""
_EXTENSIONS = dict.fromkeys(_NEEDING_1_4.split(), 4) | dict.fromkeys(_NEEDING_1_6.split(), 6)


class Floor(NamedTuple):
    minor: int
    reason: str
    """Why it cannot be older, with the remedy."""


def oldest_version(code: Builder, target: Target) -> Floor:
    """The target decides which extensions an older form may use."""
    floors = [Floor(OLDEST, "lowering goes no further than SPIR-V 1.3. Build it for Vulkan 1.0.")]
    if code.module.version[1] > OLDEST:
        floors += (
            Floor(minor, f"{what} needs SPIR-V 1.{minor}{alternative}. {_LEAVE_OUT}")
            for minor, what, alternative in _limits(code, target)
        )
    return max(floors, key=lambda floor: floor.minor)


def _limits(code: Builder, target: Target) -> Iterator[tuple[int, str, str]]:
    """A minor version, what needs it, and what would do in its place."""
    module, own = code.module, code.module.version[1]
    if own > NEWEST_KNOWN:
        yield own, "a module that is newer than this pyvk8bit", ""
    for name in module.extensions:
        if name in _EXTENSIONS:
            yield _EXTENSIONS[name], name, ""
        elif name not in SPIRV_EXTENSIONS:
            yield own, f"{name}, for all that this pyvk8bit knows,", ""
    rewritten = {*declarations.REWRITTEN, *(("Op", op) for op in instructions.REWRITTEN)}
    rewritten.add(("Op", Op.DemoteToHelperInvocation))  # Its capability stands for it.
    if instructions.can_kill(module):
        rewritten.add(("Op", Op.TerminateInvocation))
    for (kind, number), (minor, extensions, _) in prerequisites(module):
        if OLDEST < minor <= own and (kind, number) not in rewritten:
            name = opname(number) if kind == "Op" else names_of(getattr(spirv, kind))[number]
            if not extensions:
                yield minor, name, ""
            elif (need := SPIRV_EXTENSIONS[declarations.preferred(extensions)]) in target.forbidden:
                yield minor, name, _or(need)
    need = CAPABILITIES[Capability.ShaderViewportIndexLayerEXT][2]
    if (
        declarations.LAYER_CAPABILITIES.intersection(module.capabilities)
        and need in target.forbidden
    ):
        yield 5, "a layer or viewport index", _or(need)
    yield from instructions.limits(code, target)


def _or(need: Need) -> str:
    return f", or else {versions_last(need)[0]}"
