// An iteration's claims are computed before it starts, so they may name only
// the counter, the phis of the loop's header, and what those lead to in memory
// that the loop leaves alone.
#include "StageMemory.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle {

namespace {
/// Fields of one node make one claim.
constexpr int64_t NearBytes = 256;

/// Unlike two arrays that swap places, it keeps coming to new memory.
bool walks(PHINode &Phi, const Scope &Where) {
  return any_of(Where.origins(&Phi), [&](const Value *V) {
    return Where.contains(V) && isa<LoadInst, CallBase>(V);
  });
}
} // namespace

Claimer::Claimer(const LoopSteps &Loop) : Loop(Loop) {
  Inputs[Loop.Values.counter(*Loop.Where.loop())] = nullptr;
  for (PHINode &Phi : Loop.Where.loop()->getHeader()->phis())
    if (const Atom *Own = Loop.Values.signedValue(&Phi).asAtom();
        Own && Own->Is == Atom::Variable && Phi.getType()->isPointerTy() &&
        Own->Rank == Loop.Where.View.rank(&Phi) && walks(Phi, Loop.Where))
      Inputs[Own] = &Phi;
  Loop.Values.takeSteering();
}

std::pair<Expr, Expr> Claimer::rangeOf(const Access &A) {
  auto [Known, New] = Ranges.try_emplace(&A);
  if (!New || Loop.Tests.isOverBudget())
    return Known->second;
  const Atom *Kept = nullptr;
  forEachAtom({A.Address, A.Size}, [&](const Atom &Part) {
    if (Inputs.contains(&Part) && (!Kept || Part.Rank > Kept->Rank))
      Kept = &Part;
  });
  if (!Kept) {
    if (Hull Whole = Loop.Tests.hull(A, Scanning::Never))
      Known->second = {assuming(Whole.Valid, Whole.Begin), Whole.End};
    return Known->second;
  }
  Bounds Range(Loop.Callees.context(), A.Facts, Scanning::Never, Kept);
  Expr Begin = Range.lower(A.Address), End = Range.upper(A.Address + A.Size);
  Begin = assuming(Range.assumptions(), Begin);
  // Where the access does not happen, its pointers may lead nowhere.
  for (Expr Fact : A.Facts)
    if (Fact.innermost() == Kept && Begin.has(ExprNode::Loads)) {
      Begin = selectOf(Fact, Begin, Fact * 0);
      End = selectOf(Fact, End, Fact * 0);
    }
  auto IsStrange = [&](const Atom &Part) {
    return Part.Is == Atom::Variable && !Inputs.contains(&Part);
  };
  if (Begin && End && !Begin.anyAtom(IsStrange) && !End.anyAtom(IsStrange))
    Known->second = {Begin, End};
  return Known->second;
}

bool Claimer::couldSeparate(const Relation &R) {
  if (isDeallocation(*R.A->Site) || isDeallocation(*R.B->Site))
    return false;
  Expr A = rangeOf(*R.A).first, B = rangeOf(*R.B).first;
  if (!A || !B || (A.isInvariant() && B.isInvariant()))
    return false;
  // Within one array, a formula that found no distance means that they meet.
  auto IsIrregular = [](Expr E) {
    return E.anyAtom([](const Atom &Part) {
      return Part.Innermost && (Part.Is == Atom::Load ||
                                (Part.Is == Atom::Variable && !Part.IsCounter));
    });
  };
  return !haveSameBase(*R.A, *R.B) || (IsIrregular(A) && IsIrregular(B));
}

bool Claimer::areApartWithinIteration(const Relation &R) {
  auto [BeginA, EndA] = rangeOf(*R.A);
  auto [BeginB, EndB] = rangeOf(*R.B);
  return alwaysHolds(BeginB - EndA) || alwaysHolds(BeginA - EndB);
}

bool Claimer::settle(ArrayRef<const Relation *> Pairs, StagePlan &Plan,
                     Conditions &Needs) {
  auto IsNear = [](Expr A, Expr B) {
    std::optional<int64_t> Distance = (A - B).asConstant();
    return Distance && std::abs(*Distance) <= NearBytes;
  };
  auto NumberOf = [&](const Access &A) -> size_t {
    auto [Begin, End] = rangeOf(A);
    Needs.Relied.insert_range(A.Steering);
    for (auto [Number, Old] : enumerate(Plan.Claims))
      if (IsNear(Old.Begin, Begin) && IsNear(Old.End, End)) {
        Old.Begin = minOf(Old.Begin, Begin);
        Old.End = maxOf(Old.End, End);
        return Number;
      }
    Plan.Claims.push_back({Begin, End});
    return Plan.Claims.size() - 1;
  };
  for (const Relation *R : Pairs) {
    size_t A = NumberOf(*R->A), B = NumberOf(*R->B);
    if (Plan.Claims.size() > HEDDLE_MAX_CLAIMS)
      return false;
    Plan.Claims[A].Rivals |= 1U << B;
    Plan.Claims[B].Rivals |= 1U << A;
  }
  for (const StageClaim &Claim : Plan.Claims)
    for (Expr Limit : {Claim.Begin, Claim.End})
      if (!Limit || Limit.anyAtom([&](const Atom &Part) {
            if (Part.Is != Atom::Variable)
              return false;
            PHINode *Phi = Plan.ClaimInputs[&Part] = Inputs.lookup(&Part);
            return Phi && Plan.ownerOf(Phi) != Ahead;
          }))
        return false;
  return true;
}

} // namespace heddle
