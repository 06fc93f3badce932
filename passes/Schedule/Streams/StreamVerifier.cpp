#include "heddle/Schedule/StreamPlan.h"
#include "heddle/Schedule/Text.h"

using namespace llvm;

namespace heddle {

static Error violation(size_t Launch, const Twine &Text) {
  return createStringError("launch " + Twine(Launch) + " " + Text);
}

static Error checkEach(const TaskGraph &G, const Gpu &On, const StreamPlan &P) {
  for (auto [Number, Each] : enumerate(P.Launches)) {
    if (Each.Stream >= On.Streams)
      return violation(Number, "is on a stream that the GPU lacks");
    if (any_of(Each.Waits, [&](uint32_t Other) { return Other >= Number; }))
      return violation(Number, "waits for one that is not earlier");
    if (!Each.isJoin() && (Each.Task >= G.size() || !(Each.From < Each.To)))
      return violation(Number, "has no segment of a task");
    if (Each.isJoin() != (Each.Multiprocessors == 0) ||
        Each.Multiprocessors > On.Multiprocessors)
      return violation(Number, "cannot have " + Twine(Each.Multiprocessors) +
                                   " multiprocessors");
  }
  return Error::success();
}

static Error checkGroups(const Gpu &On, ArrayRef<Launch> All,
                         const StreamOrder &Order) {
  for (size_t Before = 0, First = 0, Used = 0, Own = 0; Own < All.size();
       ++Own) {
    if (All[Own].Group != All[First].Group) {
      Before = std::exchange(First, Own);
      Used = 0;
    }
    if ((Used += All[Own].Multiprocessors) > On.Multiprocessors)
      return violation(Own, "does not fit beside the rest of its group");
    for (size_t Other = Before; Other < Own; ++Other) {
      if (Order.precedes(Other, Own) != (Other < First))
        return violation(Own, (Other < First ? "may start before launch "
                                             : "cannot run beside launch ") +
                                  Twine(Other));
      if (Other >= First && (All[Own].isJoin() || All[Other].isJoin()))
        return violation(Own, "shares its group with a join");
    }
  }
  return Error::success();
}

Error verifyStreamPlan(const TaskGraph &G, const Gpu &On, const StreamPlan &P) {
  if (Error Failure = checkEach(G, On, P))
    return Failure;
  std::vector<SmallVector<uint32_t, 2>> Segments(G.size());
  for (auto [Number, Each] : enumerate(P.Launches))
    if (!Each.isJoin())
      Segments[Each.Task].push_back(Number);
  for (auto [T, Own] : enumerate(Segments)) {
    sort(Own, [&](uint32_t A, uint32_t B) {
      return P.Launches[A].From < P.Launches[B].From;
    });
    double Covered = 0;
    for (uint32_t Each : Own)
      Covered = P.Launches[Each].From == Covered ? P.Launches[Each].To : NAN;
    if (Covered != 1)
      return createStringError("the launches of " + describeTask(G, T) +
                               " do not cover its range once");
  }
  StreamOrder Order(P);
  for (const Edge &Each : G.edges())
    for (uint32_t Earlier : Segments[Each.From])
      for (uint32_t Later : Segments[Each.To])
        if (!Order.precedes(Earlier, Later))
          return violation(Later, "of " + describeTask(G, Each.To) +
                                      " may start before " +
                                      describeTask(G, Each.From) + " ends");
  return P.Grouped ? checkGroups(On, P.Launches, Order) : Error::success();
}

} // namespace heddle
