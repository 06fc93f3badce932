#include "heddle/Schedule/StreamPlan.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/BitVector.h"

using namespace llvm;

namespace heddle {

Error Gpu::validate() const {
  if (Multiprocessors < 1 || Multiprocessors > MaxMultiprocessors)
    return createStringError("there must be from 1 to %u multiprocessors",
                             MaxMultiprocessors);
  if (Streams < 1 || Streams > MaxStreams)
    return createStringError("there must be from 1 to %u streams", MaxStreams);
  for (double Time : {LeastTime, LaunchTime, WaitTime})
    if (!(Time >= 0 && Time <= MaxCost))
      return createStringError("a time must be from 0 to " +
                               formatNumber(MaxCost));
  return Error::success();
}

unsigned StreamPlan::streams() const {
  unsigned Count = 1;
  for (const Launch &Each : Launches)
    Count = std::max(Count, Each.Stream + 1);
  return Count;
}

size_t StreamPlan::events() const {
  BitVector Awaited(Launches.size());
  for (const Launch &Each : Launches)
    for (uint32_t Earlier : Each.Waits)
      Awaited.set(Earlier);
  return Awaited.count();
}

StreamOrder::StreamOrder(const StreamPlan &P) : Last(P.streams()) {
  for (const Launch &Each : P.Launches)
    add(Each);
}

void StreamOrder::add(const Launch &Next) {
  size_t Width = Last.size(), Own = Clocks.size();
  Clocks.resize(Own + Width);
  auto Follow = [&](uint32_t Earlier) {
    for (size_t Stream = 0; Stream < Width; ++Stream)
      Clocks[Own + Stream] =
          std::max({Clocks[Own + Stream], Clocks[Earlier * Width + Stream],
                    Stream == Streams[Earlier] ? Earlier + 1 : 0});
  };
  for_each(Next.Waits, Follow);
  if (Last[Next.Stream])
    Follow(Last[Next.Stream] - 1);
  Streams.push_back(Next.Stream);
  Last[Next.Stream] = Streams.size();
}

/// A group's blocks all fit at once, so it lasts as long as its slowest.
static double sumOfGroups(const TaskGraph &G, const Gpu &On,
                          ArrayRef<Launch> Rest) {
  double Sum = 0;
  while (!Rest.empty()) {
    ArrayRef<Launch> Group = Rest.take_while(
        [&](const Launch &Each) { return Each.Group == Rest[0].Group; });
    double Longest = 0;
    for (const Launch &Each : Group)
      Longest = std::max(Longest, Each.time(G, On) +
                                      (Each.Waits.empty() ? 0 : On.WaitTime));
    Sum += Longest + (Group[0].isJoin() ? 0 : On.LaunchTime);
    Rest = Rest.drop_front(Group.size());
  }
  return Sum;
}

/// Some chain of launches spans the run. Whenever a multiprocessor is idle, one
/// of the chain is delayed, or has started all its blocks.
static double grahamsBound(const TaskGraph &G, const Gpu &On,
                           const StreamPlan &P) {
  std::vector<double> Chains, OnStream(P.streams());
  double Work = 0, Serial = 0;
  for (const Launch &Each : P.Launches) {
    double Before = OnStream[Each.Stream], Time = Each.time(G, On);
    for (uint32_t Earlier : Each.Waits)
      Before = std::max(Before, Chains[Earlier] + On.WaitTime);
    Chains.push_back(OnStream[Each.Stream] = Before + On.LaunchTime + Time -
                                             Time / On.Multiprocessors);
    Work += Time * Each.Multiprocessors;
    Serial += On.LaunchTime + Time;
  }
  return OnStream.size() == 1
             ? Serial
             : *max_element(OnStream) + Work / On.Multiprocessors;
}

double makespanBound(const TaskGraph &G, const Gpu &On, const StreamPlan &P) {
  return P.Grouped ? sumOfGroups(G, On, P.Launches) : grahamsBound(G, On, P);
}

} // namespace heddle
