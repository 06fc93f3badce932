find_package(MLIR REQUIRED CONFIG HINTS "${LLVM_LIBRARY_DIR}/cmake/mlir")
find_program(HEDDLE_MLIR_TBLGEN mlir-tblgen REQUIRED NO_DEFAULT_PATH
             PATHS "${LLVM_TOOLS_BINARY_DIR}")

set(definitions "${PROJECT_SOURCE_DIR}/include/heddle/MLIR/Dialect.td")
set(generated HeddleDialect.h.inc HeddleDialect.cpp.inc HeddleOps.h.inc
              HeddleOps.cpp.inc)
set(actions dialect-decls dialect-defs op-decls op-defs)
foreach(file action IN ZIP_LISTS generated actions)
  add_custom_command(
    OUTPUT ${file} DEPENDS "${definitions}"
    COMMAND "${HEDDLE_MLIR_TBLGEN}" --gen-${action} -I "${LLVM_INCLUDE_DIR}"
            "${definitions}" -o ${file})
endforeach()

# Both the plugin for mlir-opt and the library behind `heddle compile`.
file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
add_library(HeddleMLIR SHARED ${sources} ${generated})
target_include_directories(HeddleMLIR SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(HeddleMLIR PRIVATE HeddleSchedule PUBLIC MLIR LLVM)
target_compile_definitions(HeddleMLIR PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
target_compile_options(HeddleMLIR PRIVATE -fno-exceptions $<$<CONFIG:Release>:-O1>)
target_precompile_headers(HeddleMLIR PRIVATE <mlir/IR/Builders.h>
  <mlir/IR/BuiltinOps.h> <mlir/IR/PatternMatch.h>)
set_target_properties(HeddleMLIR PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                                            VISIBILITY_INLINES_HIDDEN ON)
install(TARGETS HeddleMLIR)
