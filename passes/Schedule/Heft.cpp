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

Candidate scheduleSerial(const Problem &Input) {
  double Need = 0;
  for (TaskId T = 0; T < Input.G.size(); ++T)
    Need += Input.memory(T);
  const auto &Processors = Input.M->Processors;
  auto Best = std::ranges::max_element(Processors, {}, [&](const Processor &P) {
    return P.Memory >= Need ? P.Speed : 0;
  });
  if (Best->Memory < Need)
    return {};
  ProcessorId P = Best - Processors.begin();
  Candidate Result = {std::vector<Placement>(Input.G.size()), 0};
  for (TaskId I = 0; I < Input.G.size(); ++I) {
    Result.Tasks[Input.G.inOrder(I)] = {P, Result.Length};
    Result.Length += Input.duration(Input.G.inOrder(I), P);
  }
  return Result;
}

} // namespace heddle
