# Defines vk8bit::vk8bit and vk8bit_bundle(), in a wheel, a checkout or an install prefix.
# It links no loader and defines no other target, so that a host can bring its own Vulkan headers.
if(NOT TARGET vk8bit::vk8bit)
  add_library(vk8bit::vk8bit INTERFACE IMPORTED ${_vk8bit_scope})
  get_filename_component(_vk8bit_include "${CMAKE_CURRENT_LIST_DIR}/../include" ABSOLUTE)
  if(NOT EXISTS "${_vk8bit_include}/vk8bit.hpp")  # PREFIX/share/cmake/vk8bit
    get_filename_component(_vk8bit_include "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
  endif()
  # The host's own Vulkan::Headers win, even if it defines them later. The SDK's stand in for them.
  set(_vk8bit_sdk "")
  foreach(_vk8bit_folder IN ITEMS "${Vulkan_INCLUDE_DIR}" "$ENV{VULKAN_SDK}/include" "$ENV{VULKAN_SDK}/Include")
    if(NOT _vk8bit_sdk AND EXISTS "${_vk8bit_folder}/vulkan/vulkan_core.h")
      file(TO_CMAKE_PATH "${_vk8bit_folder}" _vk8bit_sdk)
    endif()
  endforeach()
  set_target_properties(vk8bit::vk8bit PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_vk8bit_include};$<$<NOT:$<TARGET_EXISTS:Vulkan::Headers>>:${_vk8bit_sdk}>"
    INTERFACE_LINK_LIBRARIES "$<TARGET_NAME_IF_EXISTS:Vulkan::Headers>"
    INTERFACE_COMPILE_FEATURES cxx_std_17)
  unset(_vk8bit_include)
  unset(_vk8bit_sdk)
endif()
include("${CMAKE_CURRENT_LIST_DIR}/vk8bitBundle.cmake")
