// Sorts the accesses of a nest into arrays, recovers their subscripts, and adds
// to the guard what keeps the arrays apart.
#ifndef HEDDLE_PASSES_LLVM_NESTS_ARRAYS_H
#define HEDDLE_PASSES_LLVM_NESTS_ARRAYS_H

#include "Shape.h"

namespace llvm {
class MemIntrinsic;
} // namespace llvm

namespace heddle::nests {

/// One access. Its address is found by starting at a root, loading a pointer at
/// each of the offsets but the last, and adding that.
struct Use {
  llvm::Instruction *Inst = nullptr;
  llvm::Value *Pointer = nullptr;
  Block At;
  bool Writes = false, Steers = false;
  /// One of these two.
  Expr Root = {};
  const Rotation *Turning = nullptr;
  llvm::SmallVector<Expr, 2> Offsets = {};
  Reference Named = {};

  [[nodiscard]] int64_t bytes() const;
  [[nodiscard]] bool hasSameRoot(const Use &Other) const;
};

/// The uses of one array.
struct Group {
  llvm::SmallVector<Use *, 8> Uses;
  /// Each offset but the last is Start + Step * row, for a row in [First,
  /// Last].
  struct Table {
    int64_t Start, Step;
    Expr First, Last;
  };
  llvm::SmallVector<Table, 1> Tables = {};
  /// The bytes [Begin, End) of each row are used.
  Expr Begin = {}, End = {};

  [[nodiscard]] bool isWritten() const { return Uses[0]->Named.To->Written; }
};

class Arrays {
public:
  explicit Arrays(Shape &Flow) : Flow(Flow), N(Flow.N) {}
  std::optional<Refusal> find(Dependences &Tests, Summaries &Callees);

  /// Of a load or a store, or of the destination of a memset or memcpy. Null
  /// for a load whose address depends on data.
  [[nodiscard]] const Use *useBy(const llvm::Instruction &I) const {
    return ByInstruction.lookup({&I, false});
  }
  [[nodiscard]] const Use *sourceOf(const llvm::Instruction &Copy) const {
    return ByInstruction.lookup({&Copy, true});
  }

private:
  bool parse(Expr Address, Use &Result) const;
  Use *add(llvm::Instruction &I, llvm::Value *Pointer, bool IsSource);
  bool addBulk(llvm::MemIntrinsic &Call);
  std::optional<Refusal> addSteering();
  void adoptRows();
  bool formGroups();
  bool measure(Group &G);

  Shape &Flow;
  Nest &N;
  std::deque<Use> Uses;
  std::vector<Group> Groups;
  llvm::SmallVector<llvm::LoadInst *, 2> Lookups;
  llvm::DenseMap<std::pair<const llvm::Instruction *, unsigned>, Use *>
      ByInstruction;
};

/// The distances by which the offset moves as its indices step.
void collectStrides(Expr Offset, const Shape &Flow,
                    llvm::SmallVectorImpl<Expr> &Strides);
/// Gives the uses of a written array their subscripts. In Subscripts.cpp.
bool findSubscripts(Group &G, Shape &Flow);

/// Requires that no written array overlaps another, or what a lookup reads. In
/// Overlap.cpp.
std::optional<Refusal> keepApart(llvm::ArrayRef<Group> Groups,
                                 llvm::ArrayRef<llvm::LoadInst *> Lookups,
                                 Shape &Flow, Dependences &Tests,
                                 Summaries &Callees);
Access asAccess(const Use &U, llvm::Value *Object);

} // namespace heddle::nests

#endif
