// Plain Vulkan 1.3: draws one triangle off screen and reads the pixels back.
#pragma once

#include <array>
#include <cstring>

#include "host.hpp"

constexpr uint32_t side = 16;
constexpr VkFormat format = VK_FORMAT_R8G8B8A8_UINT;
constexpr VkRect2D area{{0, 0}, {side, side}};
constexpr VkImageSubresourceRange whole_image{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
using Pixel = std::array<uint8_t, 4>;
using Image = std::array<Pixel, side * side>;
constexpr VkShaderStageFlags both_stages =
    VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

struct Shaders {
  const vk8::Variant& vertex;
  const vk8::Variant& fragment;
};

inline VkDeviceMemory allocate(Host& host, VkMemoryRequirements needs, VkMemoryPropertyFlags want) {
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(host.gpu, &offered);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) || (~offered.memoryTypes[type].propertyFlags & want)) {
    if (++type == offered.memoryTypeCount) fail("No memory type fits.");
  }
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                  type};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(host.device, &info, nullptr, &memory));
  return memory;
}

inline VkPipeline make_pipeline(Host& host, const Layout& layout, const Shaders& shaders) {
  const VkPipelineShaderStageCreateInfo stages[] = {
      host.stage(VK_SHADER_STAGE_VERTEX_BIT, shaders.vertex.code, shaders.vertex.size),
      host.stage(VK_SHADER_STAGE_FRAGMENT_BIT, shaders.fragment.code, shaders.fragment.size)};
  const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                nullptr, 0, 1, &format};
  const VkPipelineVertexInputStateCreateInfo input{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  VkPipelineInputAssemblyStateCreateInfo assembly{
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};
  assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  const VkViewport viewport{0, 0, side, side, 0, 1};
  const VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &area};
  VkPipelineRasterizationStateCreateInfo raster{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO};
  raster.lineWidth = 1;
  VkPipelineMultisampleStateCreateInfo samples{
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO};
  samples.rasterizationSamples = VK_SAMPLE_COUNT_1_BIT;
  VkPipelineColorBlendAttachmentState attachment{};
  attachment.colorWriteMask = 0xF;
  VkPipelineColorBlendStateCreateInfo blend{
      VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
  blend.attachmentCount = 1;
  blend.pAttachments = &attachment;

  VkGraphicsPipelineCreateInfo info{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, &rendering};
  info.stageCount = 2;
  info.pStages = stages;
  info.pVertexInputState = &input;
  info.pInputAssemblyState = &assembly;
  info.pViewportState = &view;
  info.pRasterizationState = &raster;
  info.pMultisampleState = &samples;
  info.pColorBlendState = &blend;
  info.layout = layout.pipeline;
  VkPipeline pipeline;
  CHECK(vkCreateGraphicsPipelines(host.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
  for (const auto& stage : stages) vkDestroyShaderModule(host.device, stage.module, nullptr);
  return pipeline;
}

// The shaders get the first `palette_size` bytes of `palette` as a buffer, which they may change,
// and `push` as push constants.
inline Image draw(Host& host, const Shaders& shaders, Pixel& palette, size_t palette_size,
                  Pixel push) {
  const VkDevice device = host.device;
  const Layout layout(device, both_stages);
  const VkPipeline pipeline = make_pipeline(host, layout, shaders);

  // One buffer holds the palette's word, and then the pixels.
  const VkBufferCreateInfo buffer_info{
      VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, 4 + sizeof(Image),
      VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer;
  CHECK(vkCreateBuffer(device, &buffer_info, nullptr, &buffer));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer, &needs);
  const VkDeviceMemory buffer_memory = allocate(
      host, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  CHECK(vkBindBufferMemory(device, buffer, buffer_memory, 0));
  void* mapped;
  CHECK(vkMapMemory(device, buffer_memory, 0, VK_WHOLE_SIZE, 0, &mapped));
  std::memcpy(mapped, palette.data(), 4);

  VkImageCreateInfo image_info{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               nullptr,
                               0,
                               VK_IMAGE_TYPE_2D,
                               format,
                               {side, side, 1},
                               1,
                               1,
                               VK_SAMPLE_COUNT_1_BIT};
  image_info.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
  VkImage image;
  CHECK(vkCreateImage(device, &image_info, nullptr, &image));
  vkGetImageMemoryRequirements(device, image, &needs);
  const VkDeviceMemory image_memory = allocate(host, needs, 0);
  CHECK(vkBindImageMemory(device, image, image_memory, 0));
  const VkImageViewCreateInfo view_info{VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                        nullptr,
                                        0,
                                        image,
                                        VK_IMAGE_VIEW_TYPE_2D,
                                        format,
                                        {},
                                        whole_image};
  VkImageView view;
  CHECK(vkCreateImageView(device, &view_info, nullptr, &view));

  const VkDescriptorPoolSize pool_size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  const VkDescriptorPoolCreateInfo pool_info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &pool_size};
  VkDescriptorPool descriptors;
  CHECK(vkCreateDescriptorPool(device, &pool_info, nullptr, &descriptors));
  const VkDescriptorSetAllocateInfo set_info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                             nullptr, descriptors, 1, &layout.set};
  VkDescriptorSet set;
  CHECK(vkAllocateDescriptorSets(device, &set_info, &set));
  const VkDescriptorBufferInfo range{buffer, 0, shaders.fragment.range(0, 0, palette_size)};
  const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set,   0, 0, 1,
                                   VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,      nullptr, &range};
  vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);

  const uint32_t family = host.queue_info.queueFamilyIndex;
  const VkCommandPoolCreateInfo commands_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                              0, family};
  VkCommandPool pool;
  CHECK(vkCreateCommandPool(device, &commands_info, nullptr, &pool));
  const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                        pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(device, &one, &commands));
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &begin));

  const auto change_layout = [&](VkImageLayout from, VkImageLayout to) {
    const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       nullptr,
                                       VK_ACCESS_MEMORY_WRITE_BIT,
                                       VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                       from,
                                       to,
                                       family,
                                       family,
                                       image,
                                       whole_image};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                         &barrier);
  };
  change_layout(VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
  VkRenderingAttachmentInfo target{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, nullptr, view,
                                   VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  target.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
  const VkRenderingInfo rendering{
      VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, area, 1, 0, 1, &target};
  vkCmdBeginRendering(commands, &rendering);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout.pipeline, 0, 1, &set, 0,
                          nullptr);
  vkCmdPushConstants(commands, layout.pipeline, both_stages, 0, 4, push.data());
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdEndRendering(commands);
  change_layout(VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
  const VkBufferImageCopy copy{4, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1}, {}, {side, side, 1}};
  vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, buffer, 1, &copy);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0,
                       1, &to_host, 0, nullptr, 0, nullptr);
  CHECK(vkEndCommandBuffer(commands));

  VkQueue queue;
  vkGetDeviceQueue(device, family, 0, &queue);
  VkSubmitInfo submit{VK_STRUCTURE_TYPE_SUBMIT_INFO};
  submit.commandBufferCount = 1;
  submit.pCommandBuffers = &commands;
  CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
  Image pixels;
  std::memcpy(pixels.data(), static_cast<char*>(mapped) + 4, sizeof pixels);
  std::memcpy(palette.data(), mapped, 4);

  vkDestroyCommandPool(device, pool, nullptr);
  vkDestroyDescriptorPool(device, descriptors, nullptr);
  vkDestroyImageView(device, view, nullptr);
  vkDestroyImage(device, image, nullptr);
  vkDestroyBuffer(device, buffer, nullptr);
  for (VkDeviceMemory memory : {image_memory, buffer_memory}) vkFreeMemory(device, memory, nullptr);
  vkDestroyPipeline(device, pipeline, nullptr);
  return pixels;
}
