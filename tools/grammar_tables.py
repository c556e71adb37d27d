"""Facts from the SPIR-V grammar."""

from collections.abc import Iterator
from typing import Any

Grammar = dict[str, Any]
ENUMERATIONS = (
    "BuiltIn",
    "Capability",
    "Decoration",
    "Dim",
    "ExecutionMode",
    "ExecutionModel",
    "FPFastMathMode",
    "FPRoundingMode",
    "ImageOperands",
    "MemoryAccess",
    "MemoryModel",
    "MemorySemantics",
    "Scope",
    "StorageClass",
)
DECLARED = ("Capability", "Decoration", "ExecutionMode", "StorageClass")
NEVER_IN_CORE = 255
# The grammar leaves out what follows the last operand of these.
REPEATED = {
    "OpSpecConstantOp": ".",
    "OpDecorateId": "I",
    "OpMemberDecorateIdEXT": "I",
    "OpExecutionModeId": "I",
}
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
        repeated = REPEATED.get(row["opname"], repeated)
        if any(operand["kind"] == "ImageOperands" for operand in row.get("operands", [])):
            repeated = "I"
        yield row["opcode"], (row["opname"], row["class"], required, optional, repeated)


def enumerations(grammar: Grammar) -> Iterator[tuple[str, list[tuple[str, int]]]]:
    yield "Op", [(row["opname"][2:], row["opcode"]) for row in grammar["instructions"]]
    for kind in ENUMERATIONS:
        values = [(e["enumerant"], int(str(e["value"]), 0)) for e in enumerants(grammar, kind)]
        named = [(name, value) for name, value in values if name != "None"]
        yield kind, [(name, value) for name, value in named if name.isidentifier()]


def capability_numbers(grammar: Grammar) -> dict[str, int]:
    rows = enumerants(grammar, "Capability")
    return {name: row["value"] for row in rows for name in spellings(row)}


def spellings(row: dict[str, Any]) -> list[str]:
    return [row["enumerant"], *row.get("aliases", [])]


def prerequisites(grammar: Grammar) -> Iterator[tuple[tuple[str, int], tuple[object, ...]]]:
    """For all that SPIR-V 1.0 does not give every shader."""
    numbers = capability_numbers(grammar)
    rows = [("Op", row["opcode"], row) for row in grammar["instructions"]]
    rows += [(kind, row["value"], row) for kind in DECLARED for row in enumerants(grammar, kind)]
    for kind, number, row in rows:
        version = row.get("version", "1.0")
        minor = NEVER_IN_CORE if version == "None" else int(version[2:])
        names = row.get("capabilities", []) if kind != "Capability" else []  # Those are implied.
        extensions = tuple(row.get("extensions", ()))
        if minor or not {"Shader", "Matrix"} & set(names or ["Shader"]):
            yield (kind, number), (minor, extensions, tuple(numbers[name] for name in names))


def capabilities(
    grammar: Grammar, enablers: dict[str, tuple[str, ...]]
) -> Iterator[tuple[int, tuple[str, tuple[int, ...], tuple[str, ...]]]]:
    numbers = capability_numbers(grammar)
    for row in enumerants(grammar, "Capability"):
        names = spellings(row)
        implied = tuple(numbers[name] for name in row.get("capabilities", []))
        vulkan = dict.fromkeys(enabler for name in names for enabler in enablers.get(name, ()))
        yield row["value"], (names[0], implied, tuple(vulkan))
