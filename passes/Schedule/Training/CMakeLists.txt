find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_library(HeddleTraining STATIC
  Checkpoint.cpp
  DeepQ.cpp
  FittedQ.cpp
  Generators.cpp
  Losses.cpp
  Training.cpp)
target_link_libraries(HeddleTraining PUBLIC HeddleSchedule PRIVATE Eigen3::Eigen)
# Eigen would otherwise block its products by the host's cache sizes, and so
# round differently from one machine to the next.
target_compile_definitions(HeddleTraining PRIVATE EIGEN_NO_CPUID)
target_compile_options(HeddleTraining PRIVATE -fno-exceptions -ffp-contract=off)
install(TARGETS HeddleTraining)

add_library(HeddleSpeedup STATIC Speedup.cpp)
target_link_libraries(HeddleSpeedup PUBLIC HeddleSchedule
                                    PRIVATE HeddleRT "${HEDDLE_LIBOMP}")
install(TARGETS HeddleSpeedup)
