// Finds the runs of loops to tile, and weighs the tiles against the loops as
// they are, on one thread and on several.
#include "heddle/LLVM/Analysis/CostModel.h"
#include "heddle/LLVM/Nests/Tiling.h"
#include "heddle/LLVM/Planning/Planner.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace heddle::nests;

namespace heddle {

namespace {
/// Of isl's: half a second or so.
constexpr uint64_t MaxOperations = 1'200'000;
constexpr size_t MaxInstructions = 2500, MaxPieces = 24;
/// The estimates are rough, so tiles must seem this much faster.
constexpr double LeastGain = 1.3;
/// Tiles that add a second thread may take this much longer on one.
constexpr double MostLoss = 1.2;
/// Threads can work on less than this share of the time, or on all of it.
constexpr double SerialShare = 0.3;
/// Shorter nests do not repay the way into the runtime and through the tiles.
constexpr double LeastCycles = 4 * WorthwhileCycles;
/// The first tiles of a process must save this much.
constexpr double FirstSaving = 1 << 19;
/// Loops that are as deep as this may be tiles already, with a nest in each.
constexpr unsigned HandTiledDepth = 5;

Target targetOf(const FunctionView &View, const Options &Chosen) {
  Target For;
  const TargetTransformInfo &TTI = View.TTI;
  For.VectorBytes = std::max<unsigned>(
      8,
      TTI.getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector) / 8);
  For.Registers = TTI.getNumberOfRegisters(TTI.getRegisterClassForType(true));
  auto Setting = [&](StringRef Name) {
    return View.F.getFnAttribute(Name).getValueAsString();
  };
  // LLVM prefers half the width for code that only now and then uses vectors,
  // and gives every x86 the cache of the oldest.
  bool IsWide = Setting("target-features").contains("+avx512f");
  if (IsWide && Setting("prefer-vector-width").empty())
    For.VectorBytes = 64;
  For.CacheBytes = Chosen.CacheKiB ? uint64_t(Chosen.CacheKiB) << 10
                   : IsWide        ? 1 << 20
                                   : 512 << 10;
  For.Tiny = Chosen.Tiles == TileChoice::Always;
  return For;
}

enum class Outcome : uint8_t { Tiled, Kept, LookInside };

class NestPlanner {
public:
  NestPlanner(Planner &Module, unsigned For, FunctionPlan &Plan)
      : Module(Module), Chosen(Module.Chosen), For(For), Plan(Plan),
        View(Module.Callees.view(*Plan.F)), Machine(targetOf(View, Chosen)) {}

  /// The loops directly within Around, or the outermost ones.
  void visit(const Loop *Around);

private:
  std::optional<Span> pieceAt(BasicBlock *Entry) const;
  SmallVector<Loop *, 4> loopsIn(const Span &Code) const;
  void tryRun(ArrayRef<Span> Pieces);
  Outcome attempt(ArrayRef<Span> Pieces, SmallVectorImpl<const Loop *> &Serial);
  bool isThreaded(const Statement &S, TiledNest &Tiles) const;
  std::optional<Refusal> weigh(NestRegion &R) const;

