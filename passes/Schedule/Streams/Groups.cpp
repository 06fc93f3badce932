// Balanced groups, after Zhang and others, "Exploiting Dependency and
// Parallelism: Real-Time Scheduling and Analysis for GPU Tasks" (2026).
#include "Kernels.h"
#include <queue>
#include <set>

using namespace llvm;

namespace heddle {

namespace {
/// A smaller segment would not be worth its launch.
constexpr double LeastSegment = 0.02;

/// For each task, how early the first join after it can start.
std::vector<double> nextJoins(const Kernels &All) {
  const TaskGraph &G = All.G;
  std::vector<double> Starts(G.size()), Joins(G.size(), INFINITY);
  for (TaskId T : G.topologicalOrder())
    for (const Arc &Out : G.successors(T))
      Starts[Out.Other] =
          std::max(Starts[Out.Other], Starts[T] + All.fastest(T));
  for (TaskId T : reverse(G.topologicalOrder()))
    for (const Arc &Out : G.successors(T))
      Joins[T] = std::min(Joins[T], G.predecessors(Out.Other).size() > 1
                                        ? Starts[Out.Other]
                                        : Joins[Out.Other]);
  return Joins;
}

/// The core is taken from the ready tasks of the lowest rank.
std::vector<double> ranksFor(const Kernels &All, Core Rule) {
  if (Rule == Core::SameJoin)
    return nextJoins(All);
  std::vector<double> Ranks(All.G.size());
  if (Rule == Core::Deepest)
    for (TaskId T : reverse(All.G.topologicalOrder()))
      for (const Arc &Out : All.G.successors(T))
        Ranks[T] = std::min(Ranks[T], Ranks[Out.Other] - 1);
  return Ranks;
}

class Grouper {
public:
  Grouper(const Kernels &All, Core Rule, bool MaySplit)
      : All(All), G(All.G), On(All.On), Rule(Rule), MaySplit(MaySplit),
        Ranks(ranksFor(All, Rule)), Done(G.size()) {}
  std::vector<Launch> run();

private:
  [[nodiscard]] auto keyOf(TaskId T) const {
    return std::tuple(Ranks[T], -All.Urgency[T], T);
  }
  [[nodiscard]] double loadOf(TaskId T) const {
    return G.cost(T) * (1 - Done[T]);
  }
  [[nodiscard]] unsigned widest(TaskId T) const {
    return All.widest(T, 1 - Done[T]);
  }
  /// How many multiprocessors end it in that time. It may be too many.
  [[nodiscard]] double needed(TaskId T, double Time) const {
    return loadOf(T) > 0 ? std::ceil(loadOf(T) / Time * (1 - 1e-12)) : 1;
  }
  [[nodiscard]] size_t coreSize(ArrayRef<TaskId> Heads) const;
  [[nodiscard]] double balancedTime(ArrayRef<TaskId> Members) const;
  [[nodiscard]] SmallVector<Launch, 8> groupOf(ArrayRef<TaskId> Heads) const;
  [[nodiscard]] bool repaysWaits(ArrayRef<Launch> Group) const;

  const Kernels &All;
  const TaskGraph &G;
  const Gpu &On;
  Core Rule;
  bool MaySplit;
  std::vector<double> Ranks, Done;
};

size_t Grouper::coreSize(ArrayRef<TaskId> Heads) const {
  size_t Size = 1;
  for (unsigned Used = widest(Heads[0]); Size < Heads.size();
       Used += widest(Heads[Size++]))
    if (Ranks[Heads[Size]] != Ranks[Heads[0]] ||
        (Rule == Core::Filling && Used >= On.Multiprocessors) ||
        (Rule == Core::MostUrgent &&
         All.Urgency[Heads[Size]] < All.Urgency[Heads[0]]))
      break;
  return Size;
}

/// Each multiprocessor goes to the slowest member, while that helps.
double Grouper::balancedTime(ArrayRef<TaskId> Members) const {
  if (Members.size() == 1)
    return All.fastest(Members[0], 1 - Done[Members[0]]);
  std::priority_queue<std::tuple<double, TaskId, unsigned>> Slowest;
  for (TaskId T : Members)
    Slowest.emplace(On.timeOf(loadOf(T), 1), T, 1);
  for (size_t Used = Members.size();; ++Used) {
    auto [Time, T, Share] = Slowest.top();
    if (Used == On.Multiprocessors || Share == widest(T))
      return Time;
    Slowest.pop();
    Slowest.emplace(On.timeOf(loadOf(T), Share + 1), T, Share + 1);
  }
}

SmallVector<Launch, 8> Grouper::groupOf(ArrayRef<TaskId> Heads) const {
  double Time = balancedTime(Heads.take_front(coreSize(Heads)));
  SmallVector<Launch, 8> Group;
  unsigned Spare = On.Multiprocessors;
  for (TaskId T : Heads) {
    unsigned Most = std::min(Spare, widest(T));
    double Part = Most * Time / G.cost(T);
    if (needed(T, Time) <= Most)
      Group.push_back({T, Done[T], 1, std::max(unsigned(needed(T, Time)), 1U)});
    else if (MaySplit && Part >= LeastSegment && Done[T] + Part < 1 &&
             Part * double(All.Traits[T].Blocks) >= Most)
      Group.push_back({T, Done[T], Done[T] + Part, Most});
    else
      continue;
    Spare -= Group.back().Multiprocessors;
  }
  return Group;
}

bool Grouper::repaysWaits(ArrayRef<Launch> Group) const {
  double InTurn = 0, Together = 0;
  for (const Launch &Each : Group) {
    InTurn += On.LaunchTime + All.fastest(Each.Task, Each.To - Each.From);
    Together = std::max(Together, On.LaunchTime + Each.time(G, On));
  }
  return Together + 2 * On.WaitTime <= InTurn;
}

std::vector<Launch> Grouper::run() {
  std::set<decltype(keyOf(0))> Ready;
  std::vector<size_t> Missing(G.size());
  for (TaskId T = 0; T < G.size(); ++T)
    if (!(Missing[T] = G.predecessors(T).size()))
      Ready.insert(keyOf(T));
  size_t Width = std::min(On.Streams, On.Multiprocessors);
  std::vector<Launch> Launches;
  for (unsigned Number = 0; !Ready.empty(); ++Number) {
    SmallVector<TaskId, 16> Heads;
    size_t Seen = 0;
    for (auto [Rank, Urgency, T] : Ready) {
      if (Heads.empty() || !All.Traits[T].IsOpaque)
        Heads.push_back(T);
      if (All.Traits[Heads[0]].IsOpaque || Heads.size() == Width ||
          ++Seen > 2 * Width)
        break;
    }
    SmallVector<Launch, 8> Group = groupOf(Heads);
    if (!repaysWaits(Group))
      Group = groupOf(Heads[0]);
    for (Launch &Each : Group) {
      Each.Group = Number;
      if ((Done[Each.Task] = Each.To) < 1)
        continue;
      Ready.erase(keyOf(Each.Task));
      for (const Arc &Out : G.successors(Each.Task))
        if (--Missing[Out.Other] == 0)
          Ready.insert(keyOf(Out.Other));
    }
    append_range(Launches, Group);
  }
  return Launches;
}
} // namespace

std::vector<Launch> formGroups(const Kernels &All, Core Rule, bool MaySplit) {
  return Grouper(All, Rule, MaySplit).run();
}

} // namespace heddle
