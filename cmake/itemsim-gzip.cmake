# Debian's ISA-L and libdeflate have no CMake packages. The build and the installed package both find them here.
function(itemsim_import_library name header)
  if(TARGET itemsim::${name})
    return()
  endif()
  find_path(ITEMSIM_${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(ITEMSIM_${name}_LIBRARY ${name} REQUIRED)
  add_library(itemsim::${name} UNKNOWN IMPORTED)
  set_target_properties(itemsim::${name} PROPERTIES
    IMPORTED_LOCATION ${ITEMSIM_${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${ITEMSIM_${name}_INCLUDE_DIR})
endfunction()

itemsim_import_library(isal isa-l/igzip_lib.h)
itemsim_import_library(deflate libdeflate.h)
