#include "Arrays.h"
#include "llvm/IR/IntrinsicInst.h"
#include <numeric>

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr size_t MaxUses = 400, MaxTables = 2;

bool isPointerLoad(const Atom &A) { return A.Is == Atom::Load && A.Bits == 64; }

/// The first atom of that kind that the address has once.
const Atom *addend(Expr Address, function_ref<bool(const Atom &)> Is) {
  for (const Term &T : Address.terms())
    if (T.Coefficient == 1 && T.Factors.size() == 1 && Is(*T.Factors[0]))
      return T.Factors[0];
  return nullptr;
}

/// Whether tiles can compute it, and bounds can be found for it.
bool isFormula(Expr Offset, const Loops &Around) {
  return isWithin(Offset, Around) && !Offset.anyAtom([](const Atom &A) {
    bool Divides = A.Is == Atom::Div || A.Is == Atom::Mod;
    return A.Innermost &&
           (A.Is == Atom::Load ||
            (Divides && A.Operands[1].asConstant().value_or(0) <= 0));
  });
}

Refusal irregular(const Use &U) {
  return {"Subscript", describe(asAccess(U, stripOffsets(U.Pointer))) +
                           " is not linear in the loops' indices"};
}
} // namespace

int64_t Use::bytes() const {
  return int64_t(Inst->getDataLayout().getTypeStoreSize(Named.Element));
}

bool Use::hasSameRoot(const Use &Other) const {
  return Offsets.size() == Other.Offsets.size() && Root == Other.Root &&
         (Root || Turning->Buffers == Other.Turning->Buffers);
}

Access asAccess(const Use &U, Value *Object) {
  Access A;
  A.Inst = A.Site = U.Inst;
  A.Object = Object;
  A.Writes = U.Writes;
  return A;
}

/// Any way to take the sum apart would be right, but a wrong guess at which
/// term is the pointer makes a guard that fails.
bool Arrays::parse(Expr Address, Use &Result) const {
  const Atom *Base = addend(Address, [&](const Atom &A) {
    return Flow.rotationOf(&A) ||
           (A.Is == Atom::Value && A.Source->getType()->isPointerTy());
  });
  Base = Base ? Base : addend(Address, [](const Atom &A) {
    return isPointerLoad(A) && A.Innermost;
  });
  Base = Base ? Base : addend(Address, isPointerLoad);
  if (!Base)
    return false;
  if (!Base->Innermost)
    Result.Root = Flow.Context.of(Base);
  else if (!(Result.Turning = Flow.rotationOf(Base)) &&
           !parse(Base->Operands[0], Result))
    return false;
  Result.Offsets.push_back(Address - Flow.Context.of(Base));
  return isFormula(Result.Offsets.back(), Result.At.Around) &&
         Result.Offsets.size() <= MaxTables + 1 &&
         (!Result.Turning || isWithin(Result.Turning->Slot, Result.At.Around));
}

Use *Arrays::add(Instruction &I, Value *Pointer, bool IsSource) {
  Use New{&I, Pointer, *Flow.blockOf(I.getParent())};
  if (!Flow.describe(Pointer, New.At, [&](Expr E) { return parse(E, New); }))
    return nullptr;
  New.Writes = !IsSource && !isa<LoadInst>(I);
  if (isa<LoadInst, StoreInst>(I)) {
    New.Named.Element = getLoadStoreType(&I);
    New.Named.Alignment = getLoadStoreAlignment(&I);
  }
  return ByInstruction[{&I, IsSource}] = &Uses.emplace_back(std::move(New));
}

