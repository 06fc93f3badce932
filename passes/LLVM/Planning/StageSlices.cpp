#include "StageSlices.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
std::optional<int64_t> stepOf(PHINode &Phi, const Loop &L) {
  Value *Next = Phi.getIncomingValueForBlock(L.getLoopLatch());
  const APInt *Step = nullptr;
  if (symbolicWidth(Phi.getType()) &&
      (match(Next, m_Add(m_Specific(&Phi), m_APInt(Step))) ||
       match(Next, m_PtrAdd(m_Specific(&Phi), m_APInt(Step)))))
    return Step->trySExtValue();
  return std::nullopt;
}

bool hasEffect(const Instruction &I, const Step &Does) {
  if (I.isLifetimeStartOrEnd() || I.isDroppable() ||
      isa<NoAliasScopeDeclInst>(I))
    return false;
  return I.mayHaveSideEffects() || Does.Fails;
}

class Slicer {
public:
  Slicer(const LoopSteps &Loop, StagePlan &Plan)
      : Loop(Loop), Where(Loop.Where), Flow(Loop.Flow), Plan(Plan),
        Header(Where.loop()->getHeader()), Cheap(Plan.Code.size()) {}
  std::optional<Refusal> run();

private:
  void findCheap();
  bool staysCheap(const Instruction &I) const;
  void need(StageName Stage, Value *V);
  void needBlock(StageName Stage, const BasicBlock *BB);
  void needBranch(StageName Stage, const BasicBlock *BB);
  void expand(StageName Stage, Instruction &I);
  std::optional<Refusal> needExit(const ExitTest &Test);

  const LoopSteps &Loop;
  const Scope &Where;
  const IterationFlow &Flow;
  StagePlan &Plan;
  const BasicBlock *Header;
  /// Less work to compute again than to pass on.
  BitVector Cheap;
  SmallPtrSet<const BasicBlock *, 16> Visited[3];
  SmallVector<std::pair<StageName, Instruction *>, 32> Pending;
};

bool Slicer::staysCheap(const Instruction &I) const {
  const LoopInfo &LI = Where.View.LI;
  // Pointers that are mixed or compared must move together, if they move.
  SmallPtrSet<const Value *, 2> Roots;
  for (Value *V : I.operands())
    if (V->getType()->isPointerTy() && !isa<ConstantPointerNull>(V))
      Roots.insert_range(Loop.Pointers.rootsOf(V));
  if (Roots.size() > 1 && any_of(Plan.Areas, [&](const StageArea &Area) {
        return Roots.contains(Area.Object);
      }))
    return false;
  unsigned Costly = count_if(I.operands(), [&](const Value *V) {
    return Where.contains(V) && !Cheap[Flow.positionOf(V)] &&
           LI.getLoopDepth(cast<Instruction>(V)->getParent()) >=
               LI.getLoopDepth(I.getParent());
  });
  return Costly == 0 ||
         (Costly == 1 && isa<GetElementPtrInst, ZExtInst, SExtInst>(I));
}

void Slicer::findCheap() {
  for (auto [Position, I] : enumerate(Plan.Code))
    Cheap[Position] =
        symbolicWidth(I->getType()) &&
        (isa<PHINode>(I) ? Flow.nestOf(I->getParent()) &&
                               Where.View.LI.isLoopHeader(I->getParent())
                         : isa<GetElementPtrInst, ICmpInst, ZExtInst, SExtInst,
                               TruncInst, MinMaxIntrinsic>(I) ||
                               (isa<BinaryOperator>(I) && !I->isIntDivRem()));
  for (PHINode &Phi : Where.loop()->getHeader()->phis())
    if (std::optional<int64_t> Step = stepOf(Phi, *Where.loop())) {
      Plan.Inductions[&Phi] = *Step;
      Cheap.set(Flow.positionOf(&Phi));
    }
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned Position : Cheap.set_bits())
      if (const Instruction &I = *Plan.Code[Position];
          !(isa<PHINode>(I) && I.getParent() == Header) && !staysCheap(I)) {
        Cheap.reset(Position);
        Changed = true;
      }
}

void Slicer::need(StageName Stage, Value *V) {
  if (!Where.contains(V))
    return;
  unsigned Position = Flow.positionOf(V);
  StageSlice &Slice = Plan.Slices[Stage];
  if (Slice.Runs[Position] || Slice.Receives[Position])
    return;
  bool Computes = Plan.Owners[Position] == Stage || Cheap[Position];
  (Computes ? Slice.Runs : Slice.Receives).set(Position);
  Pending.emplace_back(Stage, cast<Instruction>(V));
}

