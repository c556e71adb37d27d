"""Leaves the capabilities and extensions that the rewritten module needs."""

from .._reflect import narrow
from .._spirv.builder import Builder
from .._spirv.module import Module
from .._spirv.types import OF_WIDTH
from .._tables.spirv import PREREQUISITES, Capability, StorageClass
from .obstacle import Obstacle
from .plan import Plan

_SHARED_BLOCKS = {
    8: Capability.WorkgroupMemoryExplicitLayout8BitAccessKHR,
    16: Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR,
}


def declare(code: Builder, plan: Plan) -> None:
    module = code.module
    if left := narrow.stored(module) & plan.lacking:
        raise Obstacle(
            left, "a pointer type that refers to narrow data is left", "Run spirv-opt -O first."
        )
    declared = narrow.with_implied(module.capabilities)
    going = [number for number in declared if narrow.features_of([number]) & plan.lacking]
    going += (
        n for width, n in _SHARED_BLOCKS.items() if narrow.SHARED_ACCESS[width] in plan.lacking
    )
    drop(code, going)
    for width in sorted(narrow.widths_of(plan.lacking)):
        for capability in _storage_capabilities(module, width):
            add(code, capability)
    capabilities = set(narrow.with_implied(module.capabilities))
    for kind, feature in narrow.ARITHMETIC.items():
        allowing = {narrow.CAPABILITY[feature], *narrow.STORING[8 if kind & OF_WIDTH[8] else 16]}
        if capabilities.isdisjoint(allowing) and any(
            type.narrow & kind for type in module.types.values()
        ):
            raise Obstacle(
                [feature], "a type that holds narrow numbers is left", "Widen it to 32 bits."
            )


def _storage_capabilities(module: Module, width: int) -> list[int]:
    """The one that implies another comes first."""
    found = set()
    for holder in module.memory():
        if holder.type.narrow & OF_WIDTH[width] and narrow.has_fixed_layout(module, holder):
            if holder.storage in narrow.ACCESS:
                found.add(narrow.CAPABILITY[narrow.ACCESS[holder.storage][width]])
            elif holder.storage == StorageClass.Workgroup:
                found.add(_SHARED_BLOCKS[width])
            elif width == 16:
                found.add(Capability.StorageInputOutput16)
    return sorted(found, reverse=True)


def _prerequisite(capability: int) -> tuple[int, tuple[str, ...]]:
    return PREREQUISITES.get(("Capability", capability), (0, (), ()))[:2]


def add(code: Builder, capability: int) -> None:
    module, (minor, extensions) = code.module, _prerequisite(capability)
    if capability not in narrow.with_implied(module.capabilities):
        module.capabilities.append(capability)
        if extensions and (module.version[1] < minor or extensions[0] in code.original.extensions):
            code.add_extension(extensions[0])


def drop(code: Builder, capabilities: list[int]) -> None:
    """What they implied stays, apart from narrow storage. An extension goes with its last one."""
    module = code.module
    implied = narrow.with_implied(module.capabilities)
    module.capabilities = [number for number in module.capabilities if number not in capabilities]
    going = {*capabilities, *(narrow.CAPABILITY[name] for name in narrow.BUFFER_ACCESS.values())}
    for capability in implied:
        if capability not in going:
            add(code, capability)
    if Capability.VariablePointersStorageBuffer in capabilities and module.version < (1, 3):
        code.add_extension("SPV_KHR_storage_buffer_storage_class")  # Theirs stood in for it.
    orphans = {name for number in capabilities for name in _prerequisite(number)[1]}
    orphans -= {name for number in module.capabilities for name in _prerequisite(number)[1]}
    code.remove_extensions(*orphans)
