// vk8bit: query and enable Vulkan's 8-bit storage features. Header-only C++17.
//
//   const vk8::Support support = vk8::query(get_proc, instance, gpu, VK_API_VERSION_1_2);
//   const vk8::Enable enable(support, vk8::storage_buffer_8bit_access, host_info);
//   if (!enable) return log(enable.message());
//   return vkCreateDevice(gpu, enable.create_info(), nullptr, &device);
//
// It throws nothing, prints nothing, keeps no state, and calls Vulkan only through the
// vkGetInstanceProcAddr that it is given.
#pragma once

#include "vk8bit/create.hpp"
#include "vk8bit/enable.hpp"
#include "vk8bit/query.hpp"
#include "vk8bit/variant.hpp"
