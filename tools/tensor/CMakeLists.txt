# `heddle compile`, `heddle run` and `heddle calibrate`.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(heddle-tensor ${sources} ../heddle/Command.cpp ../heddle/Main.cpp)
target_include_directories(heddle-tensor PRIVATE ../heddle)
target_link_libraries(heddle-tensor PRIVATE HeddleMLIR HeddleSchedule)
target_compile_definitions(
  heddle-tensor PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}"
                        HEDDLE_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")
target_compile_options(heddle-tensor PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(heddle-tensor PROPERTIES INSTALL_RPATH "$ORIGIN/../lib"
                                               INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(heddle-tensor HeddleRT HeddleCuda)
install(TARGETS heddle-tensor)
