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

set(threaded_sources GraphTest.cpp LoopTest.cpp NestTest.cpp TeamTest.cpp)
add_library(RuntimeThreadedCases OBJECT ${threaded_sources})
target_compile_options(RuntimeThreadedCases PRIVATE -O0)
target_link_libraries(RuntimeThreadedCases PUBLIC "${HEDDLE_LIBOMP}")
heddle_add_runtime_test(RuntimeTest RuntimeThreadedCases HeddleRT)
target_sources(RuntimeTest PRIVATE GuardTest.cpp ProcessTest.cpp)
target_compile_options(RuntimeTest PRIVATE -O0)
set_source_files_properties(ProcessTest.cpp PROPERTIES COMPILE_OPTIONS -fopenmp)

add_library(RuntimeSumModule MODULE SumLoop.c)
target_link_libraries(RuntimeSumModule PRIVATE HeddleRT)
# Named by its path, so that CMake does not add the C++ library to the link.
add_executable(RuntimeStaticProgram StaticProgram.c SumLoop.c)
target_link_libraries(RuntimeStaticProgram
                      PRIVATE $<TARGET_FILE:HeddleRTStatic> -static)
add_dependencies(RuntimeStaticProgram HeddleRTStatic)
set_target_properties(
  RuntimeSumModule RuntimeStaticProgram
  PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}"
             RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(RuntimeTest RuntimeSumModule RuntimeStaticProgram)
target_compile_definitions(
  RuntimeTest PRIVATE SUM_MODULE="$<TARGET_FILE:RuntimeSumModule>"
                      STATIC_PROGRAM="$<TARGET_FILE:RuntimeStaticProgram>")

heddle_add_runtime_test(RuntimePartsTest HeddleRTStatic)
target_sources(RuntimePartsTest PRIVATE PaceTest.cpp QuotaTest.cpp SiteTest.cpp)
target_compile_options(RuntimePartsTest PRIVATE -O0)
target_include_directories(RuntimePartsTest
                           PRIVATE "${PROJECT_SOURCE_DIR}/runtime/CPU")

# The same cases under ThreadSanitizer: against the instrumented runtime, whose
# atomics it checks, and against the ordinary one, as users will run it.
add_library(RuntimeTsanCases OBJECT ${threaded_sources})
target_compile_options(RuntimeTsanCases PRIVATE -fsanitize=thread -O0 -g1)
target_link_options(RuntimeTsanCases INTERFACE -fsanitize=thread)
target_link_libraries(RuntimeTsanCases PUBLIC "${HEDDLE_LIBOMP}")
heddle_add_runtime_test(RuntimeTsanTest RuntimeTsanCases HeddleRTTsan)
heddle_add_runtime_test(RuntimeUserTsanTest RuntimeTsanCases HeddleRT)

heddle_add_runtime_test(ReplayTest HeddleReplay
                        HeddleTraining HeddleSchedule HeddleLLVMSupport GTest::gmock "${HEDDLE_LIBOMP}")
target_sources(ReplayTest PRIVATE FusionTest.cpp ReplayTest.cpp)
target_compile_options(ReplayTest PRIVATE -O0)

add_executable(ReplayExample "${PROJECT_SOURCE_DIR}/examples/replay.cpp")
target_link_libraries(ReplayExample PRIVATE Heddle::Replay)
set_target_properties(
  ReplayExample PROPERTIES CXX_STANDARD 17 RUNTIME_OUTPUT_DIRECTORY
                                           "${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME ReplayExample COMMAND ReplayExample)
set_tests_properties(
  ReplayExample PROPERTIES PASS_REGULAR_EXPRESSION
                           "0.6 V: the longest path .*0.3 V: the gates do not")
