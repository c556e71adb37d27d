"""All that is worked out from one module, each part when it is first asked for."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from .._spirv.constants import Constants
from .._spirv.module import EntryPoint, Module
from .._tables.spirv import Scope
from .._vulkan.facts import brought_by, version_of
from .._vulkan.feature import BY_NAME, NONE, Feature
from .._vulkan.limits import LIMITS, Demand, Test
from .._vulkan.requirements import Need, Requirements
from . import interface, markers, narrow, specialization
from .rules import RULES, instructions
from .rules.context import RuleContext
from .specialization import Packed
from .uses import Use, list_uses

# By SPIR-V's minor version. The specification has this in prose only.
_VERSIONS: list[Need] = [
    ("VK_VERSION_1_0",),
    *[("VK_VERSION_1_1",)] * 3,
    ("VK_VERSION_1_2", "VK_KHR_spirv_1_4"),
    ("VK_VERSION_1_2",),
    ("VK_VERSION_1_3",),
]


def version_need(minor: int) -> Need:
    return _VERSIONS[minor] if minor < len(_VERSIONS) else (f"SPIR-V 1.{minor}",)


class Reflection:
    def __init__(self, module: Module) -> None:
        self.module = module

    def context(self, constants: Packed = (), entries: Sequence[EntryPoint] = ()) -> RuleContext:
        if not constants and not entries:
            return self._at_defaults
        values = Constants(self.module, specialization.as_bits(constants))
        return RuleContext(self.module, values, entries or self.module.entry_points)

    @cached_property
    def _at_defaults(self) -> RuleContext:
        return RuleContext(self.module, Constants(self.module), self.module.entry_points)

    @cached_property
    def _needs(self) -> list[Need]:
        return _needs(self._at_defaults)

    @cached_property
    def narrow_features(self) -> frozenset[str]:
        return frozenset(
            narrow.closed({need[0] for need in self._needs if need[0] in narrow.NARROW})
        )

    @cached_property
    def features(self) -> Feature:
        return Feature(sum(BY_NAME.get(name, NONE).value for name in self.narrow_features))

    @cached_property
    def others(self) -> tuple[Need, ...]:
        """Its needs besides `features`, without what is bound to come with the rest."""
        return self._without_implied(self._needs)

    def _without_implied(self, found: list[Need]) -> tuple[Need, ...]:
        minor = self.module.version[1]
        version = version_need(minor)
        floor = version_of(version[0]) if len(version) == 1 else (1, 1)
        needs = [*found, *((name,) for name in narrow.in_order(self.narrow_features))]
        certain = set[str]().union(*(set.intersection(*map(brought_by, need)) for need in needs))
        singles = {need[0] for need in needs if len(need) == 1}

        def is_implied(name: str, need: Need) -> bool:
            asked = version_of(name)
            in_core = bool(asked and floor and asked <= floor)
            return (
                in_core or name in BY_NAME or name in certain or (len(need) > 1 and name in singles)
            )

        kept = [need for need in needs if not any(is_implied(name, need) for name in need)]
        return tuple(dict.fromkeys(kept + ([version] if minor else [])))

    @cached_property
    def _requirements(self) -> Requirements:
        return Requirements(self.features, self.others, demands(self._at_defaults))

    def requirements(self, constants: Packed = ()) -> Requirements:
        if not constants:
            return self._requirements
        context = self.context(constants)
        return Requirements(self.features, self._without_implied(_needs(context)), demands(context))

    @cached_property
    def uses_device_scope(self) -> bool:
        return Scope.Device in instructions.memory_scopes(self._at_defaults)

    @cached_property
    def round_up(self) -> dict[interface.Slot, int]:
        """For each binding that was lowered, what its range must be a multiple of."""
        module, found = self.module, {}
        for variable in markers.lowered_variables(module):
            if slot := interface.slot(module, variable):
                found[slot] = 4 if module.is_storage_buffer(variable) else 16
        return dict(sorted(found.items()))

    @cached_property
    def uses(self) -> tuple[Use, ...]:
        return list_uses(self.module)

    @cached_property
    def constants(self) -> dict[int | str, specialization.Constant]:
        return specialization.list_constants(self.module)

    def pack(self, values: Mapping[Any, float] | None) -> Packed:
        return specialization.pack(self.module.name, self.constants, values) if values else ()


def _needs(context: RuleContext) -> list[Need]:
    return list(dict.fromkeys(need for rule in RULES if rule.needs for need in rule.needs(context)))


def demands(context: RuleContext) -> Iterable[Demand]:
    """The hardest on each limit. One that cannot be specialized is kept beside one that can."""
    hardest: dict[tuple[str, bool], Demand] = {}
    for new in (each for rule in RULES if rule.demands for each in rule.demands(context)):
        key, test = (new.limit, new.specializable), LIMITS[new.limit].test
        old = hardest.get(key, new)
        if old.amount is None or new.amount is None:
            hardest[key] = new._replace(amount=None)
        elif test is Test.has_bits:
            hardest[key] = new._replace(amount=old.amount | new.amount)
        elif test is Test.one_of:
            hardest[key] = new._replace(amount=old.amount & new.amount)
        else:
            hardest[key] = old if test.holds(old.amount, new.amount) else new
    return [each for each in hardest.values() if each.amount != 0]
