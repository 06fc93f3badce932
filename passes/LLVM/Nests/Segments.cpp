#include "Segments.h"
#include "heddle/LLVM/Nests/Links.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr unsigned MaxPhiChain = 12, MaxSuggestions = 6, MaxSteps = 2000;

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

bool mayCoincide(const Reference &A, const Reference &B, const Set &Points) {
  if (A.To != B.To)
    return false;
  for (auto [X, Y] : zip(A.Subscripts, B.Subscripts))
    if ((X - Y).asConstant().value_or(0) != 0)
      return false;
  Set Both = Points;
  for (auto [X, Y] : zip(A.Subscripts, B.Subscripts))
    Both = Both.whereZero(X - Y);
  return !Both.isEmpty();
}

Segment &Segments::begin(BasicBlock *BB, const Block &At) {
  return *(Lasts[BB] = &All.emplace_back(BB, At, All.size()));
}

const Write *Segments::lastWriteTo(const Reference &At,
                                   const Segment &Within) const {
  for (const Write &Earlier : reverse(Within.Writes))
    if (mayCoincide(At, Earlier.To, Within.At.Points))
      return &Earlier;
  return nullptr;
}

void Segments::cut(BasicBlock *BB) {
  const Block &At = *Flow.blockOf(BB);
  Segment *Open = &begin(BB, At);
  for (Instruction &I : *BB) {
    const Use *Own = Memory.useBy(I);
    if (isa<MemIntrinsic>(I)) {
      begin(BB, Own->At).Writes.push_back({Own->Named, nullptr, &I});
      Open = &begin(BB, At);
    } else if (auto *Store = dyn_cast<StoreInst>(&I)) {
      erase_if(Open->Writes,
               [&](const Write &Dead) { return Dead.To.isSameAs(Own->Named); });
      Open->Writes.push_back(
          {Own->Named, resolve(Store->getValueOperand()), &I});
    } else if (const Write *Source =
                   Own ? lastWriteTo(Own->Named, *Open) : nullptr) {
      if (Source->To.isSameAs(Own->Named))
        Forwarded[&I] = Source->Stored;
      else
        Open = &begin(BB, At);
    }
    Owners[&I] = Open;
  }
}

Segments::Segments(Shape &Flow, const Arrays &Memory)
    : Flow(Flow), Memory(Memory) {
  begin(Flow.Code.Entry, *Flow.blockOf(Flow.Code.Entry));
  for (BasicBlock *BB : Flow.Code.Blocks)
    if (Flow.blockOf(BB))
      cut(BB);
  Segment &End = begin(Flow.Code.Exit, *Flow.blockOf(Flow.Code.Exit));
  for (PHINode &Phi : Flow.Code.Exit->phis())
    Owners[&Phi] = &End;
}

SmallVector<std::pair<Value *, BasicBlock *>, 2>
Segments::incoming(PHINode &Phi) const {
  SmallVector<std::pair<Value *, BasicBlock *>, 2> Live;
  for (auto [V, From] : zip(Phi.incoming_values(), Phi.blocks()))
    if (Flow.edge(From, Phi.getParent()))
      Live.emplace_back(resolve(V), From);
  return Live;
}

SmallVector<Place, 2> Segments::placesOf(Value *V, const BasicBlock *BB) const {
  SmallVector<Place, 2> Found;
  const Segment *Own = segmentOf(V);
  if (auto *Load = dyn_cast<LoadInst>(V); Load && Own)
    if (const Use *From = Memory.useBy(*Load))
      Found.push_back({From->Named, Own, 0});
  const Loops &Around = Flow.blockOf(BB)->Around;
  for (const Segment &Each : All)
    for (auto [Index, W] : enumerate(Each.Writes))
      if (W.Stored == V && !W.Idle && W.To.To->Is != Array::Result &&
          commonDepth(Each.At.Around, Around) == Each.At.Around.size() &&
          ((Own && Own->BB == Each.BB) || Flow.View.DT.dominates(Each.BB, BB)))
        Found.push_back({W.To, &Each, Index + 1});
  return Found;
}

