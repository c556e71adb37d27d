"""Turns blocks that hold bytes into arrays of words, and rewrites every access to them."""

from functools import cached_property

from .._feature import Feature
from .._spirv import interface, uses
from .._spirv.layout import Layout
from .._spirv.module import Module, Variable
from .._tables.spirv import Decoration, Op
from .access import Access, Operands, read_operands
from .editor import Editor, Instruction, referenced, refusal, roles
from .pointers import Tracker, cannot, escapes
from .views import AddressView, BlockView, View

# The operands through which an instruction may use a pointer that is never defined.
_UNDERSTOOD = {
    **dict.fromkeys((*interface.DERIVING, Op.Load, Op.ArrayLength), (3,)),
    Op.Store: (1,),
    Op.CopyMemory: (1, 2),
}


def as_words(module: Module, lacking: Feature) -> Module:
    """Afterwards no block needs any of the storage features in `lacking`."""
    holders = [
        holder
        for holder in module.memory
        if holder.type.bytes and uses.feature_for(module, holder) & lacking
    ]
    return Rewriter(module, holders).finish() if holders else module


class Rewriter:
    def __init__(self, module: Module, holders: list[Variable]) -> None:
        self.module = module
        self.editor = Editor(module)
        self.layout = Layout(module)
        self.views = self._make_views({holder.id: holder for holder in holders})
        self.tracker = Tracker(self.editor, self.layout, self.views)
        self.original = self.editor.take_code()

    def _make_views(self, holders: dict[int, Variable]) -> dict[int, View]:
        editor, views = self.editor, dict[int, View]()
        for each in editor.globals.copy():
            if each[0] == Op.Variable and each[2] in holders:
                views[each[2]] = BlockView(editor, self.layout, holders[each[2]], each)
            elif each[0] == Op.TypePointer and each[1] in holders:
                views[each[1]] = view = AddressView(editor, holders[each[1]])
                if not self.module.casts_addresses:
                    cause = f"{view.name} uses SPV_EXT_physical_storage_buffer"
                    raise refusal(self.module, view.feature, cause, "Compile for Vulkan 1.2.")
                # Values of this type stay what they are, an address. Only the pointee changes.
                each[3] = editor.uint
                editor.declare_first(editor.uint, each[1])
                editor.redecorated.add(each[1])
        editor.globals[:] = [
            each
            for each in editor.globals
            if each[0] != Op.TypeForwardPointer or each[1] not in views
        ]
        return views

    def finish(self) -> Module:
        editor, tracker = self.editor, self.tracker
        kept = self._other_users()
        for id, pointer in tracker.pointers.items():
            if id in kept:
                raise escapes(pointer, kept[id])
        for each in self.original:
            op = each[0]
            if not any(tracker.follows(each[at]) for at in _UNDERSTOOD.get(op, ())):
                editor.code.append(each)
            elif op in interface.DERIVING:
                tracker.derive(each)
                if each[2] in kept:
                    tracker.make_real(each, kept[each[2]])
                else:
                    editor.removed.add(each[2])
            elif op == Op.ArrayLength:
                self._measure(each)
            else:
                self._transfer(each)
        self._check_measured_bindings()
        editor.remove_unused_types(uses.byte_types(self.module) - self.views.keys())
        return editor.finish()

    def _other_users(self) -> dict[int, int]:
        """For each id, the opcode of an instruction that needs it to be really defined."""
        found = {}
        for each in self.original:
            if not self.module.is_debug_info(each):
                understood = _UNDERSTOOD.get(each[0], ())
                for at, role in enumerate(roles(each).decode()):
                    if role == "I" and at not in understood:
                        found[each[at]] = each[0]
        return found

    def _transfer(self, each: Instruction) -> None:
        editor, op = self.editor, each[0]
        rest = each[4 if op == Op.Load else 3 :]
        operands = read_operands(rest)
        if op == Op.Load:
            value, lossy = self._load(op, each[3], operands)
            editor.define(each[2], each[1], value)
            exact = not lossy or each[2] not in self._copied
        elif op == Op.Store:
            exact = not self._store(op, each[1], each[2], operands) or each[2] in self._rounded
        else:
            value, lossy = self._load(op, each[2], read_operands(rest) if rest else operands)
            exact = not self._store(op, each[1], value, operands) and not lossy
        if not exact:
            followed = next(each[at] for at in _UNDERSTOOD[op] if self.tracker.follows(each[at]))
            why = "copies 16-bit floats, which cannot be done bit for bit without shaderFloat16"
            raise cannot(self.tracker.get(followed), op, why, "Declare them as 16-bit integers.")

    def _load(self, op: int, source: int, operands: Operands) -> tuple[int, bool]:
        if not self.tracker.follows(source):
            type = self.module.pointee(self.editor.types_of[source]).id
            words = operands.words(Op.Load, operands.alignment)
            return self.editor.emit(Op.Load, type, source, *words), False
        access = Access(self.layout, self.tracker.get(source), op, operands)
        return access.load(), access.through_float32

    def _store(self, op: int, target: int, value: int, operands: Operands) -> bool:
        if not self.tracker.follows(target):
            words = operands.words(Op.Store, operands.alignment)
            self.editor.code.append([Op.Store, target, value, *words])
            return False
        access = Access(self.layout, self.tracker.get(target), op, operands)
        access.store(value)
        return access.through_float32

    @cached_property
    def _copied(self) -> set[int]:
        """The values that something other than a float conversion uses."""
        users = (
            e for e in self.original if e[0] != Op.FConvert and not self.module.is_debug_info(e)
        )
        return {id for each in users for id in referenced(each)}

    @cached_property
    def _rounded(self) -> set[int]:
        """The values that a float conversion made, and that survive another there and back."""
        made = (each[2] for each in self.original if each[0] == Op.FConvert)
        return {id for id in made if Decoration.FPRoundingMode not in self.module.decorated(id)}

    def _measure(self, each: Instruction) -> None:
        editor, (op, type, id, block, index) = self.editor, each
        pointer = self.tracker.get(block)
        offset, array = self.layout.members(pointer.placed.type)[index]
        stride = self.layout.element(array)[0]
        if not isinstance(pointer.view, BlockView) or offset % 4 or stride % 4 or not stride:
            name = uses.member_name(self.module, pointer.placed.type, index)
            why = "would change once the bound range is rounded up to whole words"
            named = pointer._replace(path=f"{pointer.path}.{name}")
            raise cannot(named, op, why, "Pass the length in a push constant.")
        words, header = pointer.view.length_in_words(pointer), editor.number(offset // 4)
        if offset:
            short = editor.emit(Op.ULessThan, editor.declare(Op.TypeBool), words, header)
            words = editor.emit(Op.Select, editor.uint, short, header, words)
        words = editor.compute(Op.ISub, words, offset // 4)
        editor.define(id, type, editor.compute(Op.UDiv, words, stride // 4))

    def _check_measured_bindings(self) -> None:
        """A range that is measured cannot be rounded up, so its last bytes must fill a word."""
        module = self.module
        if not any(each[0] == Op.ArrayLength for each in self.original):
            return
        access = interface.access(module, list(module.functions))
        measured = {interface.slot(module, module.variables[id]) for id in access.measured}
        for id, view in self.views.items():
            ragged = isinstance(view, BlockView) and view.typed and not view.ends_on_words
            if ragged and id in access.used and interface.slot(module, view.holder) in measured:
                cause = (
                    f"OpArrayLength measures the binding of {view.name}, which ends within a word"
                )
                raise refusal(module, view.feature, cause, "Pass the length in a push constant.")
