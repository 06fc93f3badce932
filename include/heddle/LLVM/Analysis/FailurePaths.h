// The parts of a function that run only when something has gone wrong: failed
// assertions, throws, and the cleanups that exceptions pass through.
#ifndef HEDDLE_LLVM_ANALYSIS_FAILUREPATHS_H
#define HEDDLE_LLVM_ANALYSIS_FAILUREPATHS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class BasicBlock;
class CallBase;
class Function;
class Instruction;
} // namespace llvm

namespace heddle {

/// The ways in which code can fail. They make a set.
enum FailureWay : unsigned {
  /// `unreachable`, or an exception that meets `noexcept`.
  NeverHappens = 1,
  /// The C++ library finds no memory, or a size too large.
  LibraryThrow = 2,
  /// It rejects an argument, as `at()` does.
  LibraryCheck = 4,
  /// An assertion, a trap, or `exit` when an allocation has failed.
  Abort = 8,
  OwnThrow = 16,
  /// Any other `exit`, or `longjmp`.
  Jump = 32,
  /// A call through a pointer to a function that was not expected.
  Unforeseen = 64,
  /// Paths that do anything at all, and so must not start out of turn.
  HeldBack = Abort | OwnThrow | Jump | Unforeseen
};

/// Marks the call on an Unforeseen path.
inline constexpr const char *UnforeseenCall = "heddle-unforeseen";

inline constexpr const char *CxxPersonality = "__gxx_personality_v0";

/// For a function of the C++ library that only throws; otherwise 0.
unsigned libraryThrowWays(const llvm::CallBase &Call);

class FailurePaths {
public:
  using Block = const llvm::BasicBlock *;
  explicit FailurePaths(const llvm::Function &F);

  /// Whether the edge unwinds, or is the first from which the function can only
  /// fail. A function that fails on all paths has none of the latter.
  bool isFailureEdge(Block From, Block To) const;
  /// How such an edge ends, if it does not unwind.
  unsigned waysOf(Block From, Block To) const;
  /// The call that one of the paths from the block ends in, if they all fail.
  const llvm::Instruction *causeOf(Block BB) const {
    return Ends.lookup(BB).Cause;
  }

  /// Whether the block lies behind a failure edge, with no way back.
  bool isCold(Block BB) const { return Any && !Warm.contains(BB); }
  /// Whether only a path that is held back, or never taken, leads to it.
  bool isHeldBack(Block BB) const { return Any && !Free.contains(BB); }
  /// The edges with which those paths begin.
  llvm::ArrayRef<std::pair<Block, Block>> heldEdges() const { return Held; }

  bool hasEdges() const { return Any; }
  /// Whether the function may go on after an exception.
  bool catches() const { return Catches; }

  /// The nearest block that all paths from this one pass if nothing fails.
  Block joinOf(Block BB) const;

private:
  struct Ending {
    unsigned Ways = 0;
    const llvm::Instruction *Cause = nullptr;
  };
  void findEndings();
  void findJoins() const;

  const llvm::Function &F;
  /// Of the blocks from which the function can only fail.
  llvm::DenseMap<Block, Ending> Ends;
  llvm::DenseSet<Block> Warm, Free;
  llvm::SmallVector<std::pair<Block, Block>, 2> Held;
  bool Any = false, Catches = false;
  mutable llvm::DenseMap<Block, Block> Joins;
};

} // namespace heddle

#endif
