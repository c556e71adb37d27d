# cmake -S examples -B build/examples -Dvk8bit_DIR="$(pyvk8bit --cmake-dir)"
cmake_minimum_required(VERSION 3.21)
project(vk8bit_examples CXX)

find_package(vk8bit REQUIRED)
find_package(Vulkan REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Embed)

function(add_host name)
  add_executable(${name} ${name}/main.cpp)
  target_link_libraries(${name} PRIVATE vk8bit::vk8bit Vulkan::Vulkan)
  target_include_directories(${name} PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
  foreach(shader ${ARGN})
    string(REPLACE "." "_" symbol ${shader})
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/${name}/${shader})
    add_custom_command(OUTPUT ${shader}.h DEPENDS ${source}
      COMMAND Vulkan::glslangValidator --target-env vulkan1.1 --vn ${symbol} -o ${shader}.h ${source})
    target_sources(${name} PRIVATE ${shader}.h)
  endforeach()
endfunction()

add_host(triangle triangle.vert triangle.frag)

add_host(scripted halve.comp)
target_link_libraries(scripted PRIVATE Python::Python)
target_compile_definitions(scripted PRIVATE PYTHON_EXECUTABLE="${Python_EXECUTABLE}")
set_target_properties(scripted PROPERTIES ENABLE_EXPORTS ON)  # For a static libpython.
