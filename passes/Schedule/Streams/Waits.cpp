// Gives launches their streams, and the waits between those.
#include "Kernels.h"
#include "llvm/ADT/BitVector.h"
#include <bitset>

using namespace llvm;

namespace heddle {

namespace {
constexpr uint32_t None = UINT32_MAX;
/// A larger graph gets its chains greedily.
constexpr size_t MostMatched = 8192;

using Lists = std::vector<SmallVector<uint32_t, 2>>;

/// For each launch, those of its task's predecessors, the latest first.
Lists inputsOf(const TaskGraph &G, ArrayRef<Launch> Launches) {
  std::vector<uint32_t> Numbers(G.size());
  Lists Inputs(Launches.size());
  for (auto [Number, Each, Own] : enumerate(Launches, Inputs)) {
    Numbers[Each.Task] = Number;
    for (const Arc &In : G.predecessors(Each.Task))
      Own.push_back(Numbers[In.Other]);
    sort(Own, std::greater<>());
  }
  return Inputs;
}

void dropImplied(Lists &Inputs) {
  std::vector<BitVector> Before(Inputs.size(), BitVector(Inputs.size()));
  for (auto [Own, Known] : zip(Inputs, Before))
    for (uint32_t Earlier : std::exchange(Own, {}))
      if (!Known[Earlier]) {
        Own.push_back(Earlier);
        Known |= Before[Earlier];
        Known.set(Earlier);
      }
}

/// For each launch, the one that goes on with its stream. Every edge that is
/// left needs a wait, so a maximum matching of those that no others imply
/// leaves the fewest.
std::vector<uint32_t> heirsOf(Lists Inputs) {
  bool IsExact = Inputs.size() <= MostMatched;
  if (IsExact)
    dropImplied(Inputs);
  std::vector<uint32_t> Heirs(Inputs.size(), None), Tried = Heirs;
  auto Match = [&](auto &Self, uint32_t Own, uint32_t Round) -> bool {
    for (bool Displaces : {false, IsExact})
      for (uint32_t Earlier : Inputs[Own])
        if (Heirs[Earlier] == None ||
            (Displaces && std::exchange(Tried[Earlier], Round) != Round &&
             Self(Self, Heirs[Earlier], Round))) {
          Heirs[Earlier] = Own;
          return true;
        }
    return false;
  };
  for (uint32_t Own = 0; Own < Inputs.size(); ++Own)
    Match(Match, Own, Own);
  return Heirs;
}

/// The launches so far, and what they guarantee.
struct Issued {
  explicit Issued(unsigned Streams) : Order(Streams), Last(Streams, None) {}

  [[nodiscard]] bool isImplied(uint32_t Earlier, ArrayRef<uint32_t> By) const {
    return any_of(By, [&](uint32_t Other) {
      return Other != None &&
             (Other == Earlier || Order.precedes(Earlier, Other));
    });
  }
  /// The inputs come latest first.
  void add(Launch Next, ArrayRef<uint32_t> Inputs) {
    Next.Waits.clear();
    for (uint32_t Earlier : Inputs)
      if (!isImplied(Earlier, Last[Next.Stream]) &&
          !isImplied(Earlier, Next.Waits))
        Next.Waits.push_back(Earlier);
    Order.add(Next);
    Last[Next.Stream] = All.size();
    All.push_back(std::move(Next));
  }

  StreamOrder Order;
  std::vector<uint32_t> Last;
  std::vector<Launch> All;
};
} // namespace

void spreadGroups(const Kernels &All, std::vector<Launch> &Launches) {
  std::vector<unsigned> Streams(All.G.size(), None);
  std::bitset<MaxStreams> Taken;
  unsigned Group = 0;
  for (Launch &Each : Launches) {
    if (std::exchange(Group, Each.Group) != Each.Group)
      Taken.reset();
    std::optional<TaskId> Image = All.Traits[Each.Task].Mirrors;
    Each.Stream = Image ? Streams[*Image] : None;
    if (Each.Stream == None || Taken[Each.Stream])
      for (Each.Stream = 0; Taken[Each.Stream];)
        ++Each.Stream;
    Taken.set(Streams[Each.Task] = Each.Stream);
  }
}

StreamPlan withBarriers(ArrayRef<Launch> Launches) {
  Issued Made(MaxStreams);
  SmallVector<uint32_t, 8> Before;
  for (unsigned Number = 0; !Launches.empty(); ++Number) {
    ArrayRef<Launch> Group = Launches.take_while(
        [&](const Launch &Each) { return Each.Group == Launches[0].Group; });
    Launches = Launches.drop_front(Group.size());
    // Between wide groups, a join saves each a wait for each.
    if (std::min(Before.size(), Group.size()) > 3) {
      Made.add({.Stream = Group[0].Stream, .Group = Number++}, Before);
      Before = {uint32_t(Made.All.size() - 1)};
    }
    for (Launch Each : Group) {
      Each.Group = Number;
      Made.add(Each, Before);
    }
    Before.clear();
    while (Before.size() < Group.size())
      Before.push_back(Made.All.size() - 1 - Before.size());
  }
  return {std::move(Made.All), /*Grouped=*/true};
}

StreamPlan onOwnStreams(const TaskGraph &G, std::vector<Launch> Launches) {
  Lists Inputs = inputsOf(G, Launches);
  for (auto [Number, Each] : enumerate(Launches)) {
    Each.Stream = Number;
    Each.Waits = Inputs[Number];
  }
  return {std::move(Launches)};
}

void chainStreams(const Kernels &All, std::vector<Launch> &Launches) {
  Lists Inputs = inputsOf(All.G, Launches);
  std::vector<uint32_t> Heirs = heirsOf(Inputs);
  std::vector<unsigned> Streams(All.G.size(), None);
  Issued Made(All.On.Streams);
  for (auto [Number, Each] : enumerate(Launches)) {
    // Its own chain's, one that is done with, a new one, or the stalest.
    auto Rank = [&](uint32_t Last) {
      bool IsFree = Last != None &&
                    (Heirs[Last] == None || Heirs[Last] < Number) &&
                    Made.isImplied(Last, Inputs[Number]);
      return std::tuple(Last == None || Heirs[Last] != Number, !IsFree,
                        Last + 1);
    };
    std::optional<TaskId> Image = All.Traits[Each.Task].Mirrors;
    Each.Stream = Image ? Streams[*Image] : None;
    if (Each.Stream == None)
      Each.Stream =
          std::ranges::min_element(Made.Last, {}, Rank) - Made.Last.begin();
    Streams[Each.Task] = Each.Stream;
    Made.add(Each, Inputs[Number]);
  }
}

StreamPlan withWaits(const TaskGraph &G, std::vector<Launch> Launches) {
  StreamPlan Plan{std::move(Launches)};
  Issued Made(Plan.streams());
  for (auto [Each, Inputs] : zip(Plan.Launches, inputsOf(G, Plan.Launches))) {
    Each.Group = 0;
    Made.add(Each, Inputs);
  }
  return {std::move(Made.All)};
}

} // namespace heddle
