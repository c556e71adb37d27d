#version 450

// The upper left half of the image.
void main() {
  const vec2 corners[3] = {{-1, -1}, {1, -1}, {-1, 1}};
  gl_Position = vec4(corners[gl_VertexIndex], 0, 1);
}
