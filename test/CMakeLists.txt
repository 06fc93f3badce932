# Unit tests run under ctest; everything else is one lit suite.
find_package(GTest REQUIRED)
include(GoogleTest)

# heddle_add_unit_test(NAME SOURCES file... [LIBRARIES target...])
#
# Builds one GoogleTest program and registers each of its cases with ctest.
function(heddle_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock
                                        GTest::gtest_main)
  set_target_properties(
    ${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300)
endfunction()

file(GLOB unit_areas CONFIGURE_DEPENDS unit/*/CMakeLists.txt)
foreach(area IN LISTS unit_areas)
  cmake_path(GET area PARENT_PATH area)
  add_subdirectory("${area}")
endforeach()

add_subdirectory(bench/replay)
add_subdirectory(bench/runtime)
add_subdirectory(bench/schedule)
if(HEDDLE_BUILD_TOPOLOGY)
  add_subdirectory(bench/topology)
  add_subdirectory(Parsers/Inputs)
endif()

foreach(part HeddleMLIR HeddleMPI HeddleTopology)
  if(TARGET ${part})
    list(APPEND built_parts ${part})
  endif()
endforeach()
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
