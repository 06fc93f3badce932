#include "heddle/LLVM/Analysis/SunkStores.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace heddle {

namespace {
/// Follows the phi's next value back through one iteration: on each path it
/// must be what was stored last, or the phi itself if nothing was.
bool mirrors(const SunkStores &Sunk, PHINode &Phi, const Loop &L) {
  SmallSetVector<std::pair<Value *, BasicBlock *>, 16> Pending;
  Pending.insert(
      {Phi.getIncomingValueForBlock(L.getLoopLatch()), L.getLoopLatch()});
  for (size_t Next = 0; Next < Pending.size(); ++Next) {
    auto [V, BB] = Pending[Next];
    StoreInst *Last = nullptr;
    for (StoreInst *Store : Sunk.Stores)
      Last = Store->getParent() == BB ? Store : Last;
    if (Last || BB == L.getHeader()) {
      if (V != (Last ? Last->getValueOperand() : &Phi))
        return false;
      continue;
    }
    auto *Defined = dyn_cast<Instruction>(V);
    bool Here = Defined && Defined->getParent() == BB;
    if (Here && !isa<PHINode>(V))
      return false;
    for (BasicBlock *From : predecessors(BB))
      Pending.insert(
          {Here ? cast<PHINode>(V)->getIncomingValueForBlock(From) : V, From});
  }
  return true;
}
} // namespace

std::vector<SunkStores>
findSunkStores(const Scope &Where, const Footprint &Print, Dependences &Tests) {
  MapVector<Value *, SunkStores> ByAddress;
  for (Instruction *I : Where.code())
    if (auto *Store = dyn_cast<StoreInst>(I);
        Store && !Where.contains(Store->getPointerOperand()))
      ByAddress[Store->getPointerOperand()].Stores.push_back(Store);

  std::vector<SunkStores> Found;
  for (SunkStores &Sunk : make_second_range(ByAddress)) {
    auto IsOwn = [&](const Access &A) {
      return is_contained(Sunk.Stores, A.Inst);
    };
    auto Own = find_if(Print.Accesses, IsOwn);
    Type *Stored = getLoadStoreType(Sunk.Stores[0]);
    if (Own == Print.Accesses.end() || !Own->Address.isInvariant() ||
        !Stored->isSingleValueType() ||
        any_of(Sunk.Stores,
               [&](auto *S) { return getLoadStoreType(S) != Stored; }) ||
        any_of(Print.Accesses, [&](const Access &A) {
          return !IsOwn(A) && haveSameBase(*Own, A) &&
                 !Tests.neverMeet(*Own, A, Scanning::Never);
        }))
      continue;
    for (PHINode &Phi : Where.loop()->getHeader()->phis())
      if (!Sunk.Mirrors && mirrorsOf(Phi, Found).empty() &&
          mirrors(Sunk, Phi, *Where.loop()))
        Sunk.Mirrors = &Phi;
    Found.push_back(std::move(Sunk));
  }
  return Found;
}

ArrayRef<StoreInst *> mirrorsOf(const PHINode &Phi, ArrayRef<SunkStores> Sunk) {
  const auto *Found = find_if(Sunk, [&](auto &S) { return S.Mirrors == &Phi; });
  return Found == Sunk.end() ? ArrayRef<StoreInst *>() : Found->Stores;
}

} // namespace heddle
