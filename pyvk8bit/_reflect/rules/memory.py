"""The needs that follow from variables, their types and their layouts."""

from collections.abc import Iterator

from ..._spirv.ir import ACCESS_CHAINS
from ..._spirv.layout import Placed, UnknownLength
from ..._spirv.module import Variable
from ..._spirv.types import ARRAYS, OF_WIDTH
from ..._tables.spirv import Decoration, ExecutionModel, Op, StorageClass
from ..._vulkan.requirements import FORBIDDEN, Need
from .. import narrow
from ..interface import Descriptor, descriptor
from .context import RuleContext

_STORES = {
    ExecutionModel.Fragment: "fragmentStoresAndAtomics",
    **dict.fromkeys(range(ExecutionModel.Fragment), "vertexPipelineStoresAndAtomics"),
}
_STORAGE_IMAGES = (Descriptor.StorageImage, Descriptor.StorageTexelBuffer)
_INDEXED_AS = {
    Descriptor.Sampler: Descriptor.SampledImage,
    Descriptor.CombinedImageSampler: Descriptor.SampledImage,
}
_UNKNOWN_FORMAT = 0


def _of_kind(context: RuleContext, *kinds: Descriptor) -> list[Variable]:
    return [v for v in context.module.variables.values() if descriptor(context.module, v) in kinds]


def narrow_storage(context: RuleContext) -> Iterator[Need]:
    """Modules declare less than the validation layer demands."""
    module = context.module
    for holder in module.memory():
        for width, kinds in OF_WIDTH.items():
            if not holder.type.narrow & kinds:
                continue
            if holder.storage in narrow.ACCESS:
                yield (narrow.ACCESS[holder.storage][width],)
            elif holder.storage in narrow.STAGE_INTERFACE:
                yield ("storageInputOutput16" if width == 16 else FORBIDDEN,)
            elif narrow.has_fixed_layout(module, holder):
                yield (f"workgroupMemoryExplicitLayout{width}BitAccess",)


def initialized_shared_memory(context: RuleContext) -> Iterator[Need]:
    variables = context.module.variables.values()
    if any(each.storage == StorageClass.Workgroup and each.initializer for each in variables):
        yield ("shaderZeroInitializeWorkgroupMemory",)


def stores_in_graphics(context: RuleContext) -> Iterator[Need]:
    if context.models.isdisjoint(_STORES):
        return
    module, kinds = context.module, (Descriptor.StorageBuffer, *_STORAGE_IMAGES)
    for entry, used in context.used:
        storage = (variable for variable in used if descriptor(module, variable) in kinds)
        is_read_only = all(module.all_members_have(v, Decoration.NonWritable) for v in storage)
        if entry.model in _STORES and not is_read_only:
            yield (_STORES[entry.model],)


def images_without_format(context: RuleContext) -> Iterator[Need]:
    for each in _of_kind(context, *_STORAGE_IMAGES):
        image = each.type.without_arrays()
        if image.op == Op.TypeImage and image.operands[6] == _UNKNOWN_FORMAT:
            for access, excluded in (
                ("Write", Decoration.NonWritable),
                ("Read", Decoration.NonReadable),
            ):
                if excluded not in context.module.decorated(each.id):
                    feature = f"shaderStorageImage{access}WithoutFormat"
                    yield feature, "VK_KHR_format_feature_flags2", "VK_VERSION_1_3"


def unnumbered_attachments(context: RuleContext) -> Iterator[Need]:
    for each in _of_kind(context, Descriptor.InputAttachment):
        if Decoration.InputAttachmentIndex not in context.module.decorated(each.id):
            yield ("dynamicRenderingLocalRead",)


def unsized_uniforms(context: RuleContext) -> Iterator[Need]:
    for each in _of_kind(context, Descriptor.UniformBuffer):
        if any(part.op == Op.TypeRuntimeArray for part in each.type.without_arrays().parts):
            yield ("shaderUniformBufferUnsizedArray",)


def descriptor_arrays(context: RuleContext) -> Iterator[Need]:
    """glslang declares no capability for an index that is dynamic but uniform."""
    module = context.module
    arrays = {
        id: descriptor(module, v) for id, v in module.variables.items() if v.type.op in ARRAYS
    }
    kinds = {id: _INDEXED_AS.get(kind, kind).name for id, kind in arrays.items() if kind}
    for each in module.binary.users(kinds.keys()):
        if each.op in ACCESS_CHAINS and each.operands[0] in kinds and each.operands[1:]:
            array, index, *_ = each.operands
            if (
                module.variables[array].type.op == Op.TypeRuntimeArray
                and index not in module.constants
            ):
                yield ("runtimeDescriptorArray",)
            if index not in module.constants:
                yield (f"shader{kinds[array]}ArrayDynamicIndexing",)
                if any(Decoration.NonUniform in module.decorated(id) for id in (each.id, index)):
                    yield (f"shader{kinds[array]}ArrayNonUniformIndexing",)


def block_layouts(context: RuleContext) -> Iterator[Need]:
    module = context.module
    for each in module.memory():
        laid_out = (
            narrow.has_fixed_layout(module, each) and each.storage not in narrow.STAGE_INTERFACE
        )
        if laid_out and each.type.without_arrays().op == Op.TypeStruct:
            try:
                yield from _layout_needs(context, each)
            except UnknownLength:
                yield ("scalarBlockLayout",)  # It allows whatever the layout turns out to be.


def _layout_needs(context: RuleContext, holder: Variable) -> Iterator[Need]:
    module, fits, block = context.module, context.layout.fits, Placed(holder.type.without_arrays())
    std140 = holder.storage == StorageClass.Uniform and not module.is_storage_buffer(holder)
    if not fits(block, std140=std140, relaxed=True):
        if holder.storage == StorageClass.Workgroup:
            yield ("workgroupMemoryExplicitLayoutScalarBlockLayout",)
        elif std140 and fits(block, std140=False, relaxed=True):
            yield ("uniformBufferStandardLayout", "scalarBlockLayout")
        else:
            yield ("scalarBlockLayout",)
    elif module.version == (1, 0) and not fits(block, std140=std140, relaxed=False):
        yield ("VK_KHR_relaxed_block_layout", "VK_VERSION_1_1", "scalarBlockLayout")
