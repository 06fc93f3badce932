// Limits the code that is spent on long shots: regions that gain only if some
// count runs into the thousands, where nothing says that it does. Systems code
// is full of them, and their tests cost it time as well as space.
#include "heddle/LLVM/Planning/Places.h"
#include "heddle/Profile/Profile.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include <cmath>

using namespace llvm;

namespace heddle {

namespace {
/// Sizes count instructions. A region's tables and launch are worth this many,
/// and each part of its guard so many more.
constexpr double RegionOverhead = 200, AtomOverhead = 12;
/// What a program or a file of kernels may spend in any case.
constexpr double Favour = 64 * RegionOverhead;
/// A smaller file keeps all the regions that are not on side paths.
constexpr double SmallFile = 600;
/// Code that is reached less often than this lies on a side path.
constexpr double UsualRuns = 0.15;
/// A kernel has this part of its code in parallel loops on its usual paths, and
/// a file of kernels has this part of its code in those.
constexpr double KernelShare = 0.4, KernelFileShare = 0.25;
/// A region that takes this long at modest sizes is no long shot.
constexpr double AmpleCycles = 1000;

/// What matters here about each kind of region.
struct Extent {
  std::vector<Instruction *> Code;
  double Copies;
  /// Says that it was left out.
  Declined Instead;
  const Loop *TheLoop = nullptr;
};

Extent ofLoop(const Region &R, const Loop &L, double Copies) {
  return {codeOf(L), Copies, {R.Place, L.getHeader(), "loop", {}}, &L};
}
Extent extentOf(const LoopRegion &R) { return ofLoop(R, *R.TheLoop, 1.5); }
Extent extentOf(const PipelineRegion &R) { return ofLoop(R, *R.TheLoop, 6); }
Extent extentOf(const BulkRegion &R) {
  return {{R.Call}, 1, {R.Place, R.Call->getParent(), R.noun(), {}, R.Call}};
}
Extent extentOf(const GraphRegion &R) {
  Instruction *First = R.Items[0].First;
  return {R.Code, 1.5, {R.Place, First->getParent(), "calls", {}, First}};
}

/// Nests and flows are planned only where they promise much.
void forEachDoubtfulList(FunctionPlan &Plan, auto Visit) {
  Visit(Plan.Graphs);
  Visit(Plan.Loops);
  Visit(Plan.Pipelines);
  Visit(Plan.Bulks);
}

/// Its work if the unknown sizes are modest. A guessed loop may well end at
/// once.
double modestCycles(const Region &R, const Loop *L) {
  std::optional<int64_t> Counted = L ? countedTrips(*L) : std::nullopt;
  double Cycles =
      typicalValue(R.Work.Cycles, double(Counted.value_or(GuessedTrips)), 0.5);
  return R.Work.Guessed && !Counted ? Cycles / GuessedTrips : Cycles;
}

bool isArithmeticOnReals(const Instruction *I) {
  return I->getType()->isFPOrFPVectorTy() &&
         isa<BinaryOperator, UnaryOperator, CallBase>(I);
}

/// Whether it shares out calls that the inliner found too large, and that loop.
bool sharesLongCalls(const Extent &Where, Summaries &Callees) {
  auto IsLong = [&](const Instruction *I) {
    const auto *Call = dyn_cast<CallBase>(I);
    Function *Callee = Call ? knownCallee(*Call) : nullptr;
    return Callee && Callees.of(*Callee).Takes.Ceiling >= WorthwhileCycles;
  };
  return count_if(Where.Code, IsLong) >= (Where.TheLoop ? 1 : 2);
}

bool provedLong(const Region &R, const Extent &Where, const RegionTotals *Run,
                const Options &Chosen) {
  if (!Chosen.Measured)
    return false;
  const RegionTotals *Serial =
      Chosen.Measured->probe(keyOfRefusal(*Where.Code[0], Where.Instead.What));
  return (Run && Run->Parallel > 0) ||
         (Serial && Serial->Elapsed * CyclesPerNanosecond >
                        double(R.LeastWork) * Serial->Runs);
}

double sizeOf(const Region &R, const Extent &Where) {
  double Size = RegionOverhead + (Where.Copies * double(Where.Code.size()));
  forEachAtom(R.Guard, [&](const Atom &) { Size += AtomOverhead; });
  return Size;
}

class Budget {
public:
  Budget(Planner &Module, const llvm::Module &M);
  void add(FunctionPlan &Plan);
  /// The long shots that do not fit, when the most promising go first.
  DenseSet<const Region *> excess();

private:
  struct LongShot {
    const Region *Planned;
    double Size, Promise;
    size_t Position;
  };
  bool isOnSidePath(const Instruction &Entry, const LoopInfo &LI);

