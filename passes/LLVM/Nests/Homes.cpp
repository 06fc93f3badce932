#include "Homes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr unsigned MaxPhiChain = 12, MaxSuggestions = 6, MaxSteps = 2000;
constexpr size_t MaxWeb = 32;

bool areAlwaysEqual(const Reference &A, const Reference &B, const Set &Points) {
  if (A.To != B.To || A.Element != B.Element)
    return false;
  if (A.isSameAs(B))
    return true;
  auto IsZero = [&](Expr E) {
    return Points.least(E) == 0 && Points.most(E) == 0;
  };
  if (!A.To->Written)
    return IsZero(A.address() - B.address());
  return all_of(zip(A.Subscripts, B.Subscripts), [&](auto Both) {
    return IsZero(std::get<0>(Both) - std::get<1>(Both));
  });
}

bool isWithin(const Reference &At, const Loops &Around) {
  return nests::isWithin(At.address(), Around) &&
         all_of(At.Subscripts, [&](Expr E) {
           return isAffine(E) && nests::isWithin(E, Around);
         });
}
} // namespace

Reference temporaryFor(Nest &N, Type *T, const Loops &Around) {
  SmallVector<Expr, 3> Subscripts;
  SmallVector<std::pair<Expr, Expr>, 3> Ranges;
  for (const NestLoop *L : Around) {
    Subscripts.push_back(L->index());
    Ranges.emplace_back(L->Least, L->Most);
  }
  return N.temporary(T, Subscripts, Ranges);
}

bool Homes::holds(Value *V, const Reference &At, BasicBlock *From,
                  BasicBlock *To) {
  const Set &Points = *Flow.edge(From, To);
  auto Lasts = [&](const Segment *Since, size_t NextWrite) {
    return Code.lasts({At, Since, NextWrite}, Points,
                      Code.lastOf(From).At.Around,
                      Code.lastOf(From).Position + 1);
  };
  if (++Steps > MaxSteps)
    return false;
  for (const Place &Known : Code.placesOf(V, From))
    if (areAlwaysEqual(Known.At, At, Points) &&
        Lasts(Known.Since, Known.NextWrite))
      return true;
  auto *Phi = dyn_cast<PHINode>(V);
  const Segment *Own = Code.segmentOf(V);
  return Phi && Own && isWithin(At, Own->At.Around) && Lasts(Own, 0) &&
         isHome(*Phi, At);
}

bool Homes::isHome(PHINode &Phi, const Reference &At) {
  if (std::optional<Reference> Known = Settled.lookup(&Phi);
      Known && Known->isSameAs(At))
    return true;
  for (const auto &[Other, Home] : Assumed)
    if (Other == &Phi)
      return Home.isSameAs(At);
  if (Assumed.size() > MaxPhiChain)
    return false;
  Assumed.emplace_back(&Phi, At);
  const Loop *L = LI.getLoopFor(Phi.getParent());
  const NestLoop *Own =
      L && L->getHeader() == Phi.getParent() ? Flow.loopOf(L) : nullptr;
  bool Proved = all_of(Code.incoming(Phi), [&](auto In) {
    auto [V, From] = In;
    Reference Then =
        !Own ? At
             : At.with(Own->Index, L->contains(From) ? Own->index() + 1
                                                     : Own->Index->Lower);
    return Then.address() && holds(V, Then, From, Phi.getParent());
  });
  Assumed.pop_back();
  return Proved;
}

/// Where the values that reach the phi were last seen.
SmallVector<Reference, 4>
Homes::suggest(PHINode &Phi, SmallPtrSetImpl<const PHINode *> &Visited) const {
  SmallVector<Reference, 4> Found;
  if (std::optional<Reference> Known = Settled.lookup(&Phi))
    return {*Known};
  if (!Visited.insert(&Phi).second)
    return Found;
  for (auto [In, From] : Code.incoming(Phi)) {
    SmallVector<Reference, 4> Before;
    for (const Place &Known : Code.placesOf(In, From))
      Before.push_back(Known.At);
    if (auto *Earlier = dyn_cast<PHINode>(In); Earlier && Code.segmentOf(In))
      append_range(Before, suggest(*Earlier, Visited));
    const Loop *L = LI.getLoopFor(From);
    const NestLoop *Left =
        L && L->getLoopLatch() == From ? Flow.loopOf(L) : nullptr;
    for (Reference &At : Before) {
      if (Left)
        At = At.with(Left->Index, L->getHeader() == Phi.getParent()
                                      ? Left->index() - 1
                                      : Left->Index->Upper);
      if (Found.size() < MaxSuggestions &&
          isWithin(At, Code.segmentOf(&Phi)->At.Around) &&
          none_of(Found, [&](const Reference &R) { return R.isSameAs(At); }))
        Found.push_back(At);
    }
  }
  return Found;
}

