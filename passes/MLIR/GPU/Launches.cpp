// Plans a graph's kernels on streams.
#include "heddle/MLIR/Launches.h"
#include "../Stages/Costs.h"
#include "heddle/MLIR/Tasks.h"
#include "heddle/Schedule/StreamScheduler.h"
#include "mlir/IR/Builders.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// What one multiprocessor does in a microsecond. These are guesses from data
/// sheets, which a calibration replaces.
constexpr double Operations = 2.2e5, Bytes = 2e4, DependentSteps = 20;
constexpr double OwnEfficiency = 0.35, LibraryEfficiency = 0.6;

double estimatedLoad(const Graph &G, const Node &N) {
  auto Points = double(G.usual(productOf(N.Loops, G.Context)));
  auto Results = double(G.usual(N.elements())),
       Tiles = double(G.usual(tilesOf(N)));
  double Moved = std::min(Results, Points) * double(bytesOf(N.Element)),
         Work = 0;
  for (const Term *T : N.terms()) {
    Work += (T->Carries || T->Loops >> N.Outer ? Points
                                               : std::min(Results, Points)) *
            (T->Is == Term::Read ? 6 : 2 * cyclesOf(*T));
    if (T->Is == Term::Read)
      Moved += std::min(double(G.usual(T->From->elements())), Points) *
               double(bytesOf(T->Type));
  }
  const Tiling &Tile = *N.Tile;
  double Steps = double(
      G.usual(productOf(ArrayRef(N.Loops).drop_front(Tile.Spread), G.Context)));
  if (N.Library)
    return std::max(Points / LibraryEfficiency / Operations, Moved / Bytes);
  if (Tile.isProduct())
    Work = Tiles * Tiling::Threads * Tile.Rows * Tile.Columns * Steps /
           OwnEfficiency;
  Steps /= Tile.isProduct() ? 2 : Tile.Team;
  return std::max(
      {Work / Operations, Moved / Bytes, Tiles * Steps / DependentSteps});
}

TaskGraph kernelGraph(const Graph &G,
                      function_ref<double(const Node &)> LoadOf) {
  std::vector<Task> Tasks;
  std::vector<Edge> Edges;
  DenseMap<const Node *, SmallVector<TaskId, 2>> Writers;
  for (auto [Position, N] : enumerate(G.Nodes)) {
    SmallVector<TaskId, 2> Inputs;
    for (const Node *Input : N->inputs())
      append_range(Inputs, Writers.lookup(Input));
    if (N->isKernel()) {
      auto Own = TaskId(Tasks.size());
      Tasks.push_back({"k" + std::to_string(Own), LoadOf(*N)});
      for (TaskId Input : std::exchange(Inputs, {Own}))
        Edges.push_back({Input, Own});
    }
    Writers[N] = Inputs;
  }
  return cantFail(TaskGraph::create(std::move(Tasks), std::move(Edges)));
}

Error checkTiled(const Graph &G) {
  return all_of(G.kernels(), [](Node *N) { return N->Tile.has_value(); })
             ? Error::success()
             : createStringError("run heddle-tile first");
}
} // namespace

uint64_t keyOf(const Graph &G, const Node &Kernel) {
  std::string Text;
  raw_string_ostream OS(Text);
  const Tiling &Tile = *Kernel.Tile;
  interleaveComma(std::array{Tile.FirstRow, Tile.Rows, Tile.Columns, Tile.Team,
                             int(Kernel.Library.has_value())},
                  OS);
  auto Sizes = [&](Extents All) {
    interleaveComma(All, OS << ';', [&](Index Size) { OS << G.usual(Size); });
  };
  Sizes(Kernel.Loops);
  interleaveComma(Kernel.Into, OS);
  for (const Term *T : Kernel.terms()) {
    OS << ';' << T->Type << (T->Is == Term::Op ? T->Name.getValue() : "");
    interleaveComma(T->At, OS);
    if (T->From)
      Sizes(T->From->Shape);
  }
  // A hash map keeps the greatest two for itself.
  return xxh3_64bits(Text) >> 1;
}

Error scheduleLaunches(Graph &G, const GpuCosts &Costs,
                       const PlanOptions &Options) {
  if (Error Failure = checkTiled(G))
    return Failure;
  double Calibrated = 0, Calls = 0;
  TaskGraph Whole = kernelGraph(G, [&](const Node &N) {
    auto Known = Costs.Loads.find(keyOf(G, N));
    Calibrated += Known != Costs.Loads.end();
    return Known == Costs.Loads.end() ? estimatedLoad(G, N) : Known->second;
  });
  DenseMap<const Node *, Node *> Images =
      findImages(G, [&](const Node &N) { return estimatedLoad(G, N); });
  DenseMap<const Node *, TaskId> Numbers;
  std::vector<KernelTraits> Traits;
  for (Node *N : G.kernels()) {
    N->Offset.reset();
    Numbers[N] = Traits.size();
    Traits.push_back({N->Library ? UINT64_MAX : uint64_t(G.usual(tilesOf(*N))),
                      N->Library.has_value()});
    Calls += N->Library.has_value();
    if (auto Image = Numbers.find(Images.lookup(N));
        Options.Mirror && Image != Numbers.end())
      Traits.back().Mirrors = Image->second;
  }
  StringRef Scheduler = Options.Scheduler;
  if (Error Failure =
          scheduleStreams(Whole, Costs.On,
                          Scheduler == "auto" ? "throughput" : Scheduler,
                          Traits)
              .moveInto(G.Streams))
    return Failure;
  StreamBaselines Others = streamBaselines(Whole, Costs.On, Traits);
  NamedAttrList Report;
  for (auto [Name, Value] : std::initializer_list<std::pair<StringRef, double>>{
           {"multiprocessors", Costs.On.Multiprocessors},
           {"library_calls", Calls},
           {"calibrated", Calibrated},
           {"launches", G.Streams.Launches.size()},
           {"streams", G.Streams.streams()},
           {"events", G.Streams.events()},
           {"one_stream", Others.OneStream},
           {"simulated", simulate(Whole, Costs.On, G.Streams).Makespan},
           {"stream_bound", makespanBound(Whole, Costs.On, G.Streams)}})
    Report.set(Name, Builder(G.Context).getF64FloatAttr(Value));
  G.Report = Report.getDictionary(G.Context);
  return Error::success();
}

Error verifyLaunches(const Graph &G, bool WithEdges) {
  if (Error Failure = checkTiled(G))
    return Failure;
  if (G.Streams.Launches.empty())
    return createStringError("run heddle-schedule-streams first");
  TaskGraph Whole = kernelGraph(G, [](const Node &) { return 0; });
  if (WithEdges)
    return verifyStreamPlan(Whole, {MaxMultiprocessors}, G.Streams);
  return verifyStreamPlan(cantFail(TaskGraph::create(Whole.tasks(), {})),
                          {MaxMultiprocessors}, {G.Streams.Launches});
}

} // namespace heddle::tensors
