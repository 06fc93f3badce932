// What clang and opt look for in libHeddle.so.
#include "heddle/LLVM/Passes.h"
#include "llvm/Plugins/PassPlugin.h"

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Heddle", HEDDLE_VERSION,
          heddle::registerPasses};
}
