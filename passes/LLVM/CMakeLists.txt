# The plugin takes LLVM's symbols from the program that loads it.
file(GLOB_RECURSE HEDDLE_PLUGIN_SOURCES CONFIGURE_DEPENDS *.cpp)
add_library(Heddle MODULE ${HEDDLE_PLUGIN_SOURCES})
target_link_libraries(Heddle PRIVATE HeddleSchedule)
target_compile_options(Heddle PRIVATE -fno-exceptions $<$<CONFIG:Release>:-O1>)
target_compile_definitions(Heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
set_target_properties(Heddle PROPERTIES CXX_VISIBILITY_PRESET hidden
                                        VISIBILITY_INLINES_HIDDEN ON)
target_precompile_headers(Heddle PRIVATE <llvm/Analysis/LoopInfo.h>
  <llvm/IR/Dominators.h> <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h> <llvm/IR/PassManager.h> <llvm/IR/PatternMatch.h>)
install(TARGETS Heddle LIBRARY DESTINATION lib)
