// What keeps driver calls safe across threads, fork and exit.
#pragma once

#include <cstddef>
#include <mutex>

namespace core {

// Held while the driver creates or destroys an instance, a device or a pipeline, and across fork.
// NVIDIA's driver crashes on concurrent instance creation, and a child that is forked in the
// middle of such a call inherits the loader's locks held.
class Creation {
 public:
  Creation();
  ~Creation();  // Notes whether the driver has started a thread meanwhile.

 private:
  std::lock_guard<std::mutex> lock_;
  size_t threads_;
};

// Remembers which process made an object. A forked child must neither use nor destroy it.
class Owner {
 public:
  Owner();
  bool is_this_process() const;
  void require() const;

 private:
  unsigned forks_;
};

// For a forked child, before it starts any thread. At exit Mesa joins the threads that it had in
// the parent, and hangs or crashes if glibc has since reused or freed their handles. So this gives
// those handles to threads that end at once. It does nothing unless a driver has started threads.
void retire_lost_threads();

// Marks a thread as inside the driver, so that exit does not unload the driver under it.
struct InDriver {
  InDriver();
  ~InDriver();
};

// Waits, for a few seconds at most, until no thread is inside the driver.
void wait_for_driver_calls();

}  // namespace core
