// Checks the runtime's tables against the graph, sharing no logic with
// lowering.
#include "heddle/Schedule/Lowering.h"
#include "heddle/Schedule/Text.h"

using namespace llvm;

namespace heddle {
namespace {

constexpr uint32_t None = UINT32_MAX;

class StepVerifier {
public:
  StepVerifier(const TaskGraph &G, const StepTables &Tables)
      : G(G), Tables(Tables), StepOf(G.size(), None),
        Needed(Tables.Steps.size(), None), Reached(Tables.Steps.size(), None) {}

  Error checkStep(uint32_t S, const LoweringOptions &Options);
  Error checkAllRan() const;

private:
  Error checkBounds(uint32_t S) const;
  Error checkWaits(uint32_t S, ArrayRef<uint32_t> Sources);
  ArrayRef<uint32_t> waits(uint32_t S) const {
    return ArrayRef(Tables.Waits)
        .slice(Tables.Steps[S].first_wait, Tables.Steps[S].wait_count);
  }

  const TaskGraph &G;
  const StepTables &Tables;
  std::vector<uint32_t> StepOf;
  /// For each step, the last step that needed it, and the last that reached it.
  std::vector<uint32_t> Needed, Reached;
};

} // namespace

Error StepVerifier::checkBounds(uint32_t S) const {
  const heddle_step &Step = Tables.Steps[S];
  if (uint64_t(Step.first_task) + Step.task_count > Tables.Tasks.size() ||
      uint64_t(Step.first_wait) + Step.wait_count > Tables.Waits.size() ||
      Step.lane >= Tables.LaneCount)
    return createStringError("step " + Twine(S) + " points outside its tables");
  if (any_of(waits(S), [&](uint32_t W) { return W >= S; }))
    return createStringError("step " + Twine(S) +
                             " waits for a step that is not earlier");
  return Error::success();
}

/// Searches back through the waits until all \p Sources are found.
Error StepVerifier::checkWaits(uint32_t S, ArrayRef<uint32_t> Sources) {
  size_t Missing = Sources.size();
  const uint32_t *Oldest = Sources.begin();
  SmallVector<uint32_t, 32> Queue = {S};
  for (size_t I = 0; I < Queue.size() && Missing; ++I) {
    for (uint32_t W : waits(Queue[I])) {
      if (W < *Oldest || Reached[W] == S)
        continue;
      Reached[W] = S;
      Missing -= Needed[W] == S;
      Queue.push_back(W);
    }
    while (Missing && Reached[*Oldest] == S)
      ++Oldest;
  }
  if (Missing)
    return createStringError("step " + Twine(S) + " needs step " +
                             Twine(*Oldest) + ", but no waits lead there");
  return Error::success();
}

Error StepVerifier::checkStep(uint32_t S, const LoweringOptions &Options) {
  if (Error Failure = checkBounds(S))
    return Failure;
  const heddle_step &Step = Tables.Steps[S];
  SmallVector<uint32_t> Sources;
  for (TaskId T :
       ArrayRef(Tables.Tasks).slice(Step.first_task, Step.task_count)) {
    if (T >= G.size() || StepOf[T] != None)
      return createStringError("step " + Twine(S) + " lists task " + Twine(T) +
                               ", which is unknown or listed before");
    if (T < Options.OnCaller.size() && Options.OnCaller[T] &&
        !(Step.flags & HEDDLE_STEP_ON_CALLER))
      return createStringError(
          describeTask(G, T) +
          " must run on the caller, but its step need not");
    for (const Arc &A : G.predecessors(T)) {
      uint32_t From = StepOf[A.Other];
      if (From == None)
        return createStringError(describeTask(G, T) +
                                 " is listed before its predecessor " +
                                 describeTask(G, A.Other));
      if (From != S && std::exchange(Needed[From], S) != S)
        Sources.push_back(From);
    }
    StepOf[T] = S;
  }
  sort(Sources);
  return checkWaits(S, Sources);
}

Error StepVerifier::checkAllRan() const {
  for (TaskId T = 0; T < G.size(); ++T)
    if (StepOf[T] == None)
      return createStringError(describeTask(G, T) + " is in no step");
  return Error::success();
}

Error verifySteps(const TaskGraph &G, const StepTables &Tables,
                  const LoweringOptions &Options) {
  StepVerifier V(G, Tables);
  for (uint32_t S = 0; S < Tables.Steps.size(); ++S)
    if (Error Failure = V.checkStep(S, Options))
      return Failure;
  return V.checkAllRan();
}

} // namespace heddle