  Planner &Module;
  const Options &Chosen;
  unsigned For;
  FunctionPlan &Plan;
  const FunctionView &View;
  Target Machine;
  /// For each attempt. It halves whenever one runs out.
  uint64_t Budget = MaxOperations;
  /// Blocks that have been part of an attempt at their own level.
  SmallPtrSet<const BasicBlock *, 32> Tried;
  SmallPtrSet<const Loop *, 8> Settled;
};

/// From the end of Entry to where all its paths meet again.
std::optional<Span> NestPlanner::pieceAt(BasicBlock *Entry) const {
  const Loop *Level = View.LI.getLoopFor(Entry);
  const DomTreeNode *Next = View.PDT.getNode(Entry);
  auto IsDeeper = [&](const BasicBlock *BB) {
    const Loop *Own = View.LI.getLoopFor(BB);
    return Own && Own != Level && (!Level || Level->contains(Own));
  };
  do
    Next = Next ? Next->getIDom() : nullptr;
  while (Next && Next->getBlock() && IsDeeper(Next->getBlock()));
  Span Code{Entry, Next ? Next->getBlock() : nullptr, {}};
  if (!Code.Exit || View.LI.getLoopFor(Code.Exit) != Level ||
      View.rank(Code.Exit) <= View.rank(Entry) || Code.Exit->isEHPad() ||
      !isa<BranchInst>(Entry->getTerminator()) ||
      !all_of(Code.Exit->phis(), mayBeInNest))
    return std::nullopt;
  SetVector<BasicBlock *> Blocks;
  Blocks.insert(Entry);
  size_t Size = 0;
  for (size_t At = 0; At < Blocks.size(); ++At)
    for (BasicBlock *BB : successors(Blocks[At]))
      if (BB == Entry ||
          (BB != Code.Exit && Blocks.insert(BB) &&
           (!View.DT.dominates(Entry, BB) || (Level && !Level->contains(BB)) ||
            (Size += BB->size()) > MaxInstructions ||
            !all_of(*BB, mayBeInNest))))
        return std::nullopt;
  Code.Blocks.assign(Blocks.begin() + 1, Blocks.end());
  return Code;
}

SmallVector<Loop *, 4> NestPlanner::loopsIn(const Span &Code) const {
  SmallVector<Loop *, 4> Found;
  for (BasicBlock *BB : Code.Blocks)
    if (Loop *L = View.LI.getLoopFor(BB);
        View.LI.isLoopHeader(BB) &&
        L->getParentLoop() == View.LI.getLoopFor(Code.Entry))
      Found.push_back(L);
  return Found;
}

/// Whether a parallel loop holds more of the statement than its innermost loop.
/// One with a dependence has been planned under a guard that will fail.
bool NestPlanner::isThreaded(const Statement &S, TiledNest &Tiles) const {
  return any_of(seq<unsigned>(S.Around.size() - 1), [&](unsigned Depth) {
    const auto Own = find_if(Plan.Loops, [&](const LoopRegion &R) {
      return R.TheLoop == S.Around[Depth]->Source;
    });
    return Own != Plan.Loops.end() &&
           (!Own->Doubtful || !Own->Buffers.empty() ||
            all_of(Tiles.Plan.Links, [&](const Link &L) {
              return commonDepth(L.From->Around, S.Around) <= Depth ||
                     commonDepth(L.To->Around, S.Around) <= Depth ||
                     inOrder(Tiles.Model.Space, L.Pairs, Earlier::First, Depth,
                             Depth + 1, /*Ties=*/false)
                         .isEmpty();
            }));
  });
}

std::optional<Refusal> NestPlanner::weigh(NestRegion &R) const {
  const Tiling &Tiles = R.Tiles->Plan;
  double Threaded = 0, All = 0;
  for (const Statement &S : R.Tiles->Model.Statements) {
    All += S.volume();
    Threaded += !S.Around.empty() && isThreaded(S, *R.Tiles) ? S.volume() : 0;
  }
  bool Shares = Tiles.SerialCycles < SerialShare * Tiles.Tiled.Cold;
  bool WasShared = Threaded > (1 - SerialShare) * All;
  // How many threads there will be is not known, so none may be lost.
  if (WasShared && !Shares && !Machine.Tiny)
    return Refusal{"Profit",
                   "its tiles could not share the work as its loops do"};
  double Gain = Tiles.Original.Cold / Tiles.Tiled.Cold;
  double WarmGain = Tiles.Original.Warm / Tiles.Tiled.Warm;
  R.IsSoleParallel =
      Shares && !WasShared && Gain > 1 / MostLoss && WarmGain > 1 / MostLoss;
  R.CacheBytes =
      Gain < LeastGain ? UINT32_MAX
      : WarmGain < LeastGain
          ? uint32_t(std::min<uint64_t>(2 * Machine.CacheBytes, 1 << 30))
          : 0;
  R.Summary =
      nests::describe(Tiles) +
      formatv("; estimated at {0:f1} times the speed on one thread", Gain)
          .str();
  if (Machine.Tiny) {
    R.FirstWork = 0;
    return std::nullopt;
  }
  if (!R.IsSoleParallel && Gain < LeastGain)
    return Refusal{"Profit",
                   formatv("its tiles are estimated at {0:f1} times the "
                           "speed of its {1}loops",
                           Gain, WasShared ? "parallel " : "")};
  // What is saved must repay the call. A second thread saves about half.
  double Saved = std::max(WarmGain - 1, R.IsSoleParallel ? 0.5 : 0.1);
  R.LeastWork = int64_t(std::max(LeastCycles / Saved, LeastCycles / 8));
  // But no thread is started for so little.
  R.FirstWork = int32_t(std::clamp<double>(
      FirstSaving / std::max(WarmGain - 1, 0.1), FirstSaving / 4, R.FirstWork));
  R.Suits = suitableSizes(R.Tiles->Model, Tiles);
  if (!R.Suits ||
      (!Chosen.Force && (R.Cycles.range().Hi < R.LeastWork ||
                         (!R.IsSoleParallel &&
                          R.Tiles->Model.DataBytes.range().Hi < R.CacheBytes))))
    return Refusal{"Profit", "its arrays are too small to gain from tiles"};
  return std::nullopt;
}

/// Serial gets the outer loops that no axis can spread over threads.
Outcome NestPlanner::attempt(ArrayRef<Span> Pieces,
                             SmallVectorImpl<const Loop *> &Serial) {
  Span Code{Pieces.front().Entry, Pieces.back().Exit, {}};
  for (const Span &Each : Pieces) {
    append_range(Code.Blocks, Each.Blocks);
    if (Each.Exit != Code.Exit)
      Code.Blocks.push_back(Each.Exit);
  }
  sort(Code.Blocks,
       [&](auto *A, auto *B) { return View.rank(A) < View.rank(B); });
  SmallVector<Loop *, 4> Outermost = loopsIn(Code);
  const Loop &Deepest = **max_element(Outermost, [](auto *A, auto *B) {
    return nestDepth(*A) < nestDepth(*B);
  });
  if (nestDepth(Deepest) < 2)
    return Outcome::Kept;
  std::vector<Instruction *> Instructions{Code.Entry->getTerminator()};
  for (BasicBlock *BB : Code.Blocks)
    append_range(Instructions, make_pointer_range(*BB));
  Scope Where(View, std::move(Instructions));
  ExprContext &Context = Module.Callees.context();
  LoadSet Opaque;
  Translator Values(Context, Where, Opaque);
  CostModel Costs(Context, Where, Values);
  for (const Instruction *I : Where.code())
    Costs.addInstruction(*I);
  NestRegion R;
  R.Work = Costs.total();
  if (!Chosen.Force && !Machine.Tiny && R.Work.Ceiling < LeastCycles)
    return Outcome::Kept;

  R.Place = Deepest.getStartLoc();
  auto Refuse = [&](Refusal Why, Outcome Result) {
    if (Pieces.size() == 1 &&
        (Outermost.size() == 1 || Result == Outcome::Kept))
      Plan.Untiled.push_back(
          {R.Place, Deepest.getHeader(), "nest", std::move(Why)});
    return Result;
  };
  R.Tiles = std::make_shared<TiledNest>(Context, Budget);
  Nest &Model = R.Tiles->Model;
  scope_exit Spend([&, Kept = R.Tiles] {
    if (Kept->Model.Space.isOverBudget())
      Budget = Budget / 2 + 1;
  });
  Refusal TooHard{"Budget", "its dependences are too intricate"};
  if (auto Why = describeNest(Code, Where, Module.Callees, Module.Pointers, For,
                              Model))
    return Refuse(*Why, Outcome::LookInside);
  std::optional<Tiling> Tiles = chooseTiling(Model, R.Tiles->For = Machine);
  if (!Tiles)
    return Refuse(TooHard, Outcome::LookInside);
  for (const Phase &Each : Tiles->Phases)
    for (const Part &P : Each.Parts)
      if (const Statement &Lead = P.lead();
          !Each.Spread && Lead.Around.size() > 2 &&
          P.Cycles > SerialShare / 4 * Tiles->Tiled.Cold)
        Serial.push_back(Lead.Around[0]->Source);
  if (!Serial.empty())
    return Refuse({"Dependence",
                   "each iteration of its outer loop needs all of "
                   "the one before"},
                  Outcome::LookInside);
  R.Tiles->Plan = std::move(*Tiles);
  R.Suits = Context.constant(0);
  R.Cycles = cyclesOf(Model, R.Tiles->Plan);
  if (std::optional<Refusal> Why = weigh(R))
    return Refuse(*Why, nestDepth(Deepest) >= HandTiledDepth
                            ? Outcome::LookInside
                            : Outcome::Kept);
  if (!completeTiling(Model, R.Tiles->Plan))
    return Refuse(TooHard, Outcome::LookInside);

  R.Entry = Code.Entry;
  R.Exit = Code.Exit;
  R.Blocks.insert_range(Code.Blocks);
  R.Guard = Model.Guard;
  R.FixedShape = Model.Loose;
  if (!R.Cycles.has(ExprNode::Loads))
    R.Work = {R.Cycles, false, R.Work.Ceiling};
  Plan.Nests.push_back(std::move(R));
  return Outcome::Tiled;
}

/// Tries the pieces together, and then apart.
void NestPlanner::tryRun(ArrayRef<Span> Pieces) {
  auto HasNoLoop = [&](const Span &Code) { return loopsIn(Code).empty(); };
  Pieces = Pieces.drop_while(HasNoLoop);
  while (!Pieces.empty() && HasNoLoop(Pieces.back()))
    Pieces = Pieces.drop_back();
  if (Pieces.empty())
    return;
  SmallVector<const Loop *, 2> Serial;
  Outcome Result = attempt(Pieces, Serial);
  if (Result != Outcome::Tiled && Pieces.size() > 1) {
    const Span *Cut = find_if(Pieces, [&](const Span &Code) {
      return any_of(loopsIn(Code),
                    [&](Loop *L) { return is_contained(Serial, L); });
    });
    if (Cut == Pieces.end()) {
      for (const Span &Each : Pieces)
        tryRun(Each);
      return;
    }
    size_t At = Cut - Pieces.begin();
    tryRun(Pieces.take_front(At));
    tryRun(*Cut);
    tryRun(Pieces.drop_front(At + 1));
    return;
  }
  for (const Span &Code : Pieces) {
    Tried.insert(Code.Entry);
    if (Result == Outcome::LookInside)
      continue;
    Tried.insert_range(Code.Blocks);
    Settled.insert_range(loopsIn(Code));
  }
}

void NestPlanner::visit(const Loop *Around) {
  ArrayRef<Loop *> Inner = Around ? ArrayRef(Around->getSubLoops())
                                  : ArrayRef(View.LI.getTopLevelLoops());
  if (none_of(Inner, [](Loop *L) { return !L->isInnermost(); }))
    return;
  for (BasicBlock *BB : View.Blocks) {
    if (View.LI.getLoopFor(BB) != Around || Tried.contains(BB) ||
        View.Failures.isCold(BB))
      continue;
    std::vector<Span> Pieces;
    for (BasicBlock *Entry = BB; Pieces.size() < MaxPieces;) {
      std::optional<Span> Next = pieceAt(Entry);
      if (!Next)
        break;
      Entry = Pieces.emplace_back(std::move(*Next)).Exit;
      if (!View.DT.dominates(BB, Entry) || !all_of(*Entry, mayBeInNest))
        break;
    }
    tryRun(Pieces);
    for (const Span &Each : Pieces)
      Tried.insert(Each.Entry);
  }
  for (BasicBlock *BB : View.Blocks)
    if (const Loop *L = View.LI.getLoopFor(BB); View.LI.isLoopHeader(BB) &&
                                                L->getParentLoop() == Around &&
                                                !Settled.contains(L))
      visit(L);
}
} // namespace

