#include "Divide.h"
#include "PlanBuilder.h"
#include <cmath>

using namespace llvm;

namespace heddle {
namespace {

/// One processor's part in a task.
struct Part {
  ProcessorId Processor;
  double Start;
  uint64_t Iterations = 0;
};

class Spreader {
public:
  Spreader(const TaskGraph &G, const Machine &M, const Plan &Whole)
      : Result(Whole), G(G), M(M), Free(M.size()), Inputs(G.size()) {}

  void place(TaskId T);

  Plan Result;
  double Length = 0;

private:
  double finish(TaskId T, const Part &P) const {
    double Fraction = double(P.Iterations) / double(G.task(T).Range);
    return P.Start + M.duration(G.cost(T) * Fraction, P.Processor);
  }
  Part partOn(TaskId T, ProcessorId P) const {
    return {P, std::max(Free[P], Inputs[T].on(P))};
  }
  void divide(TaskId T);

  const TaskGraph &G;
  const Machine &M;
  std::vector<double> Free;
  std::vector<Arrival> Inputs;
  /// The task's own processor comes first.
  std::vector<Part> Parts;
};

} // namespace

/// Adds helpers in the order in which they become free, and deals out the
/// iterations so that all finish together.
void Spreader::divide(TaskId T) {
  uint64_t Range = G.task(T).Range;
  double Whole = finish(T, Parts.front());
  double Gather = 0;
  for (const Arc &A : G.successors(T))
    Gather = std::max(Gather, A.Cost);
  for (ProcessorId P = 0; P < M.size(); ++P)
    if (Part Helper = partOn(T, P);
        P != Parts.front().Processor && Helper.Start + Gather < Whole)
      Parts.push_back(Helper);
  std::sort(Parts.begin() + 1, Parts.end(), [](const Part &A, const Part &B) {
    return std::tie(A.Start, A.Processor) < std::tie(B.Start, B.Processor);
  });

  // A helper must be done sooner, by the time it takes to send its results.
  auto Release = [&](size_t I) { return Parts[I].Start + (I ? Gather : 0); };
  auto Speed = [&](size_t I) { return M.Processors[Parts[I].Processor].Speed; };
  double Level = Whole, TotalSpeed = Speed(0);
  size_t Count = 1;
  for (; Count < std::min<uint64_t>(Parts.size(), Range) &&
         Release(Count) < Level;
       ++Count) {
    TotalSpeed += Speed(Count);
    Level -= (Level - Release(Count)) * Speed(Count) / TotalSpeed;
  }
  Parts.resize(Count);

  uint64_t Left = Range - 1;
  for (size_t I = 0; I < Count; ++I) {
    double Fair = (Level - Release(I)) * Speed(I) / G.cost(T) * double(Range);
    auto Taken = static_cast<uint64_t>(
        std::clamp(std::floor(Fair) - (I ? 0 : 1), 0.0, double(Left)));
    Parts[I].Iterations = Taken + (I ? 0 : 1);
    Left -= Taken;
  }
  // Rounding leaves a few over. They go to those who would finish them first.
  std::vector<std::pair<double, size_t>> Next;
  Next.reserve(Count);
  for (size_t I = 0; I < Count; ++I)
    Next.emplace_back(
        finish(T, {Parts[I].Processor, Release(I), Parts[I].Iterations + 1}),
        I);
  std::ranges::sort(Next);
  for (size_t I = 0; I < Count; ++I)
    Parts[Next[I].second].Iterations += (Left / Count) + (I < Left % Count);
}

void Spreader::place(TaskId T) {
  Parts.assign(1, partOn(T, Result.Tasks[T].Processor));
  Parts.front().Iterations = G.task(T).Range;
  if (G.task(T).Range > 1 && G.cost(T) > 0)
    divide(T);
  Result.Tasks[T].Start = Parts.front().Start;
  for (const Part &P : Parts) {
    if (P.Iterations == 0)
      continue;
    if (&P != Parts.data())
      Result.Shares.push_back({T, P.Processor, P.Start, P.Iterations});
    double Finish = Free[P.Processor] = finish(T, P);
    Length = std::max(Length, Finish);
    for (const Arc &A : G.successors(T))
      Inputs[A.Other].include(P.Processor, Finish, A.Cost);
  }
}

/// Ranks tasks by what lies ahead of them once loops are spread, so that long
/// serial tasks take their processors before loops fill them.
static std::vector<TaskId> serialFirstOrder(const TaskGraph &G,
                                            const Machine &M) {
  std::vector<double> Level(G.size());
  for (TaskId T : reverse(G.topologicalOrder())) {
    for (const Arc &A : G.successors(T))
      Level[T] = std::max(Level[T], Level[A.Other]);
    Level[T] +=
        G.cost(T) / double(std::min<uint64_t>(G.task(T).Range, M.size()));
  }
  return priorityOrder(G, Level);
}

void spreadDivisibleTasks(const TaskGraph &G, const Machine &M, Plan &P) {
  const Plan Whole = P;
  double Length = makespan(G, M, P);
  for (const std::vector<TaskId> &Order :
       {executionOrder(G, Whole), serialFirstOrder(G, M)}) {
    Spreader S(G, M, Whole);
    for (TaskId T : Order)
      S.place(T);
    if (S.Length < Length) {
      Length = S.Length;
      P = std::move(S.Result);
    }
  }
}

} // namespace heddle
