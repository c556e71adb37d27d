#version 450
#extension GL_EXT_shader_8bit_storage : require

layout(binding = 0) buffer Data { uint8_t bytes[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  bytes[i] = uint8_t(uint(bytes[i]) / 2);
}
