# The plugin takes LLVM's symbols from the program that loads it.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-fno-exceptions)

file(GLOB symbolic CONFIGURE_DEPENDS Symbolic/*.cpp)
add_library(HeddleSymbolic STATIC ${symbolic})

file(GLOB sources CONFIGURE_DEPENDS *.cpp Analysis/*.cpp Analysis/*/*.cpp
  Nests/*.cpp Planning/*.cpp Emission/*.cpp Emission/*/*.cpp)
add_library(Heddle MODULE ${sources})
# isl, like the rest, is the one inside libLLVM.
find_path(HEDDLE_ISL_HEADERS isl/set.h REQUIRED NO_DEFAULT_PATH
          PATHS ${LLVM_INCLUDE_DIRS} PATH_SUFFIXES polly
          DOC "The headers of Polly's isl, from libpolly-22-dev")
target_include_directories(Heddle SYSTEM PRIVATE "${HEDDLE_ISL_HEADERS}")
target_link_libraries(Heddle PRIVATE HeddleSymbolic HeddleProfile)
target_compile_definitions(Heddle PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
# Its time goes to the symbolic arithmetic and to LLVM, so this costs nothing
# and builds much faster.
target_compile_options(Heddle PRIVATE $<$<CONFIG:Release>:-O1>)
target_precompile_headers(Heddle PRIVATE <llvm/Analysis/LoopInfo.h>
  <llvm/IR/Dominators.h> <llvm/IR/IRBuilder.h> <llvm/IR/IntrinsicInst.h>
  <llvm/IR/Module.h> <llvm/IR/PassManager.h> <llvm/IR/PatternMatch.h>)
install(TARGETS Heddle LIBRARY DESTINATION lib)
