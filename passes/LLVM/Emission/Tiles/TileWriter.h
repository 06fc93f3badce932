// Writes the numbers, addresses and operations of a nest into a tile function.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_TILES_TILEWRITER_H
#define HEDDLE_PASSES_LLVM_EMISSION_TILES_TILEWRITER_H

#include "../Context.h"
#include "heddle/LLVM/Nests/Tiling.h"

namespace heddle::nests {

/// What all the tile functions of a nest share.
struct TileInputs {
  const Nest &Model;
  const Tiling &Plan;
  RegionContext &Context;
  /// The invariants that the runtime computes for them.
  llvm::SetVector<const Atom *> Parameters = {};
  llvm::MapVector<const Array *, Field> Results = {};
};

/// What the optimizer is told about a loop.
enum class LoopUse : uint8_t { AsItIs, Vector, ShortVector };

class TileWriter {
public:
  /// F is an empty heddle_tile.
  TileWriter(llvm::Function &F, TileInputs &Inputs);

  void bind(const Atom *Counter, llvm::Value *V) { Counters[Counter] = V; }
  llvm::Value *number(Expr E);
  llvm::Value *holds(Expr Condition);
  /// What depends on those counters is added last, so the rest can be hoisted.
  llvm::Value *address(const Reference &R,
                       llvm::ArrayRef<const Atom *> Innermost = {});
  /// Null is the one that kernels pack into.
  llvm::Value *buffer(const Array *Of);

  llvm::Value *load(const Reference &R, llvm::Value *At, llvm::Type *T);
  void store(const Reference &R, llvm::Value *At, llvm::Value *V);
  /// Says that the access is to that array, or to the packing buffer.
  void tag(llvm::Instruction &Access, const Array *Of);

  /// An operation other than a read or a choice. Its operands may be vectors.
  llvm::Value *apply(const Operation &Op,
                     llvm::ArrayRef<llvm::Value *> Operands);
  /// Any operation, at the point that Place gives the indices of.
  using Evaluated = llvm::SmallDenseMap<const Operation *, llvm::Value *, 16>;
  llvm::Value *evaluate(const Operation &Op, Rewriter &Place, Evaluated &Known);

  /// Before and After run around the loop, if it runs at all.
  struct LoopParts {
    LoopUse Use = LoopUse::AsItIs;
    bool Independent = false;
    llvm::function_ref<void()> Before = {}, After = {};
  };
  void loop(llvm::Value *First, llvm::Value *Last, llvm::Value *Step,
            llvm::function_ref<void(llvm::Value *)> Body,
            const LoopParts &Parts);
  void loop(llvm::Value *First, llvm::Value *Last, int64_t Step,
            llvm::function_ref<void(llvm::Value *)> Body) {
    loop(First, Last, B.getInt64(Step), Body, {});
  }
  void branch(llvm::Value *Test, llvm::function_ref<void()> Then,
              llvm::function_ref<void()> Else = {});
  /// It becomes a register.
  llvm::AllocaInst *variable(llvm::Type *T) { return Entry.CreateAlloca(T); }
  llvm::Value *least(llvm::Value *X, llvm::Value *Y) {
    return B.CreateBinaryIntrinsic(llvm::Intrinsic::smin, X, Y);
  }

  llvm::IRBuilder<> B;
  TileInputs &Inputs;

private:
  llvm::Value *atom(const Atom &A);
  llvm::Value *word(unsigned Argument, uint64_t Index, llvm::Type *T);
  llvm::BasicBlock *block(const llvm::Twine &Name);

  llvm::Function &F;
  llvm::IRBuilder<> Entry;
  llvm::DenseMap<const Atom *, llvm::Value *> Counters;
  llvm::DenseMap<const void *, llvm::Value *> Loaded;
  /// By written array; the first is for all that is only read, the second for
  /// the packing buffer.
  llvm::SmallVector<llvm::Metadata *, 8> Scopes;
  llvm::DenseMap<const Array *, unsigned> ScopeOf;
  /// Of the loop being written, if its iterations are independent.
  llvm::MDNode *Accesses = nullptr;
};

Reference placed(const Reference &R, Rewriter &Place);

/// Runs the points of the tile's box in that order. In TileLoops.cpp.
void writeLoops(TileWriter &W, const Order &Chosen, bool IsLight);
/// Runs the kernel's box. In TileKernel.cpp.
void writeKernel(TileWriter &W, const Kernel &K);

} // namespace heddle::nests

#endif