bool Segments::lasts(const Place &Where, const Set &Points, const Loops &Around,
                     unsigned Position) const {
  const Loops &Shared = Where.Since->At.Around;
  // What the segment itself writes is not there yet when it reads.
  if (Position <= Where.Since->Position)
    return Position == Where.Since->Position && Where.NextWrite == 0;
  if (!Where.At.To->Written)
    return true;
  for (const Segment &Each : drop_begin(All, Where.Since->Position)) {
    unsigned Common = commonDepth(Each.At.Around, Around);
    bool Precedes = Each.Position < Position;
    if (!Precedes && Common <= Shared.size())
      break;
    for (const Write &W :
         drop_begin(Each.Writes, &Each == Where.Since ? Where.NextWrite : 0))
      if (W.To.To == Where.At.To && !W.Idle &&
          !inOrder(
               Flow.N.Space,
               meetings(Flow.N.Space, Points, Where.At, Each.At.Points, W.To),
               Earlier::Second, Shared.size(), Common, Precedes)
               .isEmpty())
        return false;
  }
  return true;
}

bool Segments::holds(Value *V, const Reference &At, BasicBlock *From,
                     BasicBlock *To) {
  const Set &Points = *Flow.edge(From, To);
  auto Lasts = [&](const Segment *Since, size_t NextWrite) {
    return lasts({At, Since, NextWrite}, Points, lastOf(From).At.Around,
                 lastOf(From).Position + 1);
  };
  if (++Steps > MaxSteps)
    return false;
  for (const Place &Known : placesOf(V, From))
    if (areAlwaysEqual(Known.At, At, Points) &&
        Lasts(Known.Since, Known.NextWrite))
      return true;
  auto *Phi = dyn_cast<PHINode>(V);
  const Segment *Own = segmentOf(V);
  return Phi && Own && isWithin(At, Own->At.Around) && Lasts(Own, 0) &&
         isHome(*Phi, At);
}

bool Segments::isHome(PHINode &Phi, const Reference &At) {
  if (auto Settled = Homes.find(&Phi); Settled != Homes.end() &&
                                       Settled->second &&
                                       Settled->second->isSameAs(At))
    return true;
  for (const auto &[Other, Home] : Assumed)
    if (Other == &Phi)
      return Home.isSameAs(At);
  if (Assumed.size() > MaxPhiChain)
    return false;
  Assumed.emplace_back(&Phi, At);
  const Loop *L = Flow.View.LI.getLoopFor(Phi.getParent());
  const NestLoop *Own =
      L && L->getHeader() == Phi.getParent() ? Flow.loopOf(L) : nullptr;
  bool Proved = all_of(incoming(Phi), [&](auto In) {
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
Segments::suggestHomes(PHINode &Phi,
                       SmallPtrSetImpl<const PHINode *> &Visited) const {
  SmallVector<Reference, 4> Found;
  if (std::optional<Reference> Settled = Homes.lookup(&Phi))
    return {*Settled};
  if (!Visited.insert(&Phi).second)
    return Found;
  for (auto [In, From] : incoming(Phi)) {
    SmallVector<Reference, 4> Before;
    for (const Place &Known : placesOf(In, From))
      Before.push_back(Known.At);
    if (auto *Earlier = dyn_cast<PHINode>(In); Earlier && segmentOf(In))
      append_range(Before, suggestHomes(*Earlier, Visited));
    const Loop *L = Flow.View.LI.getLoopFor(From);
    const NestLoop *Left =
        L && L->getLoopLatch() == From ? Flow.loopOf(L) : nullptr;
    for (Reference &At : Before) {
      if (Left)
        At = At.with(Left->Index, L->getHeader() == Phi.getParent()
                                      ? Left->index() - 1
                                      : Left->Index->Upper);
      if (Found.size() < MaxSuggestions &&
          isWithin(At, segmentOf(&Phi)->At.Around) &&
          none_of(Found, [&](const Reference &R) { return R.isSameAs(At); }))
        Found.push_back(At);
    }
  }
  return Found;
}

std::optional<Reference> Segments::findHome(PHINode &Phi) {
  SmallPtrSet<const PHINode *, 8> Visited;
  for (const Reference &At : suggestHomes(Phi, Visited))
    if (isHome(Phi, At))
      return At;
  return std::nullopt;
}

} // namespace heddle::nests
