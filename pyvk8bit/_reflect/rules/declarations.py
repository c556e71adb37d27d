"""The needs that a module declares, and what it uses without declaring."""

from collections.abc import Iterator

from ..._tables.spirv import PREREQUISITES
from ..._tables.vulkan import CAPABILITIES, SPIRV_EXTENSIONS
from ..._vulkan.facts import version_of
from ..._vulkan.requirements import UNDECLARED, Need
from .. import narrow
from .context import RuleContext


def _name(capability: int) -> str:
    return CAPABILITIES[capability][0] if capability in CAPABILITIES else str(capability)


def _versions_last(enablers: Need) -> Need:
    return tuple(sorted(enablers, key=lambda name: version_of(name) is not None))


def declared(context: RuleContext) -> Iterator[Need]:
    module = context.module
    for capability in narrow.with_implied(module.capabilities):
        enablers = CAPABILITIES.get(capability, ("", (), ()))[2]
        if enablers or capability in module.capabilities:
            yield _versions_last(enablers) or (f"SPIR-V capability {_name(capability)}",)
    for extension in module.extensions:
        enablers = SPIRV_EXTENSIONS.get(extension, ())
        yield _versions_last(enablers) or (f"SPIR-V extension {extension}",)


def undeclared(context: RuleContext) -> Iterator[Need]:
    """No GPU can help these: the module is not valid."""
    module, kinds = context.module, context.undeclared_kinds
    for kind, feature in narrow.ARITHMETIC.items():
        if kinds & kind:
            yield (feature,)
            yield (f"{UNDECLARED} capability {_name(narrow.CAPABILITY[feature])}",)

    capabilities = set(narrow.with_implied(module.capabilities))
    used = {
        "Op": module.binary.opcodes,
        "Capability": set(module.capabilities),
        "Decoration": set[int]().union(*module.decorations.values()),
        "ExecutionMode": {each.operands[1] for each in module.modes if each.operands[1:]},
        "StorageClass": {type.storage for type in module.types.values() if type.storage},
    }
    for key in sorted(PREREQUISITES.keys() & {(kind, n) for kind in used for n in used[kind]}):
        minor, extensions, enablers = PREREQUISITES[key]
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
