// The block of memory through which a region and its outlined code exchange
// values, and the guard table that reads some of them.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_CONTEXT_H
#define HEDDLE_PASSES_LLVM_EMISSION_CONTEXT_H

#include "heddle/LLVM/Symbolic/Expr.h"
#include "heddle/runtime.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"

namespace heddle {

struct Field {
  uint64_t Offset = 0;
  llvm::Type *Type = nullptr;

  llvm::Value *load(llvm::IRBuilderBase &B, llvm::Value *Record) const;
  void store(llvm::IRBuilderBase &B, llvm::Value *Record, llvm::Value *V) const;
};

/// Lays out fields, each aligned to 8 bytes.
class RecordLayout {
public:
  explicit RecordLayout(const llvm::DataLayout &Layout) : Layout(Layout) {}
  Field add(llvm::Type *T);
  uint64_t bytes() const { return Bytes; }

private:
  const llvm::DataLayout &Layout;
  uint64_t Bytes = 0;
};

class RegionContext : public RecordLayout {
public:
  using RecordLayout::RecordLayout;

  /// Compiles the expression into the guard table, and returns its node.
  uint32_t node(Expr E);
  /// Lets the expressions that follow name a variable, whose value outlined
  /// code leaves in the new field.
  Field bind(const Atom &Variable, llvm::Type *Word);
  /// The field in which outlined code finds V.
  Field fieldFor(llvm::Value *V);

  std::vector<heddle_node> Nodes;
  std::vector<heddle_extent> Extents;
  /// Both as 64-bit integers for the guard, and as they are for outlined code.
  llvm::MapVector<llvm::Value *, Field> GuardInputs, Passed;

  /// The caller's variables whose lives the serial code would start or end.
  llvm::SmallSetVector<llvm::Value *, 4> Unmarked;
  /// Makes those live as long as the frame, since the parallel path skips that.
  void eraseLifetimeMarkers();

private:
  uint32_t node(const Atom &A);
  uint32_t junction(heddle_opcode Opcode, llvm::ArrayRef<Expr> Parts);
  uint32_t append(heddle_opcode Opcode, llvm::ArrayRef<uint32_t> Operands,
                  int64_t Immediate = 0, const Atom *Like = nullptr);
  uint32_t constant(int64_t C) { return append(HEDDLE_OP_CONST, {}, C); }

  llvm::DenseMap<const Atom *, uint32_t> AtomNodes;
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t, uint64_t>,
                 uint32_t>
      Existing;
};

/// Computes E in wrapping 64-bit arithmetic. It must have no variables or
/// loads.
llvm::Value *expand(llvm::IRBuilderBase &B, Expr E,
                    llvm::function_ref<llvm::Value *(llvm::Value *)> Leaf);
/// The same, where Known gives the value of any atom, or null to look into it.
llvm::Value *expandAtoms(llvm::IRBuilderBase &B, Expr E,
                         llvm::function_ref<llvm::Value *(const Atom &)> Known);
/// An integer or a pointer, as the 64-bit integer that expressions take it for.
llvm::Value *asWord(llvm::IRBuilderBase &B, llvm::Value *V);

} // namespace heddle

#endif
