"""The versions of one shader that a build ships."""

from collections.abc import Iterable
from typing import NamedTuple

from .._errors import Unsupported
from .._lower.target import Target
from .._reflect import interface, markers
from .._reflect.narrow import NARROW
from .._reflect.reflection import Reflection
from .._shader import Shader, lower, reflection_of
from .._tables.spirv import ExecutionModel, StorageClass
from .._vulkan.requirements import Requirements
from .survey import PLAIN, without_what_is_idle


class Rounding(NamedTuple):
    """What the host of a lowered shader must round up."""

    bindings: dict[interface.Slot, int]
    """The multiple that each bound range must be."""
    push_constants: bool
    addresses: bool
    """Whether memory behind buffer references and shader records must extend to whole words."""
    constants: list[int]
    """The SpecIds whose map entries must have a size of 4."""


class Variant(NamedTuple):
    code: bytes
    requirements: Requirements
    narrow: frozenset[str]
    uses_device_scope: bool
    rounding: Rounding


def rounding_for(lowered: Reflection, original: Reflection) -> Rounding:
    module = lowered.module
    classes = {variable.storage for variable in markers.lowered_variables(module)}
    had, has = (
        any(each.type.narrow for each in r.module.references()) for r in (original, lowered)
    )
    addresses = (had and not has) or StorageClass.ShaderRecordBufferKHR in classes
    constants = sorted(markers.original_constants(module))
    return Rounding(lowered.round_up, StorageClass.PushConstant in classes, addresses, constants)


def _as_it_matters(reflection: Reflection, target: Target) -> Target:
    """Targets that differ only in what this shader cannot use give the same variant."""
    module = reflection.module
    has_shared = any(
        v.storage == StorageClass.Workgroup and v.type.narrow for v in module.variables.values()
    )
    is_compute = any(entry.model == ExecutionModel.GLCompute for entry in module.entry_points)
    memory = target.shared_memory if has_shared else PLAIN.shared_memory
    target = without_what_is_idle(reflection, target)
    return target._replace(
        features=target.features & reflection.narrow_features,
        shared_memory=memory,
        has_subgroups=target.has_subgroups and is_compute,
    )


def variants(shader: Shader, targets: Iterable[Target]) -> tuple[list[Variant], list[str]]:
    """Fastest first, with no duplicates. Also gives the reasons why none is plain 32-bit code."""
    original, found, remarks = reflection_of(shader), {shader: None}, []
    wanted = {_as_it_matters(original, target) for target in targets} - {PLAIN}
    ranked = sorted(
        wanted,
        key=lambda t: (
            len(t.features),
            t.spirv,
            t.has_spirv_1_4,
            t.has_subgroups,
            t.has_shuffle,
            t.shared_memory,
            sorted(t.features),
        ),
        reverse=True,
    )
    for target in [*ranked, PLAIN]:
        try:
            lowered = lower(shader, target)
        except Unsupported as refusal:
            remarks = [str(refusal)]
        else:
            if target is PLAIN and lowered != shader:
                found.pop(lowered, None)  # It goes last.
            found[lowered] = None
            remarks = [
                f"{original.module.name} keeps {name}: {why}"
                for name, why in lowered.kept.items()
                if name in NARROW
            ]
    reflections = map(reflection_of, found)
    return [
        Variant(
            r.module.binary.code,
            r.requirements(),
            r.narrow_features,
            r.uses_device_scope,
            rounding_for(r, original),
        )
        for r in reflections
    ], remarks
