// Straight-line values and branch conditions.
#include "heddle/LLVM/Analysis/Translator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"
#include <numeric>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle {

namespace {
constexpr unsigned MaxDepth = 96, MaxDominators = 48;
constexpr size_t StepsPerInstruction = 200;

/// Arithmetic from outside the scope is worth seeing through, so that n + 1 can
/// cancel against n. Anything else is cheaper to pass in as it is.
bool isSimpleArithmetic(const Instruction &I) {
  // A narrow value that is extended in a wide register.
  auto Raised = m_Shl(m_Value(), m_SpecificInt(32));
  if (match(&I, m_AShr(m_CombineOr(Raised, m_Add(Raised, m_ConstantInt())),
                       m_ConstantInt())))
    return true;
  return isa<CastInst, GetElementPtrInst, OverflowingBinaryOperator,
             MinMaxIntrinsic>(I) ||
         match(&I, m_Not(m_Value())) ||
         match(&I, m_DisjointOr(m_Value(), m_Value()));
}
} // namespace

unsigned symbolicWidth(const Type *T) {
  if (T->isPointerTy())
    return T->getPointerAddressSpace() == 0 ? 64 : 0;
  return T->isIntegerTy() && T->getIntegerBitWidth() <= 64
             ? T->getIntegerBitWidth()
             : 0;
}

Translator::Translator(ExprContext &Context, const Scope &Where,
                       const LoadSet &Opaque)
    : Context(Context), Where(Where), View(Where.View), Opaque(Opaque) {
  findReloads();
}

Expr Translator::memoize(Key K, function_ref<Expr()> Compute) {
  if (!Cache.contains(K)) {
    LoadSet Outer = takeSteering();
    SaveAndRestore Deeper(Depth, Depth + 1);
    ++Steps;
    Expr Result = Compute();
    Cache[K] = {Result, std::exchange(Steering, std::move(Outer))};
  }
  const Entry &Known = Cache[K];
  Steering.insert_range(Known.Steering);
  return Known.Result;
}

Expr Translator::translate(Value *V, Reading As) {
  unsigned Bits = symbolicWidth(V->getType());
  if (!Bits || isa<UndefValue>(V))
    return {};
  return memoize({V, As}, [&]() -> Expr {
    bool InBudget = Depth < MaxDepth &&
                    Steps < (Where.code().size() + 64) * StepsPerInstruction;
    if (As == Test)
      return InBudget ? computeTest(V) : Expr();
    if (As == Unsigned) {
      Expr Same = signedValue(V);
      if (Same.range().Lo >= 0 || rangeOf(V).Lo >= 0)
        return Same;
      Expr Direct = InBudget ? compute(V, false) : Expr();
      return Direct ? Direct : wrap(Same, Bits, false);
    }
    Expr Result = InBudget ? compute(V, true) : Expr();
    if (!Result)
      Steering.clear();
    return Result ? Result : unknown(V);
  });
}

Interval Translator::rangeOf(Value *V) const {
  if (V->getType()->isPointerTy())
    return Interval::ofType(64, true);
  ConstantRange Range = View.SE.getSignedRange(View.SE.getSCEV(V));
  if (Range.isEmptySet())
    return Interval::ofType(Range.getBitWidth(), true);
  return {Range.getSignedMin().getSExtValue(),
          Range.getSignedMax().getSExtValue()};
}

Atom *Translator::variableFor(Value *V) {
  Atom *&Known = Variables[V];
  if (!Known)
    Known = Context.variable(View.rank(V), rangeOf(V));
  return Known;
}

Expr Translator::unknown(Value *V) {
  return Where.contains(V) ? Context.of(variableFor(V))
                           : Context.value(V, rangeOf(V));
}

