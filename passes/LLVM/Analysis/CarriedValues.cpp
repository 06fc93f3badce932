#include "heddle/LLVM/Analysis/CarriedValues.h"
#include "heddle/LLVM/Analysis/SourceText.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
constexpr size_t MaxWeb = 512, MaxOrderedTerms = 8;

/// Whether 64-bit wrapping arithmetic computes E modulo 2^64.
bool isPlainArithmetic(Expr E) {
  return E.isInvariant() && !E.anyAtom([](const Atom &A) {
    if (A.Is == Atom::Min || A.Is == Atom::Max || A.Is == Atom::Select)
      return !all_of(A.Operands, [](Expr Operand) {
        return Interval::ofType(64, true).contains(Operand.range());
      });
    return A.Is != Atom::Value && A.Is != Atom::Wrap;
  });
}

Expr stepOf(PHINode &Phi, const Scope &Where, Translator &Values) {
  Expr Value = Values.signedValue(&Phi);
  auto [Step, Start] =
      stripWraps(Value, liveBits(Phi)).split(Values.counter(*Where.loop()));
  return Start.isInvariant() && isPlainArithmetic(Step) ? Step : Expr();
}

/// The operation by which I folds something into the member that it uses.
std::optional<unsigned> foldOf(Instruction &I, const Web &Members) {
  auto In = [&](unsigned Index) {
    return Members.contains(dyn_cast<Instruction>(I.getOperand(Index)));
  };
  if (count_if(seq(I.getNumOperands()), In) != 1)
    return std::nullopt;
  if (isa<SelectInst>(I) && match(&I, m_LogicalOp()))
    return match(&I, m_LogicalAnd()) ? Instruction::And : Instruction::Or;
  switch (I.getOpcode()) {
  case Instruction::Sub:
  case Instruction::FSub:
    if (!In(0))
      return std::nullopt;
    return I.getOpcode() == Instruction::Sub ? Instruction::Add
                                             : Instruction::FAdd;
  case Instruction::Or:
  case Instruction::Add:
  case Instruction::Mul:
  case Instruction::And:
  case Instruction::Xor:
  case Instruction::FAdd:
  case Instruction::FMul:
    return I.getOpcode();
  default:
    break;
  }
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  switch (Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic) {
  case Intrinsic::fmuladd:
  case Intrinsic::fma:
    return In(2) ? std::optional<unsigned>(Instruction::FAdd) : std::nullopt;
  case Intrinsic::smin:
  case Intrinsic::smax:
  case Intrinsic::umin:
  case Intrinsic::umax:
  case Intrinsic::minnum:
  case Intrinsic::maxnum:
  case Intrinsic::minimum:
  case Intrinsic::maximum:
    return Instruction::Call;
  default:
    return std::nullopt;
  }
}

/// Whatever the rounding rules.
std::optional<Reduction> asReduction(PHINode &Phi, const Scope &Where,
                                     ArrayRef<SunkStores> Sunk) {
  Reduction R{&Phi, {}, 0, nullptr};
  R.Members.insert(&Phi);
  for (size_t Next = 0; Next < R.Members.size() && Next < MaxWeb; ++Next)
    for (User *U : R.Members[Next]->users())
      if (Where.contains(U) && !is_contained(mirrorsOf(Phi, Sunk), U))
        R.Members.insert(cast<Instruction>(U));
  auto In = [&](Value *V) {
    return R.Members.contains(dyn_cast<Instruction>(V));
  };
  if (R.Members.size() >= MaxWeb || !isSelfContained(R.Members, Where) ||
      !In(Phi.getIncomingValueForBlock(Where.loop()->getLoopLatch())))
    return std::nullopt;

  for (Instruction *I : drop_begin(R.Members)) {
    if ((isa<PHINode>(I) && all_of(I->operands(), In)) ||
        (isa<SelectInst>(I) && !In(I->getOperand(0)) &&
         all_of(drop_begin(I->operands()), In)))
      continue;
    std::optional<unsigned> Opcode = foldOf(*I, R.Members);
    if (!Opcode || (R.Sample && *Opcode != R.Opcode) ||
        (R.Sample && *Opcode == Instruction::Call &&
         cast<CallInst>(I)->getCalledOperand() !=
             cast<CallInst>(R.Sample)->getCalledOperand()))
      return std::nullopt;
    R.Opcode = *Opcode;
    R.Sample = I;
  }
  return R.Sample ? std::optional(R) : std::nullopt;
}

