add_executable(itemsim_bench driver.cpp)
target_link_libraries(itemsim_bench PRIVATE itemsim itemsim_internal)
set_target_properties(itemsim_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(ITEMSIM_HAS_CUDA)
  add_executable(device_to_device device_to_device.cpp)
  target_link_libraries(device_to_device PRIVATE itemsim CUDA::cudart_static)
  set_target_properties(device_to_device PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
