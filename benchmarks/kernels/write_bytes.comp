#version 450
#extension GL_EXT_shader_8bit_storage : require

// Stores bytes in one of three patterns, and does nothing else.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { uint salts[]; };
layout(binding = 1) writeonly buffer Out { uint8_t bytes[]; };
layout(push_constant) uniform Push { uint rounds; };

void main() {
  uint i = gl_GlobalInvocationID.x, count = gl_NumWorkGroups.x * 256;
  for (uint round = 0; round < rounds; ++round) {
    uint value = salts[i] + round;
#if defined(PIXELS)  // Red, green and blue.
    bytes[3 * i] = uint8_t(value);
    bytes[3 * i + 1] = uint8_t(value >> 1);
    bytes[3 * i + 2] = uint8_t(value >> 2);
#elif defined(RECORDS)  // The weights after the scale of a quantized block.
    if (i < count / 16) {
      for (uint weight = 0; weight < 32; ++weight) {
        bytes[34 * i + 2 + weight] = uint8_t(value + weight);
      }
    }
#else  // Neighbouring invocations store neighbouring bytes.
    bytes[i + round % 4 * count] = uint8_t(value);
#endif
  }
}
