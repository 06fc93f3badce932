// How each two accesses of a loop depend on each other. Where LoopMemory asks
// whether all iterations are independent, this keeps every answer, so that the
// loop can be cut into stages.
#ifndef HEDDLE_LLVM_ANALYSIS_RELATIONS_H
#define HEDDLE_LLVM_ANALYSIS_RELATIONS_H

#include "heddle/LLVM/Analysis/Dependence.h"
#include "heddle/LLVM/Analysis/IterationFlow.h"
#include "heddle/LLVM/Analysis/Steps.h"

namespace heddle {

/// A loop, as one round of analysis sees it.
struct LoopSteps {
  const Scope &Where;
  const IterationFlow &Flow;
  const SerialPointers &Pointers;
  Translator &Values;
  Dependences &Tests;
  Summaries &Callees;
  /// By position.
  std::vector<Step> Steps = {};

  const Step &of(const llvm::Value *I) const {
    return Steps[Flow.positionOf(I)];
  }
};

struct Relation {
  enum Kind : uint8_t {
    Apart,         ///< If Needs holds.
    SameIteration, ///< They meet only within one, if Needs holds.
    Carried
  };
  const Access *A, *B;
  Kind Is;
  Expr Needs;
};

class Relations {
public:
  explicit Relations(const LoopSteps &Loop);

  /// Loads that were relied on but may be overwritten. If there are any, ask
  /// again with them opaque.
  LoadSet Unstable;
  /// The pairs of shared accesses that are not plainly to different objects.
  std::vector<Relation> Pairs;
  /// The shared accesses, in program order.
  std::vector<const Access *> Accesses;

  /// Guard, and that the loads give what they would on entry.
  Expr relyingOn(Expr Guard, LoadSet Loads) const;

private:
  struct Stability {
    Expr Needs;
    LoadSet Relied;
  };
  void checkStability(const llvm::Instruction *Load);
  Expr neverMeet(const Access &A, const Access &B) const;
  Relation relate(const Access &A, const Access &B) const;

  const LoopSteps &Loop;
  const Atom *Counter;
  Expr Last;
  llvm::DenseMap<const llvm::Instruction *, Stability> Stable;
};

} // namespace heddle

#endif
