#include "Model.h"
#include "Walker.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle::ranges {

namespace {
constexpr unsigned MaxPasses = 32;
constexpr size_t MaxProcedures = 24;
} // namespace

bool Write::mayHit(int64_t Cell, const Type *Holding) const {
  if (Size == 0)
    return (!Of || Of == Holding) && Offset <= std::max<int64_t>(Cell, 0);
  return Offset < Cell + symbolicWidth(Holding) / 8 && Cell < Offset + Size;
}

bool Procedure::isLive(unsigned Index) const {
  std::optional<unsigned> Base = Inputs[Index].CellOf;
  return !Base ||
         (Inputs[Index].Stays && Inputs[*Base].HasCells && isLive(*Base));
}

std::optional<unsigned> Procedure::inputFor(const Atom *Symbol) const {
  for (auto [Index, In] : enumerate(Inputs))
    if (In.Symbol == Symbol)
      return Index;
  return std::nullopt;
}

Expr Procedure::inputPart(Expr E) const {
  if (!E)
    return E;
  SmallVector<Term, 4> Kept;
  for (const Term &T : E.terms())
    if (T.Factors.size() == 1)
      if (std::optional<unsigned> Index = inputFor(T.Factors[0]);
          Index && isNumber(*Index))
        Kept.push_back(T);
  return E.context().polynomial(Kept);
}

Model::Model(Function &F, const Loop *Within, Summaries &Callees, bool Strict)
    : Callees(Callees), Strict(Strict) {
  procedure(F, Within ? Within->getHeader() : &F.getEntryBlock()).Within =
      Within;
}

Procedure &Model::procedure(Function &F, BasicBlock *Start) {
  for (Procedure &P : Procedures)
    if (P.Start == Start && !P.Within)
      return P;
  Procedure &New = Procedures.emplace_back();
  New.F = &F;
  New.Start = Start;
  New.Has.Entry = Terms.open();
  Failed |= Procedures.size() > MaxProcedures;
  return New;
}

const Atom *Model::symbol(Interval Range) {
  return Context.variable(Clock++, Range);
}

bool Model::hasRoots(Expr E) const {
  return E.anyAtom([&](const Atom &A) { return Roots.contains(&A); });
}

const Atom *Model::rootOf(Expr Address) const {
  const Atom *Found = nullptr;
  if (Address)
    for (const Term &T : Address.terms())
      for (const Atom *A : T.Factors)
        if (Roots.contains(A)) {
          if (Found || T.Coefficient != 1 || T.Factors.size() != 1)
            return nullptr;
          Found = A;
        }
  return Found;
}

void Model::forEachChoice(
    const Formula *Given, Expr Address,
    function_ref<void(const Formula *, Expr, const Root &)> Visit) {
  const Atom *Base = rootOf(Address);
  if (!Base || ++Steps > MaxSteps) {
    Failed = true;
    return;
  }
  Root From = Roots.at(Base);
  if (From.Is != Root::Either)
    return Visit(Given, Address, From);
  for (auto [When, Chosen] : From.Choices)
    forEachChoice(Terms.all({Given, When}), Address - Context.of(Base) + Chosen,
                  Visit);
}

const DenseSet<const Value *> &Model::steering(Function &F) {
  auto [Known, New] = Steering.try_emplace(&F);
  SmallVector<const Value *> Pending;
  if (New)
    for (const Instruction &I : instructions(F)) {
      if (const Value *Pointer = getLoadStorePointerOperand(&I))
        Pending.push_back(Pointer);
      else if (I.isTerminator() || isa<MemIntrinsic>(I) ||
               (isa<CallBase>(I) && !isa<IntrinsicInst>(I)))
        append_range(Pending, I.operand_values());
    }
  while (!Pending.empty()) {
    const auto *I = dyn_cast<Instruction>(Pending.pop_back_val());
    if (I && symbolicWidth(I->getType()) && Known->second.insert(I).second)
      append_range(Pending, I->operand_values());
  }
  return Known->second;
}

/// Gives the input its symbol, after that of the first pointer into its array.
void Model::introduce(Procedure &P, unsigned Index) {
  Input &In = P.Inputs[Index];
  Interval Range;
  if (!In.isPointer() && !In.Is.Inexact &&
      (In.CellOf || isa<Argument>(In.Source)))
    Range = Interval::ofType(symbolicWidth(In.Source->getType()), true);
  In.Symbol = Context.variable(0, Range);
  In.Value = Context.of(In.Symbol);
  In.PowerOfTwo =
      Strict && !In.isPointer() ? Context.variable(0, {0, 1}) : nullptr;
  if (In.First != Index)
    In.Value = P.Inputs[In.First].Value + In.Value * P.Inputs[In.First].Is.Unit;
  if (In.isPointer() && In.First == Index)
    Roots[In.Symbol] = {Root::Given, Index};
  else
    Sources[In.Symbol] = InputSet(1) << Index;
  HasWideUnknowns |= P.isLive(Index) && In.Source->getType()->isIntegerTy(64);
}

void Model::beginPass() {
  Roots.clear();
  Sources.clear();
  Quotients.clear();
  Obligations.clear();
  Changed = Incomplete = Cancels = MakesPointers = HasWideUnknowns = false;
  for (Procedure &P : Procedures) {
    // What was learnt of pointers that seemed unrelated may be too gloomy.
    if (Regrouped)
      P.Deciders.clear();
    if (Regrouped || Redecided) {
      P.Motions.clear();
      for (Input &In : P.Inputs)
        In.Is = {};
    }
    P.Has = Procedure::Findings();
    P.Assumes = {};
    P.Has.Entry = Terms.open();
    for (bool Firsts : {true, false})
      for (unsigned Index = 0; Index < P.Inputs.size(); ++Index)
        if ((P.Inputs[Index].First == Index) == Firsts)
          introduce(P, Index);
  }
  Regrouped = Redecided = false;
}

bool Model::build() {
  for (unsigned Pass = 0; Pass < MaxPasses && !Failed; ++Pass) {
    beginPass();
    for (size_t Next = 0; Next < Procedures.size() && !Failed; ++Next) {
      Procedure &P = Procedures[Next];
      for (unsigned Outcomes = 0, Count = 1 << P.Deciders.size();
           Outcomes < Count; ++Outcomes)
        Walker(*this, P, Outcomes).walk();
    }
    // An unknown integer may be the distance to another object.
    if (!Changed && !Regrouped && !Redecided)
      return !Failed && !Incomplete && !(MakesPointers && HasWideUnknowns);
  }
  return false;
}

} // namespace heddle::ranges
