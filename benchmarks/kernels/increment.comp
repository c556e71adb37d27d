#version 450
#extension GL_EXT_shader_8bit_storage : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { u8vec4 source[]; };
layout(binding = 1) writeonly buffer Result { u8vec4 result[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  result[i] = u8vec4(uvec4(source[i]) + 1);
}
