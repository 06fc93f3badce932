#include "heddle/LLVM/Analysis/Holders.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/Summaries.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr unsigned MaxNesting = 4, MaxBlocksBetween = 128, MaxCopies = 64;

/// The optimizer may have split a variable into its fields.
bool isTooSmall(const Value &Object, unsigned Bytes) {
  if (const auto *Global = dyn_cast<GlobalVariable>(&Object))
    return Global->getValueType()->isSized() &&
           Global->getDataLayout().getTypeAllocSize(Global->getValueType()) <
               Bytes;
  const auto *Local = dyn_cast<AllocaInst>(&Object);
  return Local && Local->isStaticAlloca() && bytesOf(*Local) < Bytes;
}

/// Whether a pointer from the variable is stored elsewhere. That may be a move,
/// and the optimizer drops the stores that empty a header which then dies.
bool mayBeMovedFrom(const AllocaInst &Local) {
  SmallSetVector<const Value *, 16> Copies;
  for (const Instruction *I : usersThroughOffsets(Local)) {
    if (const auto *Copy = dyn_cast<MemTransferInst>(I);
        Copy && stripOffsets(Copy->getRawSource()) == &Local)
      return true;
    if (isa<LoadInst>(I) && I->getType()->isPtrOrPtrVectorTy())
      Copies.insert(I);
  }
  for (size_t Next = 0; Next < Copies.size(); ++Next)
    for (const User *U : Copies[Next]->users()) {
      if (isa<PHINode, SelectInst>(U))
        Copies.insert(U);
      if (Copies.size() > MaxCopies ||
          (isa<StoreInst>(U) && U->getOperand(0) == Copies[Next] &&
           stripOffsets(U->getOperand(1)) != &Local))
        return true;
    }
  return false;
}

bool areDifferentVariables(const Value *A, const Value *B) {
  auto Hides = [](const Value *Local, const Value *Other) {
    return isIdentifiedFunctionLocal(Local) &&
           (isIdentifiedObject(Other) || isa<Argument>(Other));
  };
  return A != B && (Hides(A, B) || Hides(B, A));
}

/// Whether a write with that tag can change a header like the one loaded from.
bool mayWriteHeader(const Instruction &Write, const LoadInst &Load) {
  StringRef Type = accessedType(Write.getMetadata(LLVMContext::MD_tbaa));
  StringRef Own = accessedType(Load.getMetadata(LLVMContext::MD_tbaa));
  return Type.empty() || Type == Own || Type.ends_with("pointer") ||
         Type.ends_with("void");
}
} // namespace

bool mayMovePointers(const Access &A) {
  if (!A.Writes || isa<MemSetInst>(A.Inst))
    return false;
  StringRef Type = accessedType(A.tag());
  if (!Type.empty())
    return isPointerType(Type);
  const auto *Store = dyn_cast<StoreInst>(A.Inst);
  return !Store || (A.Size.asConstant() != 1 &&
                    !Store->getValueOperand()->getType()->isIntegerTy(8));
}

/// Whether the pointer may have been found by an earlier iteration.
bool Holders::isCarried(Value *Pointer) const {
  SmallSetVector<Value *, 8> Seen;
  Seen.insert(stripOffsets(Pointer));
  for (size_t Next = 0; Where.loop() && Next < Seen.size(); ++Next) {
    auto *Choice = dyn_cast<Instruction>(Seen[Next]);
    if (!Choice || !isa<PHINode, SelectInst>(Choice) || !Where.contains(Choice))
      continue;
    if (isa<PHINode>(Choice) &&
        Choice->getParent() == Where.loop()->getHeader())
      return true;
    for (Value *In : Choice->operands())
      Seen.insert(stripOffsets(In));
  }
  return false;
}

