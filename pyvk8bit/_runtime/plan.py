"""What is checked once for each shader, entry point and set of constants on a device."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from .. import _core
from .._errors import ArgumentError, FormatError, Unsupported
from .._reflect import interface
from .._reflect.interface import Slot
from .._reflect.reflection import demands
from .._reflect.rules.sizes import push_size
from .._reflect.specialization import Packed
from .._reflect.uses import block_name
from .._shader import Shader, reflection_of
from .._spirv.defuse import DefUse
from .._spirv.layout import Placed, UnknownLength
from .._spirv.module import EntryPoint, Module, Variable
from .._spirv.types import ARRAYS, Type
from .._tables.spirv import Decoration, ExecutionModel, Op, StorageClass
from .._text import printable
from .._vulkan.enabling import DEVICE_SCOPE, MEMORY_MODEL
from .._vulkan.facts import Facts
from .._vulkan.limits import Demand
from .._vulkan.requirements import Requirements, judge_needs
from .refusal import for_members

MAX_BINDING = 65535  # Drivers allocate a table as long as the highest number.
Granted = Callable[[str], bool | None]


class Binding(NamedTuple):
    label: str
    uniform: bool
    length: int | None
    """Of an array of descriptors."""
    least: int
    written: bool
    measured: bool
    holds: frozenset[str]
    """The number types in it. Empty if they are not known."""


class DispatchPlan:
    def __init__(
        self, shader: Shader, entry: str | None, constants: Packed, facts: Facts, granted: Granted
    ) -> None:
        reflection, self._facts = reflection_of(shader), facts
        module = self.module = reflection.module
        point = _choose(module, entry)
        _check_enabled(shader, granted)
        self._context = reflection.context(constants, [point])
        self._check_sizes(point)
        self.declared = {interface.slot(module, each) for each in module.variables.values()}
        self.has_push = any(
            v.storage == StorageClass.PushConstant for v in module.variables.values()
        )
        self.bindings: dict[Slot, Binding] = {}
        self.push_least = self.push_size = 0
        self.push_holds = frozenset[str]()
        self._push_block: Type | None = None
        access = interface.access(module, DefUse(module), module.reachable(point.function))
        try:
            for variable in interface.used_variables(module, point):
                self._add(variable, variable.id in access.written, variable.id in access.measured)
        except UnknownLength:
            raise _unknown_size(module, "the length of an array") from None
        self.bindings = dict(sorted(self.bindings.items()))
        for demand in demands(self._context):
            self.require(demand, f"What {module.name} takes", "Make it smaller.")
        rows = [(*slot, b.uniform, b.length or 1) for slot, b in self.bindings.items()]
        self.program = _core.Program(shader.code, point.name, rows, self.push_size, dict(constants))

    @cached_property
    def push_members(self) -> list[interface.Number]:
        """By now the block is known to be within the GPU's limit."""
        block = self._push_block
        return list(interface.numbers(self._context.layout, Placed(block))) if block else []

    def require(self, demand: Demand, what: str, remedy: str) -> None:
        if demand.amount is None:
            raise _unknown_size(self.module, f"what it takes of {demand.limit}")
        if not (verdict := self._facts.judge(demand)).met:
            figures = verdict.figures[demand.limit]
            raise Unsupported(
                f"{what} exceeds this GPU's {demand.limit} ({figures}). {remedy}", verdict.missing
            )

    def _check_sizes(self, point: EntryPoint) -> None:
        module, constants = self.module, self._context.constants
        for length in (
            constants.value(type.length) for type in module.types.values() if type.length
        ):
            if length is not None and not 0 < length < 1 << 31:
                raise ArgumentError(
                    f"An array in {module.name} would have {length} elements. "
                    "Change the specialization constant that sets its length."
                )
        sides = interface.workgroup_size(module, constants, point)
        if len(sides) != 3 or 0 in sides:
            raise ArgumentError(f"{module.name} needs a workgroup size of 1 or more each way.")

    def _add(self, variable: Variable, written: bool, measured: bool) -> None:
        module, block, layout = self.module, variable.type.without_arrays(), self._context.layout
        name = printable(block_name(module, variable))
        if variable.storage == StorageClass.UniformConstant:
            raise Unsupported(
                f"{module.name} uses {name}, which is an image, a sampler or the like. run() binds "
                "only buffers: for more, use the device's vk_device with another library."
            )
        if variable.storage == StorageClass.PushConstant:
            self._push_block = block
            self.push_least = interface.least_size(layout, block)
            self.push_size = push_size(self._context, variable)
            self.push_holds = frozenset(interface.contents(module, block))
        elif variable.storage in (StorageClass.Uniform, StorageClass.StorageBuffer):
            slot = interface.slot(module, variable)
            if slot is None or slot[1] > MAX_BINDING:
                raise FormatError(f"{module.name}: give {name} a binding from 0 to {MAX_BINDING}.")
            if variable.type.op == Op.TypeRuntimeArray or variable.type.depth > block.depth + 1:
                raise Unsupported(
                    f"{module.name}: {name} is an array of descriptors without one fixed length, "
                    "which run() cannot bind. Give it a length."
                )
            uniform = not module.is_storage_buffer(variable)
            label = f"binding {slot if slot[0] else slot[1]}"
            binding = Binding(
                label=label if name.startswith("(") else f"{label} ({name})",
                uniform=uniform,
                length=layout.count(variable.type) if variable.type.op in ARRAYS else None,
                least=interface.least_size(layout, block),
                written=written
                and not uniform
                and not module.all_members_have(variable, Decoration.NonWritable),
                measured=measured,
                holds=frozenset(interface.contents(module, block)),
            )
            self._merge(slot, binding)

    def _merge(self, slot: Slot, new: Binding) -> None:
        """Several blocks may view one binding."""
        old = self.bindings.get(slot, new)
        if old.uniform != new.uniform:
            raise FormatError(
                f"{self.module.name}: {old.label} is both a uniform and a storage buffer. "
                "Give the two blocks different bindings."
            )
        self.bindings[slot] = old._replace(
            length=max(old.length or 0, new.length or 0) or None,
            least=max(old.least, new.least),
            written=old.written or new.written,
            measured=old.measured or new.measured,
            holds=old.holds and new.holds and old.holds | new.holds,
        )


