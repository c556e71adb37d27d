// glslangValidator --target-env vulkan1.1 dequantize.comp -o dequantize.spv
#version 450
#extension GL_EXT_shader_8bit_storage : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { int8_t weights[]; };
layout(binding = 1) writeonly buffer Out { float values[]; };
layout(push_constant) uniform Params { float scale; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < values.length()) values[i] = scale * int(weights[i]);
}