void Slicer::needBlock(StageName Stage, const BasicBlock *BB) {
  if (!Visited[Stage].insert(BB).second)
    return;
  if (const llvm::Loop *Nest = Flow.nestOf(BB))
    Plan.Slices[Stage].Nests.insert(Nest);
  for (const BasicBlock *Fork : Flow.controllersOf(BB))
    needBranch(Stage, Fork);
}

void Slicer::needBranch(StageName Stage, const BasicBlock *BB) {
  if (Flow.successorsOf(BB).size() > 1 &&
      Plan.Slices[Stage].Branches.insert(BB).second)
    need(Stage, conditionOf(*BB));
  needBlock(Stage, BB);
}

void Slicer::expand(StageName Stage, Instruction &I) {
  needBlock(Stage, I.getParent());
  if (Plan.Slices[Stage].Receives[Flow.positionOf(&I)])
    return need(Plan.ownerOf(&I), &I);
  auto *Phi = dyn_cast<PHINode>(&I);
  if (Phi && I.getParent() == Header && Plan.ownerOf(&I) != Stage)
    return;
  for (Value *Operand : I.operands())
    need(Stage, Operand);
  if (Phi && I.getParent() != Header)
    for (const BasicBlock *From : Phi->blocks())
      if (Where.loop()->contains(From))
        needBranch(Stage, From);
}

std::optional<Refusal> Slicer::needExit(const ExitTest &Test) {
  const LoopExit &Exit = Plan.Exits[Test.Index];
  needBlock(Test.Stage, Exit.At->getParent());
  if (Test.Part) {
    need(Test.Stage, Test.Part);
  } else if (isa<CallBase>(Exit.At)) {
    need(Test.Stage, Exit.At);
  } else {
    need(Test.Stage, conditionOf(*Exit.At->getParent()));
    needBranch(Test.Stage, Exit.At->getParent());
  }
  if (Test.Abandons || !Exit.To)
    return std::nullopt;
  uint64_t Bytes = 8;
  for (PHINode &Phi : Exit.To->phis()) {
    Value *V = Phi.getIncomingValueForBlock(Exit.At->getParent());
    if (!Where.contains(V))
      continue;
    auto *I = cast<Instruction>(V);
    if (Plan.ownerOf(I) <= Test.Stage) {
      need(Test.Stage, I);
      Bytes += alignTo(I->getDataLayout().getTypeAllocSize(I->getType()), 8);
    } else if (Flow.positionOf(I) < Test.Position) {
      Plan.Noted.insert(I);
      need(Finish, I);
    } else {
      Bytes = UINT32_MAX;
    }
  }
  if (Bytes > (Test.Stage == Middle ? HEDDLE_EXIT_VALUE_BYTES : UINT16_MAX))
    return Refusal{"EarlyExit",
                   "it may leave with work half done" + placeOf(*Exit.At)};
  return std::nullopt;
}

std::optional<Refusal> Slicer::run() {
  for (StageSlice &Slice : Plan.Slices) {
    Slice.Runs.resize(Plan.Code.size());
    Slice.Receives.resize(Plan.Code.size());
  }
  findCheap();
  for (auto [I, Does, Owner] : zip(Plan.Code, Loop.Steps, Plan.Owners))
    if (hasEffect(*I, Does) || (isa<PHINode>(I) && I->getParent() == Header))
      need(Owner, I);
  for (const StageArea &Area : Plan.Areas)
    if (Area.CopiedBefore)
      needBlock(Ahead, Area.CopiedBefore->getParent());
  for (const ExitTest &Test : Plan.Tests)
    if (std::optional<Refusal> Why = needExit(Test))
      return Why;
  while (!Pending.empty()) {
    auto [Stage, I] = Pending.pop_back_val();
    expand(Stage, *I);
  }

  // Later stages stop at the start of an inner loop that is left.
  for (const ExitTest &Test : Plan.Tests) {
    const LoopExit &Exit = Plan.Exits[Test.Index];
    const llvm::Loop *Nest = Flow.nestOf(Exit.At->getParent());
    if (Nest && !Exit.IsSoft && !Test.Abandons &&
        any_of(AllStages, [&](StageName Other) {
          return Other != Test.Stage && Plan.Slices[Other].Nests.contains(Nest);
        }))
      return Refusal{"EarlyExit",
                     "it may leave from an inner loop" + placeOf(*Exit.At)};
  }
  return std::nullopt;
}
} // namespace

std::optional<Refusal> findSlices(const LoopSteps &Loop, StagePlan &Plan) {
  return Slicer(Loop, Plan).run();
}

