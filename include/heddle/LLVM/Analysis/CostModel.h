// Estimates running time from the target's costs and the loops' trip counts.
// The runtime corrects the scale, so what matters most is the shape.
#ifndef HEDDLE_LLVM_ANALYSIS_COSTMODEL_H
#define HEDDLE_LLVM_ANALYSIS_COSTMODEL_H

#include "heddle/LLVM/Analysis/Footprint.h"
#include "heddle/LLVM/Analysis/Timings.h"

namespace heddle {

/// The least work that sharing between threads can speed up.
constexpr int64_t WorthwhileCycles = 8000;
/// For a loop whose count is unknown even at run time.
constexpr int64_t GuessedTrips = 24;
/// What is taken for a size that is known only at run time.
constexpr double TypicalSize = 1000;

/// Adds up the costs of a scope's code, which must come in program order.
class CostModel {
public:
  CostModel(ExprContext &Context, const Scope &Where, Translator &Values)
      : Context(Context), Where(Where), Values(Values) {}

  void addInstruction(const llvm::Instruction &I);
  /// Cycles may name variables and loads.
  void addCall(const llvm::Instruction &I, Cost Takes);
  Cost total();

private:
  struct Body {
    int64_t Quarters = 0; ///< Of a cycle.
    Cost Nested;
    bool Vectorizable = true;
  };
  void add(Cost &Sum, Cost Part);
  Cost once(const Body &B);
  Cost repeated(const llvm::Loop &L, const Body &B);
  Cost withGuesses(Cost Takes, const llvm::Loop *Around);
  Body &bodyAround(const llvm::Instruction &I);

  ExprContext &Context;
  const Scope &Where;
  Translator &Values;
  /// By loop, outer ones first; null is the scope itself.
  llvm::MapVector<const llvm::Loop *, Body> Bodies;
};

} // namespace heddle

#endif
