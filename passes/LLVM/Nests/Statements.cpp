// A statement gets a value from an earlier one in the cheapest of three ways:
// it reads it where it still is, computes it again, or reads it from a
// temporary array that the earlier statement is made to write.
#include "Statements.h"
#include "Homes.h"
#include "heddle/LLVM/Analysis/Barriers.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"
#include <cerrno>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::nests {

namespace {
constexpr size_t MaxOperations = 3000, MaxStatements = 48;
constexpr unsigned MaxRecomputed = 12, MaxNesting = 200, MaxShared = 4;

bool isCostly(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return !isa<MinMaxIntrinsic>(Call) &&
           !is_contained({Intrinsic::fmuladd, Intrinsic::fma, Intrinsic::fabs,
                          Intrinsic::abs, Intrinsic::minnum, Intrinsic::maxnum},
                         Call->getIntrinsicID());
  return is_contained({Instruction::FDiv, Instruction::FRem}, I.getOpcode()) ||
         (I.isIntDivRem() && !isa<Constant>(I.getOperand(1)));
}

/// A product that the back end would fuse into this sum.
Instruction *fusible(Value *V, const Instruction &Sum) {
  auto *Product = dyn_cast<Instruction>(V);
  return Product && Product->getOpcode() == Instruction::FMul &&
                 Product->hasOneUse() && Product->hasAllowContract() &&
                 Sum.hasAllowContract() &&
                 Product->getParent() == Sum.getParent()
             ? Product
             : nullptr;
}

class Builder {
public:
  Builder(Shape &Flow, const Arrays &Memory)
      : Flow(Flow), N(Flow.N), LI(Flow.View.LI), Memory(Memory),
        Code(Flow, Memory), Variables(Flow, Code), Known(Code.All.size()),
        Results(Code.All.size()) {}
  std::optional<Refusal> run();

private:
  using Op = const Operation *;
  /// Null is failure, and spreads.
  Op make(Operation New);
  Op given(Value *V) { return make({Operation::Given, V->getType(), {}, V}); }
  Op choice(Op Test, Op Then, Op Else);
  Op read(const Reference &From, const Set &Where);
  Op obtain(Value *V, Segment &For);
  Op fromMemory(Value *V, Segment &For);
  Op compute(Instruction &I, Segment &For);
  Op fuse(Instruction &Sum, Segment &For);
  Op merge(PHINode &Phi, Segment &For);
  Op runs(BasicBlock *BB, BasicBlock *Given, Segment &For);
  Op takes(BasicBlock *From, BasicBlock *To, Segment &For);
  Op valueOf(const Write &W, Segment &For);

  void spill(Value *V, Segment &Where);
  void addResults();
  bool evaluateWrites();
  void addStatements(const Segment &Each, Op When);

