#version 450
#pragma use_storage_buffer
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int16 : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { uint words[]; };
layout(binding = 1) writeonly buffer Result { ivec4 results[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  u8vec2 u = unpack8(uint16_t(words[i]));
  i8vec2 s = unpack8(int16_t(words[i]));
  results[i] = ivec4(s, pack16(u.yx), pack16(s.yx));
}
