# The plugin takes LLVM's symbols from its host, so this library leaves linking
# LLVM to whoever makes an executable of it.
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
install(TARGETS HeddleSchedule)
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

add_subdirectory(IO)
add_subdirectory(Training)