  Shape &Flow;
  Nest &N;
  const LoopInfo &LI;
  const Arrays &Memory;
  Segments Code;
  Homes Variables;
  /// Both by position.
  std::vector<DenseMap<Value *, Op>> Known;
  std::vector<SmallVector<Op, 2>> Results;
  DenseMap<const Segment *, Op> Conditions;
  /// While a value is only being tried, nothing is spilled for it.
  bool Trying = false;
  unsigned Recomputed = 0, Nesting = 0;
};

Builder::Op Builder::make(Operation New) {
  if (is_contained(New.Operands, nullptr) ||
      N.Operations.size() >= MaxOperations)
    return nullptr;
  return &N.Operations.emplace_back(std::move(New));
}

Builder::Op Builder::choice(Op Test, Op Then, Op Else) {
  if (!Test || !Then || !Else)
    return nullptr;
  auto Is = [](Op X, auto Pattern) {
    return X->Is == Operation::Given && match(X->Source, Pattern);
  };
  if (Is(Test, m_One()) || Is(Test, m_Zero()) || Then == Else)
    return Is(Test, m_One()) ? Then : Else;
  if (Then->Type->isIntegerTy(1) && Is(Then, m_One()) && Is(Else, m_Zero()))
    return Test;
  return make({Operation::Choice, Then->Type, {Test, Then, Else}});
}

Builder::Op Builder::read(const Reference &From, const Set &Where) {
  return make({Operation::Read, From.Element, {}, nullptr, {}, From, Where});
}

void Builder::spill(Value *V, Segment &Where) {
  Where.Writes.push_back({temporaryFor(N, V->getType(), Where.At.Around), V});
}

Builder::Op Builder::fromMemory(Value *V, Segment &For) {
  const Segment &Own = *Code.segmentOf(V);
  SmallVector<Place, 2> Places;
  if (auto *Phi = dyn_cast<PHINode>(V))
    if (std::optional<Reference> Home = Variables.of(*Phi))
      Places.push_back({*Home, &Own, 0});
  append_range(Places, Code.placesOf(V, For.BB));
  Set Points = For.At.Points;
  if (!Flow.View.DT.dominates(Own.BB, For.BB))
    Points = Points & Own.At.Points.along(
                          Points.axes().drop_front(Own.At.Around.size()));
  for (const Place &Each : Places)
    if (Code.lasts(Each, Points, For.At.Around, For.Position))
      return read(Each.At, Points);
  return nullptr;
}

/// Whether control goes along that edge, once it has reached Flow.above(To).
Builder::Op Builder::takes(BasicBlock *From, BasicBlock *To, Segment &For) {
  Op True = given(ConstantInt::getTrue(From->getContext()));
  Op False = given(ConstantInt::getFalse(From->getContext()));
  if (const Loop *Left = LI.getLoopFor(From); Left && !Left->contains(To))
    return runs(Left->getLoopPreheader(), Flow.above(To), For);
  auto *Branch = cast<BranchInst>(From->getTerminator());
  Op Goes = True;
  if (any_of(successors(From), [&](BasicBlock *Other) {
        return Other != To && Flow.edge(From, Other);
      })) {
    Goes = obtain(Branch->getCondition(), For);
    if (Branch->getSuccessor(1) == To)
      Goes = choice(Goes, False, True);
  }
  return choice(runs(From, Flow.above(To), For), Goes, False);
}

/// Whether BB runs, once its dominator Given has. If that is null, whether it
/// runs at one of its points.
Builder::Op Builder::runs(BasicBlock *BB, BasicBlock *Given, Segment &For) {
  Op True = given(ConstantInt::getTrue(BB->getContext()));
  if (Given ? BB == Given : Flow.blockOf(BB)->Exact)
    return True;
  Op Before = runs(Flow.above(BB), Given, For);
  if (Flow.follows(BB))
    return Before;
  Op False = given(ConstantInt::getFalse(BB->getContext())), Any = False;
  for (BasicBlock *From : predecessors(BB))
    if (Any && Flow.edge(From, BB))
      Any = choice(takes(From, BB, For), True, Any);
  return choice(Before, Any, False);
}

Builder::Op Builder::merge(PHINode &Phi, Segment &For) {
  auto Ways = Code.incoming(Phi);
  if (Ways.empty() || LI.isLoopHeader(Phi.getParent()))
    return nullptr;
  Op Result = obtain(Ways.back().first, For);
  for (auto [In, From] : drop_end(Ways))
    if (Result)
      Result =
          choice(takes(From, Phi.getParent(), For), obtain(In, For), Result);
  return Result;
}

/// Tiles drop the flags that allow other roundings, so that a result does not
/// depend on how they are cut. This keeps the one that is worth having.
Builder::Op Builder::fuse(Instruction &Sum, Segment &For) {
  bool Subtracts = Sum.getOpcode() == Instruction::FSub;
  unsigned Side = fusible(Sum.getOperand(0), Sum) ? 0 : 1;
  Instruction *Product = fusible(Sum.getOperand(Side), Sum);
  auto Signed = [&](Value *V, bool Negated) {
    Op Plain = obtain(V, For);
    return Negated ? make({Operation::Negate, Sum.getType(), {Plain}}) : Plain;
  };
  return make({Operation::Fused,
               Sum.getType(),
               {Signed(Product->getOperand(0), Subtracts && Side == 1),
                obtain(Product->getOperand(1), For),
                Signed(Sum.getOperand(1 - Side), Subtracts && Side == 0)},
               &Sum});
}

Builder::Op Builder::compute(Instruction &I, Segment &For) {
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return merge(*Phi, For);
  if (Memory.useBy(I))
    return nullptr;
  N.Loose |= hasLooseRounding(I);
  if (is_contained({Instruction::FAdd, Instruction::FSub}, I.getOpcode()) &&
      any_of(I.operands(), [&](Value *V) { return fusible(V, I); }))
    return fuse(I, For);
  Operation New{Operation::Compute, I.getType(), {}, &I};
  for (Value *Operand : drop_end(I.operands(), isa<CallInst>(I)))
    if (!New.Operands.emplace_back(obtain(Operand, For)))
      return nullptr;
  return make(std::move(New));
}

Builder::Op Builder::obtain(Value *V, Segment &For) {
  V = Code.resolve(V);
  if (Op Before = Known[For.Position].lookup(V))
    return Before;
  SaveAndRestore Deeper(Nesting, Nesting + 1);
  Segment *Own = Code.segmentOf(V);
  auto Remember = [&](Op Result) { return Known[For.Position][V] = Result; };
  if (!Own)
    return Flow.Where.contains(V) ? nullptr : Remember(given(V));
  if (Nesting > MaxNesting ||
      commonDepth(Own->At.Around, For.At.Around) < Own->At.Around.size())
    return nullptr;

  // An induction, also as a loop leaves it.
  auto &I = cast<Instruction>(*V);
  auto *Phi = dyn_cast<PHINode>(V);
  auto *Stepping = Phi && Phi->getNumIncomingValues() == 1
                       ? dyn_cast<PHINode>(Phi->getIncomingValue(0))
                       : Phi;
  if (Stepping && Code.segmentOf(Stepping) &&
      LI.isLoopHeader(Stepping->getParent())) {
    Expr Number = Flow.asNumber(*Stepping);
    const Loops &Inner = Code.segmentOf(Stepping)->At.Around;
    if (Inner.size() > Own->At.Around.size())
      Number =
          substitute(Number, Inner.back()->Index, Inner.back()->Index->Upper);
    if (isWithin(Number, For.At.Around))
      return Remember(
          make({Operation::Number, V->getType(), {}, nullptr, Number}));
  }

  if (Op Loaded = fromMemory(V, For))
    return Remember(Loaded);
  if (Own == &For)
    return Remember(compute(I, For));
  if (!Trying)
    Recomputed = 0;
  bool IsData = !I.getType()->isPointerTy() && !isa<CastInst>(I);
  if (!isCostly(I) && (Recomputed += IsData) <= MaxRecomputed) {
    SaveAndRestore Try(Trying, true);
    if (Op Again = compute(I, For))
      return Remember(Again);
  }
  if (Trying)
    return nullptr;
  spill(V, *Own);
  return Remember(fromMemory(V, For));
}

Builder::Op Builder::valueOf(const Write &W, Segment &For) {
  if (W.Stored)
    return obtain(W.Stored, For);
  if (const Use *Source = Memory.sourceOf(*W.Inst))
    return read(Source->Named, For.At.Points);
  auto *Byte = cast<ConstantInt>(cast<MemSetInst>(W.Inst)->getValue());
  Constant *Bits = ConstantInt::get(
      Byte->getContext(),
      APInt::getSplat(N.Layout->getTypeSizeInBits(W.To.Element),
                      Byte->getValue()));
  return given(ConstantExpr::getBitCast(Bits, W.To.Element));
}

/// Later code can see whatever is computed on every way to the exit. Another
/// region may come to use what nothing uses yet.
void Builder::addResults() {
  Segment &End = Code.All.back();
  auto Add = [&](Instruction &I) {
    if (I.getType()->isVoidTy())
      return;
    Reference Slot = N.temporary(I.getType(), {}, {});
    Slot.To->Is = Array::Result;
    Slot.To->Value = &I;
    End.Writes.push_back({Slot, Code.resolve(&I)});
  };
  for (BasicBlock *BB : Flow.Code.Blocks)
    if (const Block *At = Flow.blockOf(BB);
        At && At->Around.empty() && Flow.View.DT.dominates(BB, End.BB))
      for_each(*BB, Add);
  for_each(End.BB->phis(), Add);
}

/// Getting one value may add writes anywhere.
bool Builder::evaluateWrites() {
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Segment &Each : reverse(Code.All))
      for (auto &Done = Results[Each.Position];
           Done.size() < Each.Writes.size(); Changed = true) {
        const Write &W = Each.Writes[Done.size()];
        if (!W.Idle && !Conditions.contains(&Each))
          if (!(Conditions[&Each] = runs(Each.BB, nullptr, Each)))
            return false;
        if (Op Result = W.Idle ? nullptr : valueOf(W, Each); Result || W.Idle)
          Done.push_back(Result);
        else
          return false;
      }
  return true;
}