bool isOrderSensitive(const Reduction &R) {
  return (R.Opcode == Instruction::FAdd || R.Opcode == Instruction::FMul) &&
         any_of(R.Members, [](Instruction *I) {
           return !isa<PHINode, SelectInst>(I) && !I->hasAllowReassoc();
         });
}

/// Possible if each iteration has a few terms at most, so that notes are
/// bounded.
bool keepOrder(Reduction &R, const Scope &Where) {
  for (Instruction *I : Where.code()) {
    if (!R.Members.contains(I) || isa<PHINode, SelectInst>(I))
      continue;
    if (Where.View.LI.getLoopFor(I->getParent()) != Where.loop())
      return false;
    R.Ordered.push_back(I);
  }
  return R.Ordered.size() <= MaxOrderedTerms;
}

/// The part of a loop that some phis depend on, by data or by control.
class Slicer {
public:
  explicit Slicer(const Scope &Where) : Where(Where), L(*Where.loop()) {}

  /// False if the slice has effects, or its control flow is unusual.
  bool slice(Replay &Result, LoadSet &Loads) {
    if (!findControllers())
      return false;
    Needed.insert_range(Result.Phis);
    for (size_t Next = 0; Next < Needed.size(); ++Next) {
      Instruction *I = Needed[Next];
      if (I->mayHaveSideEffects() || isa<AllocaInst>(I) ||
          (isa<CallBase>(I) &&
           (!isa<IntrinsicInst>(I) || I->mayReadFromMemory())))
        return false;
      if (isa<LoadInst>(I))
        Loads.insert(I);
      follow(*I);
    }
    for (Instruction *I : Where.code())
      if (Needed.contains(I))
        Result.Slice.push_back(I);
    for (auto [Fork, Join] : Joins)
      if (!Needed.contains(Fork->getTerminator()))
        Result.Shortcuts.emplace_back(Fork, Join);
    return true;
  }

private:
  bool findControllers() {
    const PostDominatorTree &PDT = Where.View.PDT;
    for (BasicBlock *BB : L.blocks()) {
      if (BB == L.getLoopLatch() || BB->getUniqueSuccessor())
        continue;
      const DomTreeNode *Join = PDT.getNode(BB)->getIDom();
      if (!Join || !Join->getBlock() || !L.contains(Join->getBlock()))
        return false;
      Joins.emplace_back(BB, Join->getBlock());
      for (BasicBlock *Arm : successors(BB))
        for (const DomTreeNode *N = PDT.getNode(Arm); N && N != Join;
             N = N->getIDom())
          Controllers[N->getBlock()].push_back(BB->getTerminator());
    }
    return true;
  }

  void follow(Instruction &I) {
    for (Value *Operand : I.operands())
      if (Where.contains(Operand))
        Needed.insert(cast<Instruction>(Operand));
    Needed.insert_range(Controllers.lookup(I.getParent()));
    if (auto *Phi = dyn_cast<PHINode>(&I);
        Phi && I.getParent() != L.getHeader())
      for (BasicBlock *From : Phi->blocks())
        Needed.insert(From->getTerminator());
  }

  const Scope &Where;
  const Loop &L;
  SetVector<Instruction *> Needed;
  DenseMap<BasicBlock *, SmallVector<Instruction *, 2>> Controllers;
  SmallVector<std::pair<BasicBlock *, BasicBlock *>> Joins;
};

/// The last computation on the way to the phi's next value.
Instruction *updateOf(PHINode &Phi, const Scope &Where) {
  SmallSetVector<Instruction *, 8> Seen;
  Seen.insert(&Phi);
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    if (!isa<PHINode>(Seen[Next]))
      return Seen[Next];
    for (Value *In : Seen[Next]->operands())
      if (Where.contains(In))
        Seen.insert(cast<Instruction>(In));
  }
  return &Phi;
}

