#include "Segments.h"
#include "heddle/LLVM/Nests/Links.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle::nests {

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

} // namespace heddle::nests
