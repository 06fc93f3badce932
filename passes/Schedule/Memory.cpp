#include "Memory.h"
#include "heddle/Schedule/Text.h"
#include <algorithm>
#include <numeric>
#include <set>

using namespace llvm;

namespace heddle {

/// Allows for rounding, so that 0.1 and 0.2 fit in 0.3.
static std::vector<double> capacities(const Machine &M) {
  std::vector<double> Room;
  Room.reserve(M.size());
  for (const Processor &P : M.Processors)
    Room.push_back(P.Memory * (1 + 1e-13));
  return Room;
}

void MemoryLedger::reset() {
  if (!Input->MemoryBinds)
    return;
  Free = capacities(*Input->M);
  for (auto [T, P] : enumerate(Input->Reserved))
    Free[P] -= Input->memory(T);
}

namespace {

/// Bin packing, largest task first.
class Packer {
public:
  explicit Packer(const Problem &Input)
      : Home(Input.G.size()), Input(Input), Tasks(Input.G.size()) {
    std::iota(Tasks.begin(), Tasks.end(), 0);
    std::ranges::sort(Tasks, {},
                      [&](TaskId T) { return std::pair(-Input.memory(T), T); });
  }

  Error checkTotals() const;
  bool packGreedily(bool Tightest);
  Error search();

  std::vector<ProcessorId> Home;

private:
  const Problem &Input;
  std::vector<TaskId> Tasks;
};

} // namespace

Error Packer::checkTotals() const {
  std::vector<double> Room = capacities(*Input.M);
  double Need = 0, Total = 0, Largest = 0;
  for (TaskId T : Tasks)
    Need += Input.memory(T);
  for (const Processor &P : Input.M->Processors) {
    Total += P.Memory;
    Largest = std::max(Largest, P.Memory);
  }
  if (Input.memory(Tasks.front()) > std::ranges::max(Room))
    return createStringError(
        "infeasible: " + describeTask(Input.G.graph(), Tasks.front()) +
        " needs " + formatNumber(Input.memory(Tasks.front())) +
        " of memory, but no processor has more than " + formatNumber(Largest));
  if (Need > Total * (1 + 1e-12))
    return createStringError(
        "infeasible: the tasks need " + formatNumber(Need) +
        " of memory in all, but the processors have " + formatNumber(Total));
  return Error::success();
}

bool Packer::packGreedily(bool Tightest) {
  std::set<std::pair<double, ProcessorId>> Bins;
  for (auto [P, Room] : enumerate(capacities(*Input.M)))
    Bins.emplace(Room, P);
  for (TaskId T : Tasks) {
    auto Fit = Bins.lower_bound({Input.memory(T), 0});
    if (Fit == Bins.end())
      return false;
    auto Bin = Bins.extract(Tightest ? Fit : std::prev(Bins.end()));
    Bin.value().first -= Input.memory(T);
    Home[T] = Bin.value().second;
    Bins.insert(std::move(Bin));
  }
  return true;
}

Error Packer::search() {
  std::vector<double> Room = capacities(*Input.M);
  while (Input.memory(Tasks.back()) == 0)
    Tasks.pop_back();
  double Smallest = Input.memory(Tasks.back());
  std::vector<double> Remaining(Tasks.size() + 1), RoomBefore(Tasks.size());
  for (size_t I = Tasks.size(); I-- > 0;)
    Remaining[I] = Remaining[I + 1] + Input.memory(Tasks[I]);

  // Tries bins from the tightest up, and only one of those with equal room.
  auto NextBin = [&](size_t Depth, double Tried) {
    ProcessorId Best = NoProcessor;
    double Usable = 0;
    for (ProcessorId P = 0; P < Room.size(); ++P) {
      Usable += Room[P] >= Smallest ? Room[P] : 0;
      if (Room[P] >= Input.memory(Tasks[Depth]) && Room[P] > Tried &&
          (Best == NoProcessor || Room[P] < Room[Best]))
        Best = P;
    }
    return Usable >= Remaining[Depth] ? Best : NoProcessor;
  };

  constexpr uint64_t MaxWork = 100'000'000;
  size_t Depth = 0;
  double Tried = -1;
  for (uint64_t Work = 0; Work < MaxWork; Work += Room.size() + 4) {
    if (ProcessorId P = NextBin(Depth, Tried); P != NoProcessor) {
      Home[Tasks[Depth]] = P;
      RoomBefore[Depth] = Room[P];
      Room[P] -= Input.memory(Tasks[Depth]);
      Tried = -1;
      if (++Depth == Tasks.size())
        return Error::success();
    } else if (Depth-- > 0) {
      Tried = Room[Home[Tasks[Depth]]] = RoomBefore[Depth];
    } else {
      return createStringError(
          "infeasible: the processors have enough memory in all, but every way "
          "of dividing the tasks overfills one; the largest is " +
          describeTask(Input.G.graph(), Tasks.front()) + ", which needs " +
          formatNumber(Input.memory(Tasks.front())));
    }
  }
  return createStringError(
      "probably infeasible: the tasks need " + formatNumber(Remaining.front()) +
      " of memory, so nearly all there is that a bounded search found no way "
      "to fit them; add memory or a processor");
}

Expected<std::vector<ProcessorId>> packMemory(const Problem &Input) {
  Packer P(Input);
  if (Error Failure = P.checkTotals())
    return Failure;
  // An even packing leaves the scheduler room to move tasks everywhere.
  if (!P.packGreedily(/*Tightest=*/false) && !P.packGreedily(/*Tightest=*/true))
    if (Error Failure = P.search())
      return Failure;
  return std::move(P.Home);
}

} // namespace heddle
