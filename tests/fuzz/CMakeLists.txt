# A project of its own, because libFuzzer needs clang.
cmake_minimum_required(VERSION 3.22)
project(itemsim_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(root ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/dependencies.cmake)

add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
# RapidJSON 1.1.0 adds an offset to a null pointer when its stack is empty.
add_compile_options(-fsanitize-ignorelist=${PROJECT_SOURCE_DIR}/ignored.txt)
add_link_options(-fsanitize=address,undefined,fuzzer)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/host/base/*.cpp ${root}/host/io/*.cpp ${root}/host/log/*.cpp)
add_library(readers STATIC harness.cpp ${sources})
target_include_directories(readers PUBLIC ${root}/include ${root}/host ${root}/tests ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(readers PUBLIC ${ITEMSIM_LIBRARIES})

foreach(reader table json jsonl lists neighbors)
  add_executable(fuzz_${reader} target.cpp)
  target_compile_definitions(fuzz_${reader} PRIVATE READER=${reader})
  target_link_libraries(fuzz_${reader} PRIVATE readers)
endforeach()
