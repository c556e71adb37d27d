"""Widened arithmetic against NumPy, on SwiftShader: all pairs of bytes, and samples of 16 bits."""

import numpy as np
import pytest
from spirv import ARITHMETIC, assemble, assert_runs_alike, extensions, glsl, plain, ran, validate

import pyvk8bit as vk8
from pyvk8bit import Feature


def operands(width):
    if width == 8:
        return np.divmod(np.arange(1 << 16), 256)
    edges = [0, 1, 2, 7, 15, 16, 127, 128, 255, 256, 0x7FFE, 0x7FFF, 0x8000, 0x8001, 0xFFFE, 0xFFFF]
    pairs = np.random.default_rng(0).integers(0, 1 << 16, (2, 1 << 14))
    pairs[:, :256] = np.repeat(edges, 16), np.tile(edges, 16)
    return pairs


def signed(x, width):
    return (x + (1 << width - 1)) % (1 << width) - (1 << width - 1)


def expectations(width):
    """For each instruction on %a and %b, the result. %n is a count below the width, %d is not 0."""
    a, b = operands(width)
    sa, sb, n, d = signed(a, width), signed(b, width), b % width, b | 1
    sd, bits = signed(d, width), [(a >> at) & 1 for at in range(width)]
    low, high, field = np.minimum(sb, 5), np.maximum(sb, 5), (a >> 2) & 7
    glsl = "ExtInst %t %glsl"
    return {
        "IAdd %t %a %b": a + b,
        "ISub %t %a %b": a - b,
        "IMul %t %a %b": a * b,
        "SNegate %t %a": -a,
        "UDiv %t %a %d": a // d,
        "UMod %t %a %d": a % d,
        "SDiv %t %a %d": np.trunc(sa / sd).astype(int),
        "SRem %t %a %d": np.fmod(sa, sd),
        "SMod %t %a %d": sa % sd,
        "ShiftLeftLogical %t %a %n": a << n,
        "ShiftRightLogical %t %a %n": a >> n,
        "ShiftRightArithmetic %t %a %n": sa >> n,
        "BitwiseAnd %t %a %b": a & b,
        "BitwiseOr %t %a %b": a | b,
        "BitwiseXor %t %a %b": a ^ b,
        "Not %t %a": ~a,
        "BitCount %t %a": sum(bits),
        "BitReverse %t %a": sum(bit << width - 1 - at for at, bit in enumerate(bits)),
        "BitFieldUExtract %t %a %two %three": field,
        "BitFieldSExtract %t %a %two %three": signed(field, 3),
        "BitFieldInsert %t %a %b %two %three": a & ~28 | (b & 7) << 2,
        "IEqual %bool %a %b": a == b,
        "INotEqual %bool %a %b": a != b,
        "ULessThan %bool %a %b": a < b,
        "ULessThanEqual %bool %a %b": a <= b,
        "UGreaterThan %bool %a %b": a > b,
        "UGreaterThanEqual %bool %a %b": a >= b,
        "SLessThan %bool %a %b": sa < sb,
        "SLessThanEqual %bool %a %b": sa <= sb,
        "SGreaterThan %bool %a %b": sa > sb,
        "SGreaterThanEqual %bool %a %b": sa >= sb,
        "IAddCarry %pair %a %b": (a + b) >> width,
        "ISubBorrow %pair %a %b": a < b,
        "UMulExtended %pair %a %b": a * b >> width,
        "SMulExtended %pair %a %b": sa * sb >> width,
        "ConvertUToF %float %a": a,
        "ConvertSToF %float %a": sa,
        f"{glsl} SAbs %a": abs(sa),
        f"{glsl} SSign %a": np.sign(sa),
        f"{glsl} SMin %a %b": np.minimum(sa, sb),
        f"{glsl} SMax %a %b": np.maximum(sa, sb),
        f"{glsl} UMin %a %b": np.minimum(a, b),
        f"{glsl} UMax %a %b": np.maximum(a, b),
        f"{glsl} SClamp %a %low %high": np.clip(sa, low, high),
        f"{glsl} UClamp %a %two %five": np.clip(a, 2, 5),
        f"{glsl} FindILsb %a": np.where(a == 0, -1, np.argmax(bits, axis=0)),
    }


