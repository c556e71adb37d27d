"""Resolves requirements into the rows that vk8::choose tests, so that it needs no rules."""

from collections.abc import Iterator

from .._tables.vulkan import EXTENSIONS, STRUCTS, SUBGROUP_BITS
from .._vulkan.enabling import DEVICE_SCOPE, MEMORY_MODEL
from .._vulkan.facts import HOMES, OPERATIONS, PORTABILITY, is_feature, version_of
from .._vulkan.limits import LIMITS, Test
from .._vulkan.requirements import Need
from .variants import Variant

Clause = tuple[str, ...]
"""Calls of the functions in vk8::detail::rows, of which any one suffices."""


def clauses(variant: Variant) -> list[Clause]:
    """All of them must hold. An empty one never does."""
    found = [clause for need in variant.requirements.needs for clause in _of_need(need)]
    for demand in variant.requirements.demands:
        limit = LIMITS[demand.limit]
        if demand.amount is None:
            found.append(())
        elif not demand.is_met_by(limit.guaranteed):
            found += _of_property(demand.limit, limit.test, demand.amount)
    if variant.uses_device_scope:  # VUID-RuntimeSpirv-06265
        found += [(off, *_flags(DEVICE_SCOPE)) for off in _flags(MEMORY_MODEL, ", false")]
    return list(dict.fromkeys(found))


def _of_need(need: Need) -> list[Clause]:
    """Each name needs all of its own clauses, so the alternatives multiply out."""
    found: list[Clause] = [()]
    for own in map(_of_name, need):
        found = [tuple(dict.fromkeys(old + new)) for old in found for new in own]
    return found


def _of_name(name: str) -> list[Clause]:
    if version_of(name) or name in EXTENSIONS:
        return [(_provider(name),)]
    if name in SUBGROUP_BITS:
        return _of_property(OPERATIONS, Test.has_bits, SUBGROUP_BITS[name])
    if name not in HOMES:
        return [()]
    if not is_feature(name):
        return _of_property(name, Test.at_least, 1)
    if HOMES[name][0] == PORTABILITY:
        return [(*_flags(name), f'extension("{STRUCTS[PORTABILITY][1][0]}", false)')]
    return [tuple(_flags(name)), *_provided(HOMES[name])]


def _flags(feature: str, more: str = "") -> Iterator[str]:
    for stype, _, members in map(STRUCTS.__getitem__, HOMES[feature]):
        yield f"feature({stype}, {members.index(feature)}{more})"


def _provider(name: str) -> str:
    version = version_of(name)
    return f"version({version[0]}, {version[1]})" if version else f'extension("{name}")'


def _provided(structs: list[str]) -> list[Clause]:
    """A struct counts only on a version that has it, or with its extension enabled."""
    providers = sorted(
        {name for struct in structs for name in STRUCTS[struct][1]},
        key=lambda n: (not version_of(n), n),
    )
    return [] if "VK_VERSION_1_0" in providers else [tuple(map(_provider, providers))]


def _of_property(name: str, test: Test, amount: int) -> list[Clause]:
    """The clause that makes its struct valid comes first, since the struct is then queried."""
    if not -(1 << 31) <= amount < 1 << 32:
        return [()]
    if name not in HOMES:
        return [
            (f"limit(offsetof(VkPhysicalDeviceLimits, {name}), rows::Test::{test.name}, {amount})",)
        ]
    stype, _, members = STRUCTS[HOMES[name][0]]
    return [
        *_provided(HOMES[name][:1]),
        (f"property({stype}, {members.index(name)}, rows::Test::{test.name}, {amount})",),
    ]
