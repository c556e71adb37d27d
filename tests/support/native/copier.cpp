// Copies through helper threads, however few cores this machine has.
#include "copier.hpp"

#include <cstdio>
#include <filesystem>
#include <random>

namespace {

long threads() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return std::distance(begin(tasks), end(tasks));
}

}  // namespace

int main() {
  std::thread([] {}).join();  // The sanitizer starts a thread of its own with the first one.
  std::mt19937 random(1);
  std::vector<char> from(3 << 20);
  for (char& byte : from) byte = char(random() | 1);
  core::Copier copier(4);
  const long before = threads();
  for (size_t round = 0; round < 40; ++round) {
    const size_t size = round ? random() % from.size() : 1000, cut = random() % (size + 1);
    std::vector<char> to(from.size()), expected(from.begin(), from.begin() + size);
    expected.resize(from.size());
    copier.add(to.data(), from.data(), cut);
    copier.add(to.data() + cut, from.data() + cut, size - cut);
    copier.finish();
    if (to != expected) return 1;
    if (round == 0 || round == 39) std::printf("%ld\n", threads() - before);
    if (round % 8 == 7) std::this_thread::sleep_for(std::chrono::milliseconds(3));  // They doze.
  }
}