void planNests(Planner &Module, unsigned For, FunctionPlan &Plan) {
  NestPlanner(Module, For, Plan).visit(nullptr);
  erase_if(Plan.Refusals,
           [&](const Declined &D) { return Plan.isTiled(D.Block); });
}

void settleNests(FunctionPlan &Plan) {
  // The copies that these run would hold the plain loops.
  erase_if(Plan.Nests, [&](const NestRegion &R) {
    return any_of(Plan.Pipelines,
                  [&](auto &P) { return P.TheLoop->contains(R.Entry); }) ||
           any_of(Plan.Flows, [&](const FlowRegion &Flow) {
             return !Flow.isRecursive() &&
                    Flow.Bodies[0].TheLoop->contains(R.Entry);
           });
  });
  // A task can hold a nest, but not a piece of one.
  erase_if(Plan.Graphs, [&](const GraphRegion &G) {
    return any_of(G.Items, [&](const Item &I) {
      return Plan.isTiled(I.First->getParent()) || Plan.isTiled(I.Join);
    });
  });
  for (Loop *L : Plan.MayHold)
    if (!is_contained(Plan.Holds, L) &&
        any_of(Plan.Nests, [&](auto &R) { return L->contains(R.Entry); }))
      Plan.Holds.push_back(L);
}

bool LoopRegion::keepsIntact(const NestRegion &Nest) const {
  auto Touches = [&](const auto &Code) {
    return any_of(Code, [&](const Instruction *I) {
      return Nest.contains(I->getParent()) ||
             (isa<PHINode>(I) && I->getParent() == Nest.Exit);
    });
  };
  return TheLoop->contains(Nest.Entry) && !Failing &&
         none_of(Carried.Reductions,
                 [&](auto &Sum) { return Touches(Sum.Members); }) &&
         none_of(Carried.Selections,
                 [&](auto &S) { return any_of(S.Members, Touches); }) &&
         none_of(Buffers, [&](auto &B) { return Touches(B.Updates); }) &&
         none_of(Sunk, [&](auto &S) { return Touches(S.Stores); });
}

void printTiles(raw_ostream &OS, const NestRegion &R) {
  print(OS, R.Tiles->Model, R.Tiles->Plan);
}

} // namespace heddle
