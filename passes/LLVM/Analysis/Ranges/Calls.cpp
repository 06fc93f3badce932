// A procedure's inputs, and the calls that it makes.
#include "Walker.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/IntrinsicInst.h"

#include <numeric>

using namespace llvm;

namespace heddle::ranges {

namespace {
/// One for each bit of an InputSet.
constexpr size_t MaxInputs = 64;
constexpr size_t MaxInputsWithCells = 32, MaxWrites = 16;
constexpr unsigned MaxFrames = 12;

/// Whether a call to something unknown leaves the program's memory alone.
bool touchesNothing(const CallBase &Call) {
  const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call);
  if (Intrinsic && (Intrinsic->isAssumeLikeIntrinsic() ||
                    is_contained({Intrinsic::stacksave, Intrinsic::stackrestore,
                                  Intrinsic::prefetch},
                                 Intrinsic->getIntrinsicID())))
    return true;
  return Call.doesNotReturn() || Call.onlyAccessesInaccessibleMemory();
}

/// Whether the comparator of a call to qsort reads its two elements and no
/// more.
bool comparesElements(const CallBase &Call, Summaries &Callees) {
  Function *Compare = comparatorOf(Call);
  const auto *Size = dyn_cast<ConstantInt>(Call.getArgOperand(2));
  if (!Compare || !Size || Callees.of(*Compare).Does.Barrier)
    return false;
  return all_of(Callees.of(*Compare).Accesses, [&](const Access &A) {
    Interval Start = (A.Address - A.Base).range();
    return !A.Writes && isa<Argument>(A.Object) && Start.Lo >= 0 &&
           (Start + A.Size.range()).Hi <= Size->getSExtValue();
  });
}

std::pair<unsigned, int64_t> positionOf(const Value *V,
                                        const DataLayout &Layout) {
  constexpr unsigned MaxSteps = 6;
  APInt Offset(64, 0);
  for (unsigned Step = 0; Step < MaxSteps; ++Step) {
    if (V->getType()->isPointerTy())
      V = V->stripAndAccumulateConstantOffsets(Layout, Offset, true);
    if (const auto *Formal = dyn_cast<Argument>(V))
      return {Formal->getArgNo(), Offset.getSExtValue()};
    if (const auto *Phi = dyn_cast<PHINode>(V)) {
      const auto *Entering = find_if(Phi->incoming_values(), [](Value *In) {
        return isa<Argument>(stripOffsets(In));
      });
      V = Entering == Phi->op_end() ? Phi->getIncomingValue(0) : *Entering;
    } else if (isa<LoadInst, CastInst, GetElementPtrInst>(V)) {
      V = cast<User>(V)->getOperand(0);
    }
  }
  return {UINT_MAX, Offset.getSExtValue()};
}
} // namespace

unsigned Walker::addInput(Input New) {
  if (P.Inputs.size() == MaxInputs) {
    M.Failed = true;
    return 0;
  }
  unsigned Index = New.First = P.Inputs.size();
  New.Order = New.CellOf
                  ? std::pair(P.Inputs[*New.CellOf].Order.first, New.Offset)
                  : positionOf(New.Source, P.F->getDataLayout());
  P.Inputs.push_back(New);
  M.introduce(P, Index);
  M.Changed = true;
  return Index;
}

Ideal Walker::valueOfInput(unsigned Index) const {
  return {P.Inputs[Index].Value, !P.Inputs[Index].Is.Inexact};
}

Ideal Walker::input(Value *Source) {
  for (auto [Index, In] : enumerate(P.Inputs))
    if (In.Source == Source && !In.CellOf)
      return valueOfInput(Index);
  return valueOfInput(addInput({Source}));
}

std::optional<unsigned> Walker::cell(Expr Address, Value *Load) {
  const Atom *Base = M.rootOf(Address);
  if (!Base || M.Roots.at(Base).Is != Root::Given ||
      symbolicWidth(Load->getType()) < 8 ||
      !isPowerOf2_32(symbolicWidth(Load->getType())))
    return std::nullopt;
  unsigned Of = M.Roots.at(Base).Input;
  std::optional<int64_t> Offset = (Address - Context.of(Base)).asConstant();
  if (!Offset || std::abs(*Offset) > INT32_MAX || !P.Inputs[Of].HasCells)
    return std::nullopt;
  for (auto [Index, In] : enumerate(P.Inputs))
    if (In.CellOf == Of && In.Offset == Offset &&
        In.Source->getType() == Load->getType())
      return In.Stays ? std::optional<unsigned>(Index) : std::nullopt;
  if (P.Inputs.size() >= MaxInputsWithCells ||
      any_of(P.Inputs[Of].Is.Writes, [&](const Write &Each) {
        return Each.mayHit(*Offset, Load->getType());
      }))
    return std::nullopt;
  return addInput({Load, Of, *Offset});
}

