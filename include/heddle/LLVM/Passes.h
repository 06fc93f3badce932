// Heddle's stages and printers as passes. See docs/options.md for their names.
#ifndef HEDDLE_LLVM_PASSES_H
#define HEDDLE_LLVM_PASSES_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace heddle {

/// Makes the passes known by name, and adds Heddle to the default pipelines.
void registerPasses(llvm::PassBuilder &Builder);

} // namespace heddle

#endif
