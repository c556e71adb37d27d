# Defines vk8bit::vk8bit: the header's folder, C++17, and Vulkan's headers if CMake can find them.
# It links no loader, so that hosts with volk, or with headers of their own, can use it too.
if(NOT TARGET vk8bit::vk8bit)
  get_filename_component(_vk8bit_include "${CMAKE_CURRENT_LIST_DIR}/../include" ABSOLUTE)
  add_library(vk8bit::vk8bit INTERFACE IMPORTED)
  set_target_properties(vk8bit::vk8bit PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_vk8bit_include}"
    INTERFACE_COMPILE_FEATURES cxx_std_17)
  unset(_vk8bit_include)
  if(NOT TARGET Vulkan::Headers)
    find_package(Vulkan QUIET)
  endif()
  if(TARGET Vulkan::Headers)
    set_property(TARGET vk8bit::vk8bit PROPERTY INTERFACE_LINK_LIBRARIES Vulkan::Headers)
  endif()
endif()