void Walker::forbidCells(Input &Of) {
  if (std::exchange(Of.HasCells, false))
    M.Regrouped |= any_of(P.Inputs, [&](const Input &In) {
      return In.CellOf && &P.Inputs[*In.CellOf] == &Of;
    });
}

void Walker::noteWrite(Expr Address, Write What) {
  const Atom *Base = M.rootOf(Address);
  if (M.Roots.at(Base).Is != Root::Given)
    return;
  unsigned Index = M.Roots.at(Base).Input;
  Input &Through = P.Inputs[Index];
  Expr Offset = Address - Context.of(Base);
  What.Offset = int64_t(std::clamp<Wide>(
      Wide(What.Offset) + Offset.constantTerm(), INT32_MIN, INT32_MAX));
  What.Size = Offset.asConstant() && What.Size < INT32_MAX ? What.Size : 0;
  // In an array, or with too many to list, any write may be anywhere.
  if (Through.Is.Moves || Through.Is.Writes.size() >= MaxWrites)
    What = {0, 0, nullptr};
  if (is_contained(Through.Is.Writes, What))
    return;
  Through.Is.Writes.push_back(What);
  M.Changed = true;
  for (Input &In : P.Inputs)
    if (In.CellOf == Index && What.mayHit(In.Offset, In.Source->getType()))
      M.Regrouped |= std::exchange(In.Stays, false);
}

void Walker::shareArray(Expr A, Expr B) {
  decide(A);
  decide(B);
  const Atom *X = M.rootOf(A), *Y = M.rootOf(B);
  if (!X || !Y || M.Roots.at(X).Is != Root::Given ||
      M.Roots.at(Y).Is != Root::Given)
    return;
  unsigned Kept = P.Inputs[M.Roots.at(X).Input].First;
  unsigned Merged = P.Inputs[M.Roots.at(Y).Input].First;
  if (Kept == Merged)
    return;
  if (P.Inputs[Kept].Order > P.Inputs[Merged].Order)
    std::swap(Kept, Merged);
  for (Input &In : P.Inputs) {
    In.First = In.First == Merged ? Kept : In.First;
    if (In.First == Kept)
      forbidCells(In);
  }
  M.Regrouped = true;
}

void Walker::noteUnit(Expr Address, bool WithConstant) {
  const Atom *Base = M.rootOf(Address);
  if (!Base || M.Roots.at(Base).Is != Root::Given)
    return;
  unsigned First = M.Roots.at(Base).Input;
  Expr Offset = Address - Context.of(Base);
  int64_t &Unit = P.Inputs[First].Is.Unit;
  int64_t Less = std::gcd(std::gcd(Unit, commonFactor(Offset)),
                          WithConstant ? Offset.constantTerm() : 0);
  if (count(map_range(P.Inputs, [](auto &In) { return In.First; }), First) > 1)
    M.learn(Unit, Less);
}

InputSet Walker::sourcesOf(Expr E) const {
  InputSet Found = 0;
  if (E)
    for (const Term &T : E.terms())
      for (const Atom *A : T.Factors)
        Found |= M.Sources.lookup(A);
  return Found;
}

void Walker::note(Expr E, bool Input::Use::*Role) {
  for (InputSet Left = sourcesOf(E); Left; Left &= Left - 1)
    M.learn(P.Inputs[countr_zero(Left)].Is.*Role, true);
}

void Walker::noteProducts(Expr Address) {
  for (const Term &T : Address.terms())
    for (const Atom *A : T.Factors)
      if (T.Factors.size() > 1 && P.inputFor(A))
        note(Context.of(A), &Input::Use::Multiplies);
}

