#include "Forecast.h"
#include "heddle/Schedule/Scheduler.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace heddle::view {
namespace {

/// Some of a program's time on one core.
struct Part {
  double Time = 0;
  /// What does not shrink with more cores.
  double SerialShare = 1;
  /// The most cores that it can use, or 0 for any number.
  double Width = 0;
};

Speedups amdahl(ArrayRef<Part> Parts) {
  Speedups Result{};
  for (auto [Count, Speedup] : zip(Cores, Result)) {
    double One = 0, Many = 0;
    for (const Part &P : Parts) {
      double Used = P.Width >= 1 ? std::min<double>(Count, P.Width) : Count;
      One += P.Time;
      Many += P.Time * (P.SerialShare + ((1 - P.SerialShare) / Used));
    }
    Speedup = Many > 0 ? One / Many : 1;
  }
  return Result;
}

} // namespace

Expected<Speedups> forecast(const TaskGraph &G) {
  Speedups Result{};
  double Best = G.work();
  for (auto [Count, Speedup] : zip(Cores, Result)) {
    Machine M = Machine::uniform(Count);
    if (Count > 1 && Best > lowerBound(G, M)) {
      Expected<Plan> P = schedule(G, M, {.Effort = 2 * EffortPerMillisecond});
      if (!P)
        return P.takeError();
      // A plan for fewer processors is one for more, too.
      Best = std::min(Best, makespan(G, M, *P));
    }
    Speedup = Best > 0 ? G.work() / Best : 1;
  }
  return Result;
}

// Each region's serial share is the one that explains the speed-up that it had:
// Karp and Flatt's measure.
Speedups forecast(const Profile &Run, const Report &Compiled) {
  StringMap<double> Widths;
  for (const Finding &Each : Compiled.Findings)
    Widths[Each.Key] = Each.Width;
  std::vector<Part> Parts;
  double Outside = Run.Elapsed;
  for (const RegionTotals &R : Run.Regions) {
    if (R.isProbe() || R.Runs < 1 || R.Busy < 1)
      continue;
    double Width = R.Pieces / R.Runs, Threads = R.Threads / R.Runs;
    if (double Planned = Widths.lookup(R.Key); Width < 1 && Planned >= 1)
      Width = std::max(Planned, R.Busy / std::max(R.Elapsed, 1.0));
    Threads = Width >= 1 ? std::min(Threads, Width) : Threads;
    if (Threads <= 1)
      continue;
    double Share = ((Threads * R.Elapsed / R.Busy) - 1) / (Threads - 1);
    Parts.push_back({R.Busy, std::clamp(Share, 0.0, 1.0), Width});
    Outside -= R.Elapsed;
  }
  Parts.push_back({std::max(Outside, 0.0)});
  return amdahl(Parts);
}

Speedups forecast(const Report &Compiled) {
  std::vector<Part> Parts{{Compiled.SerialCycles}};
  for (const Finding &Each : Compiled.Findings)
    if (Each.Region)
      Parts.push_back({Each.Cycles, 0, Each.Width});
  return amdahl(Parts);
}

std::vector<TaskId> criticalPath(const TaskGraph &G) {
  std::vector<double> Rest(G.size());
  std::vector<TaskId> Next(G.size(), G.size());
  for (TaskId T : reverse(G.topologicalOrder())) {
    for (const Arc &To : G.successors(T))
      if (Next[T] == G.size() || Rest[To.Other] > Rest[Next[T]])
        Next[T] = To.Other;
    Rest[T] = G.cost(T) + (Next[T] == G.size() ? 0 : Rest[Next[T]]);
  }
  std::vector<TaskId> Path;
  for (TaskId T = max_element(Rest) - Rest.begin(); T < G.size(); T = Next[T])
    Path.push_back(T);
  return Path;
}

} // namespace heddle::view
