// Where each procedure reads and writes, calls included. A claim is that all
// those bytes of an array lie at `Pitch * Row + Column` from its start, for a
// row and a column within bounds that are guessed from the procedure's inputs.
#ifndef HEDDLE_LLVM_ANALYSIS_RANGES_CLAIMS_H
#define HEDDLE_LLVM_ANALYSIS_RANGES_CLAIMS_H

#include "Model.h"

namespace heddle::ranges {

/// One access of each type, to stand for the others.
using Witnesses = llvm::MapVector<const llvm::MDNode *, llvm::Instruction *>;

struct Claim {
  struct Axis {
    const Atom *Symbol = nullptr;
    Relation Bounds;
    /// What positions are multiples of, but for a constant.
    int64_t Unit = 0;
    /// Where walks along it start, and their strides.
    llvm::SmallVector<std::pair<Expr, int64_t>, 4> Walks;
    /// Of the constant parts of its positions.
    int64_t LeastConstant = INT32_MAX, MostConstant = 0;
  };
  /// An access, or a call and a claim of its callee.
  struct Reach {
    const Formula *Given;
    Expr Offset, Size;
    const Call *Via = nullptr;
    const Claim *Inner = nullptr;

    Expr start() const;
  };

  Procedure *Of = nullptr;
  unsigned Input = 0;
  bool Writes = false;
  /// Unknown if it has only columns.
  Expr Pitch;
  Axis Rows, Columns;
  std::vector<Reach> Reaches;
  Witnesses By;
};

class Claims {
public:
  explicit Claims(Model &M);
  void require(Induction &Proof);

  std::deque<Claim> All;
  /// In a recursion, the accesses at a constant offset from a pointer that all
  /// calls pass as it is, such as to `this->count`. They need no proof.
  llvm::DenseMap<const Procedure *, std::vector<Touch>> Fixed;
  /// The accesses through pointers that are not understood, and whether they
  /// write.
  llvm::MapVector<std::pair<llvm::Value *, unsigned>, Witnesses> Foreign;

private:
  Claim &claim(Procedure &P, unsigned Input, bool Writes);
  void add(Procedure &P, const Touch &T);
  void gather();
  void survey(Claim &C);
  void guessBounds(Claim &C, Claim::Axis &Along);

  Model &M;
  llvm::DenseMap<const Procedure *, llvm::SmallVector<Expr, 8>> Extents;
};

} // namespace heddle::ranges

#endif
