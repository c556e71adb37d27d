"""The needs that a module declares, and what it uses without declaring."""

from collections.abc import Iterator

from ..._spirv.module import Module
from ..._tables.spirv import PREREQUISITES, Capability, ExecutionModel, Op
from ..._tables.vulkan import CAPABILITIES, SPIRV_EXTENSIONS
from ..._vulkan.facts import version_of
from ..._vulkan.requirements import UNDECLARED, Need
from .. import narrow
from .context import RuleContext

_RAY_STAGES = range(ExecutionModel.RayGenerationKHR, ExecutionModel.CallableKHR + 1)
Prerequisite = tuple[int, tuple[str, ...], tuple[int, ...]]
"""A minor version, the extensions that stand in for it, and capabilities of which one is needed."""


def _name(capability: int) -> str:
    return CAPABILITIES[capability][0] if capability in CAPABILITIES else str(capability)


def versions_last(enablers: Need) -> Need:
    return tuple(sorted(enablers, key=lambda name: version_of(name) is not None))


def _is_idle(context: RuleContext, implied: int) -> bool:
    """The validation layer asks nothing for these where they are only implied, and not used."""
    if implied == Capability.Geometry:
        return ExecutionModel.Geometry not in context.models
    if implied == Capability.RayTracingKHR:
        return context.models.isdisjoint(_RAY_STAGES)
    if implied == Capability.RayQueryKHR:
        return Op.TypeRayQueryKHR not in context.module.opcodes
    return implied == Capability.MultiViewport


def declared(context: RuleContext) -> Iterator[Need]:
    module = context.module
    for capability in narrow.with_implied(module.capabilities):
        enablers = CAPABILITIES.get(capability, ("", (), ()))[2]
        if capability in module.capabilities or (enablers and not _is_idle(context, capability)):
            yield versions_last(enablers) or (f"SPIR-V capability {_name(capability)}",)
    for extension in module.extensions:
        enablers = SPIRV_EXTENSIONS.get(extension, ())
        yield versions_last(enablers) or (f"SPIR-V extension {extension}",)


def prerequisites(module: Module) -> Iterator[tuple[tuple[str, int], Prerequisite]]:
    """The grammar's rows for what the module has, each by its kind and its number."""
    used = {
        "Op": module.opcodes,
        "Capability": set(module.capabilities),
        "Decoration": set[int]().union(*module.decorations.values()),
        "ExecutionMode": {inst.operands[1] for inst in module.modes if inst.operands[1:]},
        "StorageClass": {type.storage for type in module.types.values() if type.storage},
    }
    for key in sorted(PREREQUISITES.keys() & {(kind, n) for kind in used for n in used[kind]}):
        yield key, PREREQUISITES[key]


def undeclared(context: RuleContext) -> Iterator[Need]:
    """No GPU can help these: the module is not valid."""
    module, kinds = context.module, context.undeclared_kinds
    for kind, feature in narrow.ARITHMETIC.items():
        if kinds & kind:
            yield (feature,)
            yield (f"{UNDECLARED} capability {_name(narrow.CAPABILITY[feature])}",)

    capabilities = set(narrow.with_implied(module.capabilities))
    for _, (minor, extensions, enablers) in prerequisites(module):
        if enablers and capabilities.isdisjoint(enablers):
            yield (f"{UNDECLARED} capability {_name(enablers[0])}",)
        elif (
            module.version[1] < minor and not enablers and not {*extensions} & {*module.extensions}
        ):
            yield (
                f"{UNDECLARED} extension {extensions[0]}"
                if extensions
                else f"{UNDECLARED} version 1.{minor}",
            )
    if not module.binary.all_known:
        yield ("SPIR-V instructions newer than this pyvk8bit",)
