# cmake -S examples -B build/examples -Dvk8bit_DIR="$(pyvk8bit --cmake-dir)"
cmake_minimum_required(VERSION 3.21)
project(vk8bit_examples CXX)

find_package(Vulkan REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Embed)
find_package(vk8bit 0.2 REQUIRED)

# Further arguments go to glslang.
function(compile_shader source output)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} COMMAND Vulkan::glslangValidator
    --target-env vulkan1.1 ${ARGN} -o ${output} ${CMAKE_CURRENT_SOURCE_DIR}/${source})
endfunction()

function(add_host name)
  add_executable(${name} ${name}/main.cpp ${ARGN})
  target_link_libraries(${name} PRIVATE vk8bit::vk8bit Vulkan::Vulkan)
  target_include_directories(${name} PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

compile_shader(triangle/triangle.vert triangle.vert.spv)
compile_shader(triangle/triangle.frag triangle.frag.spv)
add_host(triangle)
vk8bit_bundle(triangle HEADER shaders.hpp
  SHADERS triangle.vert.spv triangle.frag.spv REPORTS triangle/minimum_spec.json)

compile_shader(scripted/halve.comp halve.comp.h --vn halve_comp)
add_host(scripted halve.comp.h)
target_link_libraries(scripted PRIVATE Python::Python)
target_compile_definitions(scripted PRIVATE PYTHON_EXECUTABLE="${Python_EXECUTABLE}")
set_target_properties(scripted PROPERTIES ENABLE_EXPORTS ON)  # For a static libpython.
