"""Narrow stores: races, merging, and stages with helper invocations."""

import random
import re

import pytest
from harness import ROOT, SUPPORT, driver, lavapipe_manifest, run, scratch, swiftshader_manifest
from spirv import (
    ARITHMETIC,
    assert_runs_alike,
    disassemble,
    extensions,
    glsl,
    optimized,
    plain,
    ran,
    saved,
)

import pyvk8bit as vk8

DATA = random.Random(0).randbytes(4096)
HEAD = f"""{ARITHMETIC}layout(local_size_x = 16) in;
    #define i gl_GlobalInvocationID.x
"""
BYTES = HEAD + "layout(binding = 0) buffer B { uint8_t bytes[]; };"


def in_main(shader):
    return disassemble(shader).partition("%main = OpFunction")[2].partition("OpFunctionEnd")[0]


@pytest.mark.parametrize("on", ["llvmpipe", "SwiftShader"])
def test_a_byte_only_holds_a_value_that_was_stored(on):
    shader = plain(glsl(BYTES + "void main() { bytes[1] = uint8_t(1 << i % 4); }"))
    first, raced, *rest = ran(shader, {0: b"a.cd"}, groups=500, on=on)[0]
    assert raced in (1, 2, 4, 8)
    assert [first, *rest] == list(b"acd")


def test_readers_of_a_flag_that_is_rewritten_never_see_another_value():
    shader = plain(
        glsl(f"""{HEAD}layout(binding = 0) volatile buffer B {{ uint8_t flag; uint wrong; }};
        void main() {{ for (int k = 0; k < 200; ++k) {{
            if (gl_WorkGroupID.x % 2 == 0) flag = uint8_t(1); else if (flag != 1) wrong = 1;
            }} }}""")
    )
    assert ran(shader, {0: b"\1...\0\0\0\0"}, groups=400)[0] == b"\1...\0\0\0\0"


def test_an_undefined_byte_spares_its_neighbours(lavapipe):
    dirty = glsl("""layout(binding = 0) buffer B { uint o[]; }; shared uint s[1024];
        void main() { for (uint k = 0; k < 1024; k++) s[k] = o[0]; barrier(); o[1] = s[o[2]]; }""")
    shader = plain(
        glsl(f"""{ARITHMETIC}layout(binding = 0) buffer B {{ uint8_t o[]; }};
            shared uint8_t s[1024];
        void main() {{ s[o[1]] = uint8_t(7); barrier(); o[0] = s[500]; o[1] = uint8_t(9); }}""")
    )
    data = bytearray(b"\0\1\2\3")
    with vk8.create_device(shader, gpu=lavapipe) as device:
        device.run(dirty, {0: bytearray(b"\xff" * 4 + bytes(8))}, groups=1)
        device.run(shader, {0: data}, groups=1)
    assert data[1:] == b"\x09\2\3"


def test_one_invocations_neighbouring_bytes_become_one_store():
    stores = "".join(f"bytes[4 * i + {k}] = uint8_t(i + {k});" for k in range(4))
    original = glsl(f"{BYTES}void main() {{ {stores} }}")
    assert "Atomic" not in disassemble(plain(original))
    assert_runs_alike(original, {0: DATA})


@pytest.mark.parametrize("type", ["uint8_t", "uint16_t"])
@pytest.mark.parametrize("count", [2, 3, 4, 7, 70])
def test_a_run_that_starts_anywhere_in_a_word(type, count):
    values = [f"source[{count + 1} * i + {k}]" for k in range(count)]
    loads = "".join(f"uint x{k} = {value};" for k, value in enumerate(values))
    stores = "".join(f"result[{count + 2} * i + i % 2 + {k}] = {type}(x{k});" for k in range(count))
    original = glsl(f"""{HEAD}layout(binding = 0) buffer A {{ {type} source[]; }};
        layout(binding = 1) buffer B {{ {type} result[]; }};
        void main() {{ {loads} {stores} }}""")
    assert in_main(plain(original)).count("OpFunctionCall") <= 3
    assert_runs_alike(original, {0: DATA, 1: DATA[::-1]})


def test_without_optimizing_each_access_stands_alone():
    original = glsl(
        BYTES
        + """void main() { uint x = uint(bytes[4 * i]) + bytes[4 * i + 1];
        bytes[4 * i] = uint8_t(x); bytes[4 * i + 1] = uint8_t(x >> 1); }"""
    )
    for optimize, each in ((False, 2), (True, 1)):
        shader = plain(original, optimize=optimize)
        assert in_main(shader).count("OpAccessChain %_ptr_StorageBuffer_uint") == each
        assert in_main(shader).count("OpFunctionCall") == each
        assert ran(shader, {0: DATA}) == ran(original, {0: DATA})


def test_loads_with_a_word_between_them_do_not_read_it():
    original = glsl(BYTES + "void main() { bytes[0] = bytes[i] + bytes[i + 13]; }")
    assert in_main(plain(original)).count("OpAccessChain %_ptr_StorageBuffer_uint") == 2


def test_neighbouring_loads_share_their_word():
    original = glsl(f"""{HEAD}layout(binding = 0) readonly buffer In {{ uint8_t bytes[]; }};
        layout(binding = 1) buffer Out {{ uint sums[]; }};
        void main() {{ uint at = 8 * i;
        sums[i] = uint(bytes[at]) + bytes[at + 1] + bytes[at + 3] + bytes[at + 4]; }}""")
    assert in_main(plain(original)).count("OpAccessChain %_ptr_StorageBuffer_uint") == 3
    assert_runs_alike(original, {0: DATA, 1: bytes(64)})


