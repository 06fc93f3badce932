// Puts the variables that the optimizer keeps in registers back into memory:
// into the element that they came from, or else into a temporary array.
#ifndef HEDDLE_PASSES_LLVM_NESTS_HOMES_H
#define HEDDLE_PASSES_LLVM_NESTS_HOMES_H

#include "Segments.h"

namespace heddle::nests {

/// A phi's home is an address that holds its value whenever its block begins.
class Homes {
public:
  Homes(Shape &Flow, Segments &Code)
      : Flow(Flow), LI(Flow.View.LI), Code(Code) {}

  /// Adds the writes that it takes. Only a phi that merges branches may have
  /// none.
  std::optional<Reference> of(llvm::PHINode &Phi);

private:
  /// One that needs no new write.
  std::optional<Reference> find(llvm::PHINode &Phi);
  llvm::SmallVector<Reference, 4>
  suggest(llvm::PHINode &Phi,
          llvm::SmallPtrSetImpl<const llvm::PHINode *> &Visited) const;
  bool isHome(llvm::PHINode &Phi, const Reference &At);
  /// Whether the address holds V whenever From goes to To.
  bool holds(llvm::Value *V, const Reference &At, llvm::BasicBlock *From,
             llvm::BasicBlock *To);
  llvm::SmallVector<llvm::PHINode *, 4> homelessWeb(llvm::PHINode &Phi);
  void make(llvm::PHINode &Phi);

  Shape &Flow;
  const llvm::LoopInfo &LI;
  Segments &Code;
  llvm::DenseMap<const llvm::PHINode *, std::optional<Reference>> Settled;
  /// The homes that are being proved, by induction.
  llvm::SmallVector<std::pair<const llvm::PHINode *, Reference>, 8> Assumed;
  unsigned Steps = 0;
};

/// A new array, with an element for each iteration of the loops.
Reference temporaryFor(Nest &N, llvm::Type *T, const Loops &Around);

} // namespace heddle::nests

#endif
