find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)  # part of glibc, but conda has its own
include(${CMAKE_CURRENT_LIST_DIR}/itemsim-gzip.cmake)
find_package(LibArchive REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
set(ITEMSIM_LIBRARIES Threads::Threads itemsim::isal itemsim::deflate LibArchive::LibArchive fmt::fmt
  hwy::hwy hwy::hwy_contrib Iconv::Iconv ${CMAKE_DL_LIBS})

# Headers only, so programs that link itemsim do not need them. Debian's RapidJSON has no target.
find_package(CLI11 REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
