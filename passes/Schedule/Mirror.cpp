#include "heddle/Schedule/Mirror.h"
#include "PlanBuilder.h"
#include "heddle/Schedule/Text.h"

using namespace llvm;

namespace heddle {

Expected<TaskGraph> backwardGraph(const TaskGraph &Forward,
                                  std::optional<double> Ratio) {
  if (Ratio && !(*Ratio >= 0 && *Ratio <= MaxCost))
    return createStringError("the backward ratio is " + formatNumber(*Ratio) +
                             "; it must be finite and not negative");
  std::vector<Task> Tasks = Forward.tasks();
  for (auto [Index, T] : enumerate(Tasks)) {
    if (!T.BackwardCost && !Ratio)
      return createStringError(describeTask(Forward, Index) +
                               " has no backward weight, and no backward ratio "
                               "is given");
    T.Cost = T.BackwardCost.value_or(T.Cost * Ratio.value_or(1));
    T.BackwardCost.reset();
  }
  std::vector<Edge> Edges = Forward.edges();
  for (Edge &E : Edges)
    E = {E.To, E.From, E.BackwardCost.value_or(E.Cost * Ratio.value_or(1))};
  return TaskGraph::create(std::move(Tasks), std::move(Edges), Forward.name());
}

static Error measureRatios(const TaskGraph &Forward, const TaskGraph &Backward,
                           const Machine &M, const Plan &P,
                           MirroredPlan &Result) {
  auto Compare = [&](double Cost, double BackwardCost, double TimeIfUnmatched) {
    if (Cost > 0)
      Result.C0 = std::max(Result.C0, BackwardCost / Cost);
    else
      Result.Unmatched += TimeIfUnmatched;
  };
  auto Mismatch = [] {
    return createStringError(
        "the backward graph is not the forward one reversed");
  };
  if (Forward.size() != Backward.size())
    return Mismatch();
  for (TaskId T = 0; T < Forward.size(); ++T) {
    ProcessorId Home = P.Tasks[T].Processor;
    Compare(Forward.cost(T), Backward.cost(T),
            M.duration(Backward.cost(T), Home));
    if (!std::ranges::equal(Forward.successors(T), Backward.predecessors(T), {},
                            &Arc::Other, &Arc::Other))
      return Mismatch();
    for (auto [Out, In] : zip(Forward.successors(T), Backward.predecessors(T)))
      Compare(Out.Cost, In.Cost,
              P.Tasks[Out.Other].Processor == Home ? 0 : In.Cost);
  }
  return Error::success();
}

Expected<MirroredPlan> mirrorPlan(const TaskGraph &Forward,
                                  const TaskGraph &Backward, const Machine &M,
                                  const Plan &P) {
  if (Error Failure = verifyPlan(Forward, M, P))
    return Failure;
  if (!P.Shares.empty())
    return createStringError("a plan that divides tasks cannot be mirrored");
  MirroredPlan Result;
  if (Error Failure = measureRatios(Forward, Backward, M, P, Result))
    return Failure;
  double Length = makespan(Forward, M, P);
  Result.IterationBound = ((1 + Result.C0) * Length) + Result.Unmatched;
  if (Result.IterationBound == Never || Result.C0 == Never)
    return createStringError(
        "a backward cost is too many times its forward cost");

  std::vector<Placement> Mirror = P.Tasks;
  for (auto [At, Finish] : zip(Mirror, finishTimes(Forward, M, P)))
    At.Start = Result.C0 * (Length - Finish);
  std::vector<TaskId> Order = executionOrder(Forward, P);
  std::ranges::reverse(Order);
  Problem Input(Backward, M);
  Result.Mirrored = {
      retime(Input, Order, Mirror, Slide::OnlyLater).Tasks, {}, "mirrored"};
  Result.Compacted = {
      retime(Input, Order, Mirror).Tasks, {}, "mirrored, compacted"};
  for (const Plan *Made : {&Result.Mirrored, &Result.Compacted})
    if (Error Failure = verifyPlan(Backward, M, *Made))
      return Failure;
  return Result;
}

} // namespace heddle
