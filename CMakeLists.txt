# The C++ header, for FetchContent, add_subdirectory and `cmake --install`. setup.py builds the rest.
cmake_minimum_required(VERSION 3.21)
include(pyvk8bit/cmake/vk8bitConfigVersion.cmake)
project(vk8bit VERSION ${PACKAGE_VERSION} LANGUAGES NONE)

set(_vk8bit_scope GLOBAL)
include(pyvk8bit/cmake/vk8bitConfig.cmake)

option(VK8BIT_INSTALL "Install the header and the CMake package" ${PROJECT_IS_TOP_LEVEL})
if(VK8BIT_INSTALL)
  install(DIRECTORY pyvk8bit/include/ DESTINATION include)
  install(DIRECTORY pyvk8bit/cmake/ DESTINATION share/cmake/vk8bit)
  # vk8bit_bundle() runs these. They need no compiled extension.
  install(DIRECTORY pyvk8bit DESTINATION share/vk8bit FILES_MATCHING PATTERN "*.py"
    PATTERN __pycache__ EXCLUDE PATTERN cmake EXCLUDE PATTERN include EXCLUDE PATTERN probes EXCLUDE)
endif()
