# Each program is one test: a process for each case would cost more than the
# cases do.
function(heddle_add_runtime_test name)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gtest_main)
  set_target_properties(
    ${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endfunction()

set(threaded_sources GraphTest.cpp LoopTest.cpp TeamTest.cpp)
add_library(RuntimeThreadedCases OBJECT ${threaded_sources})
target_compile_options(RuntimeThreadedCases PRIVATE -O0)
target_link_libraries(RuntimeThreadedCases PUBLIC "${HEDDLE_LIBOMP}")
heddle_add_runtime_test(RuntimeTest RuntimeThreadedCases HeddleRT)

# The same cases under ThreadSanitizer: against the instrumented runtime, whose
# atomics it checks, and against the ordinary one, as users will run it.
add_library(RuntimeTsanCases OBJECT ${threaded_sources})
target_compile_options(RuntimeTsanCases PRIVATE -fsanitize=thread -O0 -g1)
target_link_options(RuntimeTsanCases INTERFACE -fsanitize=thread)
target_link_libraries(RuntimeTsanCases PUBLIC "${HEDDLE_LIBOMP}")
heddle_add_runtime_test(RuntimeTsanTest RuntimeTsanCases HeddleRTTsan)
heddle_add_runtime_test(RuntimeUserTsanTest RuntimeTsanCases HeddleRT)
