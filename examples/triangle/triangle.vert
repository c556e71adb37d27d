#version 450
#extension GL_EXT_shader_8bit_storage : require

layout(push_constant) uniform Push { uint8_t blue; int8_t low, high; } push;

// With -1 and 1, this is the upper left half of the image.
void main() {
  const float low = int(push.low), high = int(push.high);
  gl_Position = vec4(gl_VertexIndex == 1 ? high : low, gl_VertexIndex == 2 ? high : low, 0, 1);
}
