cmake_minimum_required(VERSION 3.20...4.0)
project(activmetal LANGUAGES CXX)

option(ACTIVMETAL_WERROR "Treat compiler warnings as errors" OFF)
option(ACTIVMETAL_X86_64_V3 "On x86-64, build a second extension with AVX2 and FMA" ON)
option(ACTIVMETAL_UNITY "Build faster from scratch, and slower after an edit" ON)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

# Eigen and pybind11 are the build environment's Python packages, never a system copy.
function(locate variable distribution folder)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.metadata as m; print(m.distribution('${distribution}').locate_file('${folder}'))"
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${path}" PARENT_SCOPE)
endfunction()
locate(eigen_prefix cmeel-eigen cmeel.prefix)
locate(pybind11_prefix pybind11 pybind11)
find_package(Eigen3 REQUIRED CONFIG PATHS "${eigen_prefix}" NO_DEFAULT_PATH)
find_package(pybind11 REQUIRED CONFIG PATHS "${pybind11_prefix}" NO_DEFAULT_PATH)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS cpp/cofirank/*.cpp)

# The library and its bindings for one instruction set. Further arguments are compiler flags.
function(add_extension name instruction_set)
  set(library cofirank_${instruction_set})
  add_library(${library} STATIC ${library_sources})
  # Most of the compiler's time goes to Eigen's templates, which a few large units share.
  set_target_properties(${library} PROPERTIES UNITY_BUILD ${ACTIVMETAL_UNITY} UNITY_BUILD_BATCH_SIZE 12)
  target_include_directories(${library} PUBLIC cpp)
  target_link_libraries(${library} PUBLIC Eigen3::Eigen Threads::Threads)
  target_compile_options(${library} PUBLIC
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -fno-math-errno
    $<$<BOOL:${ACTIVMETAL_WERROR}>:-Werror> ${ARGN})

  pybind11_add_module(${name} NO_EXTRAS cpp/bindings/module.cpp)
  target_link_libraries(${name} PRIVATE ${library})
  target_compile_definitions(${name} PRIVATE MODULE_NAME=${name} INSTRUCTION_SET="${instruction_set}")
  install(TARGETS ${name} LIBRARY DESTINATION activmetal)
endfunction()

add_extension(_cofirank portable)

if(ACTIVMETAL_X86_64_V3)
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_FLAGS -march=x86-64-v3)
  check_cxx_source_compiles("int main() { return __builtin_cpu_supports(\"x86-64-v3\"); }" has_v3)
  if(has_v3)
    add_extension(_cofirank_v3 x86-64-v3 -march=x86-64-v3 -ffp-contract=fast)
    target_compile_definitions(_cofirank PRIVATE HAS_V3_SIBLING)
  endif()
endif()
