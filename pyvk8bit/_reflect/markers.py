"""The names by which a lowered module remembers its original. Users store these: keep reading them.

A lowered block has one member, `words_for_N_bytes`: the host must supply at least N. Its array
type is named `holding_` and the number types that the original held, joined by `_`; modules from
version 0.1 lack that name. A widened specialization constant has the string `constant_ID_was_TYPE`.
An OpArrayLength named `words_in_range` only keeps a store within the range, and measures nothing.
"""

import re
from collections.abc import Iterable

from .._spirv.module import Module, Variable
from .._spirv.types import Type

BOUNDS_CHECK = "words_in_range"
_SIZE = re.compile(r"words_for_(\d{1,12})_bytes")
_NUMBER = r"(?:u?int|b?float)(?:8|16|32|64)"
_CONTENTS = re.compile(rf"holding(?:_{_NUMBER})+")
_CONSTANT = re.compile(rf"constant_(\d{{1,10}})_was_({_NUMBER})")


def size_marker(size: int) -> str:
    return f"words_for_{size}_bytes"


def contents_marker(numbers: Iterable[str]) -> str:
    return "_".join(["holding", *sorted(numbers)])


def constant_marker(spec_id: int, type: Type) -> str:
    return f"constant_{spec_id}_was_{type}"


def original_size(module: Module, block: Type) -> int | None:
    """None for a block that was not lowered."""
    match = _SIZE.fullmatch(module.name_of((block.id, 0)))
    return int(match[1]) if match and block.parts else None


def lowered_variables(module: Module) -> list[Variable]:
    variables = module.variables.values()
    return [v for v in variables if original_size(module, v.type.without_arrays()) is not None]


def original_contents(module: Module, lowered: Type) -> set[str]:
    """Empty if they were not recorded."""
    name = module.name_of(lowered.parts[0].id)
    return set(name.split("_")[1:]) if _CONTENTS.fullmatch(name) else set()


def original_constants(module: Module) -> dict[int, str]:
    """Their types, by SpecId."""
    matches = filter(None, map(_CONSTANT.fullmatch, module.strings().values()))
    return {int(match[1]): match[2] for match in matches}
