# Built on request.
add_executable(heddle-schedule-bench EXCLUDE_FROM_ALL Main.cpp)
target_link_libraries(heddle-schedule-bench PRIVATE HeddleScheduleIO HeddleSpeedup
                                                    HeddleTraining HeddleLLVMSupport)
add_executable(heddle-stream-bench EXCLUDE_FROM_ALL Streams.cpp)
target_link_libraries(heddle-stream-bench PRIVATE HeddleTraining HeddleLLVMSupport)
