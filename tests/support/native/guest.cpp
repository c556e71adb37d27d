// Compiled twice into one program, beside whatever the command line includes first.
#include <utility>
#include <vk8bit.hpp>

int second_unit();

#ifdef SECOND_UNIT
int second_unit() { return vk8::create_device(nullptr, nullptr, nullptr, {}, 0).result; }
#else
int main() {
  const vk8::Support nothing = vk8::query(nullptr, nullptr, nullptr, 0);
  VkDeviceCreateInfo host{};
  host.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
  const vk8::Enable refused(nothing, vk8::shader_int8, host);
  std::printf("%d %d %d %s\n", nothing.result, second_unit(), !refused.create_info(),
              refused.message());

  const vk8::Support old{vk8::all_features, 0, VK_API_VERSION_1_0, VK_SUCCESS};
  vk8::Enable moved(old, 0, host);
  {
    vk8::Enable first(old, vk8::all_features, host);
    moved = std::move(first);
  }
  const VkDeviceCreateInfo* info = moved.create_info();
  std::printf("%u %s\n", vk8::detail::type_of(info->pNext), info->ppEnabledExtensionNames[2]);
}
#endif
