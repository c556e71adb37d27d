"""Generates valid assembly with narrow integers, in forms that glslang never writes."""

from hypothesis import strategies as st
from spirv import buffers

WIDTHS = {"%u8": 8, "%i8": 8, "%u16": 16, "%i16": 16, "%u32": 32}
BINARY = ["IAdd", "ISub", "IMul", "BitwiseAnd", "BitwiseOr", "BitwiseXor"]
COMPARISONS = [
    "IEqual",
    "INotEqual",
    "ULessThan",
    "SLessThan",
    "UGreaterThanEqual",
    "SGreaterThanEqual",
]
SLOTS = 14
"""Each invocation writes so many bytes of %b, and reads from as many of %a."""
DECLARATIONS = f"""
    %i8 = OpTypeInt 8 1 %u16 = OpTypeInt 16 0 %i16 = OpTypeInt 16 1 %f32 = OpTypeFloat 32
    %pair = OpTypeVector %u8 2 %quad = OpTypeVector %i8 4 %shorts = OpTypeVector %u16 2
    %slots = OpConstant %u32 {SLOTS} %minus = OpConstant %i8 -3 %big = OpConstant %u16 65000
    %special = OpSpecConstant %u8 201 %derived = OpSpecConstantOp %u8 IMul %special %special
    %signed = OpSpecConstantOp %i16 SConvert %derived
    %record = OpTypeStruct %u8 %pair %local = OpTypePointer Function %record
    %local8 = OpTypePointer Function %u8 %private8 = OpTypePointer Private %u8
    %kept = OpVariable %private8 Private %derived %unary = OpTypeFunction %u8 %u8
    {" ".join(f"%k{n} = OpConstant %u32 {n}" for n in range(SLOTS))}
"""
FUNCTION = """%halve = OpFunction %u8 None %unary %x = OpFunctionParameter %u8 %l = OpLabel
    %y = OpShiftRightArithmetic %u8 %x %1u OpReturnValue %y OpFunctionEnd"""


class Program:
    def __init__(self, draw):
        self.draw, self.lines, self.count, self.label = draw, [], 0, "%entry"
        self.values = {
            "%u8": ["%derived"],
            "%i8": ["%minus"],
            "%u16": ["%big"],
            "%i16": ["%signed"],
            "%u32": ["%i"],
        }

    def pick(self, choices):
        return self.draw(st.sampled_from(list(choices)))

    def fresh(self):
        self.count += 1
        return f"%r{self.count}"

    def emit(self, op, type, *operands):
        self.lines.append(f"{(id := self.fresh())} = Op{op} {type} {' '.join(map(str, operands))}")
        if type in self.values:
            self.values[type].append(id)
        return id

    def value(self, type):
        return self.pick(reversed(self.values[type]))

    def pointer(self, buffer):
        slot = self.pick(range(SLOTS))
        if self.draw(st.booleans()):
            return self.emit(
                "InBoundsAccessChain",
                "%p8",
                buffer,
                "%0u",
                self.emit("IAdd", "%u32", "%first", f"%k{slot}"),
            )
        return self.emit("PtrAccessChain", "%p8", f"{buffer}_start", f"%k{slot}")

    def condition(self, type):
        return self.emit(self.pick(COMPARISONS), "%bool", self.value(type), self.value(type))

    def branch(self, type):
        """A switch whose cases meet in a phi."""
        case, other, merge, first, second = (
            self.fresh(),
            self.fresh(),
            self.fresh(),
            self.value(type),
            self.value(type),
        )
        selector = self.emit("BitwiseOr", "%i8", self.value("%i8"), "%minus")
        self.lines.append(f"""OpSelectionMerge {merge} None OpSwitch {selector} {other} -1 {case}
            {case} = OpLabel OpBranch {merge} {other} = OpLabel
            OpBranch {merge} {merge} = OpLabel""")
        self.emit("Phi", type, first, case, second, other)

    def step(self):
        type, emit, value = self.pick(WIDTHS), self.emit, self.value
        other = self.pick(each for each in WIDTHS if WIDTHS[each] != WIDTHS[type])
        match self.pick(range(14)):
            case 0 | 1:
                emit("Load", "%u8", self.pointer(self.pick(["%a", "%b"])))
            case 2:
                self.lines.append(f"OpCopyMemory {self.pointer('%b')} {self.pointer('%a')}")
            case 3:
                self.lines.append(f"OpStore {self.pointer('%b')} {value('%u8')}")
            case 4:
                emit(self.pick(BINARY), type, value(type), value(type))
            case 5:
                count = emit("BitwiseAnd", "%u8", value("%u8"), emit("UConvert", "%u8", "%7u"))
                emit(
                    f"Shift{self.pick(['LeftLogical', 'RightLogical', 'RightArithmetic'])}",
                    type,
                    value(type),
                    count,
                )
            case 6:
                emit(
                    "SConvert" if "i" in type or self.draw(st.booleans()) else "UConvert",
                    type,
                    value(other),
                )
            case 7:
                emit("Select", type, self.condition(other), value(type), value(type))
            case 8:
                lanes = emit(
                    "Bitcast",
                    "%quad",
                    emit("CompositeConstruct", "%shorts", value("%u16"), value("%u16")),
                )
                emit(
                    "VectorExtractDynamic",
                    "%i8",
                    emit("SNegate", "%quad", lanes),
                    emit("UMod", "%u32", value("%u32"), "%4u"),
                )
            case 9:
                record = emit(
                    "CompositeConstruct",
                    "%record",
                    value("%u8"),
                    emit("Bitcast", "%pair", value("%i16")),
                )
                self.lines.append(f"OpStore %variable {record}")
                emit(
                    "Load",
                    "%u8",
                    emit("AccessChain", "%local8", "%variable", "%1u", self.pick(["%0u", "%1u"])),
                )
            case 10:
                self.lines.append(
                    f"OpCopyMemory {self.pointer('%b')} %kept OpStore %kept {value('%u8')}"
                )
            case 11:
                emit("FunctionCall", "%u8", "%halve", value("%u8"))
            case 12:
                chosen = emit(
                    "Select", "%p8", self.condition(type), self.pointer("%a"), self.pointer("%a")
                )
                emit(
                    "ConvertFToS", "%i16", emit("ConvertSToF", "%f32", emit("Load", "%u8", chosen))
                )
            case _:
                self.branch(type)


@st.composite
def programs(draw):
    program = Program(draw)
    for _ in range(draw(st.integers(5, 40))):
        program.step()
    for slot, type in enumerate(WIDTHS):  # The last value of each type shows in the result.
        last = program.values[type][-1]
        byte = program.emit(
            "CopyObject" if type == "%u8" else "Bitcast" if type == "%i8" else "UConvert",
            "%u8",
            last,
        )
        program.lines.append(
            f"OpStore {program.emit('PtrAccessChain', '%p8', '%b_start', f'%k{slot}')} {byte}"
        )
    start = """%first = OpIMul %u32 %i %slots
        %a_start = OpAccessChain %p8 %a %0u %first %b_start = OpAccessChain %p8 %b %0u %first"""
    return buffers(
        "\n".join([start, *program.lines]),
        DECLARATIONS,
        capabilities="Int16 VariablePointersStorageBuffer",
        decorations="OpDecorate %special SpecId 0",
        variables="%variable = OpVariable %local Function",
        functions=FUNCTION,
        size=8,
    )
