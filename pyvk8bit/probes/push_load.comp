#version 450
#extension GL_GOOGLE_include_directive : require
#include "item.glsl"

layout(push_constant) uniform Source { Item items[8]; };

// An index into push constants must be uniform, so each item has a workgroup to itself.
void main() {
  uint i = gl_WorkGroupID.x;
  WIDEN(items[i], i);
}
