// Memory that every level of a backtracking search writes, but of which each
// recursive call can have its own copy, because no call leaves anything there
// that the calls after it would read:
//
//   used[i] = 1; search(k + 1); used[i] = 0;   // undone
//   path[k] = i; search(k + 1);                // a stack, read only up to k
//   solutions++;                               // an accumulator
//   found = 1;                                 // never read
#ifndef HEDDLE_LLVM_ANALYSIS_SEARCHSTATE_H
#define HEDDLE_LLVM_ANALYSIS_SEARCHSTATE_H

#include "heddle/LLVM/Analysis/Dependence.h"
#include "heddle/runtime.h"

namespace heddle {

struct SearchState {
  struct Accumulator {
    unsigned State;
    Hull Range;
    heddle_buffer_kind Kind;
    unsigned ElementBytes;
  };
  /// In terms of the function's arguments, as Guard is.
  std::vector<Hull> Ranges;
  std::vector<Accumulator> Accumulators;
  Expr Guard;

  /// Every pointer operand that reaches a state, in the function or its
  /// callees, and which state that is.
  llvm::MapVector<llvm::Use *, unsigned> Operands;
  /// The stores and fills whose bytes must reach the program's memory.
  llvm::SmallPtrSet<const llvm::Instruction *, 4> Lasting;
  /// The pointers that those operands are derived from.
  llvm::SmallPtrSet<const llvm::Value *, 8> Objects;
  /// The functions that hold such operands, or call one that does.
  llvm::SmallSetVector<llvm::Function *, 4> Users;

  bool empty() const { return Ranges.empty(); }
};

/// F must call only itself recursively. Whatever else it writes is left out.
SearchState findSearchState(llvm::Function &F, Summaries &Callees,
                            PointsTo &Pointers, unsigned For);

} // namespace heddle

#endif
