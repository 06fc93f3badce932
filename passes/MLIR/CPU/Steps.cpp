#include "Steps.h"
#include "heddle/MLIR/Tasks.h"

using namespace llvm;

namespace heddle::tensors {

namespace {
constexpr int64_t LeastChunkCycles = 40'000, UsualChunks = 64;
constexpr double Grain = 2000;
} // namespace

uint32_t chunksOf(const Node &Kernel) {
  auto Parts = int64_t(Kernel.Slots.size());
  int64_t Most = std::min({Kernel.Block->Cycles / LeastChunkCycles, UsualChunks,
                           asConstant(blocksOf(Kernel)).value_or(INT64_MAX)});
  return Parts * std::max<int64_t>(Most / Parts, 1);
}

Expected<StepTables> stepsFor(const Graph &G) {
  for (const Node *N : G.Nodes)
    if (N->isKernel() &&
        (!N->Block || N->Slots.empty() || N->Slots.size() > MaxChunks))
      return createStringError("run heddle-schedule first");
  Tasks Planned(G);
  Expected<TaskGraph> Ordered = Planned.withReuse();
  Expected<StepTables> Whole =
      Ordered ? lowerPlan(*Ordered, Planned.plan(), {Grain})
              : Ordered.takeError();
  if (!Whole)
    return Whole;
  DenseMap<const Node *, uint32_t> Positions;
  for (auto [Position, N] : enumerate(G.Nodes))
    Positions[N] = Position;

  StepTables Cut;
  Cut.LaneCount = Whole->LaneCount;
  std::vector<uint32_t> Firsts;
  for (const heddle_step &Step : Whole->Steps) {
    Firsts.push_back(Cut.Steps.size());
    auto FirstWait = uint32_t(Cut.Waits.size()),
         FirstTask = uint32_t(Cut.Tasks.size());
    for (uint32_t Earlier :
         ArrayRef(Whole->Waits).slice(Step.first_wait, Step.wait_count))
      append_range(Cut.Waits, seq(Firsts[Earlier], Firsts[Earlier + 1]));
    for (TaskId T :
         ArrayRef(Whole->Tasks).slice(Step.first_task, Step.task_count)) {
      auto [Of, Number] = Planned.Parts[T];
      uint32_t Each = chunksOf(*Of) / Of->Slots.size();
      for (uint32_t Chunk = 0; Chunk < Each; ++Chunk)
        Cut.Tasks.push_back(Positions.at(Of) * MaxChunks + Number * Each +
                            Chunk);
    }
    // Tasks that have been fused into one step may need each other.
    uint32_t Together = Step.task_count > 1 ? Cut.Tasks.size() - FirstTask : 1;
    for (uint32_t Task = FirstTask; Task < Cut.Tasks.size(); Task += Together)
      Cut.Steps.push_back({Task, Together, FirstWait,
                           uint32_t(Cut.Waits.size() - FirstWait), Step.lane,
                           0});
  }
  return Cut;
}

} // namespace heddle::tensors
