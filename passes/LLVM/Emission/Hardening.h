// Makes a stage safe to run for iterations that the plain build never reaches,
// whatever their data. Its callees are inlined, and it abandons the iteration
// rather than:
//
//   read from a page that is not readable, or write outside its own memory;
//   divide by zero, or reach code that was thought unreachable;
//   call anything else that could fail or show;
//   stay in a loop once its batch no longer counts.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_HARDENING_H
#define HEDDLE_PASSES_LLVM_EMISSION_HARDENING_H

#include "llvm/IR/Function.h"

namespace heddle {

struct WritableRange {
  llvm::Value *Begin, *Bytes;
};

struct SpeculativeStage {
  llvm::Value *Batch;
  /// Of the loop over the batch's iterations.
  llvm::BasicBlock *Header;
  /// See checkedModel.
  bool MayDraw;
  llvm::SmallVector<WritableRange, 4> Writable;
  /// Makes a block that gives the iteration up.
  llvm::function_ref<llvm::BasicBlock *()> Abandon;
};

void harden(llvm::Function &F, const SpeculativeStage &Stage);

/// For the instructions that are Heddle's own, and need no checks.
void markTrusted(llvm::Instruction &I);
void clearTrust(llvm::Function &F);

} // namespace heddle

#endif
