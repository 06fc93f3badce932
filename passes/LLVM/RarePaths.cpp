#include "heddle/LLVM/RarePaths.h"
#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/LLVM/Analysis/Summaries.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
/// In one function.
constexpr size_t MaxCopiedInstructions = 4000, MaxVersions = 8;
constexpr size_t MaxRarePaths = 24, MaxWeb = 32;
constexpr unsigned MaxDepth = 12;

bool isUnknownCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || isa<IntrinsicInst>(Call) || knownCallee(*Call))
    return false;
  std::optional<LibraryModel> Model = libraryModel(*Call);
  return !Model || Model->Prints;
}

/// Frees a buffer that an earlier iteration may have made.
bool replacesBuffer(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  return Call && isa_and_present<PHINode>(Call->getArgOperandWithAttribute(
                     Attribute::AllocatedPointer));
}

class Separator {
public:
  Separator(Loop &L, DominatorTree &DT, LoopInfo &LI, AAResults &AA)
      : L(L), DT(DT), LI(LI), AA(AA) {}
  bool findPaths();
  void copyLoop();

private:
  struct Path {
    BranchInst *Fork;
    unsigned Side;
    BasicBlock *first() const { return Fork->getSuccessor(Side); }
  };
  bool isRare(const BasicBlock *BB) const {
    return any_of(Paths, [&](Path P) { return DT.dominates(P.first(), BB); });
  }
  SmallSetVector<Value *, 2> sourcesOf(PHINode &Phi) const;
  bool staysAsOnEntry(Value *V, unsigned Depth) const;
  Value *decidingPart(Value *Condition, Path P, unsigned Depth = 0) const;
  Value *valueOnEntry(Value *V, IRBuilderBase &B);

  Loop &L;
  DominatorTree &DT;
  LoopInfo &LI;
  AAResults &AA;
  SmallVector<Path, 4> Paths;
  /// What must hold on entry for none of them to be taken.
  SmallVector<Value *, 4> Tests;
};

/// The values that reach the phi while no rare path is taken, if they all come
/// from outside and may be equal: a buffer's size, and the size that is needed.
SmallSetVector<Value *, 2> Separator::sourcesOf(PHINode &Phi) const {
  SmallSetVector<PHINode *, 8> Web;
  Web.insert(&Phi);
  SmallSetVector<Value *, 2> Sources;
  for (size_t Next = 0; Next < Web.size(); ++Next)
    for (Use &In : Web[Next]->incoming_values()) {
      auto *Inner = dyn_cast<PHINode>(In);
      if (isRare(Web[Next]->getIncomingBlock(In)))
        continue;
      if (Inner && L.contains(Inner) && Web.size() < MaxWeb)
        Web.insert(Inner);
      else if (L.isLoopInvariant(In) && !isa<UndefValue>(In))
        Sources.insert(In);
      else
        return {};
    }
  if (Sources.size() > 1 && (!Phi.getType()->isIntegerTy() ||
                             count_if(Sources, IsaPred<Constant>) > 1))
    return {};
  return Sources;
}

bool Separator::staysAsOnEntry(Value *V, unsigned Depth) const {
  if (L.isLoopInvariant(V))
    return true;
  auto *I = cast<Instruction>(V);
  if (auto *Phi = dyn_cast<PHINode>(I))
    return !sourcesOf(*Phi).empty();
  if (auto *Load = dyn_cast<LoadInst>(I))
    return Load->isSimple() && isa<Constant>(Load->getPointerOperand()) &&
           isSafeToSpeculativelyExecute(Load) &&
           all_of(L.blocks(), [&](BasicBlock *BB) {
             return isRare(BB) || none_of(*BB, [&](Instruction &Other) {
                      return Other.mayWriteToMemory() &&
                             isModSet(AA.getModRefInfo(
                                 &Other, MemoryLocation::get(Load)));
                    });
           });
  // Each freeze may choose its own value.
  return Depth < MaxDepth && !I->mayReadFromMemory() && !isa<FreezeInst>(I) &&
         isSafeToSpeculativelyExecute(I) &&
         all_of(
             I->operands(),
             [&](Value *Operand) {
               return staysAsOnEntry(Operand, Depth + I->getNumOperands());
             });
}

/// The condition or, as in `verbose && i % 100 == 0`, a part of it that can
/// rule the path out on entry.
Value *Separator::decidingPart(Value *Condition, Path P, unsigned Depth) const {
  if (staysAsOnEntry(Condition, Depth))
    return Condition;
  Value *A = nullptr, *B = nullptr;
  if (Depth >= MaxDepth ||
      !(P.Side ? match(Condition, m_LogicalOr(m_Value(A), m_Value(B)))
               : match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))))
    return nullptr;
  Value *First = decidingPart(A, P, Depth + 2);
  return First ? First : decidingPart(B, P, Depth + 2);
}

Value *Separator::valueOnEntry(Value *V, IRBuilderBase &B) {
  if (L.isLoopInvariant(V))
    return V;
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    auto Sources = sourcesOf(*Phi);
    for (Value *Other : drop_begin(Sources))
      Tests.push_back(B.CreateICmpEQ(Sources[0], Other));
    return Sources[0];
  }
  Instruction *Copy = cast<Instruction>(V)->clone();
  for (Use &Operand : Copy->operands())
    Operand = valueOnEntry(Operand, B);
  Copy->dropUBImplyingAttrsAndMetadata();
  return B.Insert(Copy);
}

