// The control flow of a nest: its loops, and the points at which each block
// runs.
#ifndef HEDDLE_PASSES_LLVM_NESTS_SHAPE_H
#define HEDDLE_PASSES_LLVM_NESTS_SHAPE_H

#include "heddle/LLVM/Nests/Nest.h"
#include <map>

namespace heddle::nests {

struct Block {
  Loops Around;
  Set Points;
  /// Otherwise the data decides at which of the points it runs.
  bool Exact = true;
  /// What the points satisfy besides the bounds of the loops.
  llvm::SmallVector<Expr, 4> Facts = {};
};

/// Pointers that a loop passes around in a circle, as in a swap of two grids.
struct Rotation {
  /// The pointer is Buffers[Slot].
  llvm::SmallVector<Expr, 3> Buffers;
  Expr Slot;

  [[nodiscard]] Expr pointer() const;
};

class Shape {
public:
  Shape(const Span &Code, const Scope &Where, Translator &Values, Nest &N)
      : Code(Code), Where(Where), View(Where.View), Values(Values), N(N),
        Context(N.Space.Context) {}

  std::optional<Refusal> find();

  /// Null for a block that never runs under the guard. Entry and Exit have one.
  [[nodiscard]] const Block *blockOf(const llvm::BasicBlock *BB) const;
  /// Where From may go to To; null if it never does.
  [[nodiscard]] const Set *edge(const llvm::BasicBlock *From,
                                const llvm::BasicBlock *To) const;
  [[nodiscard]] const NestLoop *loopOf(const llvm::Loop *L) const {
    return ByLoop.lookup(L);
  }
  /// The one whose branches decide whether BB runs. That of a loop's header and
  /// exit is its preheader.
  [[nodiscard]] llvm::BasicBlock *above(const llvm::BasicBlock *BB) const;
  /// Whether BB runs whenever that one does.
  [[nodiscard]] bool follows(const llvm::BasicBlock *BB) const;

  /// An integer or a pointer, in terms of the indices, as plainly as the guard
  /// can make it. Unknown, and the guard as it was, unless Accept says yes.
  Expr describe(llvm::Value *V, const Block &At,
                llvm::function_ref<bool(Expr)> Accept);
  /// A header's phi in terms of the indices, without any help from the guard.
  Expr asNumber(llvm::PHINode &Phi);
  [[nodiscard]] const Rotation *rotationOf(const Atom *A) const;
  /// Invariant bounds, whose conditions go into the guard.
  std::pair<Expr, Expr> boundsOf(Expr E, const Block &At);
  /// A likely value, with each index in the middle of its loop.
  [[nodiscard]] double guess(Expr E) const;
  /// Adds an innermost loop with so many iterations.
  bool extend(Block &At, Expr Count);

  const Span &Code;
  const Scope &Where;
  const FunctionView &View;
  Translator &Values;
  Nest &N;
  ExprContext &Context;
  /// The loads that the answers so far rest on.
  LoadSet Steering;

private:
  // In Assumptions.cpp.
  Expr plain(Expr E, const Block &At);
  std::optional<Expr> plainAtom(const Atom &A, Rewriter &Self, const Block &At);
  Expr withoutCarrying(Expr Test, Expr Then, Expr Else);
  void assumeStrides();
  bool hasOtherStrides();
  void assumeSizes();
  void guessRoles(llvm::ArrayRef<Expr> Lengths);

  // In Turns.cpp.
  void findRotations(const llvm::Loop &L, const Block &Before, Expr Count);
  void findCycles(const llvm::Loop &L, Expr Count);
  /// A choice between two invariants, by a test that is 0 or -1.
  Expr alternation(Expr Test, Expr Then, Expr Else);

  std::optional<Refusal> enterLoop(const llvm::Loop &L, Block &Header);
  Expr startOfIndex(const llvm::Loop &L, const Block &Before);
  bool addLoop(Block &At, const llvm::Loop *Source, uint64_t Rank, Expr First,
               Expr Last);
  std::optional<Block> merge(llvm::BasicBlock &BB);
  void branch(llvm::BasicBlock &BB, const Block &At);
  std::optional<Set> whenTrue(llvm::Value *Condition, const Block &At,
                              unsigned Depth);

  struct Edge {
    Set Points;
    bool Exact;
  };
  using Ends = std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>;
  std::map<const llvm::BasicBlock *, Block> Blocks;
  std::map<Ends, Edge> Edges;
  llvm::DenseMap<const llvm::Loop *, const NestLoop *> ByLoop;
  /// The translator's counters, and numbers that cycle, in terms of the
  /// indices.
  llvm::DenseMap<const Atom *, Expr> Counters;
  std::map<const Atom *, Rotation> Rotations;
  llvm::DenseMap<const Atom *, Expr> Strides;
  /// Any other unknown is taken to be Size, which is large for their number.
  llvm::DenseMap<const Atom *, Expr> Guesses;
  double Size = 0;
};

/// Whether E names no variable but the indices of those loops.
bool isWithin(Expr E, const Loops &Around);

} // namespace heddle::nests

#endif
