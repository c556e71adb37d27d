#version 450
#extension GL_EXT_shader_8bit_storage : require

// Neighbouring invocations write neighbouring bytes, and do nothing else. This is the worst case.
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { uint salt; };
layout(binding = 1) writeonly buffer Out { uint8_t bytes[]; };
layout(push_constant) uniform Push { uint rounds; };

void main() {
  uint i = gl_GlobalInvocationID.x, count = gl_NumWorkGroups.x * 256;
  for (uint round = 0; round < rounds; ++round) {
    bytes[i + round % 4 * count] = uint8_t(i + round + salt);
  }
}