Expr Translator::compute(Value *V, bool AsSigned) {
  unsigned Bits = symbolicWidth(V->getType());
  auto Read = [&](Expr E) { return wrap(E, Bits, AsSigned); };
  auto Operand = [&](Value *X) {
    return AsSigned ? signedValue(X) : unsignedValue(X);
  };
  if (auto *C = dyn_cast<ConstantInt>(V))
    return Read(Context.constant(C->getSExtValue()));
  if (isa<ConstantPointerNull>(V))
    return Context.constant(0);
  if (auto *GEP = dyn_cast<GEPOperator>(V))
    return AsSigned ? offset(*GEP) : Expr();
  auto *I = dyn_cast<Instruction>(V);
  if (!I || (!Where.contains(I) && !isSimpleArithmetic(*I)))
    return {};

  Value *First = I->getNumOperands() ? I->getOperand(0) : nullptr;
  switch (I->getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
  case Instruction::Shl:
  case Instruction::Or:
  case Instruction::Xor:
    return arithmetic(*I, AsSigned);
  case Instruction::SDiv:
  case Instruction::SRem:
    return AsSigned ? division(*I) : Expr();
  case Instruction::UDiv:
  case Instruction::URem:
    return AsSigned && rangeOf(I).Lo < 0 ? Read(division(*I)) : division(*I);
  case Instruction::AShr:
  case Instruction::LShr:
    return AsSigned ? shiftRight(*I) : Expr();
  case Instruction::And:
    return AsSigned ? mask(*I) : Expr();
  case Instruction::SExt:
    return AsSigned ? signedValue(First) : Expr();
  case Instruction::ZExt:
    return I->hasNonNeg() ? signedValue(First) : unsignedValue(First);
  case Instruction::Trunc:
    if (AsSigned ? I->hasNoSignedWrap() : I->hasNoUnsignedWrap())
      return Operand(First);
    return Read(signedValue(First));
  case Instruction::PtrToInt:
  case Instruction::PtrToAddr:
  case Instruction::IntToPtr:
    return symbolicWidth(First->getType()) == Bits ? Operand(First) : Expr();
  case Instruction::Freeze:
    // What arithmetic promises by its flags does not survive a freeze.
    return isa<Argument, LoadInst>(First) ? Operand(First) : Expr();
  case Instruction::Select:
    return choice(*I, First, Operand(I->getOperand(1)),
                  Operand(I->getOperand(2)));
  case Instruction::PHI:
    return merge(cast<PHINode>(*I), AsSigned);
  case Instruction::Load:
    return AsSigned ? load(cast<LoadInst>(*I)) : Expr();
  case Instruction::Call:
    return intrinsic(*I, AsSigned);
  default:
    return {};
  }
}

Expr Translator::arithmetic(Instruction &I, bool AsSigned) {
  unsigned Bits = symbolicWidth(I.getType());
  Value *X = I.getOperand(0), *Y = I.getOperand(1);
  if (I.getOpcode() == Instruction::Xor) {
    if (AsSigned && match(Y, m_AllOnes()))
      return -signedValue(X) - 1;
    // (t + 1) & 1 becomes (t & 1) ^ 1.
    Expr Bit = Bits > 1 && match(Y, m_One()) ? signedValue(X) : Expr();
    return Bit && Interval{0, 1}.contains(Bit.range()) ? -Bit + 1 : Expr();
  }
  bool IsOr = I.getOpcode() == Instruction::Or;
  if (IsOr && !cast<PossiblyDisjointInst>(I).isDisjoint())
    return {};

  bool Exact = IsOr || (AsSigned ? I.hasNoSignedWrap() : I.hasNoUnsignedWrap());
  auto Operand = [&](Value *V) {
    return Exact && !AsSigned ? unsignedValue(V) : signedValue(V);
  };
  Expr A = Operand(X), Result;
  uint64_t Shift = 0;
  if (I.getOpcode() == Instruction::Sub)
    Result = A - Operand(Y);
  else if (I.getOpcode() == Instruction::Mul)
    Result = A * Operand(Y);
  else if (I.getOpcode() != Instruction::Shl)
    Result = A + Operand(Y);
  else if (match(Y, m_ConstantInt(Shift)) && Shift < std::min(Bits, 63U))
    Result = A * (int64_t(1) << Shift);
  return Exact ? Result : wrap(Result, Bits, AsSigned);
}

Expr Translator::division(Instruction &I) {
  unsigned Opcode = I.getOpcode();
  auto *Floor = Opcode == Instruction::SDiv || Opcode == Instruction::UDiv
                    ? floorDiv
                    : floorMod;
  if (Opcode == Instruction::UDiv || Opcode == Instruction::URem)
    return Floor(unsignedValue(I.getOperand(0)),
                 unsignedValue(I.getOperand(1)));
  Expr X = signedValue(I.getOperand(0)), Y = signedValue(I.getOperand(1));
  if (Opcode == Instruction::SDiv && I.isExact())
    return floorDiv(X, Y);
  return selectOf(X, Floor(X, Y), -Floor(-X, Y));
}

Expr Translator::shiftRight(Instruction &I) {
  unsigned Bits = symbolicWidth(I.getType());
  uint64_t Shift = 0;
  if (!match(I.getOperand(1), m_ConstantInt(Shift)) || Shift == 0 ||
      Shift >= std::min(Bits, 63U))
    return {};
  Expr X = I.getOpcode() == Instruction::AShr ? signedValue(I.getOperand(0))
                                              : unsignedValue(I.getOperand(0));
  // (x << 32) >> 32 is how a narrow value is extended in a wide register.
  if (const Atom *A = X.asAtom(); A && A->Is == Atom::Wrap) {
    unsigned Zeros = std::min<unsigned>(A->Bits - 1, 62);
    for (const Term &T : A->Operands[0].terms())
      Zeros = std::min<unsigned>(Zeros, countr_zero(uint64_t(T.Coefficient)));
    Expr Unit = Context.constant(int64_t(1) << Zeros);
    X = wrap(floorDiv(A->Operands[0], Unit), A->Bits - Zeros, A->Signed) * Unit;
  }
  return floorDiv(X, Context.constant(int64_t(1) << Shift));
}

