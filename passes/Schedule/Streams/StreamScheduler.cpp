#include "Kernels.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace heddle {

Kernels::Kernels(const TaskGraph &G, const Gpu &On,
                 ArrayRef<KernelTraits> Given)
    : G(G), On(On), Traits(Given), Urgency(G.size()) {
  if (Given.empty())
    for (const Task &Each : G.tasks())
      Traits.push_back({Each.Range > 1 ? Each.Range : UINT64_MAX});
  for (TaskId T : reverse(G.topologicalOrder())) {
    for (const Arc &Out : G.successors(T))
      Urgency[T] = std::max(Urgency[T], Urgency[Out.Other]);
    Urgency[T] += On.LaunchTime + fastest(T);
  }
}

unsigned Kernels::widest(TaskId T, double Part) const {
  double Useful = On.LeastTime > 0 ? G.cost(T) * Part / On.LeastTime : INFINITY;
  return unsigned(std::clamp<double>(
      std::min(Useful, double(Traits[T].Blocks) * Part) * (1 + 1e-12), 1,
      On.Multiprocessors));
}

namespace {
/// Estimates are rough, so more streams must promise this much.
constexpr double LeastGain = 1.02;

/// Whole and at their widest, the most urgent first.
std::vector<Launch> widestLaunches(const Kernels &All) {
  std::vector<std::tuple<double, size_t, TaskId>> Order;
  for (TaskId T : All.G.topologicalOrder())
    Order.emplace_back(-All.Urgency[T], Order.size(), T);
  sort(Order);
  std::vector<Launch> Launches;
  Launches.reserve(Order.size());
  for (auto [Urgency, Place, T] : Order)
    Launches.push_back({T, 0, 1, All.widest(T)});
  return Launches;
}

StreamPlan withoutBarriers(const Kernels &All, std::vector<Launch> Launches) {
  std::vector<double> Starts =
      simulate(All.G, All.On, onOwnStreams(All.G, Launches)).Starts;
  std::vector<std::pair<double, size_t>> Order;
  Order.reserve(Starts.size());
  for (double Start : Starts)
    Order.emplace_back(Start, Order.size());
  sort(Order);
  std::vector<Launch> InTime;
  InTime.reserve(Order.size());
  for (auto [Start, Number] : Order)
    InTime.push_back(Launches[Number]);
  chainStreams(All, InTime);
  return withWaits(All.G, std::move(InTime));
}

StreamPlan oneStream(const Kernels &All) { return {widestLaunches(All)}; }

StreamPlan greedy(const Kernels &All) {
  return withoutBarriers(All, widestLaunches(All));
}

StreamPlan balanced(const Kernels &All) {
  std::vector<Launch> Alone = widestLaunches(All);
  for (auto [Number, Each] : enumerate(Alone))
    Each.Group = Number;
  StreamPlan Best = withBarriers(Alone);
  for (bool MaySplit : {false, true})
    for (Core Rule : {Core::SameJoin, Core::Deepest, Core::All,
                      Core::MostUrgent, Core::Filling}) {
      std::vector<Launch> Launches = formGroups(All, Rule, MaySplit);
      spreadGroups(All, Launches);
      if (StreamPlan Own = withBarriers(Launches);
          makespanBound(All.G, All.On, Own) <
          makespanBound(All.G, All.On, Best))
        Best = std::move(Own);
    }
  return Best;
}

StreamPlan throughput(const Kernels &All) {
  StreamPlan Best = oneStream(All);
  double Least = simulate(All.G, All.On, Best).Makespan / LeastGain;
  auto Consider = [&](StreamPlan Own) {
    if (double Time = simulate(All.G, All.On, Own).Makespan; Time < Least) {
      Least = Time;
      Best = std::move(Own);
    }
  };
  Consider(greedy(All));
  for (Core Rule : {Core::SameJoin, Core::All, Core::Filling})
    Consider(withoutBarriers(All, formGroups(All, Rule, /*MaySplit=*/false)));
  return Best;
}

constexpr std::array<StringLiteral, 4> Names{"balanced", "throughput", "greedy",
                                             "one-stream"};
constexpr std::array Methods{balanced, throughput, greedy, oneStream};

Expected<StreamPlan> verified(const TaskGraph &G, const Gpu &On, StreamPlan P,
                              StringRef Scheduler) {
  if (Error Failure = verifyStreamPlan(G, On, P))
    return Failure;
  P.Scheduler = Scheduler;
  return P;
}
} // namespace

ArrayRef<StringLiteral> streamSchedulerNames() { return Names; }

Expected<StreamPlan> scheduleStreams(const TaskGraph &G, const Gpu &On,
                                     StringRef Scheduler,
                                     ArrayRef<KernelTraits> Traits) {
  const auto *Name = find(Names, Scheduler);
  if (Name == Names.end())
    return createStringError("unknown scheduler " + quote(Scheduler) +
                             "; for a GPU there are: " + join(Names, ", "));
  if (Error Failure = On.validate())
    return Failure;
  if (G.size() > MaxStreamTasks)
    return createStringError("a plan for a GPU has at most %zu tasks",
                             MaxStreamTasks);
  return verified(G, On, Methods[Name - Names.begin()](Kernels(G, On, Traits)),
                  Scheduler);
}

Expected<StreamPlan> mirrorStreams(const TaskGraph &Backward, const Gpu &On,
                                   const StreamPlan &P) {
  std::vector<Launch> Reversed;
  copy_if(reverse(P.Launches), std::back_inserter(Reversed),
          [](const Launch &Each) { return !Each.isJoin(); });
  return verified(Backward, On,
                  P.Grouped ? withBarriers(Reversed)
                            : withWaits(Backward, Reversed),
                  P.Scheduler);
}

StreamBaselines streamBaselines(const TaskGraph &G, const Gpu &On,
                                ArrayRef<KernelTraits> Traits) {
  Kernels All(G, On, Traits);
  StreamPlan Greedy = onOwnStreams(G, widestLaunches(All));
  // A chain could have kept to its stream.
  Gpu Lenient = On;
  Lenient.WaitTime = 0;
  StreamBaselines Found{
      0, makespanBound(G, On, oneStream(All)),
      simulate(G, Lenient, Greedy).Makespan,
      worstSimulated(G, Lenient, Greedy, G.size() < 5000 ? 24 : 4),
      makespanBound(G, Lenient, Greedy)};
  std::vector<double> Paths(G.size());
  double Work = 0;
  for (TaskId T : G.topologicalOrder()) {
    for (const Arc &In : G.predecessors(T))
      Paths[T] = std::max(Paths[T], Paths[In.Other]);
    Paths[T] += On.LaunchTime + On.timeOf(G.cost(T), On.Multiprocessors);
    Work += On.timeOf(G.cost(T), 1);
    Found.LowerBound =
        std::max({Found.LowerBound, Paths[T], Work / On.Multiprocessors});
  }
  return Found;
}

} // namespace heddle
