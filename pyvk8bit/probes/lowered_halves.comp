#version 450
#pragma use_storage_buffer
#extension GL_EXT_shader_16bit_storage : require

// Widens halves, and rounds floats to halves.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source {
  float16_t halves[4096];
  float floats[4096];
};
layout(binding = 1) writeonly buffer Result {
  float widened[4096];
  float16_t rounded[4096];
};

void main() {
  uint i = gl_GlobalInvocationID.x;
  widened[i] = float(halves[i]);
  rounded[i] = float16_t(floats[i]);
}
