"""Turns the memory that the plan names into words, and rewrites every access to it.

What it emits takes narrow numbers of any width for granted. Widening then removes those that the
target cannot compute with.
"""

from ..._reflect import interface
from ..._reflect.uses import block_name
from ..._spirv.builder import Builder
from ..._spirv.ir import Instruction
from ..._spirv.layout import Layout
from ..._spirv.module import Variable
from ..._tables.spirv import Capability, Decoration, Op, StorageClass
from .. import capabilities
from ..obstacle import Obstacle
from ..plan import Plan, binding_of
from ..target import Target
from .accesses import Accesses, casts_addresses
from .packing import Packing
from .places import PASSING, Places
from .views import AddressView, BlockView, SharedView, View

# What makes a logical pointer without variable pointers.
_PLAIN_POINTERS = {Op.Variable, Op.AccessChain, Op.InBoundsAccessChain, Op.CopyObject}
_VARIABLE_POINTERS = [Capability.VariablePointers, Capability.VariablePointersStorageBuffer]


def to_words(code: Builder, plan: Plan, target: Target) -> None:
    if not plan.worded:
        return
    module, layout, packing = code.module, Layout(code.module, code.constants), Packing(code)
    views = _make_views(code, plan, layout, packing)
    _check_what_the_host_must_round(code, layout, views)
    places = Places(code, layout, packing, views)
    accesses = Accesses(code, layout, places, target.has_subgroups)
    _declare_variables(
        code, views, {id for each in code.defuse.users(views.keys()) for id in each.operands}
    )
    for function in list(module.functions.values()):
        accesses.rewrite(function)
    for id in places.of.keys() - module.variables.keys():
        if not isinstance(places.of[id].view, AddressView):
            code.undecorate(id, module.decorated(id).keys())
    _retype_addresses(code, {id for id, view in views.items() if isinstance(view, AddressView)})
    code.end_pass()
    _drop_unused_variable_pointers(code)


def _make_views(code: Builder, plan: Plan, layout: Layout, packing: Packing) -> dict[int, View]:
    module, groups = code.module, dict[object, list[Variable]]()
    for holder in module.memory():
        if holder.id in plan.worded:
            groups.setdefault(binding_of(module, holder), []).append(holder)
    views: dict[int, View] = {}
    for holders in groups.values():
        first = holders[0]
        features = frozenset[str]().union(*(plan.worded[each.id] for each in holders))
        view: View
        if first.id not in module.variables:
            view = AddressView(code, first, features)
            _check_addresses(code, view)
        elif first.storage == StorageClass.Workgroup:
            view = SharedView(code, packing, first, features)
        else:
            view = BlockView(code, layout, holders, features)
            if Capability.Shader64BitIndexingEXT in module.capabilities:
                cause = (
                    f"Shader64BitIndexingEXT lets offsets in {block_name(module, first)} pass 32 "
                    "bits"
                )
                raise Obstacle(features, cause, "Use a buffer reference instead.")
        views.update((each.id, view) for each in holders)
    return views


def _check_addresses(code: Builder, view: View) -> None:
    name = block_name(code.module, view.holders[0])
    if not casts_addresses(code):
        raise Obstacle(
            view.features, f"{name} uses SPV_EXT_physical_storage_buffer", "Build for Vulkan 1.2."
        )
    if Op.CooperativeMatrixLoadTensorNV in code.module.binary.opcodes:
        cause = f"OpCooperativeMatrixLoadTensorNV may step through memory by the size of {name}"
        raise Obstacle(view.features, cause, "Compile without it.")


def _check_what_the_host_must_round(code: Builder, layout: Layout, views: dict[int, View]) -> None:
    """A range that is measured cannot be rounded up, so its last bytes must fill a word."""
    module = code.module
    if Op.ArrayLength not in module.binary.opcodes:
        return
    measured = interface.access(module, code.defuse, list(module.functions)).measured
    slots = {interface.slot(module, module.variables[id]) for id in measured}
    used = {id for each in code.defuse.users(views.keys()) for id in each.operands}
    for id, view in views.items():
        holder = module.variables.get(id)
        if (
            holder
            and isinstance(view, BlockView)
            and id in used - measured
            and interface.slot(module, holder) in slots
        ):
            end, tail = view.tail(holder.type.without_arrays())
            if end % 4 or (tail and layout.element(tail)[0] % 4):
                cause = (
                    f"OpArrayLength measures the binding of {block_name(module, holder)}, "
                    "which ends within a word"
                )
                raise Obstacle(view.features, cause, "Pass the length in a push constant.")


def _declare_variables(code: Builder, views: dict[int, View], used: set[int]) -> None:
    module = code.module
    merged = {id: view.holders[0].id for id, view in views.items() if id != view.holders[0].id}

    def declare(each: Instruction) -> None:
        view = views[each.id]
        if each.id in merged:
            code.list_in_interface(merged[each.id], lambda entry: each.id in entry.interface)
        elif isinstance(view, BlockView):
            view.declare(used)
        elif isinstance(view, SharedView):
            view.declare()

    code.redeclare(declare, views.keys() & module.variables.keys())
    if merged:
        module.globals = [
            each.renamed(merged) if each.op == Op.ExtInst else each for each in module.globals
        ]
        for id in merged:
            del module.variables[id]


def _retype_addresses(code: Builder, types: set[int]) -> None:
    """Values of these types stay what they are, addresses. Only what they point to changes."""
    if not types:
        return
    module, storage = code.module, StorageClass.PhysicalStorageBuffer
    old, module.globals, done = module.globals, [], set()
    for each in old:
        id = each.operands[0] if each.op == Op.TypeForwardPointer else each.id
        if id not in types:
            module.globals.append(each)
            continue
        code.forget(each)
        if id not in done:
            code.declare(Op.TypePointer, 0, storage, code.uint.id, id=id)
            code.undecorate(id, [Decoration.ArrayStride])
            module.forward_pointers.discard(id)
            done.add(id)


def _drop_unused_variable_pointers(code: Builder) -> None:
    module = code.module
    if not any(each in module.capabilities for each in _VARIABLE_POINTERS):
        return
    classes = (StorageClass.StorageBuffer, StorageClass.Workgroup)
    types = {id for id, type in module.types.items() if type.storage in classes}
    pointers = [each for each in code.defuse.values_of(types) if each.id not in module.constants]
    users = {
        each.op for each in code.defuse.users({each.id for each in code.defuse.values_of(types)})
    }
    comparing = {Op.PtrEqual, Op.PtrNotEqual, Op.PtrDiff, Op.ReturnValue, *PASSING}
    holding = any(type.pointee in types for type in module.types.values())
    if (
        {each.op for each in pointers} <= _PLAIN_POINTERS
        and users.isdisjoint(comparing)
        and not holding
    ):
        capabilities.drop(code, _VARIABLE_POINTERS)
        module.globals = [
            each for each in module.globals if each.type not in types or each.op == Op.Variable
        ]
        if module.version < (1, 3):
            code.add_extension("SPV_KHR_storage_buffer_storage_class")