/// Makes loops over the rows and elements that the other uses have.
bool Arrays::addBulk(MemIntrinsic &Call) {
  SmallVector<Use *, 2> Own{add(Call, Call.getRawDest(), false)};
  if (auto *Copy = dyn_cast<MemCpyInst>(&Call))
    Own.push_back(add(Call, Copy->getRawSource(), true));
  else if (!isa<ConstantInt>(cast<MemSetInst>(Call).getValue()))
    return false;
  if (is_contained(Own, nullptr))
    return false;
  Type *Element = nullptr;
  SmallVector<Expr, 4> Strides;
  for (const Use &Other : Uses)
    if (Other.Named.Element && isa<LoadInst, StoreInst>(Other.Inst) &&
        any_of(Own, [&](Use *U) { return U->hasSameRoot(Other); })) {
      Element = Element ? Element : Other.Named.Element;
      collectStrides(Other.Offsets.back(), Flow, Strides);
    }
  if (!Element || Element->isPointerTy() ||
      N.Layout->getTypeSizeInBits(Element) !=
          N.Layout->getTypeAllocSizeInBits(Element))
    return false;

  Block At = Own[0]->At;
  Expr Size =
      Flow.Context.constant(int64_t(N.Layout->getTypeAllocSize(Element)));
  Expr Left = Flow.describe(Call.getLength(), At, [](Expr) { return true; });
  Expr Offset = Flow.Context.constant(0);
  auto Step = [&](Expr Stride, bool MayBeOne) {
    auto [Count, Rest] = Left.divide(Stride);
    if (Rest.asConstant() != 0 || (!MayBeOne && Count.asConstant() == 1) ||
        !Flow.extend(At, Count))
      return false;
    Offset = Offset + At.Around.back()->index() * Stride;
    Left = Stride;
    return true;
  };
  for (Expr Stride : Strides)
    if (Flow.guess(Stride) > 4 * Flow.guess(Size))
      Step(Stride, false);
  if (!Step(Size, true))
    return false;
  for (Use *U : Own) {
    U->At = At;
    U->Offsets.back() = U->Offsets.back() + Offset;
    U->Named.Element = Element;
  }
  return true;
}

std::optional<Refusal> Arrays::addSteering() {
  for (size_t Next = 0; Next < Flow.Steering.size(); ++Next) {
    auto *Load = cast<LoadInst>(const_cast<Instruction *>(Flow.Steering[Next]));
    Use *Known = ByInstruction.lookup({Load, false});
    Expr Surprise = Flow.Values.surprise(*Load);
    Flow.Steering.insert_range(Flow.Values.takeSteering());
    // One that never runs may still have shaped a bound.
    if (!Known || !Surprise.isInvariant() || !N.require(isZero(Surprise)))
      return Refusal{"Subscript",
                     "a bound or an address depends on the data read" +
                         placeOf(*Load)};
    Known->Steers = true;
  }
  return std::nullopt;
}

/// A row that is the same throughout the nest is still a row of its table.
void Arrays::adoptRows() {
  for (size_t Round = 0; Round < MaxTables; ++Round)
    for (Use &U : Uses) {
      const Atom *Row = U.Root.asAtom();
      auto *Earlier =
          Row ? dyn_cast_if_present<LoadInst>(Row->Source) : nullptr;
      if (!Row || (!Earlier && !isPointerLoad(*Row)))
        continue;
      Expr Guard = N.Guard;
      Use Whole{U.Inst, U.Pointer, U.At};
      auto Parses = [&](Expr E) { return parse(E, Whole); };
      Expr Address =
          Earlier ? Flow.describe(Earlier->getPointerOperand(), U.At, Parses)
          : Parses(Row->Operands[0]) ? Row->Operands[0]
                                     : Expr();
      append_range(Whole.Offsets, U.Offsets);
      if (Address &&
          any_of(Uses, [&](Use &Other) { return Whole.hasSameRoot(Other); }) &&
          N.require(isZero(loadOf(Address, 64, true) - U.Root))) {
        U.Root = Whole.Root;
        U.Offsets = Whole.Offsets;
      } else {
        N.Guard = Guard;
      }
    }
}

/// Finds the rows and the bytes that the uses cover.
bool Arrays::measure(Group &G) {
  auto Cover = [&](Expr &Least, Expr &Most, const Use &U, Expr E,
                   int64_t Size) {
    auto [Low, High] = Flow.boundsOf(E, U.At);
    Least = &U == G.Uses[0] ? Low : minOf(Least, Low);
    Most = &U == G.Uses[0] ? High + Size : maxOf(Most, High + Size);
    return Least && Most;
  };
  for (size_t Level = 0; Level + 1 < G.Uses[0]->Offsets.size(); ++Level) {
    int64_t Start = G.Uses[0]->Offsets[Level].constantTerm(), Step = 0;
    for (const Use *U : G.Uses)
      for (const Term &T : (U->Offsets[Level] - Start).terms())
        Step = std::gcd(Step, T.Coefficient);
    Step = Step ? Step : 8;
    Group::Table &Rows = G.Tables.emplace_back(Start % Step, Step);
    for (const Use *U : G.Uses)
      if (!Cover(Rows.First, Rows.Last, *U,
                 floorDiv(U->Offsets[Level] - Rows.Start,
                          Flow.Context.constant(Step)),
                 0))
        return false;
  }
  return all_of(G.Uses, [&](const Use *U) {
    return Cover(G.Begin, G.End, *U, U->Offsets.back(), U->bytes());
  });
}

