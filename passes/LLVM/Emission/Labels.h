// The names and labels by which a trace speaks of regions. See heddle_label.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_LABELS_H
#define HEDDLE_PASSES_LLVM_EMISSION_LABELS_H

#include "Context.h"

namespace heddle {

class Labels {
public:
  /// Starts with the name, "file:line function", and the key.
  Labels(const llvm::Function &F, const llvm::DebugLoc &Place,
         llvm::StringRef Key);

  void add(heddle_label Letter, llvm::StringRef Words);
  /// Says what the parts of a compiled guard are for.
  void addTests(Expr Guard, RegionContext &Context);
  llvm::Constant *contents(llvm::LLVMContext &C) const {
    return llvm::ConstantDataArray::getString(C, Text);
  }

private:
  std::string Text;
};

} // namespace heddle

#endif
