# Adds the GPU engines to the library, or their stand-in where there is no CUDA toolkit.
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cuda/*.cu)
set(ITEMSIM_OLDEST_CUDA 13.0)

set(ITEMSIM_HAS_CUDA ${ITEMSIM_CUDA})
if(ITEMSIM_CUDA STREQUAL "AUTO")
  find_package(CUDAToolkit ${ITEMSIM_OLDEST_CUDA} QUIET)
  set(ITEMSIM_HAS_CUDA ${CUDAToolkit_FOUND})
endif()

if(NOT ITEMSIM_HAS_CUDA)
  message(STATUS "itemsim: building without the GPU engines, which need CUDA ${ITEMSIM_OLDEST_CUDA}")
  target_sources(itemsim PRIVATE cuda/calls/absent.cpp)
  target_include_directories(itemsim PRIVATE host cuda)
  return()
endif()

find_package(CUDAToolkit ${ITEMSIM_OLDEST_CUDA} REQUIRED)
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
# Code for one version of a generation runs on its later ones, and PTX on generations to come.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 100-real 120-real)
endif()
enable_language(CUDA)

add_library(itemsim_cuda OBJECT ${cuda_sources})
# CMake knows nvcc's flag for C++20 only from 3.25.2 on.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set_target_properties(itemsim_cuda PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
target_include_directories(itemsim_cuda PRIVATE include host cuda)
# Without fused multiply-adds, the GPU rounds as the CPU does.
target_compile_options(itemsim_cuda PRIVATE
  --extended-lambda --fmad=false -Xcompiler=-ffp-contract=off
  $<$<BOOL:${ITEMSIM_WERROR}>:--Werror=all-warnings>)
target_sources(itemsim PRIVATE $<TARGET_OBJECTS:itemsim_cuda>)
set_target_properties(itemsim PROPERTIES LINKER_LANGUAGE CXX CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
# The static runtime lets the program start where there is no CUDA.
target_link_libraries(itemsim PRIVATE CUDA::cudart_static)
