// Cuts one loop into stages, if that is safe and likely to pay.
#ifndef HEDDLE_PASSES_LLVM_PLANNING_STAGER_H
#define HEDDLE_PASSES_LLVM_PLANNING_STAGER_H

#include "StageMemory.h"
#include "heddle/LLVM/Options.h"
#include "heddle/LLVM/Planning/Regions.h"

namespace heddle {

/// What the middle stage must take in an iteration. A search passes nothing on,
/// and a fixed shape cannot turn back if it proves short.
constexpr double LeastCycles = 50, LeastSearchCycles = 16,
                 LeastFixedCycles = 1000;

/// One loop, with one set of opaque loads.
class Stager {
public:
  Stager(const LoopSteps &Loop, const Relations &Known, StepReader &Reader,
         const Options &Chosen)
      : Loop(Loop), Where(Loop.Where), Known(Known), Reader(Reader),
        Force(Chosen.Force), Memory(Loop, Known) {}

  std::optional<Refusal> run(std::optional<PipelineRegion> &Result);
  /// The refusal is over pointers that callers might tell apart.
  bool WantsCallers = false;

private:
  void findExits();
  std::vector<StageName> divide();
  double cyclesIn(llvm::ArrayRef<StageName> Owners, StageName Stage) const;
  std::optional<Refusal> attempt(PipelineRegion &R);
  std::optional<Refusal> placeExits();
  std::optional<Refusal> allowUndoing();
  std::optional<Refusal> placeStreams();
  double serialCycles() const;
  bool pays() const;
  Refusal explain() const;
  std::string summarize() const;

  const LoopSteps &Loop;
  const Scope &Where;
  const Relations &Known;
  StepReader &Reader;
  bool Force;
  StageMemory Memory;
  std::vector<LoopExit> Exits;
  MemoryChoices Choices;
  unsigned Flags = 0;
  bool IsLoose = false;
  std::shared_ptr<StagePlan> Plan;
  Conditions Needs;
};

} // namespace heddle

#endif
