target_sources(itemsim PRIVATE cuda/absent.cpp)
target_include_directories(itemsim PRIVATE host)
