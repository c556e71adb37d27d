"""A device's plans, and the call into the extension."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

from .. import _core
from .._shader import Shader, reflection_of
from .._vulkan.enabling import Enabling
from .._vulkan.facts import Facts
from .._vulkan.feature import BY_NAME, Feature
from . import call
from .plan import DispatchPlan

KEPT_PLANS = 64  # The extension destroys a pipeline once its plan is gone.


class Dispatcher:
    def __init__(
        self, native: _core.Device, facts: Facts, enabled: Feature, others: Enabling | None
    ) -> None:
        has_other = (others or Enabling(facts, (), ())).granted

        def granted(name: str) -> bool | None:
            return BY_NAME[name] in enabled if name in BY_NAME else has_other(name)

        self._native = native
        self._plan = lru_cache(KEPT_PLANS)(partial(DispatchPlan, facts=facts, granted=granted))

    def run(
        self,
        shader: Shader,
        buffers: Mapping[Any, Any],
        groups: Any,
        push: Any,
        constants: Mapping[Any, float] | None,
        entry: str | None,
    ) -> None:
        if not isinstance(shader, Shader):
            raise TypeError(f"shader must be a pyvk8bit.Shader, not {type(shader).__name__}")
        plan = self._plan(shader, entry, reflection_of(shader).pack(constants) if constants else ())
        self._native.run(
            plan.program,
            call.descriptors(plan, buffers),
            call.group_counts(plan, groups),
            call.push_data(plan, push),
        )