void Walker::call(CallBase &Call) {
  Function *Callee = knownCallee(Call);
  if (std::optional<LibraryModel> Library =
          Callee ? std::nullopt : libraryModel(Call)) {
    M.Failed |= (Library->Comparator && !comparesElements(Call, M.Callees)) ||
                Library->Links || !Library->Strings.empty();
    for (const LibraryModel::Touch &T : Library->Touches) {
      Expr Size = T.Bytes ? Context.constant(T.Bytes) : Expr();
      // No object is so large that its size would be negative.
      bool Whole = isa<MemIntrinsic>(Call) &&
                   Call.getArgOperand(2)->getType()->isIntegerTy(64);
      for (unsigned Count : T.Counts)
        Size = Size * read(Call.getArgOperand(Count), Whole, Call);
      for (bool Writes : {false, true})
        if (Writes ? T.Writes : T.Reads)
          touch(Call, Call.getArgOperand(T.Argument), Size, Writes);
      if (T.Writes && !isa<MemTransferInst>(Call))
        forgetMemory();
    }
    if (auto *Copy = dyn_cast<MemTransferInst>(&Call))
      recordCopy(*Copy);
    return;
  }
  if (!Callee) {
    M.Failed |= !touchesNothing(Call);
    return;
  }
  for (Use &Operand : Call.args())
    if (Type *Copied = Call.getParamByValType(Operand.getOperandNo()))
      touch(Call, Operand,
            Context.constant(Call.getDataLayout().getTypeAllocSize(Copied)),
            false);
  if (!M.Callees.isRecursive(*Callee))
    return seeThrough(Call, *Callee);
  recurse(M.procedure(*Callee, &Callee->getEntryBlock()), [&](Value *Formal) {
    auto *Own = dyn_cast<Argument>(Formal);
    return Own ? Call.getArgOperand(Own->getArgNo()) : Formal;
  });
  forgetMemory();
}

void Walker::seeThrough(CallBase &Call, Function &Callee) {
  if (Now->Depth == MaxFrames) {
    M.Failed = true;
    return;
  }
  Frame &Caller = *Now;
  Frame Inner(M, Callee, place(&Call), Caller.Depth + 1);
  for (Argument &Formal : Callee.args()) {
    Value *Actual = Call.getArgOperand(Formal.getArgNo());
    if (Formal.getType()->isIntegerTy(1))
      Inner.Tests[&Formal] = testOf(Actual);
    else
      Inner.Values[&Formal] = Formal.hasByValAttr()
                                  ? Ideal{newRoot({Root::Local}), true}
                                  : valueOf(Actual);
    Inner.Contents[&Formal] = contentOf(Actual);
  }
  const Path *Before = Here;
  scope_exit Returned([&] { Aside = {}; });
  SaveAndRestore Within(Now, &Inner);
  walkFrom(&Callee.getEntryBlock());
  if (M.Failed)
    return;
  if (Inner.Returns.empty())
    return assume(Terms.any({}));
  if (!Caller.Steering.contains(&Call) && !P.Sorts) {
    Here = Before;
    return;
  }
  Value *Result = &Call;
  merge(
      Inner.Returns, Call.getType()->isVoidTy() ? ArrayRef<Value *>() : Result,
      [](Value *, const Edge &Out) {
        return Out.From->getTerminator()->getOperand(0);
      },
      Caller, nullptr);
  if (isNoAliasCall(&Call))
    Caller.Values.erase(&Call);
}

void Walker::recurse(Procedure &Callee,
                     function_ref<Value *(Value *)> ActualOf) {
  SmallVector<Ideal, 8> Actuals;
  for (size_t Index = 0; Index < Callee.Inputs.size(); ++Index) {
    const Input &In = Callee.Inputs[Index];
    if (!In.CellOf) {
      Actuals.push_back(valueOf(ActualOf(In.Source)));
      continue;
    }
    // A cell is the same for all calls only if its object is passed as it is.
    Expr Object = Actuals[*In.CellOf].Value;
    std::optional<unsigned> Own;
    if (Callee.isLive(Index) && Object.asAtom())
      Own = cell(Object + In.Offset, In.Source);
    if (Callee.isLive(Index) && !Own) {
      Callee.Inputs[Index].Stays = false;
      M.Regrouped = true;
    }
    Actuals.push_back(Own ? valueOfInput(*Own) : Ideal());
  }
  Call Made{Here->Known, &Callee, Binding()};
  for (unsigned Index = 0; Index < Actuals.size() && !M.Failed; ++Index)
    if (Callee.isLive(Index) && !M.Regrouped)
      bind(Made, Index, Actuals);
  P.Has.Calls.push_back(std::move(Made));
}

