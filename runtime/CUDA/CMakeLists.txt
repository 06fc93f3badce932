# Neither needs CUDA to build: the runtime loads the driver when it is first used.
add_library(HeddleCuda SHARED Api.cpp Calibrate.cpp Card.cpp Entries.cpp
                              Libraries.cpp Replay.cpp)
add_library(HeddleCudaEmulator SHARED Emulator/Blocks.cpp Emulator/Driver.cpp
                                      Emulator/Libraries.cpp)
foreach(target HeddleCuda HeddleCudaEmulator)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:-z,defs LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
endforeach()
add_dependencies(HeddleCuda HeddleCudaEmulator)
install(TARGETS HeddleCuda HeddleCudaEmulator)
install(FILES "${PROJECT_SOURCE_DIR}/include/heddle/model.h"
              "${PROJECT_SOURCE_DIR}/include/heddle/cuda_model.h"
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/heddle")
