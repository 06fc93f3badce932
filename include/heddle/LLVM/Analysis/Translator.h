// States the integers and pointers of a scope as exact symbolic expressions.
//
// Values from outside the scope are constants, each loop has a counter that
// starts at 0, and a load stands for the memory as it was on entry. That last
// reading is optimistic: it is right only if the scope never writes there. So
// the translator reports the loads that each answer rests on ("steering"
// loads), and its client either proves or guards that, or asks again with the
// load made opaque. ScalarEvolution cannot do this, and gives up on the loops
// of `i < s->n` and `i < v.size()`.
#ifndef HEDDLE_LLVM_ANALYSIS_TRANSLATOR_H
#define HEDDLE_LLVM_ANALYSIS_TRANSLATOR_H

#include "heddle/LLVM/Analysis/Scope.h"
#include "heddle/LLVM/Symbolic/Condition.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Instructions.h"

namespace llvm {
class GEPOperator;
} // namespace llvm

namespace heddle {

using LoadSet = llvm::SmallSetVector<const llvm::Instruction *, 2>;

class Translator {
public:
  Translator(ExprContext &Context, const Scope &Where, const LoadSet &Opaque);

  /// The loads that the answers since the last call rest on.
  LoadSet takeSteering() { return std::exchange(Steering, {}); }

  Expr signedValue(llvm::Value *V) { return translate(V, Signed); }
  Expr unsignedValue(llvm::Value *V) { return translate(V, Unsigned); }
  /// An expression that is >= 0 exactly when the i1 is true.
  Expr test(llvm::Value *Condition) { return translate(Condition, Test); }

  /// The branch conditions that lead to the block, nearest first.
  llvm::SmallVector<std::pair<llvm::Value *, bool>, 8>
  conditionsOf(const llvm::BasicBlock *BB) const;
  /// What follows from such a condition having that truth.
  llvm::SmallVector<Expr, 2> factsFrom(llvm::Value *Condition, bool Truth);

  const Atom *counter(const llvm::Loop &L);
  const llvm::Loop *loopOf(const Atom *Counter) const {
    return Counted.lookup(Counter);
  }
  /// A bound on the counter, or unknown.
  Expr lastIteration(const llvm::Loop &L);
  /// The counter's final value, or unknown.
  Expr exactLastIteration(const llvm::Loop &L);
  /// Whether the variable stands for how far a loop within the scope has got,
  /// or for what a function of the module returns.
  bool isCarriedWithin(const Atom *Variable) const;
  /// Whether the expression keeps its value while the loop runs.
  bool isFixedIn(Expr E, const llvm::Loop &L) const;

  /// For a load that was taken to give a value known from outside the scope:
  /// the difference between the two, which the client must show to be 0.
  Expr surprise(llvm::LoadInst &Load);

private:
  enum Reading : unsigned { Signed, Unsigned, Test, LastBound, LastExact };
  using Key = std::pair<const llvm::Value *, unsigned>;
  struct Entry {
    Expr Result;
    LoadSet Steering;
  };

  Expr memoize(Key K, llvm::function_ref<Expr()> Compute);
  Expr translate(llvm::Value *V, Reading As);
  Expr compute(llvm::Value *V, bool AsSigned);
  Expr unknown(llvm::Value *V);
  Atom *variableFor(llvm::Value *V);
  Interval rangeOf(llvm::Value *V) const;
  Expr arithmetic(llvm::Instruction &I, bool AsSigned);
  Expr division(llvm::Instruction &I);
  Expr shiftRight(llvm::Instruction &I);
  Expr mask(llvm::Instruction &I);
  Expr offset(llvm::GEPOperator &GEP);
  Expr intrinsic(llvm::Instruction &I, bool AsSigned);
  Expr load(llvm::LoadInst &Load);
  Expr choice(llvm::Instruction &I, llvm::Value *Condition, Expr Then,
              Expr Else);
  Expr computeTest(llvm::Value *Condition);
  Expr comparison(llvm::CmpInst::Predicate Is, llvm::Value *A, llvm::Value *B);

  // Loops, in Recurrences.cpp.
  void findReloads();
  Expr merge(llvm::PHINode &Phi, bool AsSigned);
  Expr recurrence(llvm::PHINode &Phi, const llvm::Loop &L, bool AsSigned);
  Expr commonValue(llvm::PHINode &Phi);
  Expr countIterations(const llvm::Loop &L, bool Exactly);
  Expr exitIteration(const llvm::Loop &L, llvm::ICmpInst &Compare, bool StaysIf,
                     bool OnlyExit);
  Expr firstEqual(const llvm::Loop &L, llvm::Value *A, llvm::Value *B,
                  bool OnlyExit);
  Expr firstFailure(const llvm::Loop &L, Expr Stays);

  ExprContext &Context;
  const Scope &Where;
  const FunctionView &View;
  const LoadSet &Opaque;
  LoadSet Steering;
  llvm::MapVector<Key, Entry> Cache;
  llvm::DenseMap<const llvm::Value *, Atom *> Variables;
  llvm::DenseMap<const Atom *, const llvm::Loop *> Counted;
  /// What an address is believed to hold, as a value from outside the scope.
  llvm::DenseMap<const llvm::Value *, llvm::Value *> Expected;
  unsigned Depth = 0;
  size_t Steps = 0;
};

/// The width of an integer or pointer type that expressions can stand for, or
/// 0.
unsigned symbolicWidth(const llvm::Type *T);
/// How many low bits of the phi are ever looked at.
unsigned liveBits(const llvm::PHINode &Phi);

} // namespace heddle

#endif
