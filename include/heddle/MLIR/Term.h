// The formula for one element of a tensor.
#ifndef HEDDLE_MLIR_TERM_H
#define HEDDLE_MLIR_TERM_H

#include "heddle/MLIR/Index.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/FoldingSet.h"
#include <deque>

namespace heddle::tensors {

struct Node;

/// Terms never change, and equal ones are one object.
struct Term : llvm::FoldingSetNode {
  enum Kind : uint8_t {
    /// An operation of the arith or the math dialect.
    Op,
    /// The element of From at At. Symbol K of those stands for operand K - 1.
    Read,
    /// At[0], as an i64.
    Number,
    /// The operands are the first values of some variables, and then their next
    /// ones. It steps them through the inner loops, and gives the first.
    Reduce,
    /// That variable of the Reduce around it.
    Carried,
    /// Its first operand. Unless the second holds, the call fails with Name.
    Check
  };
  Kind Is = Op;
  mlir::Type Type;
  llvm::SmallVector<const Term *, 3> Operands;
  mlir::StringAttr Name;
  mlir::DictionaryAttr Attributes;
  tensors::Node *From = nullptr;
  Indices At;
  unsigned Variable = 0;

  /// These follow from the rest: the set of loops that it mentions, whether it
  /// uses a variable of a Reduce around it, and the Reduce within it.
  uint32_t Loops = 0;
  bool Carries = false;
  const Term *Reduction = nullptr;

  [[nodiscard]] bool is(llvm::StringRef Operation) const {
    return Is == Op && Name == Operation;
  }
  /// Null unless it is an arith.constant.
  [[nodiscard]] mlir::TypedAttr constant() const;
  /// Null unless it is a Number, or a constant i64.
  [[nodiscard]] Index index() const;
  /// Of a Read whose subscripts may leave the tensor: its value there.
  [[nodiscard]] mlir::TypedAttr outside() const {
    return Is == Read && Attributes
               ? Attributes.getAs<mlir::TypedAttr>("outside")
               : mlir::TypedAttr();
  }
  [[nodiscard]] bool isGather() const {
    return Is == Read && !Operands.empty();
  }
  /// Of a Reduce.
  [[nodiscard]] llvm::ArrayRef<const Term *> firsts() const {
    return llvm::ArrayRef(Operands).take_front(Operands.size() / 2);
  }
  [[nodiscard]] llvm::ArrayRef<const Term *> nexts() const {
    return llvm::ArrayRef(Operands).take_back(Operands.size() / 2);
  }
  /// For a Reduce that may take its steps in any order, such as a sum: what
  /// each step brings. Otherwise null.
  [[nodiscard]] const Term *summand() const;

  // NOLINTNEXTLINE(readability-identifier-naming): FoldingSet looks for it.
  void Profile(llvm::FoldingSetNodeID &Id) const;
};

using TermList = llvm::SmallVector<const Term *, 16>;

/// Each term once, after its operands. Null roots are skipped.
TermList postOrder(llvm::ArrayRef<const Term *> Roots);

/// The value that leaves the other operand of a summand's operation as it is.
mlir::TypedAttr identityOf(const Term &Combiner);

/// An operation on constants. Null if MLIR cannot tell.
mlir::TypedAttr foldOperation(const Term &Op,
                              llvm::ArrayRef<mlir::Attribute> Operands);

/// Makes and owns terms. Operations on constants are folded.
class Terms {
public:
  explicit Terms(mlir::MLIRContext *Context) : Context(Context) {}

  const Term *make(Term New);
  /// Its type is that of the last operand, unless given.
  const Term *op(llvm::StringRef Name, llvm::ArrayRef<const Term *> Operands,
                 mlir::Type Type = {}, mlir::DictionaryAttr Attributes = {});
  const Term *constant(mlir::TypedAttr Value);
  /// A float or an integer, as the type says.
  const Term *constant(double Value, mlir::Type Type);
  /// The predicate is spelt as in arith.cmpi and arith.cmpf.
  const Term *compare(llvm::StringRef Predicate, const Term *A, const Term *B);
  const Term *select(const Term *Test, const Term *Then, const Term *Else) {
    return op("arith.select", {Test, Then, Else});
  }
  const Term *read(Node *From, llvm::ArrayRef<Index> At,
                   llvm::ArrayRef<const Term *> Computed = {},
                   mlir::TypedAttr Outside = {});
  const Term *number(Index Value);
  const Term *carried(unsigned Variable, mlir::Type Type);
  const Term *reduce(llvm::ArrayRef<const Term *> Firsts,
                     llvm::ArrayRef<const Term *> Nexts);
  const Term *sum(const Term *First, const Term *Summand);
  const Term *check(const Term *Value, const Term *Holds,
                    llvm::StringRef Message);

  /// Rebuilds from the leaves up. Change sees each term with its new operands.
  const Term *rewrite(const Term *Root,
                      llvm::function_ref<const Term *(const Term *)> Change);
  const Term *replace(const Term *Root, const Term *Old, const Term *New);
  /// As tensors::substitute, throughout.
  const Term *substitute(const Term *Root, llvm::ArrayRef<Index> With,
                         Extents Loops);

  mlir::MLIRContext *const Context;

private:
  const Term *simplified(const Term &New);

  std::deque<Term> All;
  llvm::FoldingSet<Term> Known;
};

} // namespace heddle::tensors

#endif
