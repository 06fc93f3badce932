// Times the original code of each loop, pipeline, flow and refusal, for
// -heddle-measure.
#ifndef HEDDLE_PASSES_LLVM_EMISSION_PROBES_H
#define HEDDLE_PASSES_LLVM_EMISSION_PROBES_H

#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/IR/ValueHandle.h"

namespace heddle {

class Probes {
public:
  /// Finds the places, while the plans still describe the code.
  explicit Probes(Planner &Module);
  /// Comes after all regions, so that their copies of the code have no probes.
  void insert();

private:
  struct Probe {
    llvm::Constant *Name;
    llvm::WeakVH In;
    llvm::SmallVector<llvm::WeakVH, 2> Outs;
  };
  std::vector<Probe> All;
};

} // namespace heddle

#endif