bool actsAt(const StagePlan &Plan, StageName Stage, unsigned Position) {
  return Plan.Slices[Stage].Runs[Position] ||
         Plan.Slices[Stage].Receives[Position];
}

bool boundTapes(const LoopSteps &Loop, StagePlan &Plan, Conditions &Needs) {
  ExprContext &Context = Loop.Callees.context();
  DenseMap<const llvm::Loop *, Expr> Times{
      {Loop.Where.loop(), Context.constant(1)}};
  std::function<Expr(const llvm::Loop *)> TimesOf = [&](const llvm::Loop *L) {
    if (auto Known = Times.find(L); Known != Times.end())
      return Known->second;
    Expr Outer = TimesOf(L->getParentLoop());
    Loop.Values.takeSteering();
    Expr Last = Loop.Values.lastIteration(*L);
    forEachAtom(Last, [&](const Atom &Part) {
      if (const llvm::Loop *Counted = Loop.Values.loopOf(&Part))
        Loop.Values.lastIteration(*Counted);
    });
    Bounds Range(Context, {}, Scanning::Never);
    Expr Most = maxOf(Range.upper(Last), Context.constant(0)) + 1;
    LoadSet Relied = Loop.Values.takeSteering();
    // The limit of a type is no use as the size of a buffer.
    if (!Most.isInvariant() || typicalValue(Most) > (1 << 24) ||
        !Range.assumptions()) {
      int64_t Fixed = int64_t(Loop.Values.counter(*L)->Range.Hi);
      return Times[L] = Fixed < (1 << 16) ? Outer * (Fixed + 1) : Expr();
    }
    Needs.add(Range.assumptions());
    Needs.Relied.insert_range(Relied);
    return Times[L] = Outer * Most;
  };
  fill(Plan.TapeBytes, Context.constant(0));
  for (StageName Stage : {Middle, Finish})
    for (unsigned Position : Plan.Slices[Stage].Receives.set_bits()) {
      const Instruction *I = Plan.Code[Position];
      Expr &Bytes = Plan.TapeBytes[tapeBetween(Plan.Owners[Position], Stage)];
      Bytes = Bytes + TimesOf(Loop.Where.View.LI.getLoopFor(I->getParent())) *
                          int64_t(I->getDataLayout()
                                      .getTypeStoreSize(I->getType())
                                      .getKnownMinValue());
    }
  return all_of(Plan.TapeBytes, [](Expr Bytes) { return bool(Bytes); });
}

std::optional<Refusal> followMovedObjects(const LoopSteps &Loop,
                                          StagePlan &Plan) {
  const BasicBlock *Header = Loop.Where.loop()->getHeader();
  auto Lasting = [&](const Value *Object, bool IsSnapshot) -> Value * {
    auto Points = [&](Value *V) {
      return V->getType()->isPointerTy() && Loop.Where.contains(V) &&
             is_contained(Loop.Pointers.rootsOf(V), Object);
    };
    for (const PHINode &Phi : Header->phis())
      if (auto *V = const_cast<PHINode *>(&Phi);
          Points(V) && (!IsSnapshot || Plan.ownerOf(V) != Ahead ||
                        Plan.Inductions.contains(V)))
        return V;
    for (const ExitTest &Test : Plan.Tests) {
      const LoopExit &Exit = Plan.Exits[Test.Index];
      if (Test.Abandons || !Exit.To)
        continue;
      for (PHINode &Phi : Exit.To->phis())
        if (Value *V = Phi.getIncomingValueForBlock(Exit.At->getParent());
            Points(V) &&
            (!IsSnapshot || Test.Stage != Ahead || Plan.ownerOf(V) != Ahead))
          return V;
    }
    return nullptr;
  };
  auto Refuse = [](const Value &Object) {
    return Refusal{"CarriedValue", "a pointer into " + describe(Object) +
                                       " outlasts its iteration"};
  };
  for (const Instruction *Local : Plan.Locals)
    if (Lasting(Local, false))
      return Refuse(*Local);
  for (auto [Index, Area] : enumerate(Plan.Areas)) {
    if (Area.movesIn(Finish) && Lasting(Area.Object, Area.CopiedBefore))
      return Refuse(*Area.Object);
    for (auto [Position, I] : enumerate(Plan.Code))
      if (Area.CopiedBefore && I->getType()->isPointerTy() &&
          Plan.Owners[Position] == Ahead &&
          equal(Loop.Pointers.rootsOf(I), std::array{Area.Object}))
        Plan.Rebased[I] = Index;
  }
  return std::nullopt;
}

} // namespace heddle
