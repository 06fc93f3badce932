#include "Heuristics.h"

namespace heddle {

Candidate scheduleHeft(const Problem &Input) {
  PlanBuilder Builder(Input);
  for (TaskId T :
       priorityOrder(Input.G, bottomLevels(Input.G, Input.MeanSlowness, 1))) {
    Offer Best = Builder.bestOffer(T);
    if (Best.Processor == NoProcessor)
      return {};
    Builder.place(T, Best);
  }
  return Builder.result();
}

} // namespace heddle