Expr Translator::mask(Instruction &I) {
  unsigned Bits = symbolicWidth(I.getType()), Low = 0, Length = 0;
  Expr X = signedValue(I.getOperand(0)), Y = signedValue(I.getOperand(1));
  const APInt *Mask = nullptr;
  if (match(I.getOperand(1), m_APInt(Mask)) &&
      Mask->isShiftedMask(Low, Length) && Low < 63) {
    Expr Unit = Context.constant(int64_t(1) << Low);
    Expr Kept = Low + Length < Bits ? wrap(X, Low + Length, false) : X;
    return floorDiv(Kept, Unit) * Unit;
  }
  // h & (size - 1) lies in [0, size).
  Expr Limit = Y.isInvariant() ? Y : X;
  if (!Limit.isInvariant() || Limit.range().Hi < 0)
    return {};
  Atom *Masked = variableFor(&I);
  Masked->Lower = assuming(Limit, Context.constant(0));
  Masked->Upper = assuming(Limit, Limit);
  return Context.of(Masked);
}

Expr Translator::offset(GEPOperator &GEP) {
  SmallMapVector<Value *, APInt, 4> Scaled;
  APInt Constant(64, 0);
  if (!GEP.collectOffset(View.F.getDataLayout(), 64, Scaled, Constant))
    return {};
  Expr Address = signedValue(GEP.getPointerOperand()) + Constant.getSExtValue();
  for (auto &[Index, Scale] : Scaled)
    Address = Address + signedValue(Index) * Scale.getSExtValue();
  if (GEP.hasNoUnsignedSignedWrap())
    return Address;
  // Valid addresses are small, so one is its base plus a signed 64-bit offset.
  Expr Base = signedValue(stripOffsets(&GEP));
  return Base + wrap(Address - Base, 64, true);
}

Expr Translator::intrinsic(Instruction &I, bool AsSigned) {
  Value *X = nullptr;
  unsigned Bits = symbolicWidth(I.getType());
  if (match(&I, m_Intrinsic<Intrinsic::abs>(m_Value(X))))
    return wrap(maxOf(signedValue(X), -signedValue(X)), Bits, AsSigned);
  auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I);
  if (!Extreme)
    return {};
  auto *Pick = ICmpInst::isLT(Extreme->getPredicate()) ? minOf : maxOf;
  Value *A = Extreme->getLHS(), *B = Extreme->getRHS();
  if (Extreme->isSigned())
    return wrap(Pick(signedValue(A), signedValue(B)), Bits, AsSigned);
  Expr Result = Pick(unsignedValue(A), unsignedValue(B));
  return AsSigned ? wrap(Result, Bits, true) : Result;
}

Expr Translator::load(LoadInst &Load) {
  unsigned Bits = symbolicWidth(Load.getType());
  if (!Load.isSimple() || Opaque.contains(&Load) || Bits < 8 ||
      !isPowerOf2_32(Bits))
    return {};
  Expr Address = signedValue(Load.getPointerOperand());
  Steering.insert(&Load);
  Value *Known = Expected.lookup(Load.getPointerOperand());
  if (Known && Known->getType() == Load.getType() && Address)
    return signedValue(Known);
  return loadOf(Address, Bits, true);
}

Expr Translator::surprise(LoadInst &Load) {
  Value *Known = Expected.lookup(Load.getPointerOperand());
  if (!Known || Known->getType() != Load.getType() ||
      !symbolicWidth(Load.getType()))
    return Context.constant(0);
  return loadOf(signedValue(Load.getPointerOperand()),
                symbolicWidth(Load.getType()), true) -
         signedValue(Known);
}

Expr Translator::choice(Instruction &I, Value *Condition, Expr Then,
                        Expr Else) {
  if (!Then || !Else || Then == Else)
    return Else ? Then : Else;
  LoadSet Before = Steering;
  Expr Which = test(Condition);
  if (!Which || (Which.has(ExprNode::Loads) && !Which.isInvariant() &&
                 !Then.has(ExprNode::Loads) && !Else.has(ExprNode::Loads))) {
    // A choice that the data makes: all that matters is that it is one of two.
    Steering = std::move(Before);
    Atom *&Coin = Variables[Condition];
    if (!Coin)
      Coin = Context.variable(
          View.rank(Where.contains(Condition) ? Condition : &I), {-1, 0});
    Which = -Context.of(Coin) - 1;
  }
  return selectOf(Which, Then, Else);
}

