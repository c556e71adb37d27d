// Twelve bytes in every shape, at even and odd offsets. No probe that includes this declares Int8.
#pragma use_storage_buffer
#extension GL_EXT_shader_8bit_storage : require

struct Item {
  uint8_t u;
  int8_t s;
  u8vec2 pair;
  i8vec3 triple;
  uint8_t odd;
  u8vec4 quad;
};

layout(binding = 1) writeonly buffer Result { ivec4 widened[]; };

#define WIDEN(item, i)                                               \
  widened[3 * i] = ivec4(uint(item.u), int(item.s), uvec2(item.pair)); \
  widened[3 * i + 1] = ivec4(ivec3(item.triple), uint(item.odd));      \
  widened[3 * i + 2] = ivec4(uvec4(item.quad))
