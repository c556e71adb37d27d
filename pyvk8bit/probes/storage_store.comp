#version 450
#pragma use_storage_buffer
#extension GL_EXT_shader_8bit_storage : require

// Neighbouring invocations write neighbouring bytes. `lead` and all padding must stay as they are.
layout(local_size_x = 64) in;
layout(binding = 1) writeonly buffer Result {
  uint8_t lead;
  uint8_t u[256];
  int8_t s[256];
  u8vec2 pairs[256];
  i8vec3 triples[256];
  u8vec4 quads[256];
};

void main() {
  uint i = gl_GlobalInvocationID.x;
  u[i] = uint8_t(i);
  s[i] = int8_t(-int(i));
  pairs[i] = u8vec2(i + uvec2(1, 2));
  triples[i] = i8vec3(int(i) - ivec3(3, 4, 5));
  quads[i] = u8vec4(i + uvec4(6, 7, 8, 9));
}