bool Separator::findPaths() {
  // Each obstacle has a chain of branches above it, any of which will do.
  struct Obstacle {
    bool MustGo;
    const DomTreeNode *Node;
  };
  SmallVector<Obstacle, 4> Obstacles;
  for (BasicBlock *BB : L.blocks())
    if (bool Call = any_of(*BB, isUnknownCall);
        Call || any_of(*BB, replacesBuffer))
      Obstacles.push_back({Call, DT.getNode(BB)});
  if (Obstacles.empty() || Obstacles.size() > MaxRarePaths)
    return false;

  // Start from the nearest, and move up wherever a condition may change.
  for (bool Settled = false; !Settled;) {
    Paths.clear();
    SmallVector<Obstacle *, 4> Owners;
    for (Obstacle &O : Obstacles) {
      for (; !DT.dominates(O.Node->getBlock(), L.getLoopLatch());
           O.Node = O.Node->getIDom()) {
        BasicBlock *BB = O.Node->getBlock(), *From = BB->getSinglePredecessor();
        auto *Fork =
            From ? dyn_cast<BranchInst>(From->getTerminator()) : nullptr;
        if (Fork && Fork->isConditional() &&
            L.contains(Fork->getSuccessor(0)) &&
            L.contains(Fork->getSuccessor(1))) {
          Paths.push_back({Fork, Fork->getSuccessor(1) == BB});
          Owners.push_back(&O);
          break;
        }
      }
      if (O.MustGo && (Owners.empty() || Owners.back() != &O))
        return false;
    }
    Settled = true;
    for (auto [P, O] : zip(Paths, Owners))
      if (!decidingPart(P.Fork->getCondition(), P)) {
        O->Node = O->Node->getIDom();
        Settled = false;
      }
  }
  // A branch with an obstacle on each side cannot be decided.
  return !Paths.empty() && none_of(Paths, [&](Path P) {
    return any_of(Paths,
                  [&](Path Q) { return P.Fork == Q.Fork && P.Side != Q.Side; });
  });
}

void Separator::copyLoop() {
  BasicBlock *Entry = L.getLoopPreheader();
  IRBuilder<> B(Entry->getTerminator());
  for (Path P : Paths) {
    Value *Taken = valueOnEntry(decidingPart(P.Fork->getCondition(), P), B);
    Tests.push_back(P.Side ? Taken : B.CreateNot(Taken));
  }
  for (Value *&Test : Tests)
    Test = B.CreateFreeze(Test);
  Value *Plain = B.CreateAnd(Tests);
  BasicBlock *Original = SplitBlock(Entry, Entry->getTerminator(), &DT, &LI);

  ValueToValueMapTy Map;
  SmallVector<BasicBlock *, 16> Blocks, Exits;
  Loop *Copy =
      cloneLoopWithPreheader(Original, Entry, &L, Map, "", &LI, &DT, Blocks);
  remapInstructionsInBlocks(Blocks, Map);
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (unsigned I = 0, Count = Phi.getNumIncomingValues(); I < Count; ++I) {
        Value *Own = Map.lookup(Phi.getIncomingValue(I));
        Phi.addIncoming(Own ? Own : Phi.getIncomingValue(I),
                        cast<BasicBlock>(Map[Phi.getIncomingBlock(I)]));
      }
  for (Path P : Paths)
    cast<BranchInst>(Map[P.Fork])->setCondition(B.getInt1(P.Side));
  ReplaceInstWithInst(
      Entry->getTerminator(),
      BranchInst::Create(Copy->getLoopPreheader(), Original, Plain));
}

size_t sizeOf(const Loop &L) {
  size_t Size = 0;
  for (const BasicBlock *BB : L.blocks())
    Size += BB->size();
  return Size;
}

bool canCopy(const Loop &L) {
  return L.isSafeToClone() && all_of(L.blocks(), [](const BasicBlock *BB) {
           return !BB->hasAddressTaken() &&
                  none_of(*BB, [](const Instruction &I) {
                    const auto *Call = dyn_cast<CallBase>(&I);
                    return I.getType()->isTokenTy() ||
                           (Call && Call->isConvergent());
                  });
         });
}
} // namespace

bool separateRarePaths(Function &F, FunctionAnalysisManager &FAM) {
  // By their headers, which outlive the analyses. Outer loops come first.
  SmallVector<BasicBlock *, 8> Pending;
  for (const Loop *L : FAM.getResult<LoopAnalysis>(F))
    Pending.push_back(L->getHeader());
  size_t Copied = 0, Versions = 0;
  while (!Pending.empty() && Versions < MaxVersions) {
    auto &LI = FAM.getResult<LoopAnalysis>(F);
    auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
    Loop &L = *LI.getLoopFor(Pending.pop_back_val());
    Separator Work(L, DT, LI, FAM.getResult<AAManager>(F));
    if (!L.isLoopSimplifyForm() || Copied + sizeOf(L) > MaxCopiedInstructions ||
        !Work.findPaths() || !canCopy(L)) {
      for (const Loop *Inner : L)
        Pending.push_back(Inner->getHeader());
      continue;
    }
    Copied += sizeOf(L);
    ++Versions;
    formLCSSARecursively(L, DT, &LI, nullptr);
    Work.copyLoop();
    FAM.invalidate(F, PreservedAnalyses::none());
  }
  return Versions > 0;
}

} // namespace heddle
