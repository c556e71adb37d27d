#version 450
#extension GL_EXT_shader_8bit_storage : require

// Neighbouring invocations read neighbouring bytes, and do next to nothing else.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { uint8_t bytes[]; };
layout(binding = 1) writeonly buffer Out { uint sums[]; };
layout(push_constant) uniform Push { uint rounds; };

void main() {
  uint i = gl_GlobalInvocationID.x, sum = 0;
  for (uint round = 0; round < rounds; ++round) sum += uint(bytes[i + round * 4096]);
  sums[i] = sum;
}
