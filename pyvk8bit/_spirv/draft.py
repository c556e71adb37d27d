"""A copy of a module that is being edited."""

from .defuse import DefUse
from .module import Module


class Draft(Module):
    """Its opcodes, calls and def-use are those of its instructions as they are now.

    `binary` stays the file that it came from, which is good for naming a place in an error.
    """

    def __init__(self, original: Module) -> None:
        for name, value in vars(original).copy().items():  # Another thread may fill a cache.
            setattr(self, name, value.copy() if isinstance(value, list | dict | set) else value)
        self.functions = {id: function.copy() for id, function in original.functions.items()}
        self._defuse = DefUse(self)

    @property
    def defuse(self) -> DefUse:
        """It compares every instruction with the last snapshot, so ask once for a whole pass."""
        current = DefUse(self)
        if not current.has_same_instructions(self._defuse):
            self._defuse = current
        return self._defuse

    @property
    def opcodes(self) -> set[int]:
        """Of the globals and the functions."""
        return self.defuse.opcodes

    @property
    def calls(self) -> dict[int, dict[int, None]]:
        return self.defuse.calls