  Planner &Module;
  std::vector<LongShot> All;
  double InFile = 0, InKernels = 0;
  bool IsProgram;
};

Budget::Budget(Planner &Module, const llvm::Module &M) : Module(Module) {
  for (const Function &F : M)
    if (!F.isDeclarationForLinker() && !isImported(F))
      InFile += F.getInstructionCount();
  const Function *Main = M.getFunction("main");
  IsProgram = Main && !Main->isDeclarationForLinker();
}

/// Whether a turn of the loop around it, or else a call, seldom gets there.
bool Budget::isOnSidePath(const Instruction &Entry, const LoopInfo &LI) {
  const Loop *Around = LI.getLoopFor(Entry.getParent());
  double Turns = Around ? Module.Times.runs(startOf(*Around)) : 1;
  return Module.Times.runs(Entry) < UsualRuns * Turns;
}

/// Numerical code is run at large sizes, and even its least regions matter,
/// because they keep the data in the threads' caches.
void Budget::add(FunctionPlan &Plan) {
  if (!Plan.hasRegions())
    return;
  double Whole = Plan.F->getInstructionCount();
  bool IsNumerical = !Plan.Nests.empty() || !Plan.Flows.empty();
  double InLoops = 0;
  size_t Before = All.size();
  forEachDoubtfulList(Plan, [&](const auto &Regions) {
    for (const auto &R : Regions) {
      Extent Where = extentOf(R);
      IsNumerical |= Where.TheLoop && any_of(Where.Code, isArithmeticOnReals);
      const Instruction &Entry =
          Where.TheLoop ? *Where.TheLoop->getLoopPreheader()->getTerminator()
                        : startOf(R);
      bool IsUsual = !isOnSidePath(Entry, Module.Callees.view(*Plan.F).LI);
      if (Where.TheLoop && IsUsual)
        InLoops += double(Where.Code.size());
      double Cycles = modestCycles(R, Where.TheLoop);
      if (Cycles >= AmpleCycles || (IsUsual && InFile < SmallFile) ||
          sharesLongCalls(Where, Module.Callees) ||
          provedLong(R, Where, Module.measured(startOf(R), R.Kind),
                     Module.Chosen))
        continue;
      double Size = sizeOf(R, Where);
      double Promise = Cycles * std::sqrt(Module.Times.runs(Entry)) / Size;
      All.push_back({&R, Size, Promise, All.size()});
    }
  });
  InKernels += IsNumerical || InLoops >= KernelShare * Whole ? Whole : 0;
  if (IsNumerical)
    All.resize(Before);
}

DenseSet<const Region *> Budget::excess() {
  double Room = InFile * Module.Chosen.GrowthPercent / 100;
  if (IsProgram || InKernels >= KernelFileShare * InFile)
    Room = std::max(Room, Favour);

  llvm::sort(All, [](const LongShot &A, const LongShot &B) {
    return std::pair(B.Promise, A.Position) < std::pair(A.Promise, B.Position);
  });
  DenseSet<const Region *> Over;
  for (const LongShot &Each : All)
    if (Room >= Each.Size)
      Room -= Each.Size;
    else
      Over.insert(Each.Planned);
  return Over;
}

void drop(FunctionPlan &Plan, const DenseSet<const Region *> &Over) {
  forEachDoubtfulList(Plan, [&](auto &Regions) {
    for (auto &R : std::exchange(Regions, {})) {
      if (!Over.contains(&R)) {
        Regions.push_back(std::move(R));
        continue;
      }
      Plan.Refusals.emplace_back(extentOf(R).Instead).Why = {
          "Growth",
          "it gains only at large sizes, and this file has more such code "
          "than there is room for",
          "raise -heddle-growth, or compile with a profile"};
    }
  });
  for (LoopRegion &Outer : Plan.Loops)
    Outer.HasInner &= any_of(Plan.Loops, [&](const LoopRegion &R) {
      return &R != &Outer && Outer.TheLoop->contains(R.TheLoop);
    });
}

/// Its callees must have been settled.
void releaseIdleHolds(FunctionPlan &Plan, const Planner &Module) {
  SmallVector<const Instruction *, 8> Entries;
  FunctionPlan::forEachList(Plan, [&](const auto &Regions) {
    for (const auto &R : Regions)
      Entries.push_back(&startOf(R));
  });
  for (const Instruction &I : instructions(*Plan.F))
    if (const FunctionPlan *Callee = Module.planOfCallee(I);
        Callee && Callee->EntersRegions)
      Entries.push_back(&I);
  Plan.EntersRegions = !Entries.empty();
  erase_if(Plan.Holds, [&](const Loop *L) {
    return none_of(Entries, [&](auto *I) { return L->contains(I); });
  });
}
} // namespace

void limitGrowth(Planner &Module) {
  if (Module.Chosen.Force || !Module.Chosen.Only.empty() ||
      Module.Plans.empty())
    return;
  SmallVector<FunctionPlan *> Own;
  Budget Room(Module, *Module.Plans.front().first->getParent());
  for (auto &[F, Plan] : Module.Plans)
    if (Plan.EntersRegions && !isImported(*F))
      Room.add(*Own.emplace_back(&Plan));
  DenseSet<const Region *> Over = Room.excess();
  if (Over.empty())
    return;
  for (FunctionPlan *Plan : Own) {
    drop(*Plan, Over);
    releaseIdleHolds(*Plan, Module);
  }
}

} // namespace heddle
