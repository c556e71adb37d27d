"""Decides which variables share a view, and replaces their declarations."""

from collections.abc import Hashable, Iterator

from ..._reflect import interface
from ..._reflect.uses import block_name
from ..._spirv.builder import Builder
from ..._spirv.draft import Draft
from ..._spirv.ir import Instruction
from ..._spirv.layout import Layout
from ..._spirv.module import Variable
from ..._tables.spirv import Capability, Decoration, Op, StorageClass
from .. import capabilities, unused
from ..alias import binding_of
from ..obstacle import Obstacle
from ..plan import Plan
from .packing import Packing
from .views import AddressView, BlockView, SharedView, View, casts_addresses


def make_views(code: Builder, plan: Plan, layout: Layout, packing: Packing) -> dict[int, View]:
    """By the id of each variable, and of each buffer reference's pointer type."""
    module, by_binding = code.module, dict[Hashable, list[Variable]]()
    for holder in module.memory():
        if holder.id in plan.worded:
            by_binding.setdefault(binding_of(module, holder), []).append(holder)
    variables = plan.worded.keys() & module.variables.keys()
    used = {id for inst in module.defuse.users(variables) for id in inst.ids()} & variables
    views: dict[int, View] = {}
    for holders in _groups(code, list(by_binding.values()), used):
        first = holders[0]
        features = frozenset[str]().union(*(plan.worded[holder.id] for holder in holders))
        view: View
        if first.id not in variables:
            view = AddressView(code, first, features)
            _check_addresses(code, view)
        elif first.storage == StorageClass.Workgroup and not module.is_block(first):
            view = SharedView(code, packing, first, features)
        else:
            view = BlockView(code, layout, holders, used, features)
            _check_offsets(code, view)
        views.update((holder.id, view) for holder in holders)
    _check_what_the_host_must_round(code, layout, views, used)
    return views


def _groups(
    code: Builder, bindings: list[list[Variable]], used: set[int]
) -> Iterator[list[Variable]]:
    """A binding's variables become one, unless that would cost an entry point its NonWritable."""
    module, entries = code.module, None
    for holders in bindings:
        readers, writers = list[Variable](), list[Variable]()
        for holder in holders:
            is_reader = module.all_members_have(holder, Decoration.NonWritable)
            (readers if is_reader else writers).append(holder)
        if readers and any(holder.id in used for holder in writers):
            entries = entries or _entries_by_variable(module)
            reading = {entry for holder in readers for entry in entries[holder.id]}
            writing = {entry for holder in writers for entry in entries[holder.id]}
            if not reading <= writing:
                for holder in holders:
                    code.decorate(holder.id, Decoration.Aliased)
                yield from (readers, writers)
                continue
        yield holders


def _entries_by_variable(module: Draft) -> dict[int, set[int]]:
    """The functions of the entry points that use each."""
    entries: dict[int, set[int]] = {id: set() for id in module.variables}
    named = {
        function: {id for inst in body for id in inst.ids() if id in entries}
        for function, body in module.defuse.bodies.items()
    }
    for entry in module.entry_points:
        for function in module.reachable(entry.function):
            for id in named[function]:
                entries[id].add(entry.function)
    return entries


def _check_offsets(code: Builder, view: View) -> None:
    if Capability.Shader64BitIndexingEXT in code.module.capabilities:
        name = block_name(code.module, view.holders[0])
        cause = f"Shader64BitIndexingEXT lets offsets in {name} pass 32 bits"
        raise Obstacle(view.features, cause, "Use a buffer reference instead.")


def _check_addresses(code: Builder, view: View) -> None:
    name = block_name(code.module, view.holders[0])
    if not casts_addresses(code):
        cause = f"{name} uses SPV_EXT_physical_storage_buffer"
        raise Obstacle(view.features, cause, "Build for Vulkan 1.2.")
    if Capability.CooperativeMatrixTensorAddressingNV in code.module.capabilities:
        cause = f"OpCooperativeMatrixLoadTensorNV may step through memory by the size of {name}"
        raise Obstacle(view.features, cause, "Compile without it.")


def _check_what_the_host_must_round(
    code: Builder, layout: Layout, views: dict[int, View], used: set[int]
) -> None:
    """A range that is measured cannot be rounded up, so its last bytes must fill a word."""
    module = code.module
    if Op.ArrayLength not in module.opcodes:
        return
    measured = interface.access(module, module.defuse, module.functions).measured
    slots = {interface.slot(module, module.variables[id]) for id in measured}
    for id in sorted(used - measured):
        view, holder = views[id], module.variables[id]
        if isinstance(view, BlockView) and interface.slot(module, holder) in slots:
            end, tail = view.tail(holder.type.without_arrays())
            stride = layout.element(tail)[0] if tail else 0
            if end % 4 or stride % 4:
                name = block_name(module, holder)
                cause = f"OpArrayLength measures the binding of {name}, which ends within a word"
                raise Obstacle(view.features, cause, "Pass the length in a push constant.")


def declare_variables(code: Builder, views: dict[int, View]) -> None:
    module = code.module
    merged = {id: view.holders[0].id for id, view in views.items() if id != view.holders[0].id}

    def declare(variable: Instruction) -> None:
        view = views[variable.id]
        if variable.id not in merged and isinstance(view, BlockView | SharedView):
            view.declare()

    code.redeclare(declare, views.keys() & module.variables.keys())
    if not merged:
        return
    module.globals = [
        inst.renamed(merged) if inst.op == Op.ExtInst else inst for inst in module.globals
    ]
    module.entry_points = [
        entry._replace(interface=tuple(dict.fromkeys(merged.get(id, id) for id in entry.interface)))
        for entry in module.entry_points
    ]
    for id in merged:
        del module.variables[id]


def retype_addresses(code: Builder, views: dict[int, View]) -> None:
    """Values of these types stay what they are, addresses. Only what they point to changes."""
    types = {id for id, view in views.items() if isinstance(view, AddressView)}
    if not types:
        return
    module, storage = code.module, StorageClass.PhysicalStorageBuffer
    old, module.globals, done = module.globals, [], set()
    for inst in old:
        id = inst.operands[0] if inst.op == Op.TypeForwardPointer else inst.id
        if id not in types:
            module.globals.append(inst)
            continue
        code.forget(inst)
        if id not in done:
            code.declare(Op.TypePointer, 0, storage, code.uint.id, id=id)
            code.undecorate(id, [Decoration.ArrayStride])
            module.forward_pointers.discard(id)
            done.add(id)


def drop_unused_variable_pointers(code: Builder) -> None:
    module = code.module
    if not any(capability in module.capabilities for capability in unused.VARIABLE_POINTERS):
        return
    classes = (StorageClass.StorageBuffer, StorageClass.Workgroup)
    constants = {inst.id for inst in module.globals if inst.op in (Op.ConstantNull, Op.Undef)}
    nulls = {id for id in constants if code.type_of(id).storage in classes}
    nulls -= {id for inst in module.defuse.code for id in inst.ids()} if nulls else set()
    module.globals = [inst for inst in module.globals if inst.id not in nulls]
    if not unused.has_variable_pointers(module):
        capabilities.drop(code, unused.VARIABLE_POINTERS)
