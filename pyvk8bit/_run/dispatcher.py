"""A device's plans, and the call into the extension."""

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

from .. import _core
from .._extras import Extras
from .._feature import BY_NAME, Feature
from .._gpu import Gpu
from .._shader import Shader
from . import call
from .constants import pack
from .plan import Plan

KEPT_PLANS = 64  # As many as the extension keeps pipelines for.


class Dispatcher:
    def __init__(
        self, native: _core.Device, gpu: Gpu, enabled: Feature, extras: Extras | None
    ) -> None:
        others = extras or Extras(gpu._known(), [])

        def granted(name: str) -> bool | None:
            return BY_NAME[name] in enabled if name in BY_NAME else others.granted(name)

        self._native = native
        self._plan = lru_cache(KEPT_PLANS)(
            partial(Plan, limits=gpu._native.limits(), granted=granted)
        )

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
        plan = self._plan(shader, entry, pack(shader, constants) if constants else ())
        self._native.run(
            plan.program,
            call.descriptors(plan, buffers),
            call.group_counts(plan, groups),
            call.push_data(plan, push),
        )