@pytest.mark.parametrize("build", [lambda shader: shader, optimized])
@pytest.mark.parametrize(
    "loop",
    [
        "for (uint k = 0; k < 32; ++k) bytes[34 * i + 2 + k] = uint8_t(i + k);",
        "for (int k = 20; k > 0; --k) bytes[23 * i + k] = uint8_t(i * k);",
        "for (uint k = 0; k < 30; ++k) { if (k == i) break; if (k % 5 != 1) bytes[31 * i + "
        "k] = uint8_t(k); }",
        "uint k = 0; do bytes[17 * i + k] = uint8_t(k + 1); while (++k <= i % 16);",
        "for (uint k = 0;; ++k) { bytes[17 * i + k] = uint8_t(k + 1); if (k >= i % 16) break; }",
        "for (uint k = 0; k < 9; ++k) { bytes[9 * i + k] = uint8_t(k); if (k == i) return; }",
        "for (uint k = 0; k < 20; ++k) { bytes[40 * i + k] = uint8_t(k); bytes[40 * i + k + "
        "9] = uint8_t(~k); }",
        "for (uint k = 0; k < 20; ++k) { if (k < 12) bytes[40 * i + k + 9] = uint8_t(~k); "
        "bytes[40 * i + k] = uint8_t(k); }",
        "for (uint r = 0; r < 3; ++r) for (uint k = r; k < 7; ++k) bytes[9 * i + k] = "
        "uint8_t(k + r * 16);",
    ],
)
def test_stores_in_loops(loop, build):
    original = build(glsl(f"{BYTES}void main() {{ {loop} }}"))
    assert_runs_alike(original, {0: DATA}, groups=3)


@pytest.fixture(scope="module")
def draw():
    program = scratch() / "draw"
    includes = [f"-I{ROOT / 'examples'}", f"-I{vk8.get_include()}"]
    run("c++", "-std=c++17", *includes, SUPPORT / "native" / "draw.cpp", "-o", program, "-lvulkan")
    return program


@pytest.mark.parametrize("manifest", [lavapipe_manifest, swiftshader_manifest])
@pytest.mark.parametrize("demotes", [False, True])
def test_vertex_and_fragment_stages_store_bytes(draw, manifest, demotes, tmp_path):
    """Derivatives keep helper invocations running, and along the triangle's edge there are some."""
    head = f"""{ARITHMETIC}{extensions("EXT_demote_to_helper_invocation")}
        layout(binding = 0) buffer B {{ uint8_t bytes[4]; }};
        layout(push_constant) uniform Push {{ uint8_t blue; int8_t low, high; }};"""
    vertex = f"""{head}void main() {{
        bytes[0] = blue + blue;
        gl_Position = vec4(gl_VertexIndex == 1 ? high : low,
                           gl_VertexIndex == 2 ? high : low, 0, 1); }}"""
    fragment = f"""{head}layout(location = 0) out uvec4 colour; void main() {{
        {"if (gl_FragCoord.x > 4) demote;" * demotes}
        bytes[2] = uint8_t({"gl_FragCoord.x > 4" if demotes else "gl_HelperInvocation"} ? 99 : 30);
        colour = uvec4(bytes[1], bytes[3] << 6, blue, dFdx(gl_FragCoord.x)); }}"""
    shaders = [plain(glsl(vertex, stage="vert")), plain(glsl(fragment, stage="frag"))]
    assert ("OpIsHelperInvocationEXT" in disassemble(shaders[1])) == demotes
    paths = [saved(shader, tmp_path / str(at)) for at, shader in enumerate(shaders)]
    assert run(draw, *paths, env=driver(manifest()), timeout=30).stdout == "14 2 30 4 2 0 7 1 "


def test_the_loop_is_skipped_in_helper_invocations():
    source = "layout(binding = 0) buffer B { uint8_t a; }; void main() { a = uint8_t(1); }"
    assert "BuiltIn HelperInvocation" in disassemble(plain(glsl(source, stage="frag")))
    assert "HelperInvocation" not in disassemble(plain(glsl(source, stage="vert")))


def test_a_very_long_run():
    stores = "".join(f"bytes[i + {k}] = uint8_t({k % 251});" for k in range(1100))
    assert in_main(plain(glsl(f"{BYTES}void main() {{ {stores} }}"))).count("OpFunctionCall") == 18


def test_shared_loads_stop_at_their_last_byte():
    """Without robust access, the next word may not be there to read."""
    original = glsl(BYTES + "void main() { bytes[0] = bytes[i] + bytes[i + 1] + bytes[i + 2]; }")
    added = re.findall(r"OpIAdd %uint \S+ %uint_(\d+)", in_main(plain(original)))
    assert max(map(int, added)) == 2


def test_a_run_of_bytes_and_shorts():
    original = glsl(f"""{HEAD}{extensions("EXT_scalar_block_layout")}
        struct Record {{ uint8_t kept, first; uint16_t second, third; }};
        layout(binding = 0, scalar) buffer B {{ Record r[]; }};
        void main() {{ r[i].first = uint8_t(i); r[i].second = uint16_t(i * 999);
            r[i].third = uint16_t(~i); }}""")
    assert_runs_alike(original, {0: DATA})
