cmake_minimum_required(VERSION 3.25)
project(itemsim VERSION 0.2.0 LANGUAGES CXX DESCRIPTION "Exact item-to-item similarity on the GPU and the CPU")

include(GNUInstallDirs)

set(ITEMSIM_CUDA AUTO CACHE STRING "Build the GPU engines: ON, OFF, or AUTO where nvcc is found")
option(ITEMSIM_ALL_GPUS "Compile for every generation of GPU, and not only for those of this machine" ON)
option(ITEMSIM_PRECOMPILE "Precompile the common headers, which ccache and clang-tidy cannot use" OFF)
option(ITEMSIM_TESTS "Build the tests" OFF)
option(ITEMSIM_BENCH "Build the benchmark driver" OFF)
option(ITEMSIM_PYTHON "Build the Python module" OFF)
option(ITEMSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(ITEMSIM_RACE_CHECK "Check the emulated CUDA code for races; needs g++ and no sanitizer" OFF)
option(ITEMSIM_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and the scan would read every source twice
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/dependencies.cmake)

# What every source of the project is compiled with. Without contraction, CPU and GPU round alike.
add_library(itemsim_internal INTERFACE)
target_include_directories(itemsim_internal INTERFACE include host cuda)
target_include_directories(itemsim_internal SYSTEM INTERFACE ${RAPIDJSON_INCLUDE_DIR})
target_compile_options(itemsim_internal INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fopenmp-simd;-fno-math-errno;-fno-trapping-math;-fno-semantic-interposition>"
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Werror=switch;-Wno-missing-field-initializers>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${ITEMSIM_WERROR}>>:-Werror>")
target_link_libraries(itemsim_internal INTERFACE ${ITEMSIM_LIBRARIES})
if(ITEMSIM_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=address,undefined)
endif()

# The host code is compiled once and linked with real, emulated or absent GPU engines.
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} host/*.cpp cuda/runtime/*.cpp)
list(FILTER host_sources EXCLUDE REGEX "^host/cli/")
add_library(itemsim_host OBJECT ${host_sources})
target_link_libraries(itemsim_host PRIVATE itemsim_internal)
set_source_files_properties(host/api/similarity.cpp PROPERTIES COMPILE_DEFINITIONS ITEMSIM_VERSION="${PROJECT_VERSION}")

add_library(itemsim $<TARGET_OBJECTS:itemsim_host>)
add_library(itemsim::itemsim ALIAS itemsim)
target_compile_features(itemsim PUBLIC cxx_std_20)
target_include_directories(itemsim PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(itemsim PRIVATE ${ITEMSIM_LIBRARIES})
include(cmake/cuda.cmake)

# The commands are compiled once, for the program and for the Python module, which runs them where a file is Parquet.
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS host/cli/*.cpp)
list(FILTER command_sources EXCLUDE REGEX "/main.cpp$")
add_library(itemsim_commands OBJECT ${command_sources})
target_link_libraries(itemsim_commands PRIVATE itemsim_internal CLI11::CLI11)
add_executable(itemsim_cli host/cli/program/main.cpp)
set_target_properties(itemsim_cli PROPERTIES OUTPUT_NAME itemsim)
target_link_libraries(itemsim_cli PRIVATE itemsim_commands itemsim itemsim_internal)

if(ITEMSIM_PRECOMPILE)
  foreach(target itemsim_host itemsim_commands)
    target_precompile_headers(${target} PRIVATE <fmt/format.h> <algorithm> <atomic> <chrono> <cmath> <filesystem>
      <functional> <map> <mutex> <numeric> <optional> <set> <span> <thread> <vector>)
  endforeach()
endif()

if(ITEMSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(ITEMSIM_BENCH)
  add_subdirectory(bench)
endif()
if(ITEMSIM_PYTHON)
  add_subdirectory(python)
else()
  include(cmake/install.cmake)
endif()
