heddle_add_unit_test(ScheduleTests
  SOURCES FormatTest.cpp Instances.cpp LearningTest.cpp LoweringTest.cpp
          MirrorTest.cpp SchedulerTest.cpp SearchTest.cpp StreamTest.cpp
          VerifierTest.cpp
  LIBRARIES HeddleScheduleIO HeddleTraining HeddleLLVMSupport)
target_include_directories(ScheduleTests PRIVATE "${PROJECT_SOURCE_DIR}/passes")
# The work is in the libraries; optimizing the tests only slows the build.
target_compile_options(ScheduleTests PRIVATE -O0)
