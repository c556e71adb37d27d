"""The passes in their order, and what happens when one meets an obstacle."""

from collections.abc import Callable
from typing import NamedTuple

from .._errors import CannotLower
from .._reflect import narrow
from .._reflect.reflection import Reflection
from .._spirv.binary import MAX_BOUND
from .._spirv.builder import Builder, TooLarge
from .._spirv.ir import names_of
from .._spirv.layout import UnknownLength
from .._spirv.module import Module
from .._spirv.types import HALF
from .._tables.spirv import Capability, ExecutionMode
from .._text import printable
from .._vulkan.feature import BY_NAME
from . import aggregates, capabilities, dots, move, prune, rounding, storage, widen
from .combine import loads, stores, subgroups
from .combine.addresses import Addresses
from .obstacle import Obstacle
from .plan import Plan, lacking_features, make_plan
from .target import Target
from .widen.refusals import refuse_half_arithmetic

# How many ids lowering may add: so many, and so many more for each word of the module.
NEW_IDS, NEW_IDS_PER_WORD = 30_000, 2
_REFUSED_MODES = (ExecutionMode.ArithmeticPoisonKHR,)
_REFUSED_CAPABILITIES = (Capability.UntypedPointersKHR, Capability.DescriptorHeapEXT)


class Lowered(NamedTuple):
    code: bytes
    kept: dict[str, str]
    """The features that the target lacks but that had to stay, each with the reason."""


def lower(reflection: Reflection, target: Target, *, optimize: bool) -> Lowered:
    """Raises Unsupported for an 8-bit feature that must stay. Any other is just kept."""
    module, kept = reflection.module, dict[str, str]()
    while lacking := lacking_features(reflection, target):
        code = _builder(module)
        try:
            return Lowered(_attempt(code, reflection, target, optimize), kept)
        except Obstacle as obstacle:
            blamed = (obstacle.features & lacking) or lacking
            reason = printable(obstacle.explain(code.module))
        if ours := narrow.in_order(blamed & BY_NAME.keys()):
            start = f"Cannot lower {module.name} to run without {', '.join(ours)}"
            raise CannotLower(f"{start}: {reason}", ours, reason)
        blamed = frozenset(narrow.closed(set(blamed)) & lacking)
        kept |= dict.fromkeys(narrow.in_order(blamed), reason)
        target = target._replace(features=target.features | blamed)
    return Lowered(module.binary.code, kept)


def _builder(module: Module) -> Builder:
    return Builder(module, NEW_IDS + NEW_IDS_PER_WORD * len(module.binary.code) // 4)


def _attempt(code: Builder, reflection: Reflection, target: Target, optimize: bool) -> bytes:
    _refuse_what_is_not_understood(code.module)
    try:
        prune.unreachable_functions(code)
        if narrow.ARITHMETIC[HALF] in lacking_features(reflection, target):
            refuse_half_arithmetic(code)
        run_passes(code, make_plan(code, reflection, target), target, optimize=optimize)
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
    return code.write()


def run_passes(code: Builder, plan: Plan, target: Target, *, optimize: bool) -> None:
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
    if found:
        raise Obstacle((), f"it uses {found[0]}", "Compile without that.")