Expr Translator::comparison(CmpInst::Predicate Is, Value *A, Value *B) {
  if (ICmpInst::isEquality(Is)) {
    Expr Difference = signedValue(A) - signedValue(B);
    return Is == ICmpInst::ICMP_EQ ? isZero(Difference) : isNonZero(Difference);
  }
  if (ICmpInst::isGT(Is) || ICmpInst::isGE(Is))
    return comparison(ICmpInst::getSwappedPredicate(Is), B, A);
  int64_t Strict = ICmpInst::isLT(Is);
  bool OneObject = A->getType()->isPointerTy() &&
                   Where.origins(A).size() == 1 &&
                   Where.origins(A) == Where.origins(B);
  if (ICmpInst::isSigned(Is) || OneObject)
    return signedValue(B) - signedValue(A) - Strict;
  return unsignedValue(B) - unsignedValue(A) - Strict;
}

Expr Translator::computeTest(Value *Condition) {
  Value *A = nullptr, *B = nullptr;
  if (auto *Compare = dyn_cast<ICmpInst>(Condition))
    return comparison(Compare->getCmpPredicate().getPreferredSignedPredicate(),
                      Compare->getOperand(0), Compare->getOperand(1));
  if (match(Condition, m_Not(m_Value(A))))
    return negate(test(A));
  if (match(Condition, m_LogicalAnd(m_Value(A), m_Value(B))))
    return minOf(test(A), test(B));
  if (match(Condition, m_LogicalOr(m_Value(A), m_Value(B))))
    return maxOf(test(A), test(B));
  Expr Bit = signedValue(Condition);
  bool IsUnknown = Bit.asAtom() && Bit.asAtom()->Is == Atom::Variable;
  if (Where.contains(Condition) &&
      (IsUnknown || !isa<PHINode, TruncInst>(Condition) ||
       Bit.has(ExprNode::Loads)))
    return {};
  return -Bit - 1;
}

SmallVector<std::pair<Value *, bool>, 8>
Translator::conditionsOf(const BasicBlock *BB) const {
  SmallVector<std::pair<Value *, bool>, 8> Conditions;
  const DomTreeNode *Node = View.DT.getNode(BB);
  for (unsigned Step = 0; Step < MaxDominators && Node->getIDom();
       ++Step, Node = Node->getIDom()) {
    BasicBlock *From = Node->getIDom()->getBlock();
    const Loop *Around = View.LI.getLoopFor(From);
    auto *Branch = dyn_cast<BranchInst>(From->getTerminator());
    if (Branch && Branch->isConditional() &&
        Node->getBlock()->getSinglePredecessor() == From &&
        (!Around || Around->contains(BB)))
      Conditions.emplace_back(Branch->getCondition(),
                              Branch->getSuccessor(0) == Node->getBlock());
  }
  // Take conjunctions apart, so that one opaque half does not hide the other.
  for (size_t I = 0; I < Conditions.size() && I < MaxDominators;) {
    auto [Condition, Truth] = Conditions[I];
    Value *A = nullptr, *B = nullptr;
    if (Truth ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
              : match(Condition, m_LogicalOr(m_Value(A), m_Value(B)))) {
      Conditions[I].first = A;
      Conditions.insert(Conditions.begin() + I + 1, {B, Truth});
    } else {
      ++I;
    }
  }
  return Conditions;
}

SmallVector<Expr, 2> Translator::factsFrom(Value *Condition, bool Truth) {
  if (auto *Compare = dyn_cast<ICmpInst>(Condition);
      Compare && Compare->getOperand(0)->getType()->isIntegerTy()) {
    Value *A = Compare->getOperand(0), *B = Compare->getOperand(1), *X, *Y;
    CmpInst::Predicate Is =
        Truth ? Compare->getPredicate() : Compare->getInversePredicate();
    // The optimizer's spellings of 0 <= a && a < b, and of x >= 0 && y >= 0.
    if (Is == ICmpInst::ICMP_ULT && symbolicWidth(B->getType()) &&
        rangeOf(B).Lo >= 0)
      return {signedValue(A), signedValue(B) - signedValue(A) - 1};
    bool NonNegative = (Is == ICmpInst::ICMP_SGT && match(B, m_AllOnes())) ||
                       (Is == ICmpInst::ICMP_SGE && match(B, m_Zero()));
    if (NonNegative && match(A, m_Or(m_Value(X), m_Value(Y))))
      return {signedValue(X), signedValue(Y)};
  }
  Expr Holds = Truth ? test(Condition) : negate(test(Condition));
  return Holds ? SmallVector<Expr, 2>(ArrayRef<Expr>(conjuncts(Holds)))
               : SmallVector<Expr, 2>();
}

} // namespace heddle