/// How many iterations the phis remember, if they only shift values along.
unsigned memoryOf(const Replay &R, const Loop &L) {
  auto Replayed = [&](Value *V) { return is_contained(R.Phis, V); };
  for (Instruction *I : R.Slice)
    if (!Replayed(I) && any_of(I->operands(), Replayed))
      return 0;
  for (Value *V : R.Phis)
    for (size_t Depth = 0; Replayed(V); ++Depth) {
      if (Depth == R.Phis.size())
        return 0;
      V = cast<PHINode>(V)->getIncomingValueForBlock(L.getLoopLatch());
    }
  return R.Phis.size();
}
} // namespace

bool isSelfContained(const Web &Members, const Scope &Where) {
  const Loop &L = *Where.loop();
  Value *Final =
      cast<PHINode>(Members[0])->getIncomingValueForBlock(L.getLoopLatch());
  return all_of(Members, [&](Instruction *I) {
    bool OtherPhi =
        I != Members[0] && isa<PHINode>(I) && I->getParent() == L.getHeader();
    return !OtherPhi && (I == Final || all_of(I->users(), [&](User *U) {
                           return Where.contains(U);
                         }));
  });
}

Refusal explainCarried(PHINode &Phi, const Scope &Where,
                       ArrayRef<SunkStores> Sunk) {
  std::optional<Reduction> Sum = asReduction(Phi, Where, Sunk);
  Instruction *Update = Sum ? Sum->Sample : updateOf(Phi, Where);
  std::string Name = assignedText(*Update);
  Name = Name.empty() ? describe(Phi) : "'" + Name + "'";
  if (Sum)
    return {"FloatingPointOrder",
            "it accumulates " + Name + " in floating point" + placeOf(*Update) +
                ", and another order would round differently",
            "allow that with -ffast-math or -mllvm -heddle-reassociate"};
  return {"CarriedValue",
          "each iteration needs the value of " + Name +
              " that the one before computes" + placeOf(*Update),
          "if it can be, compute it from the loop's index"};
}

CarriedValues findCarriedValues(const Scope &Where, Translator &Values,
                                ArrayRef<SunkStores> Sunk, FloatOrder Order) {
  CarriedValues Result;
  SmallVector<PHINode *, 8> Left;
  for (PHINode &Phi : Where.loop()->getHeader()->phis()) {
    Values.takeSteering();
    if (Expr Step = stepOf(Phi, Where, Values)) {
      Result.Inductions.push_back({&Phi, Step});
      Result.Steering.insert_range(Values.takeSteering());
    } else if (std::optional<Reduction> R = asReduction(Phi, Where, Sunk);
               R && (Order == FloatOrder::Free || !isOrderSensitive(*R) ||
                     (Order == FloatOrder::Kept && keepOrder(*R, Where)))) {
      Result.Reductions.push_back(std::move(*R));
    } else {
      Left.push_back(&Phi);
    }
  }
  // Keys first: what goes with a key looks, alone, like a plain overwrite.
  for (bool Keyed : {true, false})
    for (PHINode *Phi : SmallVector<PHINode *, 8>(Left)) {
      std::optional<Selection> S = is_contained(Left, Phi)
                                       ? asSelection(*Phi, Where, Sunk)
                                       : std::nullopt;
      if (!S && Keyed && is_contained(Left, Phi))
        S = asIndexedSelection(*Phi, Where, Values, Result.Steering);
      if (!S || S->Takes.has_value() != Keyed ||
          !all_of(S->Phis, [&](PHINode *P) { return is_contained(Left, P); }))
        continue;
      erase_if(Left, [&](PHINode *P) { return is_contained(S->Phis, P); });
      Result.Selections.push_back(std::move(*S));
    }
  if (Left.empty())
    return Result;

  Result.Replayed.Phis.assign(Left);
  if (Slicer(Where).slice(Result.Replayed, Result.Steering))
    Result.Replayed.Memory = memoryOf(Result.Replayed, *Where.loop());
  else
    Result.Refused = explainCarried(*Left[0], Where, Sunk);
  return Result;
}

} // namespace heddle
