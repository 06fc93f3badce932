#include "TileJob.h"

#include "Board.h"

#include <algorithm>
#include <new>

namespace heddle::rt {

constexpr int64_t NotBegun = INT64_MIN, Finished = INT64_MAX;
constexpr int64_t MaxTasks = int64_t{1} << 24;

static void await(const std::atomic<int64_t> &Value, int64_t Least) {
  if (Value.load() < Least)
    board::waitUntil(Self.Current,
                     [&](Cycles /*Waited*/) { return Value.load() >= Least; });
  takeOver(&Value);
}

static void publish(std::atomic<int64_t> &Value, int64_t New) {
  handOver(&Value);
  Value.store(New);
}

void TileJob::Grid::resize(unsigned Axis, int64_t NewSize) {
  Size[Axis] = NewSize;
  Count[Axis] = divideUp(All[Axis].length(), NewSize);
}

/// The pipeline fills and drains once, which many short tasks make cheap.
void TileJob::cutWavefront(const heddle_phase &Phase, Grid &Tasks,
                           heddle_box Box) const {
  auto Fit = [&](unsigned Axis, int64_t Length, int64_t Each) {
    const heddle_axis &Shape = Nest.axis(Phase, Axis);
    int64_t Pieces = divideUp(Length, Shape.size);
    if (Width > 1)
      Pieces = std::max({Pieces, std::min(Each * Width, Length / Shape.least),
                         std::min<int64_t>(Width, Length / Shape.grain)});
    if (Axis == 0 && Pieces > Width)
      Pieces = static_cast<int64_t>(alignUp(Pieces, Width));
    return evenSize(Length, Pieces, Shape.grain);
  };
  Tasks.resize(0, Fit(0, Tasks.All[0].length(), 8));
  Box.first[0] += Tasks.Count[0] / 2 * Tasks.Size[0];
  Box.last[0] = Box.first[0] + Tasks.Size[0] - 1;
  int64_t Typical = Nest.reach(Phase, 1, Box).length();
  // But the prefetcher needs long rows, and many tasks hide the filling anyway.
  int64_t Each = Tasks.Count[0] >= 16 * int64_t{Width} ? 2 : 6;
  Tasks.Size[1] =
      Typical != 0 ? Fit(1, Typical, Each) : Nest.axis(Phase, 1).size;
}

void TileJob::cutIndependent(const heddle_phase &Phase, Grid &Tasks) const {
  for (;;) {
    int64_t Count = 1;
    for (unsigned Axis = 0; Axis < Phase.spread; ++Axis)
      Count = scale(Count, Tasks.Count[Axis], 1);
    if (Width == 1 || Count >= 8 * int64_t{Width} ||
        (Count >= 4 * int64_t{Width} && Count % Width == 0))
      return;
    // The axis that has the most to spare gives some up.
    unsigned Best = 0;
    int64_t Spare = 0, NewSize = 0;
    for (unsigned Axis = 0; Axis < Phase.spread; ++Axis) {
      const heddle_axis &Shape = Nest.axis(Phase, Axis);
      int64_t Shorter = std::min(Tasks.Size[Axis] - Shape.grain,
                                 evenSize(Tasks.All[Axis].length(),
                                          Tasks.Count[Axis] + 1, Shape.grain));
      int64_t Own = 64 * Shorter / Shape.least;
      bool IsNeeded = Count < Width || (Count < 2 * Width && Count % Width);
      if (Shorter > 0 && Own >= Spare && (Shorter >= Shape.least || IsNeeded)) {
        Best = Axis;
        Spare = Own;
        NewSize = Shorter;
      }
    }
    if (NewSize == 0)
      return;
    Tasks.resize(Best, NewSize);
  }
}

void TileJob::cut(const heddle_phase &Phase, Grid &Tasks) const {
  heddle_box Box{};
  for (unsigned Axis = 0; Axis < Phase.spread; ++Axis) {
    Stretch All = Tasks.All[Axis] = Nest.reach(Phase, Axis, Box);
    if (All.isEmpty())
      return;
    Box.first[Axis] = All.First;
    Box.last[Axis] = All.Last;
    const heddle_axis &Shape = Nest.axis(Phase, Axis);
    Tasks.resize(Axis,
                 evenSize(All.length(), divideUp(All.length(), Shape.size),
                          Shape.grain));
  }
  if (Phase.is_wavefront)
    cutWavefront(Phase, Tasks, Box);
  else
    cutIndependent(Phase, Tasks);
  Tasks.Tasks = 1;
  for (unsigned Axis = 0; Axis < Phase.spread; ++Axis)
    Tasks.Tasks = scale(Tasks.Tasks, Tasks.Count[Axis], 1);
}

bool TileJob::prepare() {
  const heddle_nest &Tables = Nest.Tables;
  Grids = GridMemory.allocate<Grid>(Tables.phase_count);
  if (!Grids)
    return false;
  constexpr size_t PerLine = CacheLine / sizeof(int64_t);
  auto LinesOf = [](const Grid &G) {
    return divideUp(G.Tasks * G.Spacing, PerLine);
  };
  size_t Lines = 0;
  for (uint32_t Phase = 0; Phase < Tables.phase_count; ++Phase) {
    Grid &Tasks = *new (Grids + Phase) Grid{};
    cut(Tables.phases[Phase], Tasks);
    if (Tasks.Tasks > MaxTasks && Width > 1)
      return false;
    // A thread that is alone never looks at the progress.
    Tasks.Spacing = Width == 1                          ? 0
                    : Tables.phases[Phase].is_wavefront ? PerLine
                                                        : 1;
    Lines += Width + LinesOf(Tasks);
  }
  Counter *Next = StateMemory.allocate<Counter>(Lines);
  if (!Next)
    return false;
  for (Grid *Tasks = Grids; Tasks != Grids + Tables.phase_count; ++Tasks) {
    Tasks->Claimed = Next;
    for (unsigned Rank = 0; Rank < Width; ++Rank)
      new (Next++) Counter{0};
    Tasks->Progress = reinterpret_cast<std::atomic<int64_t> *>(Next);
    for (int64_t Task = 0; Width > 1 && Task < Tasks->Tasks; ++Task)
      new (&Tasks->progress(Task)) std::atomic<int64_t>(NotBegun);
    Next += LinesOf(*Tasks);
  }
  return true;
}

void TileJob::awaitTasks(const heddle_phase_wait &Wait, const heddle_box &Box,
                         unsigned Axis, int64_t Task) const {
  const Grid &Earlier = Grids[Wait.phase];
  if (Axis == Nest.Tables.phases[Wait.phase].spread)
    return await(Earlier.progress(Task), Finished);
  Stretch All = Earlier.All[Axis], Needed = All;
  if (int32_t Own = Wait.axes[Axis]; Own >= 0)
    Needed = {std::max(All.First, Box.first[Own] - Wait.most[Axis]),
              std::min(All.Last, Box.last[Own] - Wait.least[Axis])};
  if (Needed.isEmpty())
    return;
  for (int64_t Index = (Needed.First - All.First) / Earlier.Size[Axis];
       Index <= (Needed.Last - All.First) / Earlier.Size[Axis]; ++Index)
    awaitTasks(Wait, Box, Axis + 1, (Task * Earlier.Count[Axis]) + Index);
}

void TileJob::awaitPhase(const heddle_phase_wait &Wait,
                         const heddle_box &Box) const {
  const Grid &Earlier = Grids[Wait.phase];
  if (Earlier.Done.Value.load() == Earlier.Tasks)
    takeOver(&Earlier.Done.Value);
  else
    awaitTasks(Wait, Box, 0, 0);
}

// A task gets no further than the one before it, even where it has no points.
// So waiting for that one is waiting for all the earlier ones.
void TileJob::runWave(uint32_t Phase, int64_t Task, TileWalk &Walk) const {
  const heddle_phase &Shape = Nest.Tables.phases[Phase];
  const Grid &Tasks = Grids[Phase];
  Stretch All = Nest.reach(Shape, 1, Walk.Box);
  bool Follows = Width > 1 && Task > 0;
  for (int64_t First = All.First; First <= All.Last; First += Tasks.Size[1]) {
    int64_t Last = std::min(First + Tasks.Size[1] - 1, All.Last);
    if (Follows)
      await(Tasks.progress(Task - 1), Last);
    Walk.Box.first[1] = First;
    Walk.Box.last[1] = Last;
    Walk.run(Shape, 2);
    if (Width > 1) {
      publish(Tasks.progress(Task), Last);
      board::wakeSleepers();
    }
  }
  if (Follows)
    await(Tasks.progress(Task - 1), Finished);
}

void TileJob::runTask(uint32_t Phase, int64_t Task, TileWalk &Walk) const {
  const heddle_phase &Shape = Nest.Tables.phases[Phase];
  Grid &Tasks = Grids[Phase];
  int64_t Rest = Task;
  for (unsigned Axis = Shape.spread; Axis-- > 0; Rest /= Tasks.Count[Axis]) {
    int64_t First =
        Tasks.All[Axis].First + (Rest % Tasks.Count[Axis] * Tasks.Size[Axis]);
    Walk.Box.first[Axis] = First;
    Walk.Box.last[Axis] =
        std::min(First + Tasks.Size[Axis] - 1, Tasks.All[Axis].Last);
  }
  for (uint32_t Wait = 0; Width > 1 && Wait < Shape.wait_count; ++Wait)
    awaitPhase(Nest.Tables.waits[Shape.first_wait + Wait], Walk.Box);
  if (Shape.is_wavefront)
    runWave(Phase, Task, Walk);
  else
    Walk.run(Shape, Shape.spread);
  if (Width == 1)
    return;
  publish(Tasks.progress(Task), Finished);
  handOver(&Tasks.Done.Value);
  Tasks.Done.Value.fetch_add(1);
  board::wakeSleepers();
}

// A rank's share is the same fraction of each phase, so that it finds the data
// that it has left in its cache.
void TileJob::work(unsigned Rank, void *const *Arrays) {
  TileWalk Walk(Nest, Arrays);
  for (uint32_t Phase = 0; Phase < Nest.Tables.phase_count; ++Phase) {
    const Grid &Tasks = Grids[Phase];
    int64_t Shares = Nest.Tables.phases[Phase].is_wavefront ? 1 : Width;
    for (int64_t Turn = 0; Turn < Shares; ++Turn) {
      int64_t Share = (Rank + Turn) % Shares;
      int64_t First = divideUp(Share * Tasks.Tasks, Shares);
      int64_t Count = divideUp((Share + 1) * Tasks.Tasks, Shares) - First;
      std::atomic<int64_t> &Claimed = Tasks.Claimed[Share].Value;
      while (Claimed.load(std::memory_order_relaxed) < Count)
        if (int64_t Next = Claimed.fetch_add(1, std::memory_order_relaxed);
            Next < Count)
          runTask(Phase, First + Next, Walk);
    }
  }
}

} // namespace heddle::rt
