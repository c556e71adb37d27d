"""Rewrites a shader so that it needs fewer 8-bit features. docs/lowering.md has the method."""

from .._feature import INT8, NONE, PC, SB, UB, Feature
from .._spirv import requirements, uses
from .._spirv.module import Module
from .._tables.spirv import Capability, Op
from . import move, rewrite, widen
from .editor import Editor, Section, refusal, string

EXTENSION = "SPV_KHR_8bit_storage"
CAPABILITIES = {
    SB: Capability.StorageBuffer8BitAccess,
    UB: Capability.UniformAndStorageBuffer8BitAccess,
    PC: Capability.StoragePushConstant8,
    INT8: Capability.Int8,
}


def lower(module: Module, available: Feature) -> Module:
    """Each step reads the module that the one before wrote. One that fits is returned as it is."""
    if SB not in available:
        available &= ~UB  # Its capability implies the other.
    lacking = requirements.required(module) & ~available
    if not lacking:
        return module
    module.check_result_types()
    if not module.all_known or Capability.UntypedPointersKHR in module.capabilities:
        what = "untyped pointers" if module.all_known else "instructions newer than this pyvk8bit"
        raise refusal(module, lacking, f"it uses {what}", "Compile it without them.")
    if INT8 in lacking and requirements.needs_int8(module):
        available = NONE  # Bytes become words everywhere, so no buffer can keep them.

    try:
        if SB in available and UB not in available:
            module = move.to_storage_class(module)
        module = rewrite.as_words(module, ~available & ~INT8)
        kept = requirements.features_of(module.capabilities) & available
        if not kept and not uses.needed_by_types(module) & available:
            module = widen.to_words(module)
        return _declare(module, kept | uses.needed_by_types(module))
    except (LookupError, ValueError, ArithmeticError) as error:
        # The reader checks structure, but not whether operands' types fit their instructions.
        raise module.fault(module.body, "the module is not valid SPIR-V") from error


def _declare(module: Module, features: Feature) -> Module:
    """Leave exactly these of the four capabilities, and the extension if they need it."""
    editor = Editor(module)
    wanted = [[Op.Capability, CAPABILITIES[flag]] for flag in features]
    ours = [[Op.Capability, number] for number in CAPABILITIES.values()]
    section = editor.sections[Section.CAPABILITIES]
    section[:] = [each for each in section if each not in ours or each in wanted]
    section += [each for each in wanted if each not in section]
    if not features & ~INT8:
        extension = [Op.Extension, *string(EXTENSION)]
        section = editor.sections[Section.EXTENSIONS]
        section[:] = [each for each in section if each != extension]
    elif module.version < (1, 5):
        editor.add_extension(EXTENSION)
    return editor.finish()
