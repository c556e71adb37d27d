#version 450
#pragma use_storage_buffer
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int32 : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { uint words[]; };
layout(binding = 1) writeonly buffer Result { ivec4 results[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  u8vec4 u = unpack8(words[i]);
  i8vec4 s = unpack8(int(words[i]));
  results[4 * i] = ivec4(u);
  results[4 * i + 1] = ivec4(s);
  results[4 * i + 2] = ivec4(u.x + u.y, s.x * s.y, s.x >> 3, u.x / uint8_t(7));
  results[4 * i + 3] = ivec4(s.x < s.y, u.x < u.y, pack32(u.wzyx), pack32(-s));
}
