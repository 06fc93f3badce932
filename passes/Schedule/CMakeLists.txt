# The plugin takes LLVM's symbols from its host, so this library leaves linking
# LLVM to whoever makes an executable of it.
add_library(HeddleSchedule STATIC
  Bounds.cpp
  Divide.cpp
  DotWriter.cpp
  Heft.cpp
  JsonWriter.cpp
  Lowering.cpp
  Machine.cpp
  Memory.cpp
  Plan.cpp
  PlanBuilder.cpp
  Problem.cpp
  Scheduler.cpp
  StepVerifier.cpp
  TaskGraph.cpp
  Text.cpp
  Timeline.cpp
  Verifier.cpp)
# Without contraction, a plan does not depend on the host's instruction set.
target_compile_options(HeddleSchedule PRIVATE -fno-exceptions -ffp-contract=off)
install(TARGETS HeddleSchedule)
