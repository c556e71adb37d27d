#version 450
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require

// Sums int8 weights in 34-byte records, as a quantized matrix product does.
layout(local_size_x = 256) in;
struct Block { float16_t scale; int8_t weights[32]; };
layout(binding = 0) readonly buffer In { Block blocks[]; };
layout(binding = 1) writeonly buffer Out { float sums[]; };
layout(push_constant) uniform Push { uint rounds; };

void main() {
  uint i = gl_GlobalInvocationID.x, count = gl_NumWorkGroups.x * 64;
  float sum = 0;
  for (uint round = 0; round < rounds; ++round) {
    uint b = (i / 4 + round * 4099) % count;
    int total = 0;
#define WEIGHT(k) int(blocks[b].weights[i % 4 * 8 + k])
#ifdef UNROLLED  // As `glslc -O` leaves a loop that is marked [[unroll]].
    total = WEIGHT(0) + WEIGHT(1) + WEIGHT(2) + WEIGHT(3);
    total += WEIGHT(4) + WEIGHT(5) + WEIGHT(6) + WEIGHT(7);
#else
    for (uint k = 0; k < 8; ++k) total += WEIGHT(k);
#endif
    sum += float(blocks[b].scale) * total;
  }
  sums[i] = sum;
}
