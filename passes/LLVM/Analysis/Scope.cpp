#include "heddle/LLVM/Analysis/Scope.h"
#include "heddle/LLVM/Analysis/Provenance.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxOrigins = 4, MaxChoices = 32, MaxSmallLocal = 32 << 10;

using Children = DenseMap<const Loop *, SmallVector<BasicBlock *, 8>>;

void appendBlocks(const Loop *L, const Children &Members, const LoopInfo &LI,
                  std::vector<BasicBlock *> &Out) {
  for (BasicBlock *BB : Members.at(L)) {
    if (LI.getLoopFor(BB) == L)
      Out.push_back(BB);
    else
      appendBlocks(LI.getLoopFor(BB), Members, LI, Out);
  }
}

std::vector<Instruction *> codeOf(ArrayRef<BasicBlock *> Blocks) {
  std::vector<Instruction *> Code;
  for (BasicBlock *BB : Blocks)
    append_range(Code, make_pointer_range(*BB));
  return Code;
}

ArrayRef<BasicBlock *> blocksOf(const FunctionView &View, const Loop &L) {
  auto First = partition_point(View.Blocks, [&](BasicBlock *BB) {
    return View.rank(BB) < View.rank(L.getHeader());
  });
  return {&*First, L.getNumBlocks()};
}

bool isLifetime(const Instruction *I, Intrinsic::ID Which) {
  const auto *Call = dyn_cast<IntrinsicInst>(I);
  return Call && Call->getIntrinsicID() == Which;
}
} // namespace

FunctionView::FunctionView(Function &F, FunctionAnalysisManager &FAM)
    : F(F), DT(FAM.getResult<DominatorTreeAnalysis>(F)),
      PDT(FAM.getResult<PostDominatorTreeAnalysis>(F)),
      LI(FAM.getResult<LoopAnalysis>(F)),
      SE(FAM.getResult<ScalarEvolutionAnalysis>(F)),
      TTI(FAM.getResult<TargetIRAnalysis>(F)), Failures(F) {
  ReversePostOrderTraversal<Function *> Order(&F);
  Irreducible = containsIrreducibleCFG<const BasicBlock *>(Order, LI);
  Children Members;
  for (BasicBlock *BB : Order) {
    const Loop *L = LI.getLoopFor(BB);
    Members[L].push_back(BB);
    if (LI.isLoopHeader(BB))
      Members[L->getParentLoop()].push_back(BB);
  }
  appendBlocks(nullptr, Members, LI, Blocks);
  uint64_t Next = 0;
  for (BasicBlock *BB : Blocks) {
    Ranks[BB] = Next += RankSpacing;
    for (Instruction &I : *BB)
      Ranks[&I] = Next += RankSpacing;
  }
}

Scope::Scope(const FunctionView &View, std::vector<Instruction *> Code)
    : View(View), Code(std::move(Code)),
      Members(this->Code.begin(), this->Code.end()) {}

Scope::Scope(const FunctionView &View) : Scope(View, codeOf(View.Blocks)) {
  WholeFunction = true;
}

Scope::Scope(const FunctionView &View, const Loop &L)
    : Scope(View, codeOf(blocksOf(View, L))) {
  TheLoop = &L;
}

bool Scope::contains(const Loop *L) const {
  if (!L || TheLoop)
    return L && TheLoop->contains(L);
  // Code within a loop's body may hold all of its header, but never the way in.
  const DomTreeNode *Before = View.DT.getNode(L->getHeader())->getIDom();
  return contains(Before->getBlock()->getTerminator()) &&
         contains(L->getHeader()->getTerminator());
}

bool Scope::failsAt(const BasicBlock *From, const BasicBlock *To) const {
  return View.Failures.hasEdges() && View.Failures.isFailureEdge(From, To) &&
         (!WholeFunction || View.Failures.isCold(To));
}

SmallVector<BasicBlock *, 4> Scope::usualExiting(const Loop &L) const {
  SmallVector<BasicBlock *, 4> Exiting;
  L.getExitingBlocks(Exiting);
  erase_if(Exiting, [&](const BasicBlock *From) {
    return all_of(successors(From), [&](const BasicBlock *To) {
      return L.contains(To) || failsAt(From, To);
    });
  });
  return Exiting;
}

bool Scope::leadsTo(const BasicBlock *From, const BasicBlock *BB) const {
  if (!View.Failures.hasEdges() || (WholeFunction && View.Failures.catches()))
    return View.PDT.dominates(BB, From);
  while (From && From != BB)
    From = View.Failures.joinOf(From);
  return From;
}