/// The fields of a structure have one root, but are arrays of their own.
bool Arrays::formGroups() {
  for (Use &U : Uses) {
    Group Own{{&U}};
    if (!measure(Own))
      return false;
    for (size_t Next = 0; Next < Groups.size();) {
      const Group &Other = Groups[Next];
      bool IsApart = Own.Tables.empty() && U.Root &&
                     (alwaysHolds(Own.Begin - Other.End) ||
                      alwaysHolds(Other.Begin - Own.End));
      // So are its tables.
      if (!Own.Tables.empty() && U.hasSameRoot(*Other.Uses[0]))
        IsApart = (U.Offsets[0] - Other.Uses[0]->Offsets[0]).asConstant() &&
                  U.Offsets[0].isInvariant() && U.Offsets.size() > 2 &&
                  U.Offsets[0] != Other.Uses[0]->Offsets[0];
      if (!U.hasSameRoot(*Other.Uses[0]) || IsApart) {
        ++Next;
        continue;
      }
      Own.Uses.insert(Own.Uses.begin(), Other.Uses.begin(), Other.Uses.end());
      Own.Begin = minOf(Own.Begin, Other.Begin);
      Own.End = maxOf(Own.End, Other.End);
      if (!Own.Begin || !Own.End)
        return false;
      Groups.erase(Groups.begin() + Next);
      Next = 0;
    }
    Groups.push_back(std::move(Own));
  }
  return all_of(Groups, [&](Group &G) {
    if (G.Tables.empty())
      return true;
    G.Tables.clear();
    return measure(G);
  });
}

std::optional<Refusal> Arrays::find(Dependences &Tests, Summaries &Callees) {
  SmallVector<MemIntrinsic *, 2> Bulks;
  for (BasicBlock *BB : Flow.Code.Blocks)
    for (Instruction &I : *BB) {
      Value *Pointer = getLoadStorePointerOperand(&I);
      if (!Flow.blockOf(BB))
        break;
      if (auto *Call = dyn_cast<MemIntrinsic>(&I))
        Bulks.push_back(Call);
      else if (!Pointer || add(I, Pointer, false))
        continue;
      else if (auto *Load = dyn_cast<LoadInst>(&I))
        Lookups.push_back(Load);
      else
        return irregular({&I, Pointer, {}, /*Writes=*/true});
    }
  for (MemIntrinsic *Call : Bulks)
    if (!addBulk(*Call))
      return irregular({Call, Call->getRawDest(), {}, /*Writes=*/true});
  if (Uses.size() > MaxUses)
    return Refusal{"Budget", "it has too many accesses"};
  adoptRows();
  if (std::optional<Refusal> Why = addSteering())
    return Why;
  if (!formGroups())
    return Refusal{"Subscript", "the extent of an array is not known"};

  for (Group &G : Groups) {
    Array &Own = N.Arrays.emplace_back();
    Own.Written = any_of(G.Uses, [](Use *U) { return U->Writes; });
    for (Use *U : G.Uses) {
      if (U->Steers && Own.Written)
        return Refusal{"Subscript", "it may overwrite the bound or the address "
                                    "that it reads" +
                                        placeOf(*U->Inst)};
      Reference &Named = U->Named;
      Named.To = &Own;
      Named.Base = U->Root ? U->Root : U->Turning->pointer();
      for (Expr Offset : drop_end(U->Offsets))
        Named.Base = loadOf(Named.Base + Offset, 64, true);
      Named.Offset = U->Offsets.back();
      if (!Named.address())
        return irregular(*U);
    }
    if (Own.Written && !findSubscripts(G, Flow))
      return irregular(**find_if(G.Uses, [](Use *U) { return U->Writes; }));
  }
  return keepApart(Groups, Lookups, Flow, Tests, Callees);
}

} // namespace heddle::nests