/// Sums that share a loop but little else become statements of their own, since
/// each may want the loops in another order.
void Builder::addStatements(const Segment &Each, Op When) {
  Statement Whole{Each.At.Around, Each.At.Points, Each.Position,
                  When->Is == Operation::Given && match(When->Source, m_One())
                      ? nullptr
                      : When};
  for (auto [W, Value] : zip(Each.Writes, Results[Each.Position]))
    if (!W.Idle) {
      Whole.Writes.push_back({W.To, Value});
      auto *Origin = W.Inst ? W.Inst : dyn_cast<Instruction>(W.Stored);
      if (!Whole.Place && Origin && Code.segmentOf(Origin))
        Whole.Place = Origin->getDebugLoc();
    }
  for (size_t Next = 0;
       !Whole.When && Whole.Writes.size() > 1 && Next < Whole.Writes.size();) {
    Statement Sum = Whole, Rest = Whole;
    Sum.Writes = {Whole.Writes[Next]};
    Rest.Writes.erase(Rest.Writes.begin() + Next);
    const Reference &To = Sum.Writes[0].To;
    auto Own = Sum.code(), Others = Rest.code();
    bool Accumulates =
        any_of(ArrayRef(Whole.Around).take_back(2),
               [&](auto *L) { return !To.address().mentions(L->Index); }) &&
        any_of(Own, [&](Op X) {
          return X->Is == Operation::Read && X->From.isSameAs(To);
        });
    auto Shared = count_if(Own, [&](Op X) {
      return !X->Operands.empty() && is_contained(Others, X);
    });
    if (Accumulates && Shared <= MaxShared &&
        none_of(Rest.references(), [&](const Reference *Other) {
          return mayCoincide(To, *Other, Whole.Points);
        })) {
      N.Statements.push_back(std::move(Sum));
      Whole = std::move(Rest);
    } else {
      ++Next;
    }
  }
  if (!Whole.Writes.empty())
    N.Statements.push_back(std::move(Whole));
}

