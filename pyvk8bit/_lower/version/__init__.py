"""Rewrites a module for an older version of SPIR-V, down to 1.3."""

from ..._reflect.reflection import version_need
from ..._spirv.builder import Builder
from ..._spirv.module import Module
from ..._tables.spirv import ExecutionMode
from ..target import MAINTENANCE_4, Target
from . import declarations
from .floor import OLDEST, oldest_version
from .instructions import Downgrader


def unwanted(module: Module, target: Target) -> set[str]:
    """The Vulkan names that it needs only for how it is written."""
    minor = module.version[1]
    names = set() if target.accepts(minor) else {version_need(minor)[0]}
    has_size_ids = any(inst.operands[1:2] == (ExecutionMode.LocalSizeId,) for inst in module.modes)
    if has_size_ids and (names or MAINTENANCE_4 in target.unwanted):
        names.update(MAINTENANCE_4)
    return names


def rewrite(code: Builder, target: Target) -> dict[str, str]:
    """Returns what had to stay, with the reason."""
    module, kept = code.module, dict[str, str]()
    (size_ids,) = MAINTENANCE_4
    if size_ids in unwanted(module, target) and (reason := declarations.give_literal_sizes(code)):
        kept[size_ids] = reason
    if target.accepts(module.version[1]):
        return kept
    # An extension for 1.4 is relied on only where 1.3 will not do, as the host must enable it.
    floor = oldest_version(code, target)
    minor = min(module.version[1], max(floor.minor, target.spirv, OLDEST))
    if minor < module.version[1]:
        Downgrader(code, minor).rewrite()
        declarations.rewrite(code, target, minor)
        module.version = 1, minor
    if not target.accepts(minor):
        kept[version_need(minor)[0]] = floor.reason
    return kept
