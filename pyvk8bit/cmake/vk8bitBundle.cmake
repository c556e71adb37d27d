# vk8bit_bundle(<target> HEADER <name.hpp> SHADERS <file.spv>...
#               [REPORTS <file or folder>...] [MIN_COVERAGE <percent>])
#
# Writes the header at build time, puts it on the target's include path, and fails the build if the
# reports are not covered. Call it in the directory that defines the target.
function(vk8bit_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;MIN_COVERAGE" "SHADERS;REPORTS")
  if(NOT arg_HEADER OR NOT arg_SHADERS OR arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "Usage: vk8bit_bundle(<target> HEADER <name.hpp> SHADERS <file.spv>... "
      "[REPORTS <file or folder>...] [MIN_COVERAGE <percent>])")
  endif()

  # The package is beside this file, or in an install prefix's share/vk8bit.
  get_filename_component(package "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/.." ABSOLUTE)
  if(NOT EXISTS "${package}/__main__.py")
    get_filename_component(package "${package}/../vk8bit/pyvk8bit" ABSOLUTE)
  endif()
  _vk8bit_find_python()
  file(GLOB_RECURSE depends "${package}/*.py")

  set(arguments "")
  _vk8bit_add_inputs(${arg_SHADERS})
  if(arg_REPORTS)
    list(APPEND arguments --report)
    _vk8bit_add_inputs(${arg_REPORTS})
    foreach(report IN LISTS arg_REPORTS)  # A profile's parents are in the files beside it.
      get_filename_component(report "${report}" ABSOLUTE)
      get_filename_component(beside "${report}" DIRECTORY)
      if(report MATCHES "\\.json$" AND NOT beside STREQUAL CMAKE_CURRENT_BINARY_DIR)
        file(GLOB neighbours CONFIGURE_DEPENDS "${beside}/*.json")
        list(APPEND depends ${neighbours})
      endif()
    endforeach()
  endif()
  if(DEFINED arg_MIN_COVERAGE)
    list(APPEND arguments --min-coverage "${arg_MIN_COVERAGE}")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/vk8bit_bundles/${target}")
  get_filename_component(header_folder "${folder}/${arg_HEADER}" DIRECTORY)
  file(MAKE_DIRECTORY "${header_folder}")
  # It changes only when the inputs do, so that one which goes away also makes the header stale.
  file(CONFIGURE OUTPUT "${folder}/${arg_HEADER}.inputs" CONTENT "@arguments@\n@depends@\n" @ONLY)
  get_filename_component(above_package "${package}" DIRECTORY)
  add_custom_command(OUTPUT "${folder}/${arg_HEADER}"
    COMMAND "${CMAKE_COMMAND}" -E env "PYTHONPATH=${above_package}"
      "${VK8BIT_PYTHON}" -B -P -S -m pyvk8bit bundle -o "${folder}/${arg_HEADER}" ${arguments}
    DEPENDS ${depends} "${folder}/${arg_HEADER}.inputs"
    COMMENT "Bundling shaders into ${arg_HEADER}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${arg_HEADER}")
  target_include_directories(${target} PRIVATE "${folder}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES vk8bit::vk8bit)
endfunction()

# Appends each path to the caller's `arguments`, and its files to `depends`. A relative path is in
# the source directory, unless a command of this directory makes it.
function(_vk8bit_add_inputs)
  foreach(path IN LISTS ARGN)
    get_filename_component(built "${path}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    get_filename_component(path "${path}" ABSOLUTE)
    get_source_file_property(is_generated "${built}" GENERATED)
    if(is_generated)
      set(path "${built}")
    endif()
    set(files "${path}")
    if(IS_DIRECTORY "${path}")
      file(GLOB_RECURSE files FOLLOW_SYMLINKS CONFIGURE_DEPENDS "${path}/*")
    endif()
    list(APPEND arguments "${path}")
    list(APPEND depends ${files})
  endforeach()
  set(arguments "${arguments}" PARENT_SCOPE)
  set(depends "${depends}" PARENT_SCOPE)
endfunction()

# Sets VK8BIT_PYTHON. Unlike find_package(Python), this leaves no target behind.
function(_vk8bit_find_python)
  foreach(name IN ITEMS ${VK8BIT_PYTHON} ${Python_EXECUTABLE} ${Python3_EXECUTABLE}
      python3 python python3.14 python3.13 python3.12 python3.11 py)
    execute_process(COMMAND "${name}" -P -c "print(__import__('sys').executable)"  # -P came with 3.11.
      RESULT_VARIABLE status OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(status EQUAL 0)
      set(VK8BIT_PYTHON "${path}" CACHE FILEPATH "Python 3.11 or later, for vk8bit_bundle()" FORCE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "vk8bit_bundle() needs Python 3.11 or later. Install it, or set VK8BIT_PYTHON.")
endfunction()
