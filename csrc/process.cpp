#include "process.hpp"

#include <atomic>
#include <chrono>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

#include "error.hpp"

namespace core {
namespace {

std::mutex& creation = *new std::mutex;  // Never destroyed: threads may outlive main.
std::atomic<unsigned> forks{0};
std::atomic<int> calls{0};

#ifndef _WIN32
[[maybe_unused]] const int fork_handlers =
    pthread_atfork([] { creation.lock(); }, [] { creation.unlock(); },
                   [] {
                     creation.unlock();
                     ++forks;
                     calls = 0;
                   });
#endif

}  // namespace

std::mutex& creation_lock() { return creation; }

Owner::Owner() : forks_(forks) {}

bool Owner::is_this_process() const { return forks_ == forks; }

void Owner::require() const {
  if (is_this_process()) return;
  throw Unusable{
      "This object was inherited through fork(), and Vulkan handles do not survive that. "
      "Call gpus() or create_device() again in the child."};
}

InDriver::InDriver() { ++calls; }
InDriver::~InDriver() { --calls; }

void wait_for_driver_calls() {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + seconds(5);
  while (calls > 0 && steady_clock::now() < deadline) std::this_thread::sleep_for(milliseconds(1));
}

}  // namespace core
