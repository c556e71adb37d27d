#version 450
#extension GL_EXT_shader_8bit_storage : require

// Turns a picture of words into bytes, in one of the ways that renderers do, and does nothing else.
#if defined(TILES)
layout(local_size_x = TILES, local_size_y = TILES) in;
#elif defined(QUADS)
layout(local_size_x = 16, local_size_y = 16) in;
#else
layout(local_size_x = 256) in;
#endif
layout(binding = 0) readonly buffer In { uint colours[]; };
layout(binding = 1) writeonly buffer Out { uint8_t bytes[]; };
layout(push_constant) uniform Push { uint width; };

void main() {
  uint x = gl_GlobalInvocationID.x, y = gl_GlobalInvocationID.y;
  if (x >= width) return;
  uint pixel = y * width + x, colour = colours[pixel];
#if defined(RGB)
  bytes[3 * pixel] = uint8_t(colour);
  bytes[3 * pixel + 1] = uint8_t(colour >> 8);
  bytes[3 * pixel + 2] = uint8_t(colour >> 16);
#elif defined(QUADS)  // Two by two bytes.
  uint above = 4 * y * width + 2 * x, below = above + 2 * width;
  bytes[above] = uint8_t(colour);
  bytes[above + 1] = uint8_t(colour >> 8);
  bytes[below] = uint8_t(colour >> 16);
  bytes[below + 1] = uint8_t(colour >> 24);
#elif defined(LOOP)  // Stores in a loop are not merged.
  for (uint plane = 0; plane < 4; ++plane) {
    bytes[plane * width * gl_NumWorkGroups.y + pixel] = uint8_t(colour >> 8 * plane);
  }
#elif defined(RECORDS)  // The weights after the scale of a quantized block, in a loop too.
  for (uint weight = 0; weight < 32; ++weight) {
    bytes[34 * pixel + 2 + weight] = uint8_t(colour + weight);
  }
#else
  bytes[pixel] = uint8_t(colour >> 3);
#endif
}