def _unknown_size(module: Module, what: str) -> Unsupported:
    return Unsupported(
        f"In {module.name}, {what} cannot be worked out from its specialization constants. "
        "Check them for a division by zero, or freeze them with spirv-opt."
    )


def _choose(module: Module, entry: str | None) -> EntryPoint:
    compute = [each for each in module.entry_points if each.model == ExecutionModel.GLCompute]
    if not compute:
        raise Unsupported(f"{module.name} is not a compute shader, and run() runs only those.")
    chosen = [each for each in compute if entry in (None, each.name)]
    if len(chosen) != 1:
        problem = "several entry points" if entry is None else f"no compute entry point {entry!r}"
        choices = ", ".join(repr(each.name) for each in compute)
        raise ArgumentError(f"{module.name} has {problem}. Pass one of these as entry=: {choices}.")
    return chosen[0]


def _check_enabled(shader: Shader, granted: Granted) -> None:
    reflection = reflection_of(shader)
    needs = Requirements(reflection.features, reflection.others).needs
    if granted(MEMORY_MODEL) and reflection.uses_device_scope:  # VUID-RuntimeSpirv-06265
        needs += ((DEVICE_SCOPE,),)
    if missing := (verdict := judge_needs(needs, granted)).missing:
        raise Unsupported(
            printable(
                f"{reflection.module.name} needs "
                f"{', '.join(missing)}{for_members(shader, verdict)}, "
                "which this device does not have enabled. Make one with create_device(shader)."
            ),
            missing,
        )
