"""Gives a module's capabilities, extensions, decorations and entry points their older form."""

from collections.abc import Sequence

from ..._reflect import interface, narrow
from ..._reflect.rules.declarations import prerequisites
from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction
from ..._tables.spirv import BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass
from ..._tables.vulkan import SPIRV_EXTENSIONS
from .. import capabilities, hints
from ..target import Target

LAYER_CAPABILITIES = {Capability.ShaderLayer, Capability.ShaderViewportIndex}
_PROMISES = (Decoration.NoSignedWrap, Decoration.NoUnsignedWrap, Decoration.UniformId)
REWRITTEN = {
    *(("Capability", number) for number in (*LAYER_CAPABILITIES, Capability.UniformDecoration)),
    *(("Decoration", n) for n in (*_PROMISES, Decoration.CounterBuffer, Decoration.UserSemantic)),
}


def preferred(extensions: Sequence[str]) -> str:
    """Where there are two, the later is Khronos's own."""
    return extensions[-1]


def rewrite(code: Builder, target: Target, minor: int) -> None:
    module = code.module
    if minor < 6:
        capabilities.drop(code, [Capability.UniformDecoration])
        if SPIRV_EXTENSIONS[hints.NON_SEMANTIC] in target.unwanted:
            hints.remove_non_semantic(code)
        elif hints.non_semantic_sets(module):
            code.add_extension(hints.NON_SEMANTIC)
    if minor < 5 and not LAYER_CAPABILITIES.isdisjoint(module.capabilities):
        capabilities.drop(code, list(LAYER_CAPABILITIES))
        capabilities.add(code, Capability.ShaderViewportIndexLayerEXT)
    if minor < 4:
        _before_1_4(code)
    for _, (since, extensions, _) in prerequisites(module):
        is_missing = set(extensions).isdisjoint(module.extensions)
        if minor < since <= module.version[1] and extensions and is_missing:
            code.add_extension(preferred(extensions))
    if (
        minor < 5 <= module.version[1]
        and Capability.PhysicalStorageBufferAddresses in module.capabilities
    ):
        # Only this one lets an address be cast to two words, as 1.5 does.
        code.remove_extensions("SPV_EXT_physical_storage_buffer")
        code.add_extension("SPV_KHR_physical_storage_buffer")


def _before_1_4(code: Builder) -> None:
    module = code.module
    code.undecorate_all(_PROMISES)
    code.remove_extensions("SPV_KHR_no_integer_wrap_decoration")
    hints.remove_reflection(code)
    own = (StorageClass.Function, StorageClass.Private)
    for id in [id for id, found in module.decorations.items() if Decoration.NonWritable in found]:
        if isinstance(id, int) and id in code.value_types and code.type_of(id).storage in own:
            code.undecorate(id, [Decoration.NonWritable])
    staged = {id for id, v in module.variables.items() if v.storage in narrow.STAGE_INTERFACE}
    module.entry_points = [
        entry._replace(interface=tuple(id for id in entry.interface if id in staged))
        for entry in module.entry_points
    ]


def give_literal_sizes(code: Builder) -> str:
    """Replaces LocalSizeId, or else says why it cannot.

    A size that can be specialized becomes the WorkgroupSize built-in, which holds for all entries.
    """
    module = code.module
    sized = (ExecutionMode.LocalSize, ExecutionMode.LocalSizeId)
    modes = [inst for inst in module.modes if inst.operands[1:] and inst.operands[1] in sized]
    by_ids = [inst for inst in modes if inst.operands[1] == ExecutionMode.LocalSizeId]
    sides = {id for inst in by_ids for id in inst.operands[2:]}
    is_overridden = len(interface.workgroup_size_ids(module, module.entry_points[0])) == 1
    if not is_overridden and any(code.constants.fixed(id) is None for id in sides):
        if len({inst.operands[1:] for inst in modes}) > 1:
            cause = "its entry points have different workgroup sizes, and one can be specialized"
            return f"{cause}. Lower them before linking."
        code.specializing = True
        size = code.gather([code.cast(id, code.uint) for id in by_ids[0].operands[2:]])
        code.specializing = False
        code.decorate(size, Decoration.BuiltIn, BuiltIn.WorkgroupSize)

    def with_literals(inst: Instruction) -> Instruction:
        function, _, *ids = inst.operands
        literals = (code.constants.value(id) or 1 for id in ids)
        return Instruction(Op.ExecutionMode, 0, 0, (function, ExecutionMode.LocalSize, *literals))

    module.modes = [with_literals(inst) if inst in by_ids else inst for inst in module.modes]
    return ""
