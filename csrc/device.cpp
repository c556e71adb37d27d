#include "device.hpp"

#include "error.hpp"

namespace core {

Device::Device(const Gpu& gpu, vk8::Features features, const Structs& structs,
               const std::vector<std::string>& extensions)
    : gpu_(gpu) {
  gpu.instance.owner.require();
  get_proc_ = INSTANCE_CALL(gpu.instance, vkGetDeviceProcAddr);
  const Chain chain(structs);
  const std::vector<const char*> names = c_strings(extensions);
  const vk8::Extras extras{chain.head, chain.core, static_cast<uint32_t>(names.size()),
                           names.data()};
  const Creation lock;
  created_ = vk8::detail::create_device(gpu.instance.get_proc, gpu.instance.handle, gpu.handle,
                                        gpu.support, features, extras, gpu.portability);
  check("vkCreateDevice", created_.result);
}

void Device::require_open() const {
  owner_.require();
  if (closed_) throw Unusable{"The device is closed. Make another with create_device()."};
}

const vk8::Created& Device::lend_handles() {
  lent_ = true;
  require_open();
  return created_;
}

void Device::run(const Dispatch& dispatch) {
  owner_.require();  // Before the lock, which a forked child may have inherited held.
  const std::lock_guard queue(queue_lock_);
  require_open();
  if (!runner_) runner_ = std::make_unique<Runner>(gpu_, created_, get_proc_);
  runner_->run(dispatch);
}

void Device::close() {
  if (!owner_.is_this_process()) return;
  const std::lock_guard queue(queue_lock_);
  if (closed_.exchange(true)) return;
  const VkDevice device = created_.device;
  // Only others can have left work on the queue. A lost device is destroyed all the same.
  if (lent_) reinterpret_cast<PFN_vkDeviceWaitIdle>(get_proc_(device, "vkDeviceWaitIdle"))(device);
  const Creation lock;
  runner_.reset();
  reinterpret_cast<PFN_vkDestroyDevice>(get_proc_(device, "vkDestroyDevice"))(device, nullptr);
}

}  // namespace core
