// Neighbouring invocations write neighbouring runs of one, two and three bytes, but some of them
// leave early. `lead` and their bytes must stay as they are.
layout(local_size_x = 64) in;
layout(binding = 1) writeonly buffer Result {
  uint8_t lead;
  uint8_t singles[256];
  uint8_t pairs[2 * 256];
  uint8_t triples[3 * 256];
};

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i % 13 == 5) return;
  singles[i] = uint8_t(i);
  pairs[2 * i] = uint8_t(i + 1);
  pairs[2 * i + 1] = uint8_t(i + 2);
  triples[3 * i] = uint8_t(i + 3);
  triples[3 * i + 1] = uint8_t(i + 4);
  triples[3 * i + 2] = uint8_t(i + 5);
}
