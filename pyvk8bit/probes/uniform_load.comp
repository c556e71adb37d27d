#version 450
#extension GL_GOOGLE_include_directive : require
#include "item.glsl"

layout(local_size_x = 64) in;
layout(binding = 0) uniform Source { Item items[256]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  WIDEN(items[i], i);
}
