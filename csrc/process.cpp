#include "process.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#include <sys/stat.h>
#endif

#include "error.hpp"

namespace core {
namespace {

std::mutex& creation = *new std::mutex;  // Never destroyed: threads may outlive main.
std::atomic<unsigned> forks{0};
std::atomic<int> calls{0};

bool driver_has_threads = false;  // Under the creation lock, as are the two counts below.

// Or 0 where that is not needed. On Linux, this folder has a link for each thread.
size_t count_threads() {
#ifdef __GLIBC__
  struct stat tasks;
  if (stat("/proc/self/task", &tasks) == 0) return tasks.st_nlink;
#endif
  return 0;
}

#ifndef _WIN32
size_t threads_at_fork = 0, lost_threads = 0;

void before_fork() {
  creation.lock();
  threads_at_fork = driver_has_threads ? count_threads() : 0;
}

void in_child() {
  lost_threads += threads_at_fork;
  creation.unlock();
  ++forks;
  calls = 0;
}

[[maybe_unused]] const int fork_handlers =
    pthread_atfork(before_fork, [] { creation.unlock(); }, in_child);
#endif

// At exit Mesa wakes the threads of its shader cache. In a forked child they are gone, and if there
// were several, glibc may wait for them for ever. This handler runs just before Mesa's.
void limit_exit_of_children() {
#ifdef __GLIBC__
  const auto limit = [](int status, void*) {
    if (!lost_threads) return;
    std::fflush(nullptr);
    const auto end = [](void* packed) -> void* {
      std::this_thread::sleep_for(std::chrono::seconds(2));
      std::_Exit(static_cast<int>(reinterpret_cast<intptr_t>(packed)));
    };
    pthread_t never_joined;
    pthread_create(&never_joined, nullptr, end, reinterpret_cast<void*>(intptr_t{status}));
  };
  on_exit(limit, nullptr);
#endif
}

}  // namespace

Creation::Creation() : lock_(creation), threads_(driver_has_threads ? 0 : count_threads()) {}

Creation::~Creation() {
  if (driver_has_threads || count_threads() <= threads_) return;
  driver_has_threads = true;
  limit_exit_of_children();
}

Owner::Owner() : forks_(forks) {}

bool Owner::is_this_process() const { return forks_ == forks; }

void Owner::require() const {
  if (is_this_process()) return;
  throw Unusable{
      "This object was inherited through fork(), and Vulkan handles do not survive that. "
      "Call gpus() or create_device() again in the child."};
}

void retire_lost_threads() {
#ifdef __GLIBC__
  if (!lost_threads) return;
  constexpr size_t spare_stacks = 8;  // What glibc may have kept from threads that ended earlier.
  for (size_t i = 0; i < lost_threads + spare_stacks; ++i) {
    pthread_t never_joined;
    if (pthread_create(&never_joined, nullptr, [](void* none) { return none; }, nullptr)) break;
  }
#endif
}

InDriver::InDriver() { ++calls; }
InDriver::~InDriver() { --calls; }

void wait_for_driver_calls() {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + seconds(5);
  while (calls > 0 && steady_clock::now() < deadline) std::this_thread::sleep_for(milliseconds(1));
}

}  // namespace core