std::optional<Refusal> Builder::run() {
  addResults();
  bool Complete = evaluateWrites();
  // errno ends up the same in any order, as long as every call is made.
  int Error = 0;
  for (BasicBlock *BB : Flow.Code.Blocks)
    for (Instruction &I : *BB) {
      auto *Call = dyn_cast<CallInst>(&I);
      Segment *Own = Code.segmentOf(&I);
      if (!Call || !Own || !errorOf(*Call))
        continue;
      if (Error && Error != errorOf(*Call))
        return Refusal{"ThreadLocal", "its calls may set errno differently"};
      Error = errorOf(*Call);
      if (!Known[Own->Position].lookup(Call))
        spill(Call, *Own);
    }
  if (Complete && evaluateWrites())
    for (const Segment &Each : Code.All)
      if (Op When = Conditions.lookup(&Each))
        addStatements(Each, When);
  if (N.Statements.empty() || N.Statements.size() > MaxStatements)
    return Refusal{"Budget", "its body is too large"};
  return std::nullopt;
}
} // namespace

bool isIgnored(const Instruction &I) {
  return isa<AssumeInst, NoAliasScopeDeclInst, PseudoProbeInst>(I);
}

int errorOf(const CallInst &Call) {
  if (Call.doesNotAccessMemory() || !Call.getCalledFunction() ||
      !libraryModel(Call))
    return 0;
  auto Of = [](StringRef Name) {
    return StringSwitch<int>(Name)
        .Cases({"sqrt", "sin", "cos", "tan", "asin", "acos", "acosh"}, EDOM)
        .Cases({"exp", "exp2", "expm1", "sinh", "cosh", "hypot"}, ERANGE)
        .Default(0);
  };
  StringRef Name = Call.getCalledFunction()->getName();
  return Of(Name) || Name.back() != 'f' ? Of(Name) : Of(Name.drop_back());
}

std::optional<Refusal> findStatements(Shape &Flow, const Arrays &Memory) {
  return Builder(Flow, Memory).run();
}

} // namespace heddle::nests
