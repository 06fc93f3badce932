#include "heddle/Schedule/Random.h"
#include "heddle/Schedule/StreamPlan.h"
#include <queue>

using namespace llvm;

namespace heddle {

namespace {
template <typename... Fields>
using Earliest =
    std::priority_queue<std::tuple<Fields...>,
                        std::vector<std::tuple<Fields...>>, std::greater<>>;

class Simulator {
public:
  Simulator(const TaskGraph &G, const Gpu &On, const StreamPlan &P,
            const BlockOrder &Order);
  StreamTimes run();

private:
  struct State {
    /// Those that follow it, and whether by a wait.
    SmallVector<std::pair<uint32_t, bool>, 2> Next;
    unsigned Missing = 0, Unfinished = 0;
    double Time = 0, Allowed = 0, Rank = 0;
  };
  double actual(double Cost) {
    return Order.Varies && Rng.chance(0.3) ? Cost * Rng.unit() : Cost;
  }
  void release(uint32_t Number);
  void happen(uint32_t Number, unsigned Blocks);
  void startBlocks();

  const Gpu &On;
  ArrayRef<Launch> Launches;
  BlockOrder Order;
  Random Rng;
  std::vector<State> States;
  /// So many blocks of a launch end. With none, the launch becomes ready.
  Earliest<double, uint32_t, unsigned> Events;
  /// Whether they are held back, their rank, their launch and their count.
  Earliest<bool, double, uint32_t, unsigned> Ready;
  unsigned Free;
  double Now = 0;
  StreamTimes Times;
};

Simulator::Simulator(const TaskGraph &G, const Gpu &On, const StreamPlan &P,
                     const BlockOrder &Order)
    : On(On), Launches(P.Launches), Order(Order), Rng(Order.Seed),
      States(Launches.size()), Free(On.Multiprocessors) {
  std::vector<uint32_t> Following(P.streams());
  for (uint32_t Number = Launches.size(); Number-- > 0;) {
    State &Own = States[Number];
    if (uint32_t Next =
            std::exchange(Following[Launches[Number].Stream], Number))
      Own.Next.emplace_back(Next, false);
    for (uint32_t Earlier : Launches[Number].Waits)
      States[Earlier].Next.emplace_back(Number, true);
    Own.Time = Launches[Number].time(G, On);
    Own.Unfinished = Launches[Number].Multiprocessors;
    double After = 0;
    for (auto [Next, ByWait] : Own.Next) {
      ++States[Next].Missing;
      After = std::max(After, States[Next].Rank);
    }
    Own.Rank = Order.First == BlockOrder::LeastUrgent ? After + Own.Time
               : Order.First == BlockOrder::Random    ? Rng.unit()
                                                      : Number;
  }
  Times.Starts.assign(Launches.size(), INFINITY);
  Times.Finishes.resize(Launches.size());
}

void Simulator::release(uint32_t Number) {
  double Delay = Launches[Number].isJoin() ? 0 : actual(On.LaunchTime);
  Events.emplace(States[Number].Allowed + Delay, Number, 0);
}

void Simulator::happen(uint32_t Number, unsigned Blocks) {
  State &Own = States[Number];
  Free += Blocks;
  Own.Unfinished -= Blocks;
  if (!Blocks && Own.Unfinished) {
    if (Order.Straggles)
      Ready.emplace(true, Own.Rank, Number, 1);
    Ready.emplace(false, Own.Rank, Number, Own.Unfinished - Order.Straggles);
  }
  if (Own.Unfinished)
    return;
  Times.Starts[Number] = std::min(Times.Starts[Number], Now);
  Times.Makespan = Times.Finishes[Number] = Now;
  for (auto [Next, ByWait] : Own.Next) {
    States[Next].Allowed = std::max(States[Next].Allowed,
                                    Now + (ByWait ? actual(On.WaitTime) : 0));
    if (--States[Next].Missing == 0)
      release(Next);
  }
}

void Simulator::startBlocks() {
  while (Free && !Ready.empty()) {
    auto [IsHeld, Rank, Number, Count] = Ready.top();
    Ready.pop();
    if (!Count)
      continue;
    unsigned Taken = std::min(Count, Free);
    if (Order.First == BlockOrder::Random) {
      Taken = Rng.between(1, Taken);
      Rank = Rng.unit();
    }
    Free -= Taken;
    Times.Starts[Number] = std::min(Times.Starts[Number], Now);
    Events.emplace(Now + actual(States[Number].Time), Number, Taken);
    Ready.emplace(IsHeld, Rank, Number, Count - Taken);
  }
}

StreamTimes Simulator::run() {
  for (auto [Number, Own] : enumerate(States))
    if (!Own.Missing)
      release(Number);
  while (!Events.empty()) {
    auto [Time, Number, Blocks] = Events.top();
    Events.pop();
    Now = Time;
    happen(Number, Blocks);
    if (Events.empty() || std::get<0>(Events.top()) > Now)
      startBlocks();
  }
  return std::move(Times);
}
} // namespace

StreamTimes simulate(const TaskGraph &G, const Gpu &On, const StreamPlan &P,
                     const BlockOrder &Order) {
  return Simulator(G, On, P, Order).run();
}

double worstSimulated(const TaskGraph &G, const Gpu &On, const StreamPlan &P,
                      unsigned Runs) {
  double Worst = 0;
  for (unsigned Run = 0; Run < Runs; ++Run) {
    BlockOrder Order{Run < 2   ? BlockOrder::LeastUrgent
                     : Run < 4 ? BlockOrder::Issued
                               : BlockOrder::Random,
                     Run % 2 == 0, Run > 4 && Run % 3 == 0, Run};
    Worst = std::max(Worst, simulate(G, On, P, Order).Makespan);
  }
  return Worst;
}

} // namespace heddle
