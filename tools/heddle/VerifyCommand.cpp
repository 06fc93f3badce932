#include "Command.h"
#include "heddle/Schedule/Text.h"
#include <cmath>

using namespace llvm;
using namespace heddle;

static Error run();

namespace {

Command This("verify", "Check that a plan is legal for a graph", run);
cl::opt<std::string> GraphPath(cl::Positional, cl::Required, cl::sub(This),
                               cl::desc("GRAPH"));
cl::opt<std::string> PlanPath(cl::Positional, cl::Required, cl::sub(This),
                              cl::desc("PLAN"));
MachineOptions Target(This);

} // namespace

static Error checkStatedLength(const PlanFile &File, double Length,
                               StringRef Key = "makespan") {
  auto Stated = File.Attributes.find(Key);
  if (Stated == File.Attributes.end())
    return Error::success();
  Expected<double> Value = parseAmount(Stated->second, Key);
  if (!Value)
    return Value.takeError();
  if (std::abs(*Value - Length) <= Length * 1e-6)
    return Error::success();
  return createStringError(
      "the plan states a " + Key + " of " + formatNumber(*Value) +
      ", but for this graph and machine it is " + formatNumber(Length));
}

static Error verifyStreams(const TaskGraph &G, const PlanFile &File) {
  const StreamPlan &P = *File.Streams;
  Expected<Gpu> On = gpuOf(File.Attributes);
  if (!On)
    return inFile(PlanPath, On.takeError());
  if (Error Failure = verifyStreamPlan(G, *On, P))
    return inFile(PlanPath, createStringError("illegal plan: " +
                                              toString(std::move(Failure))));
  double Length = simulate(G, *On, P).Makespan,
         Bound = makespanBound(G, *On, P);
  for (auto [Key, Value] : {std::pair("makespan", Length), {"bound", Bound}})
    if (Error Failure = checkStatedLength(File, Value, Key))
      return inFile(PlanPath, std::move(Failure));
  return writeOutput("-", [&](raw_ostream &OS) {
    OS << "legal: " << G.size() << " tasks on " << P.streams()
       << " streams, makespan " << formatNumber(Length) << ", at most "
       << formatNumber(Bound) << '\n';
  });
}

static Error run() {
  Expected<TaskGraph> G = readGraph(GraphPath);
  if (!G)
    return G.takeError();
  Expected<PlanFile> File = readPlan(PlanPath, *G);
  if (!File)
    return File.takeError();
  if (File->Streams)
    return verifyStreams(*G, *File);
  Expected<Machine> M = Target.resolve(PlanPath, *File);
  if (!M)
    return M.takeError();
  if (Error Failure = verifyPlan(*G, *M, File->Placements))
    return inFile(PlanPath, createStringError("illegal plan: " +
                                              toString(std::move(Failure))));
  double Length = makespan(*G, *M, File->Placements);
  if (Error Failure = checkStatedLength(*File, Length))
    return inFile(PlanPath, std::move(Failure));
  return writeOutput("-", [&](raw_ostream &OS) {
    OS << "legal: " << G->size() << " tasks on " << M->size()
       << " processors, makespan " << formatNumber(Length) << '\n';
  });
}
