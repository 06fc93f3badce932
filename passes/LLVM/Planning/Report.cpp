#include "heddle/LLVM/Planning/Report.h"
#include "heddle/LLVM/Planning/Places.h"
#include "heddle/LLVM/Planning/StagePlan.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr const char *PassName = "heddle";

void addGuardNote(const Region &R, SmallVectorImpl<std::string> &Notes) {
  if (R.Guard.has(ExprNode::Scans))
    Notes.push_back("after inspecting its indices at run time");
  else if (!alwaysHolds(R.Guard))
    Notes.push_back("under a run-time test of its pointers and sizes");
}

std::string describe(const LoopRegion &R) {
  SmallVector<std::string, 4> Notes{
      formatv("parallelized loop (region {0})", R.Number)};
  auto Count = [&](size_t N, StringRef Noun) {
    if (N)
      Notes.push_back(formatv("with {0} {1}{2}", N, Noun, N > 1 ? "s" : ""));
  };
  auto Scratch = count_if(
      R.Buffers, [](auto &B) { return B.Kind == HEDDLE_BUFFER_SCRATCH; });
  auto Ordered = count_if(R.Carried.Reductions,
                          [](auto &Sum) { return !Sum.Ordered.empty(); });
  Count(R.Carried.Reductions.size() - Ordered + R.Carried.Selections.size(),
        "reduction");
  Count(Ordered, "ordered sum");
  Count(R.Buffers.size() - Scratch, "array reduction");
  Count(Scratch, "private array");
  Count(R.Carried.Replayed.Phis.size(), "precomputed value");
  addGuardNote(R, Notes);
  return join(Notes, ", ");
}

std::string describe(const GraphRegion &R) {
  SmallVector<StringRef, 8> Names;
  for (const Task &T : R.Graph->tasks())
    if (!StringRef(T.Name).starts_with("code"))
      Names.push_back(Names.size() < 8 ? StringRef(T.Name) : "...");
  Names.truncate(std::min<size_t>(Names.size(), 9));
  SmallVector<std::string, 2> Notes{formatv(
      "parallelized {0} calls and loops as a task graph (region {1}): {2}",
      R.HeavyTasks, R.Number, join(Names, ", "))};
  addGuardNote(R, Notes);
  return join(Notes, ", ");
}

std::string describe(const PipelineRegion &R) {
  SmallVector<std::string, 2> Notes{
      formatv("parallelized loop as a pipeline (region {0}){1}", R.Number,
              R.Stages->Summary)};
  addGuardNote(R, Notes);
  return join(Notes, ", ");
}

std::string describe(const BulkRegion &R) {
  return formatv("parallelized {0} (region {1})", R.noun(), R.Number);
}

std::string describe(const NestRegion &R) {
  SmallVector<std::string, 2> Notes{
      formatv("tiled loop nest (region {0}): {1}", R.Number, R.Summary)};
  addGuardNote(R, Notes);
  return join(Notes, ", ");
}

StringRef nameOf(const GraphRegion &) { return "TaskGraph"; }
StringRef nameOf(const LoopRegion &) { return "ParallelLoop"; }
StringRef nameOf(const PipelineRegion &) { return "Pipeline"; }
StringRef nameOf(const BulkRegion &) { return "ParallelCopy"; }
StringRef nameOf(const FlowRegion &R) {
  return R.isRecursive() ? "Recursion" : "Flow";
}
StringRef nameOf(const NestRegion &) { return "TiledNest"; }

std::string describe(const Declined &D) {
  return describeCause(D) + (D.Why.Advice.empty() ? "" : "; " + D.Why.Advice);
}
} // namespace

std::string describeCause(const Declined &D) {
  return (D.What == "call"   ? "call does not overlap the work before it: "
          : D.What == "nest" ? "loop nest not tiled: "
                             : D.What.str() + " not parallelized: ") +
         D.Why.Reason;
}

std::pair<StringRef, std::string> remarkOn(const Region &Wanted,
                                           const FunctionPlan &Plan) {
  std::pair<StringRef, std::string> Result;
  FunctionPlan::forEachList(Plan, [&](const auto &Regions) {
    for (const auto &R : Regions)
      if (&R == &Wanted)
        Result = {nameOf(R), describe(R)};
  });
  return Result;
}

void emitRemarks(const FunctionPlan &Plan) {
  if (!OptimizationRemarkEmitter::allowExtraAnalysis(*Plan.F, PassName))
    return;
  OptimizationRemarkEmitter Remarks(Plan.F);
  FunctionPlan::forEachList(Plan, [&](const auto &Regions) {
    for (const auto &R : Regions)
      Remarks.emit(OptimizationRemark(PassName, nameOf(R), R.Place,
                                      startOf(R).getParent())
                   << describe(R));
  });
  // The optimizer may have made several copies of one loop.
  StringSet<> Said;
  auto IsNew = [&](const Declined &D) {
    unsigned Line = D.Place ? D.Place.getLine() : 0;
    return Said.insert(formatv("{0} {1}", Line, describe(D)).str()).second;
  };
  for (const Declined &D : make_filter_range(Plan.Untiled, IsNew))
    Remarks.emit(
        OptimizationRemarkAnalysis(PassName, D.Why.Kind, D.Place, D.Block)
        << describe(D));
  for (const Declined &D : make_filter_range(Plan.Refusals, IsNew))
    Remarks.emit(
        OptimizationRemarkMissed(PassName, D.Why.Kind, D.Place, D.Block)
        << describe(D));
}

void printPlan(raw_ostream &OS, const FunctionPlan &Plan) {
  OS << "Plan of " << Plan.F->getName() << ":\n";
  auto Print = [&](const auto &R) {
    OS << "  " << describe(R) << "\n    guard " << R.Guard << "\n    work "
       << R.Work.Cycles << (R.Work.Guessed ? " (guessed)\n" : "\n");
  };
  for (const GraphRegion &R : Plan.Graphs) {
    Print(R);
    for (const Edge &E : R.Graph->edges())
      OS << "    edge " << R.Graph->task(E.From).Name << " -> "
         << R.Graph->task(E.To).Name << '\n';
  }
  for (const LoopRegion &R : Plan.Loops) {
    Print(R);
    OS << "    iterations " << R.Iterations << '\n';
  }
  for (const PipelineRegion &R : Plan.Pipelines) {
    constexpr const char *Stages[] = {"ahead ", "middle", "finish"};
    Print(R);
    for (auto [I, Owner] : zip(R.Stages->Code, R.Stages->Owners))
      if (isa<PHINode>(I) || I->mayReadOrWriteMemory() || isa<CallBase>(I))
        OS << "    " << Stages[Owner] << *I << '\n';
  }
  for_each(Plan.Bulks, Print);
  for (const FlowRegion &R : Plan.Flows) {
    Print(R);
    printItems(OS, R);
  }
  for (const NestRegion &R : Plan.Nests) {
    Print(R);
    printTiles(OS, R);
  }
  for (const Declined &D : concat<const Declined>(Plan.Refusals, Plan.Untiled))
    OS << "  " << describe(D) << '\n';
}

} // namespace heddle
