cmake_minimum_required(VERSION 3.25)
project(link_cpp LANGUAGES CXX)

# -DITEMSIM_SOURCE=path/to/itemsim builds itemsim along with this project instead.
if(ITEMSIM_SOURCE)
  add_subdirectory(${ITEMSIM_SOURCE} itemsim EXCLUDE_FROM_ALL)
else()
  find_package(itemsim REQUIRED)
endif()

add_executable(link_cpp main.cpp)
target_link_libraries(link_cpp PRIVATE itemsim::itemsim)