/// As much of being a power of two as unrolled loops depend on.
const Formula *Walker::meaningOfPower(const Input &Size) {
  constexpr int64_t Multiple = 64;
  Facts Cases{Terms.zero(Context.of(Size.PowerOfTwo))};
  for (int64_t Small = 1; Small < Multiple; Small *= 2)
    Cases.push_back(Terms.zero(Size.Value - Small));
  Cases.push_back(
      Terms.zero(Size.Value - fresh({1, Interval::Infinity}) * Multiple));
  return Terms.any(Cases);
}

/// What is positive only if the size is a power of two.
Expr Walker::powerOfTwo(Expr Size) {
  for (const Input &In : P.Inputs) {
    if (!In.PowerOfTwo)
      continue;
    if (Size == In.Value)
      return Context.of(In.PowerOfTwo);
    for (int64_t Parts : {2, 4})
      if (Expr Part = Quotients.lookup({In.Value.id(), Parts}),
          Signed = Truncated.lookup({In.Value.id(), Parts});
          Size == Part || Size == Signed ||
          (Parts == 2 &&
           (Size == In.Value - Part || Size == In.Value - Signed)))
        return choose({Terms.nonNegative(In.Value - Parts),
                       Terms.negative(In.Value - Parts)},
                      Context.of(In.PowerOfTwo), Context.constant(0));
  }
  return Context.constant(0);
}

void Walker::bind(Call &C, unsigned Index, ArrayRef<Ideal> Actuals) {
  Input &In = C.Callee->Inputs[Index];
  Expr Actual = Actuals[Index].Value;
  if (!In.isPointer()) {
    bool Known = Actual && !M.hasRoots(Actual);
    M.learn(In.Is.Inexact, In.Is.Inexact || (Known && !Actuals[Index].Exact));
    if (!Known)
      Actual =
          fresh(Interval::ofType(symbolicWidth(In.Source->getType()), true));
  } else if (In.First == Index) {
    M.forEachChoice(C.Given, Actual,
                    [&](const Formula *, Expr Address, const Root &From) {
                      noteUnit(Address, /*WithConstant=*/true);
                      if (From.Is == Root::Given && !Address.asAtom())
                        M.learn(In.Is.Moves, true);
                      for (Write Each : SmallVector(In.Is.Writes))
                        noteWrite(Address, Each);
                    });
    note(Actual, &Input::Use::Addresses);
  } else {
    Expr First = Actuals[In.First].Value, Distance = Actual - First;
    if (!Distance || M.hasRoots(Distance)) {
      shareArray(Actual, First);
      M.Incomplete = true;
      return;
    }
    M.learn(In.Is.Inexact,
            In.Is.Inexact || !Actuals[Index].Exact || !Actuals[In.First].Exact);
    int64_t &Unit = C.Callee->Inputs[In.First].Is.Unit;
    M.learn(Unit, std::gcd(std::gcd(Unit, commonFactor(Distance)),
                           Distance.constantTerm()));
    noteUnit(First + fresh() * Unit, /*WithConstant=*/false);
    Actual = divideExactly(Distance, Unit);
  }
  C.Actuals[In.Symbol] = Actual;
  if (In.PowerOfTwo)
    C.Actuals[In.PowerOfTwo] = powerOfTwo(Actual);

  std::optional<unsigned> Same = P.inputFor(Actual.asAtom());
  M.learn(In.Is.Varies,
          In.Is.Varies ||
              (!In.CellOf && (!Same || P.Inputs[*Same].Source != In.Source)));
  M.learn(In.Is.Halved, In.Is.Halved || Actual.anyAtom([&](const Atom &A) {
    return M.Quotients.contains(&A);
  }));
  if (Actual && !In.isPointer())
    for (const Term &T : Actual.terms())
      if (T.Factors.size() == 1 && M.Quotients.contains(T.Factors[0]) &&
          T.Coefficient < -1)
        M.learn(In.Is.Modulus, std::max(In.Is.Modulus, -T.Coefficient));
  if (Actual && !In.Is.Steps && !In.isPointer() && Actual.constantTerm() != 0 &&
      P.inputFor((Actual - Actual.constantTerm()).asAtom()))
    M.learn(In.Is.Steps, Actual.constantTerm() > 0 ? 1 : -1);
  if (C.Callee->isNumber(Index))
    for (auto Role : {&Input::Use::Compared, &Input::Use::ComparedWithVariable,
                      &Input::Use::Addresses, &Input::Use::Multiplies})
      if (In.Is.*Role)
        note(Actual, Role);
}

} // namespace heddle::ranges
