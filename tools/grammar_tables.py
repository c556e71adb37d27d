"""Facts from the SPIR-V grammar."""

from collections.abc import Iterator
from typing import Any

Grammar = dict[str, Any]
ENUMERATIONS = (
    "Capability",
    "Decoration",
    "ExecutionMode",
    "ExecutionModel",
    "MemoryAccess",
    "Scope",
    "StorageClass",
)
ROLES = {
    "IdResultType": "T",
    "IdResult": "R",
    "IdRef": "I",
    "IdScope": "I",
    "IdMemorySemantics": "I",
    "PairIdRefIdRef": "II",
    "PairIdRefLiteralInteger": "I.",
}
# After one of these, the position of a later operand depends on its value.
VARIABLE_WIDTH = {"LiteralString", "LiteralContextDependentNumber", "PairLiteralIntegerIdRef"}


def enumerants(grammar: Grammar, kind: str) -> list[dict[str, Any]]:
    (row,) = (row for row in grammar["operand_kinds"] if row["kind"] == kind)
    return list(row.get("enumerants", ()))


def roles(grammar: Grammar, operands: list[dict[str, str]]) -> tuple[str, str, str]:
    """The roles of an instruction's required, optional and repeated words."""
    parts = {None: "", "?": "", "*": ""}
    adrift = False
    for operand in operands:
        kind = operand["kind"]
        parts[operand.get("quantifier")] += "." if adrift else ROLES.get(kind, ".")
        adrift |= kind in VARIABLE_WIDTH or any(
            "parameters" in value for value in enumerants(grammar, kind)
        )
    return parts[None], parts["?"], "." if adrift else parts["*"]


def instructions(grammar: Grammar) -> Iterator[tuple[int, tuple[str, ...]]]:
    for row in grammar["instructions"]:
        required, optional, repeated = roles(grammar, row.get("operands", []))
        if row["opname"] == "OpSpecConstantOp":  # The grammar omits the inner operands.
            repeated = "."
        yield row["opcode"], (row["opname"], row["class"], required, optional, repeated)


def enumerations(grammar: Grammar) -> Iterator[tuple[str, list[tuple[str, int]]]]:
    yield "Op", [(row["opname"][2:], row["opcode"]) for row in grammar["instructions"]]
    for kind in ENUMERATIONS:
        values = [(e["enumerant"], int(str(e["value"]), 0)) for e in enumerants(grammar, kind)]
        yield kind, [(name, value) for name, value in values if name != "None"]


def capabilities(
    grammar: Grammar, enablers: dict[str, tuple[str, ...]]
) -> Iterator[tuple[int, tuple[str, tuple[int, ...], tuple[str, ...]]]]:
    rows = enumerants(grammar, "Capability")
    spellings = [[row["enumerant"], *row.get("aliases", [])] for row in rows]
    numbers = {
        name: row["value"] for row, names in zip(rows, spellings, strict=True) for name in names
    }
    for row, names in zip(rows, spellings, strict=True):
        implied = tuple(numbers[name] for name in row.get("capabilities", []))
        vulkan = dict.fromkeys(enabler for name in names for enabler in enablers.get(name, ()))
        yield row["value"], (names[0], implied, tuple(vulkan))
