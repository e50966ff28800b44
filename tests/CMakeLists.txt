find_package(GTest REQUIRED)
include(GoogleTest)

# One program for each folder, which mirrors a folder of the source.
foreach(folder core support cpu api log io eval cli)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(sources)
    add_executable(test_${folder} ${sources})
    target_include_directories(test_${folder} PRIVATE .)
    target_link_libraries(test_${folder} PRIVATE itemsim itemsim_internal GTest::gmock_main)
    gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST)
  endif()
endforeach()

if(TARGET test_cli)
  add_dependencies(test_cli itemsim_cli)
  target_compile_definitions(test_cli PRIVATE ITEMSIM_PROGRAM="$<TARGET_FILE:itemsim_cli>")
endif()
