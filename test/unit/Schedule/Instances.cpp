#include "Instances.h"
#include <numeric>

using namespace llvm;

namespace heddle::test {

testing::AssertionResult failsWith(Error Failure, StringRef Words) {
  std::string Message = Failure ? toString(std::move(Failure)) : "no error";
  return testing::AssertionResult(StringRef(Message).contains(Words))
         << Message;
}

testing::AssertionResult succeeds(Error Failure) {
  if (Failure)
    return testing::AssertionFailure() << toString(std::move(Failure));
  return testing::AssertionSuccess();
}

TaskGraph graphOf(ArrayRef<double> Costs, std::vector<Edge> Edges) {
  std::vector<Task> Tasks;
  for (double Cost : Costs)
    Tasks.push_back({std::string(1, char('a' + Tasks.size())), Cost});
  return must(TaskGraph::create(std::move(Tasks), std::move(Edges)));
}

Instance awkwardInstance(Random &Rng, unsigned MaxTasks, unsigned MaxProcessors,
                         Quirks Allowed) {
  double Zeros = Allowed.Zeros && Rng.chance(0.4) ? Rng.unit() : 0;
  double Unit = Allowed.Fractions && Rng.chance(0.4) ? 0.1 : 1;
  unsigned Variety = Rng.chance(0.3) ? 2 : 20, Transfer = Rng.below(4);
  auto Cost = [&] {
    return Rng.chance(Zeros) ? 0 : Rng.between(1, Variety) * Unit;
  };

  Machine M = Machine::uniform(Rng.between(1, MaxProcessors));
  if (Allowed.Speeds && Rng.chance(0.3))
    for (Processor &P : M.Processors)
      P.Speed = Rng.between(1, 4) / 3.0;
  std::vector<Task> Tasks(Rng.between(1, MaxTasks));
  for (Task &T : Tasks) {
    T.Cost = Cost();
    if (Allowed.Ranges && Rng.chance(0.3))
      T.Range = Rng.between(1, 2U << Rng.below(12));
  }
  if (Allowed.Memory && Rng.chance(0.3)) {
    for (Processor &P : M.Processors)
      P.Memory = Rng.below(3);
    for (Task &T : Tasks) {
      T.Memory = Rng.below(6);
      M.Processors[Rng.below(M.size())].Memory += T.Memory;
    }
  }

  std::vector<TaskId> Order(Tasks.size());
  std::iota(Order.begin(), Order.end(), 0);
  Rng.shuffle(Order);
  std::vector<Edge> Edges;
  for (unsigned I = Rng.below(3 * Tasks.size()); I > 0; --I) {
    unsigned A = Rng.below(Tasks.size()), B = Rng.below(Tasks.size());
    if (A != B)
      Edges.push_back(
          {Order[std::min(A, B)], Order[std::max(A, B)], Cost() * Transfer});
  }
  return {must(TaskGraph::create(std::move(Tasks), std::move(Edges))), M};
}

Plan planWith(StringRef Scheduler, const TaskGraph &G, const Machine &M,
              std::optional<uint64_t> Effort) {
  return must(schedule(G, M, {.Scheduler = Scheduler.str(), .Effort = Effort}));
}

double lengthWith(StringRef Scheduler, const TaskGraph &G, const Machine &M,
                  std::optional<uint64_t> Effort) {
  return makespan(G, M, planWith(Scheduler, G, M, Effort));
}

} // namespace heddle::test
