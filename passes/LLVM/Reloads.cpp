#include "heddle/LLVM/Reloads.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxWeb = 64;
/// Instructions passed in one function.
constexpr size_t MaxWork = 400000;

/// Whether nothing writes to the place between Source and the end of Last.
bool staysCurrent(const Instruction &Source, const BasicBlock *Last,
                  const MemoryLocation &Place, AAResults &AA, size_t &Work) {
  SmallSetVector<const BasicBlock *, 16> Blocks;
  Blocks.insert(Last);
  for (size_t Next = 0; Next < Blocks.size(); ++Next) {
    for (const Instruction &I : reverse(*Blocks[Next])) {
      if (&I == &Source)
        break;
      if (++Work > MaxWork ||
          (I.mayWriteToMemory() && isModSet(AA.getModRefInfo(&I, Place))))
        return false;
    }
    if (Blocks[Next] != Source.getParent())
      Blocks.insert_range(predecessors(Blocks[Next]));
  }
  return true;
}

/// Adds a load that gives the phi's value, if that is possible.
LoadInst *asLoad(PHINode &Phi, const LoopInfo &LI, AAResults &AA,
                 size_t &Work) {
  SmallSetVector<PHINode *, 8> Web;
  Web.insert(&Phi);
  LoadInst *Sample = nullptr;
  AAMDNodes Tags;
  for (size_t Next = 0; Next < Web.size(); ++Next)
    for (Value *In : Web[Next]->incoming_values()) {
      if (auto *Inner = dyn_cast<PHINode>(In); Inner && Web.size() < MaxWeb) {
        Web.insert(Inner);
        continue;
      }
      auto *Load = dyn_cast<LoadInst>(In);
      if (!Load || !Load->isSimple() ||
          (Sample && Load->getPointerOperand() != Sample->getPointerOperand()))
        return nullptr;
      MDNode *Type = Load->getMetadata(LLVMContext::MD_tbaa);
      Tags.TBAA = Sample ? MDNode::getMostGenericTBAA(Tags.TBAA, Type) : Type;
      Sample = Load;
    }
  // An address that a loop computes could name another place by now.
  auto *Address =
      Sample ? dyn_cast<Instruction>(Sample->getPointerOperand()) : nullptr;
  if (!Sample || (Address && LI.getLoopFor(Address->getParent())))
    return nullptr;
  MemoryLocation Place = MemoryLocation::get(Sample);
  Place.AATags = Tags;
  for (PHINode *Member : Web)
    for (Use &In : Member->incoming_values())
      if (!staysCurrent(*cast<Instruction>(In), Member->getIncomingBlock(In),
                        Place, AA, Work))
        return nullptr;
  auto *Fresh = new LoadInst(Phi.getType(), Sample->getPointerOperand(), "",
                             /*isVolatile=*/false, Sample->getAlign(),
                             Phi.getParent()->getFirstInsertionPt());
  Fresh->setAAMetadata(Tags);
  Fresh->setDebugLoc(Sample->getDebugLoc());
  return Fresh;
}

/// Beside a call, one more load costs nothing.
bool hasWritingCall(const Loop &L) {
  return any_of(L.blocks(), [](const BasicBlock *BB) {
    return any_of(*BB, [](const Instruction &I) {
      return isa<CallBase>(I) && !isa<IntrinsicInst>(I) && I.mayWriteToMemory();
    });
  });
}
} // namespace

bool restoreLoads(const LoopInfo &LI, AAResults &AA) {
  bool Changed = false;
  size_t Work = 0;
  for (const Loop *L : LI.getLoopsInPreorder()) {
    if (L->getHeader()->isEHPad() || !hasWritingCall(*L))
      continue;
    for (PHINode &Phi : make_early_inc_range(L->getHeader()->phis()))
      if (LoadInst *Load = asLoad(Phi, LI, AA, Work)) {
        Phi.replaceAllUsesWith(Load);
        Phi.eraseFromParent();
        Changed = true;
      }
  }
  return Changed;
}

} // namespace heddle