/// A move from the header has to store its pointer somewhere, and a change of
/// buffer has to write the header. Other writes do not matter.
bool Holders::mayChange(Instruction &I, const LoadInst &Load) {
  Value *Header = stripOffsets(Load.getOperand(0));
  auto MayBeHeader = [&](Value *Pointer) {
    return any_of(Where.origins(Pointer), [&](Value *Object) {
      return !areDifferentVariables(Object, Header) && !Where.creates(Object);
    });
  };
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return mayWriteHeader(I, Load) &&
           !Store->getValueOperand()->getType()->isIntegerTy(8) &&
           MayBeHeader(Store->getPointerOperand());
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || !I.mayWriteToMemory() || I.isLifetimeStartOrEnd() ||
      Call->onlyAccessesInaccessibleMemory())
    return !Call && I.mayWriteToMemory();
  if (Function *Callee = knownCallee(*Call)) {
    const Summary &Inside = Callees.of(*Callee);
    return Inside.Does.Barrier || any_of(Inside.Accesses, [&](const Access &A) {
             const auto *Formal = dyn_cast<Argument>(A.Object);
             return A.Writes && mayWriteHeader(*A.Inst, Load) &&
                    !(A.Holder && !A.Holder->Owns->Scalar.empty()) &&
                    (!Formal ||
                     MayBeHeader(Call->getArgOperand(Formal->getArgNo())));
           });
  }
  std::optional<LibraryModel> Model = libraryModel(*Call);
  return !Model || Model->Comparator ||
         any_of(Model->Touches, [&](const LibraryModel::Touch &T) {
           return T.Writes && MayBeHeader(Call->getArgOperand(T.Argument));
         });
}

/// For a load before the scope: whether the header still owns what it gave, up
/// to the scope's end.
bool Holders::keepsItsBuffer(const LoadInst &Load) {
  auto Changes = [&](Instruction &I) { return mayChange(I, Load); };
  if (any_of(make_pointee_range(Where.code()), Changes))
    return false;
  SmallVector<BasicBlock *, 8> Pending;
  SmallPtrSet<BasicBlock *, 16> Seen;
  auto IsCleanBefore = [&](BasicBlock &BB, BasicBlock::iterator End) {
    for (Instruction &I : reverse(make_range(BB.begin(), End))) {
      if (&I == &Load)
        return true;
      if (!Where.contains(&I) && Changes(I))
        return false;
    }
    for (BasicBlock *Before : predecessors(&BB))
      if (Seen.insert(Before).second)
        Pending.push_back(Before);
    return Seen.size() <= MaxBlocksBetween;
  };
  Instruction *First = Where.code().front();
  bool Clean = IsCleanBefore(*First->getParent(), First->getIterator());
  while (Clean && !Pending.empty()) {
    BasicBlock *BB = Pending.pop_back_val();
    Clean = IsCleanBefore(*BB, BB->end());
  }
  return Clean;
}

std::shared_ptr<const Access> Holders::place(Access Header, Value *Pointer) {
  SmallVector<Value *, 2> Objects = Where.origins(Pointer);
  if (Depth == MaxNesting || any_of(Objects, [&](const Value *Object) {
        return isTooSmall(*Object, Header.Owns->HeaderBytes) ||
               (Objects.size() > 1 && isa<AllocaInst>(Object) &&
                !Where.creates(Object));
      }))
    return nullptr;
  if (Objects.size() > 1)
    Objects = {stripOffsets(Pointer)};
  // The header of a loop's or a function's variable outlives it, or is hidden.
  if (const auto *Local = dyn_cast<AllocaInst>(Objects[0]);
      Local && !Where.isFunction() &&
      (!Where.loop() || !Where.contains(Header.Site))) {
    auto [Known, New] = Kept.try_emplace(Local);
    if (!(New ? Known->second = !mayBeMovedFrom(*Local) : Known->second))
      return nullptr;
  }
  SaveAndRestore Deeper(Depth, Depth + 1);
  Header.Object = Objects[0];
  Header.Base = Values.signedValue(Objects[0]);
  Header.Holder = of(Objects[0], Pointer);
  return std::make_shared<Access>(std::move(Header));
}

std::shared_ptr<const Access> Holders::at(Instruction &Reader, Value *Address,
                                          OwningField Field) {
  Access Header;
  Header.Inst = Header.Site = &Reader;
  Header.Address = Values.signedValue(Address) - Field.Offset;
  Header.Size = Callees.context().constant(Field.HeaderBytes);
  Header.Owns = Field;
  return place(std::move(Header), Address);
}

std::shared_ptr<const Access> Holders::of(Value *Object, Value *Pointer) {
  auto *Load = dyn_cast<LoadInst>(Object);
  std::optional<OwningField> Field = Load ? owningField(*Load) : std::nullopt;
  if (!Field || (Where.contains(Load) && isCarried(Pointer)))
    return nullptr;
  if (!Where.contains(Load)) {
    if (!Kept.contains(Load)) {
      bool Keeps = keepsItsBuffer(*Load);
      Kept[Load] = Keeps;
    }
    if (!Kept[Load])
      return nullptr;
  }
  return at(*Load, Load->getPointerOperand(), *Field);
}

} // namespace heddle
