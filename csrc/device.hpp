// A VkDevice that pyvk8bit made and will destroy.
#pragma once

#include <atomic>
#include <mutex>

#include "runner.hpp"

namespace core {

// Only close() destroys the VkDevice. One that is still open at exit is left to the system, since
// the driver, or a host's instance, may be gone by then.
class Device {
 public:
  Device(const Gpu& gpu, vk8::Features features, const Structs& structs,
         const std::vector<std::string>& extensions);

  ~Device() { static_cast<void>(runner_.release()); }

  void require_open() const;
  const vk8::Created& lend_handles();
  bool closed() const { return closed_ || !owner_.is_this_process(); }
  void run(const Dispatch& dispatch);
  void close();

 private:
  Owner owner_;
  const Gpu& gpu_;  // The bindings keep it alive.
  vk8::Created created_;
  PFN_vkGetDeviceProcAddr get_proc_;
  std::unique_ptr<Runner> runner_;  // Made at the first run.
  std::mutex queue_lock_;
  std::atomic<bool> closed_{false};
  std::atomic<bool> lent_{false};
};

}  // namespace core
