// What users declare with heddle/footprint.h. Each declaration is a model: a
// function that is never called, whose statements are marks that name ranges.
#ifndef HEDDLE_LLVM_DECLAREDFOOTPRINTS_H
#define HEDDLE_LLVM_DECLAREDFOOTPRINTS_H

#include "heddle/LLVM/Pipeline.h"

namespace heddle {

/// Reports mistakes as errors. The models must not have been optimized yet.
Stage checkFootprints;

/// While this lives, each described function has its model for a body, so that
/// every analysis sees through its calls.
class LentBodies {
public:
  LentBodies(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);
  ~LentBodies();
  LentBodies(const LentBodies &) = delete;
  LentBodies &operator=(const LentBodies &) = delete;

private:
  struct Loan {
    llvm::Function *F;
    llvm::AttributeList Attributes;
    llvm::GlobalValue::LinkageTypes Linkage;
    bool DsoLocal;
    llvm::SmallVector<std::pair<unsigned, llvm::MDNode *>, 2> Metadata;
  };
  llvm::FunctionAnalysisManager &FAM;
  std::vector<Loan> Loans;
};

} // namespace heddle

#endif
