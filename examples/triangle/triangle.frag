#version 450
#extension GL_EXT_shader_8bit_storage : require

layout(binding = 0) readonly buffer Palette { uint8_t red, green; } palette;
layout(push_constant) uniform Push { uint8_t blue; int8_t low, high; } push;
layout(location = 0) out uvec4 colour;

void main() {
  colour = uvec4(uint(palette.red), uint(palette.green), uint(push.blue), 255);
}
