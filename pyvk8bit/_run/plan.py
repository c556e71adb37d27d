"""What is checked once for each shader, entry point and set of constants on a device."""

import math
import sys
from collections.abc import Callable
from typing import NamedTuple

from .. import _core
from .._errors import ArgumentError, FormatError, Unsupported
from .._needs import needs_of, unmet
from .._refusal import for_members
from .._shader import Shader
from .._spirv import interface
from .._spirv.layout import Layout, Placed
from .._spirv.module import ARRAYS, EntryPoint, Module, Variable
from .._spirv.uses import block_name
from .._tables.spirv import ExecutionModel, Op, StorageClass
from .._text import printable
from .constants import Packed

MAX_BINDING = 65535  # Drivers allocate a table as long as the highest number.
Slot = tuple[int, int]


class Binding(NamedTuple):
    label: str
    uniform: bool
    length: int | None
    """Of an array of descriptors."""
    least: int
    written: bool
    measured: bool


class Plan:
    def __init__(
        self,
        shader: Shader,
        entry: str | None,
        constants: Packed,
        limits: dict[str, int],
        granted: Callable[[str], bool | None],
    ) -> None:
        module = self.module = shader._module
        self.limits = limits
        self.max_groups = [limits[f"maxComputeWorkGroupCount[{axis}]"] for axis in range(3)]
        point = _choose(module, entry)
        _check_enabled(shader, granted)
        module.check_result_types()
        bits = {number: int.from_bytes(data, sys.byteorder) for number, data in constants}
        self.layout = Layout(module, bits)
        self._check_lengths()

        access = interface.access(module, interface.reachable(module, point))
        used = [module.variables[id] for id in sorted(access.used)]
        self.declared = {interface.slot(module, each) for each in module.variables.values()}
        self.bindings: dict[Slot, Binding] = {}
        self.push_least = self.push_size = 0
        for variable in used:
            self._add(variable, variable.id in access.written, variable.id in access.measured)
        self.bindings = dict(sorted(self.bindings.items()))
        self.has_push = any(
            v.storage == StorageClass.PushConstant for v in module.variables.values()
        )
        self._check_workgroup(point, used)
        self._check_descriptors()

        rows = [(*slot, b.uniform, b.length or 1) for slot, b in self.bindings.items()]
        self.program = _core.Program(shader.code, point.name, rows, self.push_size, dict(constants))

    def require(self, limit: str, amount: int, what: str, remedy: str) -> None:
        if amount > self.limits[limit]:
            raise Unsupported(
                f"{what} is {amount}, but this GPU's {limit} is {self.limits[limit]}. {remedy}",
                (limit,),
            )

    def _within(self, limit: str, amount: int, what: str) -> None:
        self.require(limit, amount, f"In {self.module.name}, {what}", "Make it smaller.")

    def _check_lengths(self) -> None:
        for type in self.module.types.values():
            if type.op == Op.TypeArray:
                length = self.layout.constants.value(type.operands[1])
                if length is not None and not 0 < length < 1 << 31:
                    raise ArgumentError(
                        f"An array in {self.module.name} would have {length} elements. "
                        "Change the specialization constant that sets its length."
                    )

    def _add(self, variable: Variable, written: bool, measured: bool) -> None:
        module, block = self.module, variable.type.without_arrays()
        name = printable(block_name(module, variable))
        if variable.storage == StorageClass.UniformConstant:
            raise Unsupported(
                f"{module.name} uses {name}, which is an image, a sampler or the like. run() binds "
                "only buffers: for more, use the device's vk_device with another library."
            )
        if variable.storage == StorageClass.PushConstant:
            self.push_least = interface.least_size(self.layout, block)
            size = self.layout.size(Placed(block))
            self.push_size = size + -size % 4
            self._within("maxPushConstantsSize", self.push_size, "the size of the push constants")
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
            label = f"binding {slot if slot[0] else slot[1]}" + f" ({name})" * (name[0] != "(")
            length = self.layout.count(variable.type) if variable.type.op in ARRAYS else None
            least = interface.least_size(self.layout, block)
            self._merge(
                slot, Binding(label, uniform, length, least, written and not uniform, measured)
            )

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
        )

    def _check_workgroup(self, point: EntryPoint, used: list[Variable]) -> None:
        sides = interface.workgroup_size(self.layout, point)
        if len(sides) != 3 or 0 in sides:
            raise ArgumentError(f"{self.module.name} needs a workgroup size of 1 or more each way.")
        known = [side or 1 for side in sides]
        for axis, side in enumerate(known):
            self._within(f"maxComputeWorkGroupSize[{axis}]", side, "a side of the workgroup")
        self._within("maxComputeWorkGroupInvocations", math.prod(known), "the workgroup's size")
        total = self.layout.shared_size(used)
        self._within("maxComputeSharedMemorySize", total, "the size of shared memory")

    def _check_descriptors(self) -> None:
        sets = max((slot[0] + 1 for slot in self.bindings), default=0)
        self._within("maxBoundDescriptorSets", sets, "the number of descriptor sets")
        total = 0
        for kind in ("Uniform", "Storage"):
            of_kind = (b for b in self.bindings.values() if b.uniform == (kind == "Uniform"))
            count = sum(binding.length or 1 for binding in of_kind)
            what = f"the number of {kind.lower()} buffers"
            self._within(f"maxPerStageDescriptor{kind}Buffers", count, what)
            total += count
        self._within("maxPerStageResources", total, "the number of buffers")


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


def _check_enabled(shader: Shader, granted: Callable[[str], bool | None]) -> None:
    if lacking := unmet(needs_of(shader), granted):
        raise Unsupported(
            printable(
                f"{shader._module.name} needs {', '.join(lacking)}{for_members(shader, lacking)}, "
                "which this device does not have enabled. Make one with create_device(shader)."
            ),
            tuple(lacking),
        )
