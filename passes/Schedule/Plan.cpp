#include "heddle/Schedule/Plan.h"
#include "Problem.h"
#include <algorithm>

using namespace llvm;

namespace heddle {

std::vector<double> finishTimes(const TaskGraph &G, const Machine &M,
                                const Plan &P) {
  std::vector<double> Finish(G.size());
  std::vector<uint64_t> Shared(G.size());
  auto Run = [&](TaskId T, Placement At, uint64_t Iterations) {
    double Cost = G.cost(T) * (double(Iterations) / double(G.task(T).Range));
    Finish[T] = std::max(Finish[T], At.Start + M.duration(Cost, At.Processor));
  };
  for (const Share &S : P.Shares) {
    Run(S.Task, {S.Processor, S.Start}, S.Iterations);
    Shared[S.Task] += S.Iterations;
  }
  for (TaskId T = 0; T < G.size(); ++T)
    Run(T, P.Tasks[T], G.task(T).Range - Shared[T]);
  return Finish;
}

double makespan(const TaskGraph &G, const Machine &M, const Plan &P) {
  return G.size() ? std::ranges::max(finishTimes(G, M, P)) : 0;
}

std::vector<TaskId> executionOrder(const TaskGraph &G, const Plan &P) {
  return startOrder(G, P.Tasks);
}

ProcessorUse processorUse(const Machine &M, const Plan &P) {
  std::vector<uint64_t> Count(M.size());
  std::vector<bool> Used(M.size());
  for (const Placement &At : P.Tasks) {
    ++Count[At.Processor];
    Used[At.Processor] = true;
  }
  for (const Share &S : P.Shares)
    Used[S.Processor] = true;
  std::ranges::sort(Count, std::greater());
  ProcessorUse Use;
  Use.Used = count(Used, true);
  for (uint64_t Carried = 0; Carried * 100 < P.Tasks.size() * 95;)
    Carried += Count[Use.Carrying95++];
  return Use;
}

} // namespace heddle
