#version 450
#extension GL_EXT_shader_8bit_storage : require

layout(binding = 0) readonly buffer Palette { uint8_t red, green; } palette;
layout(push_constant) uniform Tint { uint8_t blue; } tint;
layout(location = 0) out uvec4 colour;

void main() {
  colour = uvec4(uint(palette.red), uint(palette.green), uint(tint.blue), 255);
}
