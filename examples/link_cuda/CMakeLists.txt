cmake_minimum_required(VERSION 3.25)
project(link_cuda LANGUAGES CXX CUDA)

find_package(itemsim REQUIRED)

add_executable(link_cuda main.cu)
target_link_libraries(link_cuda PRIVATE itemsim::itemsim)
# CMake knows nvcc's flag for C++20 only from 3.25.2 on.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set_target_properties(link_cuda PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
