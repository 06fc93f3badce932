// The writes of a nest in program order, and what memory therefore holds where.
#ifndef HEDDLE_PASSES_LLVM_NESTS_SEGMENTS_H
#define HEDDLE_PASSES_LLVM_NESTS_SEGMENTS_H

#include "Arrays.h"

namespace heddle::nests {

struct Write {
  Reference To;
  /// Null for a memset or memcpy.
  llvm::Value *Stored = nullptr;
  /// Null for a write that the program does not have.
  llvm::Instruction *Inst = nullptr;
  /// It stores what is there already.
  bool Idle = false;
};

/// Part of a block, in which no load depends on a store. So its loads can all
/// come first.
struct Segment {
  llvm::BasicBlock *BB;
  Block At;
  unsigned Position;
  std::deque<Write> Writes = {};
};

/// A value is at this address from the given write of the segment on.
struct Place {
  Reference At;
  const Segment *Since;
  size_t NextWrite;
};

class Segments {
public:
  Segments(Shape &Flow, const Arrays &Memory);

  /// Null for a value from before the nest.
  Segment *segmentOf(const llvm::Value *V) const { return Owners.lookup(V); }
  Segment &lastOf(const llvm::BasicBlock *BB) const { return *Lasts.at(BB); }
  /// V, or the value that it is sure to load from a store just before it.
  llvm::Value *resolve(llvm::Value *V) const {
    return Forwarded.lookup_or(V, V);
  }
  /// The values that reach the phi, with the blocks they come from.
  llvm::SmallVector<std::pair<llvm::Value *, llvm::BasicBlock *>, 2>
  incoming(llvm::PHINode &Phi) const;

  /// Where V was loaded from or stored to, if control has come through BB and
  /// V has been computed.
  llvm::SmallVector<Place, 2> placesOf(llvm::Value *V,
                                       const llvm::BasicBlock *BB) const;
  /// Whether nothing overwrites the place before that position is reached, at
  /// any of these points of those loops.
  bool lasts(const Place &Where, const Set &Points, const Loops &Around,
             unsigned Position) const;

  std::deque<Segment> All;

private:
  Segment &begin(llvm::BasicBlock *BB, const Block &At);
  void cut(llvm::BasicBlock *BB);
  /// The last of the segment's writes that may be to the same element.
  const Write *lastWriteTo(const Reference &At, const Segment &Within) const;

  Shape &Flow;
  const Arrays &Memory;
  llvm::DenseMap<const llvm::Value *, Segment *> Owners;
  llvm::DenseMap<const llvm::BasicBlock *, Segment *> Lasts;
  llvm::DenseMap<const llvm::Value *, llvm::Value *> Forwarded;
};

/// Whether the two may be one element at the same point.
bool mayCoincide(const Reference &A, const Reference &B, const Set &Points);

} // namespace heddle::nests

#endif
