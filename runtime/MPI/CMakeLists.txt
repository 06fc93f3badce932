# Like HeddleReplay, it carries the little of LLVM that it needs, hidden.
find_package(Threads REQUIRED)
add_library(HeddleMPI SHARED Checkpoint.cpp Entries.cpp Exchange.cpp Measure.cpp
                             Neighbours.cpp Ranks.cpp Trainer.cpp)
add_library(Heddle::MPI ALIAS HeddleMPI)
target_link_libraries(HeddleMPI PRIVATE HeddleSchedule HeddleLLVMSupport HeddleRT
                                        MPI::MPI_C Threads::Threads)
target_compile_definitions(HeddleMPI PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_options(HeddleMPI PRIVATE LINKER:--exclude-libs,ALL
                    LINKER:--gc-sections LINKER:--as-needed LINKER:-z,defs)
# Without contraction, ranks on unlike machines round alike.
target_compile_options(HeddleMPI PRIVATE -fno-exceptions -ffp-contract=off)
target_include_directories(
  HeddleMPI INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(
  HeddleMPI PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                       EXPORT_NAME MPI INSTALL_RPATH "$ORIGIN")

install(TARGETS HeddleMPI EXPORT HeddleTargets)
install(FILES "${PROJECT_SOURCE_DIR}/include/heddle/train.h"
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/heddle")
