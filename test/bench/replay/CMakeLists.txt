# Built on request. The peers take part if they are installed.
add_executable(heddle-replay-bench EXCLUDE_FROM_ALL Main.cpp)
target_link_libraries(heddle-replay-bench PRIVATE HeddleReplay HeddleScheduleIO
                                                  HeddleSchedule HeddleLLVMSupport)

find_path(Taskflow_INCLUDE_DIR taskflow/taskflow.hpp)
if(Taskflow_INCLUDE_DIR)
  target_sources(heddle-replay-bench PRIVATE Taskflow.cpp)
  target_include_directories(heddle-replay-bench SYSTEM
                             PRIVATE "${Taskflow_INCLUDE_DIR}")
  target_compile_definitions(heddle-replay-bench PRIVATE HAVE_TASKFLOW)
endif()

find_package(TBB QUIET CONFIG)
if(TBB_FOUND)
  target_sources(heddle-replay-bench PRIVATE Tbb.cpp)
  target_link_libraries(heddle-replay-bench PRIVATE TBB::tbb)
  target_compile_definitions(heddle-replay-bench PRIVATE HAVE_TBB)
endif()
