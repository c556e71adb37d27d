"""Generates shaders that read and write blocks of random layout."""

from hypothesis import strategies as st
from spirv import ARITHMETIC, extensions

ITEMS = 5
ACCESSES = 8
BYTES = ["uint8_t", "int8_t", "u8vec2", "i8vec2", "u8vec3", "i8vec3", "u8vec4", "i8vec4"]
OTHERS = ["uint16_t", "int16_t", "i16vec2", "u16vec3", "float16_t", "f16vec2", "f16vec3"]
OTHERS += ["uint", "ivec2", "float", "vec3", "mat2", "mat2x3"]
WIDE = ["uint64_t", "double"]
HEAD = extensions("EXT_shader_16bit_storage", "EXT_scalar_block_layout", "EXT_buffer_reference")


def lanes(type):
    return int(type[-1]) if "vec" in type else 1


def converted(type, value):
    """`value` with 32-bit components."""
    letter = {"u": "u", "i": "i"}.get(type[0], "")
    scalar = {"u": "uint", "i": "int", "": "float"}[letter]
    return f"{letter}vec{lanes(type)}({value})" if "vec" in type else f"{scalar}({value})"


def as_uvec4(type, value):
    wide = converted(type, value)
    bits = wide if type[0] in "ui" else f"floatBitsToUint({wide})"
    return f"uvec4({', '.join([bits] + ['0'] * (4 - lanes(type)))})"


@st.composite
def members(draw, types, most):
    """At least one member holds bytes."""
    chosen = draw(st.lists(st.sampled_from(types), max_size=most - 1))
    chosen.insert(draw(st.integers(0, len(chosen))), draw(st.sampled_from(BYTES)))
    return [(type, draw(st.sampled_from([0, 0, 2, 3]))) for type in chosen]


def declaration(name, fields):
    lines = (
        f"{type} m{n}{f'[{count}]' if count else ''};" for n, (type, count) in enumerate(fields)
    )
    return f"struct {name} {{ {' '.join(lines)} }};\n"


@st.composite
def paths(draw, structs, whole_values):
    """A way into an Item, and the type at its end."""

    def index(count):
        return draw(st.sampled_from([f"[{draw(st.integers(0, count - 1))}]", f"[i % {count}]"]))

    type, path = "Item", ""
    while type in structs:
        if whole_values and draw(st.integers(0, 3)) == 3:
            return type, path
        number = draw(st.integers(0, len(structs[type]) - 1))
        type, count = structs[type][number]
        path += f".m{number}{index(count) if count else ''}"
    if type.startswith("mat"):
        type, path = f"vec{type[-1]}", path + index(2)
    if "vec" in type and draw(st.booleans()):
        scalars = {"u8": "uint8_t", "i8": "int8_t", "u16": "uint16_t", "i16": "int16_t"}
        scalars |= {"f16": "float16_t", "i": "int", "": "float"}
        lane = index(lanes(type)) if whole_values else "." + "xyzw"[lanes(type) - 1]
        return scalars[type[:-4]], path + lane
    return type, path


@st.composite
def sources(draw, kind, rule):
    """Binding 0, or the push constants, is read. Binding 1 gets Items, and binding 2 numbers.

    With buffer references, the first two are at the addresses in the push constants instead.
    """
    whole_values = draw(st.booleans())  # Structs of bytes in variables, which need shaderInt8.
    types = BYTES * 2 + OTHERS + WIDE * whole_values
    small = kind == "push"  # It must fit in 128 bytes.
    structs = {"Inner": draw(members(types, 3))}
    structs["Item"] = draw(members(types + ["Inner"] * 4 * (not small), 2 if small else 5))
    source = HEAD + ARITHMETIC * whole_values
    source += "".join(declaration(name, fields) for name, fields in structs.items())

    layout = rule + draw(st.sampled_from(["", ", row_major"]))
    count = 1 if small else ITEMS
    lead = draw(st.sampled_from(["", "uint8_t lead;", "uint16_t lead;", "uint lead;"]))
    given = f"Given {{ {lead} Item items[{count}]; }}"
    made = f"Made {{ {lead} Item items[]; }}"
    if kind == "reference":
        source += f"""layout(buffer_reference, {layout}) buffer {given};
                      layout(buffer_reference, {layout}) buffer {made};
                      layout(push_constant) uniform Addresses {{ Given given; Made made; }};"""
    else:
        place = "push_constant" if small else "binding = 0"
        storage = "buffer" if kind == "buffer" else "uniform"
        source += f"""layout({place}, {layout}) {storage} {given} given;
                      layout(binding = 1, {layout}) buffer {made} made;"""

    computes_with_halves = whole_values and draw(st.booleans())
    body = [f"seen[{ACCESSES * ITEMS} + i].x = uint(float16_t(i) * 2.hf);"] * computes_with_halves
    for number in range(ACCESSES):
        type, path = draw(paths(structs, whole_values))
        value, target = f"given.items[(i + 1) % {count}]{path}", f"made.items[i]{path}"
        action = "copy" if type in structs else draw(st.sampled_from(["read", "copy", "convert"]))
        if action == "read":
            body.append(f"seen[{number * ITEMS} + i] = {as_uvec4(type, value)};")
        elif action == "copy":
            body.append(f"{target} = {value};")
        else:
            body.append(f"{target} = {type}(-{converted(type, value)});")
    # Push constants may be indexed only by what is the same in a whole workgroup.
    source += f"""
        layout(binding = 2) buffer Seen {{ uvec4 seen[]; }};
        layout(local_size_x = {count}) in;
        void main() {{ uint i = gl_GlobalInvocationID.x; {" ".join(body)} }}"""
    return source
