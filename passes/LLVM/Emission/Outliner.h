// Copies part of a function into a new one, whose first parameter is the
// region's context.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_OUTLINER_H
#define HEDDLE_PASSES_LLVM_EMISSION_OUTLINER_H

#include "Context.h"
#include "heddle/LLVM/Analysis/LoopMemory.h"
#include "llvm/IR/ValueHandle.h"

namespace heddle {

/// A local function that is compiled like Parent, with an empty entry block.
llvm::Function *createHelper(llvm::Function &Parent, const llvm::Twine &Name,
                             llvm::ArrayRef<llvm::Type *> Parameters,
                             llvm::Type *Result = nullptr);

/// The code that was copied into Target appears as the user's function, inlined
/// into the new one, so debuggers and profilers show its name and lines.
void moveDebugInfo(llvm::Function &Target, const llvm::DebugLoc &Place);

class Outliner {
public:
  /// Locals get their own copy in the new function.
  Outliner(llvm::Function &Target, RegionContext &Context,
           llvm::ArrayRef<llvm::Instruction *> Locals);

  /// Copies an instruction to the end of a block. Its operands are put right by
  /// finish().
  llvm::Instruction *copy(llvm::Instruction &I, llvm::BasicBlock &To);
  llvm::BasicBlock *newBlockFor(llvm::BasicBlock *Original);
  void map(const llvm::Value *Original, llvm::Value *Copy) {
    Copies[Original] = Copy;
  }

  /// What stands for V in the new function: its copy, or a value that the entry
  /// block gets from the context.
  llvm::Value *get(llvm::Value *V);
  /// V as the caller has it, even if something else stands for it here.
  llvm::Value *original(llvm::Value *V);
  template <typename T> T *copyOf(const T *Original) const {
    return llvm::cast_if_present<T>(
        static_cast<llvm::Value *>(Copies.lookup(Original)));
  }

  void finish(const AliasSets &Aliases, const llvm::DebugLoc &Place);

  /// Inserts before the entry block's branch, which leads to Start.
  llvm::IRBuilder<> Entry;
  llvm::BasicBlock *Start;

private:
  void addAliasScopes(const AliasSets &Aliases);

  llvm::Function &Target;
  RegionContext &Context;
  llvm::ArrayRef<llvm::Instruction *> Locals;
  /// A copied call may later be replaced by an invoke.
  llvm::DenseMap<const llvm::Value *, llvm::WeakTrackingVH> Copies;
  std::vector<llvm::Instruction *> Copied;
};

} // namespace heddle

#endif
