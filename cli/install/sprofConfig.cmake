# find_package(sprof) gives the library as sprof::sampler, and the program as sprof::sprof.
if(NOT TARGET sprof::sampler)
  get_filename_component(_sprof_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_sprof_prefix "${_sprof_folder}/../../.." ABSOLUTE)
  add_library(sprof::sampler SHARED IMPORTED)
  set_target_properties(sprof::sampler PROPERTIES
    IMPORTED_LOCATION "${_sprof_prefix}/lib/libsampler.so.1"
    IMPORTED_SONAME libsampler.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_sprof_prefix}/include")
  add_executable(sprof::sprof IMPORTED)
  set_target_properties(sprof::sprof PROPERTIES IMPORTED_LOCATION "${_sprof_prefix}/bin/sprof")
  unset(_sprof_folder)
  unset(_sprof_prefix)
endif()