void Scope::includeFailureTails() {
  if (!View.Failures.hasEdges())
    return;
  const BasicBlock *Header = TheLoop->getHeader();
  SmallVector<Loop::Edge, 8> Exits;
  TheLoop->getExitEdges(Exits);
  auto Reached = [&](bool Failing) {
    SetVector<const BasicBlock *> Found;
    for (auto [From, To] : Exits)
      if (failsAt(From, To) == Failing)
        Found.insert(To);
    for (size_t Next = 0; Next < Found.size(); ++Next)
      for (const BasicBlock *To : successors(Found[Next]))
        if (View.DT.properlyDominates(Header, To))
          Found.insert(To);
    return Found;
  };
  Tails.insert_range(Reached(true));
  if (!Tails.empty())
    for (const BasicBlock *BB : Reached(false))
      Tails.erase(BB);
}

bool Scope::isInTail(const Instruction &I) const {
  return Tails.contains(I.getParent());
}

Provenance &Scope::provenance() const {
  if (!Pointers)
    Pointers = std::make_shared<Provenance>(*this);
  return *Pointers;
}

uint64_t bytesOf(const AllocaInst &Local) {
  std::optional<TypeSize> Size = Local.getAllocationSize(Local.getDataLayout());
  return Size ? Size->getKnownMinValue() : 0;
}

Value *stripOffsets(Value *Pointer) {
  while (auto *Offset = dyn_cast<GEPOperator>(Pointer)) {
    if (!Offset->getPointerOperandType()->isPointerTy())
      break;
    Pointer = Offset->getPointerOperand();
  }
  return Pointer;
}

SmallVector<Value *, 2> Scope::origins(Value *Pointer) const {
  SmallVector<Value *, 2> Found;
  SmallSetVector<Value *, 8> Seen;
  Seen.insert(stripOffsets(Pointer));
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    Value *V = Seen[Next];
    if (contains(V) && isa<PHINode, SelectInst>(V)) {
      for (Value *Choice :
           drop_begin(cast<User>(V)->operands(), isa<SelectInst>(V)))
        if (View.rank(Choice) || !isa<Instruction>(Choice))
          Seen.insert(stripOffsets(Choice));
    } else if (!isa<ConstantPointerNull, UndefValue>(V) || Next == 0) {
      Found.push_back(V);
    }
    if (Found.size() > MaxOrigins || Seen.size() > MaxChoices)
      return {Seen[0]};
  }
  if (Found.empty())
    return {Seen[0]};
  return Found;
}

SmallVector<const Instruction *, 8> usersThroughOffsets(const Value &Pointer) {
  SmallVector<const Instruction *, 8> Users;
  SmallVector<const Value *, 8> Pending{&Pointer};
  while (!Pending.empty())
    for (const User *U : Pending.pop_back_val()->users()) {
      if (isa<GEPOperator>(U))
        Pending.push_back(U);
      else if (const auto *I = dyn_cast<Instruction>(U))
        Users.push_back(I);
    }
  return Users;
}

bool Scope::livesInOneIteration(const Instruction &Alloca) const {
  auto Users = usersThroughOffsets(Alloca);
  auto Starts = [&](const Instruction *Start) {
    return isLifetime(Start, Intrinsic::lifetime_start) &&
           all_of(Users, [&](const Instruction *I) {
             // A marker that several paths share may come where none began.
             return I == Start || View.DT.dominates(Start, I) ||
                    (isInTail(*I) && I->isLifetimeStartOrEnd());
           });
  };
  bool IsSmall = bytesOf(cast<AllocaInst>(Alloca)) <= MaxSmallLocal;
  auto IsWithin = [&](const Instruction *I) {
    return contains(I) ||
           (isInTail(*I) && !isLifetime(I, Intrinsic::lifetime_start) &&
            (IsSmall || I->isLifetimeStartOrEnd()));
  };
  return all_of(Users, IsWithin) && any_of(Users, Starts) &&
         any_of(Users, [](const Instruction *I) {
           return isLifetime(I, Intrinsic::lifetime_end);
         });
}

SmallVector<Instruction *, 4> Scope::confinedLocals(LocalSize Which) const {
  SmallVector<Instruction *, 4> Locals;
  for (Instruction *I : Code)
    if (isLifetime(I, Intrinsic::lifetime_start))
      if (auto *Local = dyn_cast<AllocaInst>(I->getOperand(0));
          Local && Local->isStaticAlloca() &&
          (bytesOf(*Local) > MaxSmallLocal) == Which &&
          !is_contained(Locals, Local) && livesInOneIteration(*Local))
        Locals.push_back(Local);
  return Locals;
}

bool Scope::creates(const Value *Object) const {
  if (!TheLoop && !WholeFunction)
    return false; // What one task makes, the next may use.
  if (contains(Object))
    return isa<AllocaInst>(Object) || isNoAliasCall(Object);
  const auto *Alloca = dyn_cast<AllocaInst>(Object);
  if (!Alloca || !Alloca->isStaticAlloca())
    return false;
  auto [Known, New] = ShortLived.try_emplace(Alloca);
  if (New)
    Known->second = livesInOneIteration(*Alloca);
  return Known->second;
}

} // namespace heddle