std::optional<Reference> Homes::find(PHINode &Phi) {
  SmallPtrSet<const PHINode *, 8> Visited;
  for (const Reference &At : suggest(Phi, Visited))
    if (isHome(Phi, At))
      return At;
  return std::nullopt;
}

/// The phis of nested or consecutive loops that pass one variable along.
SmallVector<PHINode *, 4> Homes::homelessWeb(PHINode &Phi) {
  SmallSetVector<Value *, 16> Web;
  Web.insert(&Phi);
  auto IsFirstValue = [&](PHINode &Of, BasicBlock *From) {
    return LI.isLoopHeader(Of.getParent()) &&
           !LI.getLoopFor(Of.getParent())->contains(From);
  };
  for (size_t Next = 0; Next < Web.size() && Next < MaxWeb; ++Next) {
    Value *V = Web[Next];
    if (auto *Member = dyn_cast<PHINode>(V))
      for (auto [In, From] : Code.incoming(*Member))
        if (Code.segmentOf(In) &&
            (isa<PHINode>(In) || !IsFirstValue(*Member, From)))
          Web.insert(In);
    for (llvm::Use &U : V->uses())
      if (auto *User = dyn_cast<PHINode>(U.getUser());
          User && Code.segmentOf(User) &&
          (isa<PHINode>(V) || !IsFirstValue(*User, User->getIncomingBlock(U))))
        Web.insert(User);
  }
  SmallVector<PHINode *, 4> Headers{&Phi};
  for (Value *V : drop_begin(Web)) {
    auto *Member = dyn_cast<PHINode>(V);
    if (!Member || !LI.isLoopHeader(Member->getParent()) ||
        Settled.contains(Member) || Flow.asNumber(*Member) || find(*Member))
      continue;
    // Two of one loop are alive at once.
    if (any_of(Headers, [&](PHINode *Other) {
          return Other->getParent() == Member->getParent();
        }))
      return {&Phi};
    Headers.push_back(Member);
  }
  return Headers;
}

/// Scalar expansion: a variable for each iteration of the loops around.
void Homes::make(PHINode &Phi) {
  SmallVector<PHINode *, 4> Web = homelessWeb(Phi);
  Loops Around = Code.segmentOf(&Phi)->At.Around;
  for (PHINode *Member : Web) {
    const Loops &Own = Code.segmentOf(Member)->At.Around;
    Around.truncate(std::min<size_t>(commonDepth(Around, Own), Own.size() - 1));
  }
  Reference Home = temporaryFor(Flow.N, Phi.getType(), Around);
  SmallVector<std::tuple<Write *, BasicBlock *, BasicBlock *>, 8> Copies;
  for (PHINode *Member : Web) {
    Settled[Member] = Home;
    for (auto [In, From] : Code.incoming(*Member)) {
      Write &New = Code.lastOf(From).Writes.emplace_back(Home, In);
      if (isa<PHINode>(In))
        Copies.emplace_back(&New, From, Member->getParent());
    }
  }
  for (auto [Copy, From, To] : Copies) {
    Copy->Idle = true;
    Copy->Idle = holds(Copy->Stored, Home, From, To);
  }
}

std::optional<Reference> Homes::of(PHINode &Phi) {
  if (auto Known = Settled.find(&Phi); Known != Settled.end())
    return Known->second;
  bool IsHeader = LI.isLoopHeader(Phi.getParent());
  std::optional<Reference> Found = find(Phi);
  if (Found || IsHeader) {
    if (Found)
      Settled[&Phi] = Found;
    else
      make(Phi);
    return Settled[&Phi];
  }
  Settled[&Phi] = std::nullopt;
  // What leaves a loop is mostly what the loop hands from one turn to the next.
  for (auto [In, From] : Code.incoming(Phi)) {
    if (auto *Earlier = dyn_cast<PHINode>(In);
        Earlier && Code.segmentOf(In) && !LI.isLoopHeader(Earlier->getParent()))
      of(*Earlier);
    const Loop *Left = LI.getLoopFor(From);
    if (!Flow.loopOf(Left) || Left->contains(&Phi) || !Left->contains(From) ||
        !Code.segmentOf(In) || !Left->contains(cast<Instruction>(In)))
      continue;
    for (PHINode &Carried : Left->getHeader()->phis())
      if (Code.resolve(Carried.getIncomingValueForBlock(From)) == In &&
          !Flow.asNumber(Carried))
        of(Carried);
    if (!(Found = find(Phi))) {
      Found =
          temporaryFor(Flow.N, Phi.getType(), Code.segmentOf(&Phi)->At.Around);
      Code.lastOf(From).Writes.push_back({*Found, In});
    }
    return Settled[&Phi] = Found;
  }
  Found = find(Phi);
  return Settled[&Phi] = Found;
}

} // namespace heddle::nests
