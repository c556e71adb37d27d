"""The passes in their order, and what happens when one meets an obstacle."""

from collections.abc import Callable
from typing import NamedTuple

from .._errors import CannotLower
from .._reflect import narrow
from .._reflect.reflection import Reflection
from .._reflect.rules.declarations import versions_last
from .._reflect.uses import block_name
from .._spirv.binary import MAX_BOUND, Binary
from .._spirv.builder import Builder, TooLarge
from .._spirv.ir import names_of
from .._spirv.layout import UnknownLength
from .._spirv.module import Module
from .._spirv.types import OF_WIDTH
from .._tables.spirv import Capability, ExecutionMode
from .._tables.vulkan import CAPABILITIES
from .._text import printable
from .._vulkan.feature import BY_NAME
from . import (
    aggregates,
    capabilities,
    dots,
    hints,
    move,
    prune,
    rounding,
    storage,
    unused,
    version,
    widen,
)
from .combine import loads, stores, subgroups
from .combine.addresses import Addresses
from .obstacle import Obstacle
from .plan import Plan, lacking_features, make_plan
from .target import BESIDE_NARROW, Target
from .widen.refusals import check_float_controls

# How many ids lowering may add: so many, and so many more for each word of the module.
NEW_IDS, NEW_IDS_PER_WORD = 30_000, 2
_REFUSED_MODES = (ExecutionMode.ArithmeticPoisonKHR,)
_REFUSED_CAPABILITIES = (Capability.UntypedPointersKHR, Capability.DescriptorHeapEXT)


class Lowered(NamedTuple):
    code: bytes
    kept: dict[str, str]
    """By Vulkan name, what the target lacks but had to stay, each with the reason."""


def lower(reflection: Reflection, target: Target, *, optimize: bool) -> Lowered:
    """Raises Unsupported for an 8-bit feature that must stay. Anything else is just kept."""
    lowered = _lower(reflection, target, optimize)
    can_give_up = target.features & reflection.narrow_features
    if not (can_give_up and needs_more_than_features(reflection, target)):
        return lowered
    if not needs_more_than_features(_read(lowered), target):
        return lowered
    # Words need none of that, so it may help to give up features that the target has.
    try:
        words = _lower(reflection, target._replace(features=frozenset()), optimize)
    except CannotLower:
        return lowered
    if needs_more_than_features(_read(words), target):
        return lowered
    kept = {name: why for name, why in words.kept.items() if name not in target.features}
    return words._replace(kept=kept)


def needs_more_than_features(reflection: Reflection, target: Target) -> bool:
    """Whether its narrow types may bring a need that the target lacks, such as a layout."""
    return not target.forbidden.isdisjoint(BESIDE_NARROW.intersection(reflection.others))


def _read(lowered: Lowered) -> Reflection:
    return Reflection(Module(Binary(lowered.code, "the lowered shader")))


def _lower(reflection: Reflection, target: Target, optimize: bool) -> Lowered:
    """Each obstacle grants the target at least one thing, so there is an end to the attempts."""
    module, kept = reflection.module, dict[str, str]()
    while lacking := removable(reflection, target):
        code = _builder(module)
        try:
            lowered = _attempt(code, reflection, target, optimize)
            return lowered._replace(kept=kept | lowered.kept)
        except Obstacle as obstacle:
            # One that names no cause is put down to the narrow features before anything else.
            blamed = (
                (obstacle.features & lacking) or lacking_features(reflection, target) or lacking
            )
            reason = printable(obstacle.explain(code.module))
        if ours := narrow.in_order(blamed & BY_NAME.keys()):
            start = f"Cannot lower {module.name} to run without {', '.join(ours)}"
            raise CannotLower(f"{start}: {reason}", ours, reason)
        blamed = frozenset(narrow.closed(set(blamed)) & lacking)
        kept |= dict.fromkeys(narrow.in_order(blamed), reason)
        target = target.granting(blamed)
    return Lowered(module.binary.code, kept)


