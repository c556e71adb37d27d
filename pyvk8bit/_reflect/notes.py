"""What a shader's author would want to know about its declarations."""

from collections.abc import Iterator
from typing import NamedTuple

from .._spirv.module import Module
from .._spirv.types import INT8
from .._tables.spirv import Capability, StorageClass
from .._vulkan.feature import BY_NAME
from . import narrow
from .uses import holders

_GLSLANG = (8, 13)  # Khronos's numbers for glslang, and for shaderc, which wraps it.
# Vulkan has rules for these that the module alone does not show to be met.
_UNJUDGED = {
    Capability.CooperativeMatrixKHR: "shapes of cooperative matrices",
    Capability.CooperativeMatrixNV: "shapes of cooperative matrices",
    Capability.CooperativeVectorNV: "types and stages of cooperative vectors",
    Capability.TensorsARM: "stages and sizes of tensor accesses",
    Capability.TransformFeedback: "limits of transform feedback",
    Capability.MeshShadingNV: "limits of VK_NV_mesh_shader",
    Capability.MeshShadingEXT: "limits on the memory of mesh outputs",
    Capability.DescriptorHeapEXT: "alignments of descriptors in heaps",
    Capability.ShaderEnqueueAMDX: "limits of execution graphs",
    Capability.TileShadingQCOM: "attachments and rates of tile shading",
}
SLOW_HALVES = (
    "Lowered half arithmetic is exact, but many times slower. "
    "If you can, compile a version that computes in 32-bit floats instead."
)


class Note(NamedTuple):
    kind: str
    """For programs."""
    text: str


def _retarget_hint(module: Module) -> str:
    return " (--target-env vulkan1.1)" if module.binary.generator in _GLSLANG else ""


def notes(module: Module) -> Iterator[Note]:
    declared = narrow.features_of(module.capabilities) & BY_NAME.keys()
    needed = narrow.stored(module) & BY_NAME.keys()
    untyped = Capability.UntypedPointersKHR in module.capabilities
    others = narrow.features_of(each for each in module.capabilities if each != Capability.Int8)
    int8 = narrow.ARITHMETIC[INT8]
    if int8 in others or narrow.computes_with(module, INT8):
        needed.add(int8)
    for name in narrow.in_order(() if untyped else declared - needed):
        yield Note(
            "unused", f"The capability for {name} is declared but unused. Lowering drops it."
        )
    for name in narrow.in_order(needed - declared):
        yield Note("undeclared", f"{name} is needed, but its capability is not declared.")
    uniforms = [each for each in holders(module) if each.storage == StorageClass.Uniform]
    if uniforms and all(map(module.is_storage_buffer, uniforms)):
        advice = f"Building for Vulkan 1.1{_retarget_hint(module)} would drop the need for"
        yield Note("retarget", f"{advice} {narrow.UNIFORM_ACCESS[8]}.")
    if module.version == (1, 4):
        yield Note("enable", "On Vulkan 1.1, the host must enable VK_KHR_spirv_1_4.")
    if untyped:
        yield Note("inexact", "With untyped pointers, only the declared capabilities are certain.")
    for what in dict.fromkeys(_UNJUDGED[each] for each in module.capabilities if each in _UNJUDGED):
        yield Note("unjudged", f"The {what} are not judged.")
    if module.binary.swapped:
        yield Note(
            "byte-swapped", "The file is byte-swapped. Give Vulkan Shader.code, not the file."
        )
