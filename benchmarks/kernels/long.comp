#version 450
#extension GL_EXT_shader_8bit_storage : require

// TIMES sets the module's size. Nearly every instruction belongs to a load or a store of bytes.
layout(binding = 0) buffer Data { uint8_t bytes[]; };

#define X1(s) s
#define X10(s) s s s s s s s s s s
#define X100(s) X10(X10(s))
#define X130(s) X10(X10(s) s s s)

void main() {
  uint i = gl_GlobalInvocationID.x;
  TIMES(X130(bytes[i] = uint8_t(uint(bytes[i + 1]) + 1); i += 3;))
}
