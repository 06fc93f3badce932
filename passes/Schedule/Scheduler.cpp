#include "heddle/Schedule/Scheduler.h"
#include "Divide.h"
#include "Heuristics.h"
#include "heddle/Schedule/Text.h"
#include <array>

using namespace llvm;

namespace heddle {

ArrayRef<StringLiteral> schedulerNames() {
  static constexpr std::array<StringLiteral, 2> Names = {"auto", "heft"};
  return Names;
}

Expected<Plan> schedule(const TaskGraph &G, const Machine &M,
                        const ScheduleOptions &Options) {
  if (!is_contained(schedulerNames(), Options.Scheduler))
    return createStringError("unknown scheduler " + quote(Options.Scheduler));
  if (Error Failure = M.validate())
    return Failure;
  Problem Input(G, M);
  Candidate Best = scheduleHeft(Input);
  if (!Best) {
    Expected<std::vector<ProcessorId>> Packing = packMemory(Input);
    if (!Packing)
      return Packing.takeError();
    Input.Reserved = *Packing;
    Best = scheduleHeft(Input);
  }
  Plan Result{std::move(Best.Tasks), {}, "heft"};
  if (Options.Divide && G.hasDivisibleTasks())
    spreadDivisibleTasks(G, M, Result);
  if (Error Failure = verifyPlan(G, M, Result))
    return Failure;
  return Result;
}

} // namespace heddle
