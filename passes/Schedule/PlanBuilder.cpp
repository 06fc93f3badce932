#include "PlanBuilder.h"

namespace heddle {

PlanBuilder::PlanBuilder(const Problem &Input)
    : Input(&Input), Memory(Input), Lines(Input.M->size()),
      Finish(Input.G.size()), Opened(Input.M->size()) {
  Result.Tasks.resize(Input.G.size());
  for (TaskId T = 0; T < Input.G.size(); ++T)
    CheapestTask = std::min(CheapestTask, Input.G.cost(T));
  reset();
}

void PlanBuilder::reset() {
  Memory.reset();
  for (ProcessorId P = 0; P < Opened; ++P)
    Lines[P].reset(Input->M->duration(CheapestTask, P));
  Opened = 0;
  Result.Length = 0;
}

Offer PlanBuilder::bestOffer(TaskId T) const {
  Arrival Inputs = arrival(T);
  Offer Best;
  auto Consider = [&](ProcessorId P) {
    if (Inputs.on(P) + Input->duration(T, P) >= Best.Finish || !admits(T, P))
      return;
    Offer Here = offer(T, P, Inputs.on(P));
    if (Here.Finish < Best.Finish)
      Best = Here;
  };
  for (ProcessorId P = 0, End = horizon(); P < End; ++P) {
    Consider(P);
    if (Input->Uniform && Best.Slot.Start <= Inputs.Elsewhere) {
      // Only the sender can still do better.
      if (Inputs.Sender != NoProcessor && Inputs.Sender > P)
        Consider(Inputs.Sender);
      break;
    }
  }
  return Best;
}

void PlanBuilder::place(TaskId T, const Offer &Where) {
  Lines[Where.Processor].occupy(Where.Slot, Where.Finish);
  Memory.add(T, Where.Processor);
  Finish[T] = Where.Finish;
  Result.Tasks[T] = {Where.Processor, Where.Slot.Start};
  Result.Length = std::max(Result.Length, Where.Finish);
  Opened = std::max(Opened, Where.Processor + 1);
}

Candidate retime(const Problem &Input, llvm::ArrayRef<TaskId> Order,
                 llvm::ArrayRef<Placement> Tasks, Slide Direction) {
  Candidate Result = {Tasks, 0};
  std::vector<double> Free(Input.M->size()), Finish(Tasks.size());
  for (TaskId T : Order) {
    ProcessorId P = Tasks[T].Processor;
    double Start =
        std::max(Free[P], Direction == Slide::OnlyLater ? Tasks[T].Start : 0);
    for (const Arc &A : Input.G.predecessors(T))
      Start = std::max(Start, Finish[A.Other] +
                                  (Tasks[A.Other].Processor == P ? 0 : A.Cost));
    Result.Tasks[T].Start = Start;
    Free[P] = Finish[T] = Start + Input.duration(T, P);
    Result.Length = std::max(Result.Length, Finish[T]);
  }
  return Result;
}

Candidate turnAround(const Problem &Input, const Candidate &Reversed) {
  if (!Reversed)
    return {};
  std::vector<TaskId> Order = startOrder(Input.G.reversed(), Reversed.Tasks);
  std::ranges::reverse(Order);
  return retime(Input, Order, Reversed.Tasks);
}

} // namespace heddle