def removable(reflection: Reflection, target: Target) -> frozenset[str]:
    """The Vulkan names of what lowering would try to take out."""
    module = reflection.module
    names = {*lacking_features(reflection, target), *version.unwanted(module, target)}
    if target.unwanted:
        if len(module.reachable(*(e.function for e in module.entry_points))) < len(module.calls):
            code = Builder(module)  # What only a function that is never called uses can go.
            prune.unreachable_functions(code)
            module = code.module
        needs = list(hints.unwanted(module, target).values())
        needs += (CAPABILITIES[number][2] for number in unused.unwanted(module, target))
        names.update(versions_last(need)[0] for need in needs if need in target.unwanted)
    return frozenset(names)


def _builder(module: Module) -> Builder:
    return Builder(module, NEW_IDS + NEW_IDS_PER_WORD * len(module.binary.code) // 4)


def _attempt(code: Builder, reflection: Reflection, target: Target, optimize: bool) -> Lowered:
    _refuse_what_is_not_understood(code.module)
    try:
        prune.unreachable_functions(code)
        hints.remove(code, target)
        if lacking_features(reflection, target):
            run_passes(code, make_plan(code, reflection, target), target, optimize=optimize)
        unused.remove(code, target)
        kept = version.rewrite(code, target)
    except TooLarge:
        if optimize:
            return _attempt(_builder(reflection.module), reflection, target, optimize=False)
        what = "SPIR-V's limit on ids" if code.bound >= MAX_BOUND else "the limit on its growth"
        raise Obstacle(
            (), f"it would pass {what}", "Split it, or copy its structs in loops."
        ) from None
    except UnknownLength:
        cause = "the length of an array cannot be worked out"
        raise Obstacle((), cause, "Freeze its specialization constants with spirv-opt.") from None
    is_unchanged = (
        kept.keys() == removable(reflection, target)
        and code.module.version == reflection.module.version
    )
    return Lowered(reflection.module.binary.code if is_unchanged else code.write(), kept)


def run_passes(code: Builder, plan: Plan, target: Target, *, optimize: bool) -> None:
    if plan.has_half_arithmetic:
        check_float_controls(code)
    prune.copies_of_null_pointers(code)
    move.to_storage_class(code, plan.moved)
    dots.expand(code, plan)
    rounding.make_explicit(code, plan)
    aggregates.split(code, plan)
    pieces = storage.to_words(code, plan)
    if optimize and pieces.blocks:
        addresses = Addresses(code, pieces)
        for optional_pass in optional_passes(target):
            optional_pass(code, addresses)
        prune.replaced_pieces(code, pieces)
    widen.to_32_bits(code, plan)
    prune.unused_narrow_declarations(code)
    capabilities.declare(code, plan)
    prune.mentions_of_narrow_values(code)


def optional_passes(target: Target) -> list[Callable[[Builder, Addresses], None]]:
    """The result is right with any of them left out."""
    across_invocations = [subgroups.merge] if target.has_subgroups else []
    return [*across_invocations, stores.merge, loads.share]


def _refuse_what_is_not_understood(module: Module) -> None:
    found = [] if module.binary.all_known else ["instructions newer than this pyvk8bit"]
    capability_names, mode_names = names_of(Capability), names_of(ExecutionMode)
    for capability in module.capabilities:
        if capability in _REFUSED_CAPABILITIES or capability not in capability_names:
            found.append(f"the capability {capability_names.get(capability, capability)}")
    for mode in (inst.operands[1] for inst in module.modes if inst.operands[1:]):
        if mode in _REFUSED_MODES or mode not in mode_names:
            found.append(f"the execution mode {mode_names.get(mode, mode)}")
    for variable in module.variables.values():
        if variable.storage in narrow.STAGE_INTERFACE and variable.type.narrow & OF_WIDTH[8]:
            cause = (
                f"{block_name(module, variable)} is an 8-bit input or output, which no GPU allows"
            )
            raise Obstacle((), cause, "Widen it to 32 bits.")
    if found:
        raise Obstacle((), f"it uses {found[0]}", "Compile without that.")
