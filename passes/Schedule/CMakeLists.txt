# The plugin takes LLVM's symbols from its host, so within this build the
# library leaves linking LLVM to whoever makes an executable of it.
add_library(HeddleSchedule STATIC
  Auto.cpp
  Bounds.cpp
  Clustering.cpp
  Divide.cpp
  DotWriter.cpp
  Dqn.cpp
  Etf.cpp
  Exact.cpp
  Fusion.cpp
  GnnEpisode.cpp
  GnnGraph.cpp
  Heft.cpp
  JsonWriter.cpp
  LocalSearch.cpp
  Lowering.cpp
  Machine.cpp
  Memory.cpp
  Mirror.cpp
  Model.cpp
  Plan.cpp
  PlanBuilder.cpp
  Problem.cpp
  Scheduler.cpp
  Source.cpp
  StepVerifier.cpp
  Streams/Groups.cpp
  Streams/Simulator.cpp
  Streams/StreamPlan.cpp
  Streams/StreamScheduler.cpp
  Streams/StreamVerifier.cpp
  Streams/Waits.cpp
  Sweep.cpp
  TaskGraph.cpp
  Text.cpp
  Timeline.cpp
  Verifier.cpp)
# Without contraction, a plan does not depend on the host's instruction set.
target_compile_options(HeddleSchedule PRIVATE -fno-exceptions -ffp-contract=off)
target_compile_features(HeddleSchedule PUBLIC cxx_std_20)
target_include_directories(
  HeddleSchedule SYSTEM INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
                                  $<INSTALL_INTERFACE:${LLVM_INCLUDE_DIR}>)
target_link_libraries(
  HeddleSchedule INTERFACE $<INSTALL_INTERFACE:${LLVM_LIBRARY_DIR}/libLLVM.so>)
set_target_properties(HeddleSchedule PROPERTIES EXPORT_NAME Schedule)
install(TARGETS HeddleSchedule EXPORT HeddleTargets)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/heddle/Schedule"
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/heddle")

# LLVM for executables: loading all of libLLVM takes longer than planning a small
# graph. LLVM's own target would also demand zlib, zstd and Z3, which are unused.
add_library(HeddleLLVMSupport INTERFACE)
target_link_libraries(
  HeddleLLVMSupport INTERFACE $<TARGET_FILE:LLVMSupport>
                              $<TARGET_FILE:LLVMDemangle> ${CMAKE_DL_LIBS})

foreach(kind gnn dqn)
  file(READ models/${kind}.json ${kind}_model)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
                                         models/${kind}.json)
endforeach()
configure_file(BuiltInModels.inc.in BuiltInModels.inc @ONLY)
target_include_directories(HeddleSchedule PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

if(NOT HEDDLE_PLUGIN_ONLY)
  add_subdirectory(IO)
  add_subdirectory(Training)
endif()