def as_word(n, instruction):
    """Converts the result %r{n} to the word %w{n}."""
    if "%bool" in instruction:
        return f"%w{n} = OpSelect %u32 %r{n} %1u %0u"
    if "%float" in instruction:
        return f"%w{n} = OpConvertFToS %u32 %r{n}"
    if "%pair" in instruction:
        return f"%h{n} = OpCompositeExtract %t %r{n} 1\n%w{n} = OpUConvert %u32 %h{n}"
    return f"%w{n} = OpUConvert %u32 %r{n}"


@pytest.mark.parametrize("width", [8, 16])
def test_every_operation(width):
    """The operands come from words with noise above their bits, as widened values may have."""
    expected = expectations(width)
    steps = [
        f"""%r{n} = Op{instruction}
            {as_word(n, instruction)}
            %at{n} = OpIAdd %u32 %first %k{n}
            %to{n} = OpAccessChain %word %out %0u %at{n}
            OpStore %to{n} %w{n}"""
        for n, instruction in enumerate(expected)
    ]
    code = assemble(
        f"""%u16 = OpTypeInt 16 0 %pair = OpTypeStruct %t %t %bool = OpTypeBool
            %float = OpTypeFloat 32
            %one = OpConstant %t 1 %two = OpConstant %t 2 %three = OpConstant %t 3
            %five = OpConstant %t 5 %last = OpConstant %t {width - 1}
            {" ".join(f"%k{n} = OpConstant %u32 {n}" for n in range(len(steps) + 1))}
            %v3 = OpTypeVector %u32 3 %input = OpTypePointer Input %v3
            %gid = OpVariable %input Input
            %words = OpTypeRuntimeArray %u32 %Words = OpTypeStruct %words
            %block = OpTypePointer StorageBuffer %Words %word = OpTypePointer StorageBuffer %u32
            %in = OpVariable %block StorageBuffer %out = OpVariable %block StorageBuffer
        """.replace("%t ", f"%u{width} "),
        f"""%id = OpLoad %v3 %gid %i = OpCompositeExtract %u32 %id 0
            %first = OpIMul %u32 %i %k{len(steps)}
            %twice = OpIAdd %u32 %i %i %next = OpIAdd %u32 %twice %1u
            %pa = OpAccessChain %word %in %0u %twice %wa = OpLoad %u32 %pa %a = OpUConvert %t %wa
            %pb = OpAccessChain %word %in %0u %next %wb = OpLoad %u32 %pb %b = OpUConvert %t %wb
            %n = OpBitwiseAnd %t %b %last %d = OpBitwiseOr %t %b %one
            %low = OpExtInst %t %glsl SMin %b %five %high = OpExtInst %t %glsl SMax %b %five
            {" ".join(steps)}""".replace("%t ", f"%u{width} "),
        head='OpCapability Int8 OpCapability Int16 %glsl = OpExtInstImport "GLSL.std.450"',
        decorations="""OpDecorate %gid BuiltIn GlobalInvocationId OpDecorate %words ArrayStride 4
            OpDecorate %Words Block OpMemberDecorate %Words 0 Offset 0
            OpDecorate %r0 RelaxedPrecision
            OpDecorate %in DescriptorSet 0 OpDecorate %in Binding 0
            OpDecorate %out DescriptorSet 0 OpDecorate %out Binding 1""",
        size=64,
        interface="%gid",
    )
    pairs = np.stack(operands(width), axis=1)
    noise = np.random.default_rng(1).integers(0, 1 << 16, pairs.shape) << 16 | (
        0xA500 if width == 8 else 0
    )
    buffers = {
        0: (pairs | noise).astype(np.uint32).tobytes(),
        1: bytes(4 * len(pairs) * len(steps)),
    }
    results = ran(plain(vk8.Shader(code)), buffers, groups=len(pairs) // 64, on="SwiftShader")[1]
    columns = np.frombuffer(results, np.int32).reshape(len(pairs), -1).T
    for (instruction, values), column in zip(expected.items(), columns, strict=True):
        assert np.array_equal(
            column, values if "%float" in instruction else values % (1 << width)
        ), instruction


BUFFERS = f"""{ARITHMETIC}
    layout(local_size_x = 4) in;
    layout(binding = 0) readonly buffer In {{ uint words[]; }};
    layout(binding = 1) buffer Out {{ uint results[]; }};
    #define i gl_GlobalInvocationID.x
"""
WORDS = {0: np.random.default_rng(2).bytes(4096), 1: bytes(4096)}
PROGRAMS = {
    "vectors": (
        "results[i] = pack32(unpack8(words[i]).wzyx * u8vec4(3) >> unpack8(words[i + 1] & "
        "0x07070707u));"
    ),
    "shorts": (
        "i16vec2 v = unpack16(int(words[i])); results[i] = pack32(abs(v) / int16_t(3) - v.yx);"
    ),
    "mixed widths": (
        "results[i] = int16_t(int8_t(words[i])) * pack16(unpack8(int(words[i + 1])).yx);"
    ),
    "loop": "for (uint8_t k = uint8_t(250); k != uint8_t(words[i] % 9); ++k) results[i] += k;",
    "index": "uint table[4] = {5, 6, 7, 8}; results[i] = table[uint8_t(words[i]) % uint8_t(4)];",
    "from floats": (
        "results[i] = int8_t(float(words[i] % 200) - 100.5) + uint16_t(float(words[i] % 60000));"
    ),
    "halves as bits": "results[i] = packFloat2x16(unpackFloat2x16(words[i] & 0xBFFFBFFFu).yx);",
    "half matrix": """f16mat2 m = f16mat2(unpackFloat2x16(words[i] & 0xBFFFBFFFu), f16vec2(1, 2));
        results[i] = floatBitsToUint(float(m[i % 2][1]));""",
}


@pytest.mark.parametrize("flags", [(), ("-gVS",), ("-Os",)])
@pytest.mark.parametrize("name", PROGRAMS)
def test_programs(name, flags):
    assert_runs_alike(
        glsl(f"{BUFFERS}void main() {{ {PROGRAMS[name]} }}", flags=flags), WORDS, groups=64
    )


@pytest.mark.parametrize("available", [(), ["shaderInt16"], ["shaderFloat16", "shaderInt8"]])
def test_bitcasts_between_kept_and_widened_types(available):
    original = glsl(f"""{BUFFERS}void main() {{
        u16vec4 v = unpack16(pack64(uvec2(words[i], words[i + 1]) & 0xBFFFBFFFu));
        f16vec3 h = uint16BitsToFloat16(v.wzx);
        results[2 * i] = pack16(unpack8(float16BitsToUint16(h.y)).yx) + (uint(v.y) << 16);
        results[2 * i + 1] = uint(pack64(u16vec4(float16BitsToUint16(h), v.y)) >> 24);
    }}""")
    shader = original.lower(available)
    validate(shader)
    assert ran(shader, WORDS, groups=8) == ran(original, WORDS, groups=8)


@pytest.mark.parametrize(
    ("operation", "reduce", "identity"),
    [
        ("Add", np.add, 0),
        ("Mul", np.multiply, 1),
        ("Min", np.minimum, "max"),
        ("Max", np.maximum, "min"),
        ("And", np.bitwise_and, -1),
        ("Xor", np.bitwise_xor, 0),
    ],
)
@pytest.mark.parametrize("type", ["int8", "uint8", "int16", "uint16"])
def test_exclusive_scans_start_with_the_narrow_identity(type, operation, reduce, identity):
    head = extensions(
        "KHR_shader_subgroup_arithmetic", f"EXT_shader_subgroup_extended_types_{type.lstrip('u')}"
    )
    shader = plain(
        glsl(
            f"{head}{BUFFERS}void main() "
            f"{{ results[i] = subgroupExclusive{operation}({type}_t(words[i])); }}"
        )
    )
    assert "shaderSubgroupExtendedTypes" not in shader.also_requires
    values = np.frombuffer(WORDS[0], np.uint32).astype(type).reshape(-1, 4)
    first = np.full((len(values), 1), getattr(np.iinfo(type), str(identity), identity)).astype(type)
    expected = reduce.accumulate(np.hstack([first, values[:, :3]]), axis=1, dtype=type)
    assert (
        ran(shader, WORDS, groups=256, on="SwiftShader")[1] == expected.astype(np.int32).tobytes()
    )


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("width", [16, 32])
@pytest.mark.parametrize("op", ["SDot", "UDot", "SUDot", "SDotAccSat", "UDotAccSat", "SUDotAccSat"])
def test_dot_products(op, width, packed):
    data = np.random.default_rng(3).integers(0, 256, (512, 12), np.uint8)
    if width == 16:
        data[:, :8] &= 0x3F  # Only the last addition may overflow.
    data[::2, 8:] = np.resize(
        [[255, 255, 255, 127], [0, 0, 0, 128], [255] * 4, [255, 127, 0, 0], [0, 128, 0, 0]],
        (256, 4),
    )
    type, vector = ("%u32" if width == 32 else "%u16"), ("%u32" if packed else "%v4")
    words = "".join(
        f"%at{n} = OpIAdd %u32 %first %{n}u %p{n} = OpAccessChain %word %in %0u %at{n} %w{n} "
        f"= OpLoad %u32 %p{n} "
        for n in range(3)
    )
    code = assemble(
        """%u16 = OpTypeInt 16 0 %v4 = OpTypeVector %u8 4 %2u = OpConstant %u32 2
            %3u = OpConstant %u32 3
           %v3 = OpTypeVector %u32 3 %input = OpTypePointer Input %v3 %gid = OpVariable %input Input
           %words = OpTypeRuntimeArray %u32 %Words = OpTypeStruct %words
           %block = OpTypePointer StorageBuffer %Words %word = OpTypePointer StorageBuffer %u32
           %in = OpVariable %block StorageBuffer""",
        f"""%id = OpLoad %v3 %gid %i = OpCompositeExtract %u32 %id 0
            %first = OpIMul %u32 %i %3u {words}
            %a = OpBitcast {vector} %w0 %b = OpBitcast {vector} %w1
            %c = {"OpCopyObject" if width == 32 else "OpUConvert"} {type} %w2
            %dot = Op{op} {type} %a %b {"%c" * ("Sat" in op)} {"PackedVectorFormat4x8Bit" * packed}
            %result = {"OpCopyObject" if width == 32 else "OpUConvert"} %u32 %dot
            OpStore %p0 %result""",
        head="""OpCapability Int16 OpCapability DotProduct OpCapability DotProductInput4x8Bit
            OpCapability DotProductInput4x8BitPacked OpExtension "SPV_KHR_integer_dot_product" """,
        decorations="""OpDecorate %gid BuiltIn GlobalInvocationId OpDecorate %words ArrayStride 4
            OpDecorate %Words Block OpMemberDecorate %Words 0 Offset 0
            OpDecorate %in DescriptorSet 0 OpDecorate %in Binding 0""",
        interface="%gid",
    )
    shader = plain(vk8.Shader(code))
    assert "shaderIntegerDotProduct" not in shader.also_requires
    a = data[:, :4].astype("u1" if op[0] == "U" else "i1").astype(int)
    b = data[:, 4:8].astype("i1" if op[:2] == "SD" else "u1").astype(int)
    total, kind = (a * b).sum(axis=1), np.dtype(f"{'u' if op[0] == 'U' else 'i'}{width // 8}")
    if "Sat" in op:
        total = np.clip(
            total + data[:, 8:].copy().view(kind)[:, 0], np.iinfo(kind).min, np.iinfo(kind).max
        )
    results = np.frombuffer(
        ran(shader, {0: data.tobytes()}, groups=512, on="SwiftShader")[0], np.uint32
    )
    assert np.array_equal(results[::3], total % (1 << width))


def test_specialization_constants_keep_their_ids_names_and_types():
    original = glsl(
        f"""{BUFFERS}
        layout(constant_id = 3) const int8_t tiny = int8_t(-2);
        layout(constant_id = 4) const uint16_t small = 300us;
        layout(constant_id = 5) const float16_t scale = 1.5hf;
        const int8_t twice = tiny + tiny;
        const int wide = int(twice) / 3 + int(small >> 2);
        void main() {{
            uint table[wide];
            results[i] = twice + small * i + table.length() + packFloat2x16(f16vec2(scale, 2.hf));
        }}""",
        env="1.2",
    )
    for constants in ({}, {"tiny": 100, 4: 65535, "scale": 0.25}, {3: -128}):
        assert_runs_alike(original, WORDS, constants=constants)
    with pytest.raises(vk8.Error, match="signed integer of 8 bits"):
        ran(plain(original), WORDS, constants={"tiny": 128})


def test_storage_stays_native_where_only_arithmetic_is_lacking():
    original = glsl(f"""{ARITHMETIC}layout(local_size_x = 64) in;
        layout(binding = 0) buffer B {{ int8_t bytes[]; }};
        void main() {{ if (gl_LocalInvocationID.x < bytes.length())
            bytes[gl_LocalInvocationID.x] >>= 4; }}""")
    shader = original.lower(Feature.STORAGE_BUFFER_8BIT_ACCESS)
    validate(shader)
    assert shader.requires == Feature.STORAGE_BUFFER_8BIT_ACCESS
    assert ran(shader, {0: b"\x80\x7f\x10"})[0] == b"\xf8\x07\x01"
