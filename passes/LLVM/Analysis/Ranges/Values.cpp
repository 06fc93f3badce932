// The ideal values of integers and pointers.
#include "Walker.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace heddle::ranges {

namespace {
/// A mask that keeps this many bits is there to widen a value, not to wrap it.
constexpr unsigned WideMask = 28;

/// The value with the smallest coefficients that has the same low bits.
Expr reduce(Expr E, unsigned Bits) {
  if (!E || Bits >= 64)
    return E;
  SmallVector<Term, 8> Terms(E.terms());
  for (Term &T : Terms)
    T.Coefficient = SignExtend64(T.Coefficient, Bits);
  return E.context().polynomial(Terms);
}

bool isProduct(const Value *V) {
  return match(V, m_Mul(m_Value(), m_Unless(m_ConstantInt()))) ||
         match(V, m_Shl(m_Value(), m_Unless(m_ConstantInt())));
}

/// Whether a value from outside the procedure is better computed again than
/// made an input. What has no formula cannot appear in the bounds of a loop.
bool isRecomputed(const Value *V, bool InLoop) {
  if (InLoop)
    return isa<CastInst, GetElementPtrInst, OverflowingBinaryOperator>(V) &&
           !isProduct(V);
  return isa<CastInst, GetElementPtrInst, BinaryOperator, MinMaxIntrinsic,
             SelectInst, FreezeInst>(V);
}
} // namespace

Expr Walker::fresh(Interval Range, InputSet From) {
  const Atom *New = M.symbol(Range);
  if (From)
    M.Sources[New] = From;
  return Context.of(New);
}

Expr Walker::newRoot(Root Is) {
  const Atom *New = M.symbol();
  M.Roots[New] = std::move(Is);
  return Context.of(New);
}

Ideal Walker::unknown(Value &V) {
  if (!V.getType()->isPointerTy())
    return {};
  return {newRoot({Root::Foreign, 0, &V}), true};
}

bool Walker::isOutside(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  if (Now->Depth > 0 || !I)
    return Now->Depth == 0 && isa<Argument>(V);
  return Now->View.rank(I->getParent()) < Now->View.rank(P.Start) ||
         (I->getParent() == P.Start && isa<PHINode>(I));
}

Ideal Walker::valueOf(Value *V) {
  if (auto Known = Now->Values.find(V); Known != Now->Values.end())
    return Known->second;
  Ideal Result;
  unsigned Bits = symbolicWidth(V->getType());
  const auto *Formal = dyn_cast<Argument>(V);
  bool Shared = P.Within && isOutside(V);
  if (!Shared && ((Formal && Formal->hasByValAttr()) || isa<AllocaInst>(V) ||
                  isNoAliasCall(V))) {
    Result = {newRoot({Root::Local, 0, V}), true};
  } else if (Bits > 1 && (isa<GlobalVariable>(V) ||
                          (isOutside(V) && !isRecomputed(V, P.Within)) ||
                          (isOncePerIteration() && isProduct(V)))) {
    Result = input(V);
    // Such as n / 2: it can appear in bounds, and is known to be half of n.
    if (V->getType()->isIntegerTy() && isOutside(V) && isRecomputed(V, false) &&
        !isProduct(V))
      Terms.define(Result.Value.asAtom(),
                   Terms.zero(Result.Value - atEntry([&] {
                                return read(compute(*V), Bits, true, *V);
                              })));
  } else if (Bits > 1 && isOutside(V)) {
    Result = atEntry([&] { return compute(*V); });
  } else if (Bits > 1) {
    Result = compute(*V);
  }
  if (V->getType()->isPointerTy() && !M.rootOf(Result.Value))
    Result = unknown(*V);
  return Now->Values[V] = Result;
}

/// The ideal value as the real one, which obliges it to fit.
Expr Walker::read(Ideal X, unsigned Bits, bool Signed, const Value &By) {
  Interval Type = Interval::ofType(Bits, Signed);
  if (!X.Value || M.hasRoots(X.Value))
    return {};
  if ((X.Exact && Signed) || Type.contains(X.Value.range()))
    return X.Value;
  const Formula *Above = Terms.nonNegative(X.Value, -Type.Lo);
  const Formula *Below =
      X.Exact ? Terms.truth() : Terms.nonNegative(-X.Value, Type.Hi);
  if (!M.MayWrap.contains(place(&By))) {
    for (const Formula *Bound : {Above, Below})
      if (Bound != Terms.truth())
        M.Obligations.push_back(
            {Here->Known, Bound, place(&By),
             !X.Value.terms().empty() &&
                 X.Value.terms().back().Factors.size() > 1});
    note(X.Value, &Input::Use::Addresses);
    return X.Value;
  }
  Expr Real = fresh(Type, sourcesOf(X.Value));
  M.HasWideUnknowns |= Bits == 64;
  Terms.define(Real.asAtom(),
               Terms.any({Terms.zero(Real - X.Value),
                          Terms.nonNegative(-X.Value, Type.Lo - 1),
                          Terms.nonNegative(X.Value, -Type.Hi - 1)}));
  return Real;
}

Expr Walker::read(Value *V, bool Signed, const Value &By) {
  unsigned Bits = symbolicWidth(V->getType());
  return Bits > 1 ? read(valueOf(V), Bits, Signed, By) : Expr();
}

/// Rounded down.
Expr Walker::quotient(Expr X, int64_t Divisor) {
  if (!X || M.hasRoots(X))
    return {};
  if (Expr Whole = divideExactly(X - X.constantTerm(), Divisor))
    return Whole + int64_t(divideDown(X.constantTerm(), Divisor));
  if (int64_t Factor = commonFactor(X); Factor > 1 && Divisor % Factor == 0)
    return quotient(quotient(X, Factor), Divisor / Factor);
  if (Expr Known = Quotients.lookup({X.id(), Divisor}))
    return Known;
  Interval Range = X.range();
  if (Range.Lo > -Interval::Infinity)
    Range.Lo = divideDown(Range.Lo, Divisor);
  if (Range.Hi < Interval::Infinity)
    Range.Hi = divideDown(Range.Hi, Divisor);
  Expr Result = fresh(Range, sourcesOf(X)), Rest = X - Result * Divisor;
  Terms.define(Result.asAtom(),
               Terms.all({Terms.nonNegative(Rest),
                          Terms.nonNegative(-Rest, Divisor - 1)}));
  M.Quotients.insert(Result.asAtom());
  P.Has.Dividends.push_back(X);
  return Quotients[{X.id(), Divisor}] = Result;
}

Expr Walker::choose(Test Which, Expr Then, Expr Else) {
  if (!Then || !Else)
    return {};
  Interval X = Then.range(), Y = Else.range();
  Expr Result = fresh({std::min(X.Lo, Y.Lo), std::max(X.Hi, Y.Hi)},
                      sourcesOf(Then) | sourcesOf(Else));
  Terms.define(
      Result.asAtom(),
      Terms.any({Terms.all({Which.True, Terms.zero(Result - Then)}),
                 Terms.all({Which.False, Terms.zero(Result - Else)})}));
  return Result;
}

Ideal Walker::compute(Value &V) {
  if (auto *C = dyn_cast<ConstantInt>(&V))
    return {Context.constant(C->getSExtValue()), true};
  // Nothing can be reached through a null pointer.
  if (isa<ConstantPointerNull, UndefValue>(V) && V.getType()->isPointerTy())
    return {newRoot({Root::Local}), true};
  if (auto *GEP = dyn_cast<GEPOperator>(&V))
    return offset(*GEP);
  auto *I = dyn_cast<Instruction>(&V);
  if (!I || I->getNumOperands() == 0)
    return {};
  Value *First = I->getOperand(0);
  unsigned Bits = symbolicWidth(I->getType());
  switch (I->getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
  case Instruction::Shl:
  case Instruction::Or:
  case Instruction::Xor:
    return arithmetic(*I);
  case Instruction::SDiv:
  case Instruction::SRem:
  case Instruction::UDiv:
  case Instruction::URem:
  case Instruction::AShr:
  case Instruction::LShr:
    return division(*I);
  case Instruction::And:
    return mask(*I);
  case Instruction::SExt:
  case Instruction::ZExt:
    if (First->getType()->isIntegerTy(1))
      return {choose(testOf(First), Context.constant(isa<ZExtInst>(I) ? 1 : -1),
                     Context.constant(0)),
              true};
    return {read(First, isa<SExtInst>(I) || I->hasNonNeg(), *I), true};
  case Instruction::Trunc: {
    Ideal Wider = valueOf(First);
    if (Wider.Exact && I->hasNoSignedWrap())
      return Wider;
    return {M.hasRoots(Wider.Value) ? Expr() : reduce(Wider.Value, Bits)};
  }
  case Instruction::IntToPtr:
    M.MakesPointers = true;
    [[fallthrough]];
  case Instruction::PtrToInt:
  case Instruction::PtrToAddr:
    return symbolicWidth(First->getType()) == Bits ? valueOf(First) : Ideal();
  case Instruction::Freeze:
    if (isGuaranteedNotToBePoison(First))
      return valueOf(First);
    return {};
  case Instruction::Select:
    return select(cast<SelectInst>(*I));
  case Instruction::Call:
    return intrinsic(*I);
  default:
    return {};
  }
}

Ideal Walker::arithmetic(Instruction &I) {
  Ideal X = valueOf(I.getOperand(0)), Y = valueOf(I.getOperand(1));
  bool Exact = X.Exact && Y.Exact;
  if (I.getOpcode() == Instruction::Xor)
    return Y.Value.asConstant() == -1 ? Ideal{-X.Value - 1, Exact} : Ideal();
  if (I.getOpcode() == Instruction::Or) {
    if (cast<PossiblyDisjointInst>(I).isDisjoint())
      return {X.Value + Y.Value, Exact};
    if (Y.Value.asConstant() == 1)
      return {quotient(X.Value, 2) * 2 + 1, Exact};
    return {};
  }
  if (I.getOpcode() == Instruction::Sub && M.rootOf(X.Value) &&
      M.rootOf(Y.Value)) {
    shareArray(X.Value, Y.Value);
    // Two addresses in one array are close.
    return {X.Value - Y.Value, Exact && isa<PtrToIntInst>(I.getOperand(0)) &&
                                   isa<PtrToIntInst>(I.getOperand(1))};
  }
  Exact &= I.hasNoSignedWrap();
  if (I.getOpcode() == Instruction::Add)
    return {X.Value + Y.Value, Exact};
  if (I.getOpcode() == Instruction::Sub)
    return {X.Value - Y.Value, Exact};
  if (I.getOpcode() == Instruction::Mul)
    return {X.Value * Y.Value, Exact};
  uint64_t Shift = 0;
  if (!match(I.getOperand(1), m_ConstantInt(Shift)) ||
      Shift >= std::min(symbolicWidth(I.getType()), 63U))
    return {};
  Expr Low =
      Exact ? X.Value : reduce(X.Value, symbolicWidth(I.getType()) - Shift);
  return {Low * (int64_t(1) << Shift), Exact};
}

Ideal Walker::offset(GEPOperator &GEP) {
  SmallMapVector<Value *, APInt, 4> Scaled;
  APInt Constant(64, 0);
  auto [Base, Exact] = valueOf(GEP.getPointerOperand());
  if (!M.rootOf(Base))
    return {};
  Expr Offset;
  if (GEP.collectOffset(P.F->getDataLayout(), 64, Scaled, Constant))
    Offset = Context.constant(Constant.getSExtValue());
  for (auto &[Index, Scale] : Scaled) {
    Ideal Count = Index->getType()->isIntegerTy(64)
                      ? valueOf(Index)
                      : Ideal{read(Index, true, GEP), true};
    if (!Count.Value || M.hasRoots(Count.Value)) {
      Count = {fresh(), false};
      M.HasWideUnknowns = true;
    }
    Offset = Offset + Count.Value * Scale.getSExtValue();
    Exact &= Count.Exact;
  }
  if (Expr Address = Base + Offset; Address) {
    M.Cancels |= !Scaled.empty() && Address.terms().size() <= 2 &&
                 !commonFactor(Address - Context.of(M.rootOf(Base)));
    return {Address, Exact};
  }
  M.HasWideUnknowns = true;
  return {Context.of(M.rootOf(Base)) + fresh(), true};
}

Ideal Walker::division(Instruction &I) {
  unsigned Opcode = I.getOpcode(), Bits = symbolicWidth(I.getType());
  bool Signed = is_contained(
      {Instruction::SDiv, Instruction::SRem, Instruction::AShr}, Opcode);
  bool Remainder = Opcode == Instruction::SRem || Opcode == Instruction::URem;
  Expr X = read(I.getOperand(0), Signed, I);
  if (I.isShift()) {
    uint64_t Shift = 0;
    if (!match(I.getOperand(1), m_ConstantInt(Shift)) || Shift == 0 ||
        Shift >= std::min(Bits, 63U))
      return {};
    return {quotient(X, int64_t(1) << Shift), true};
  }
  Expr Y = read(I.getOperand(1), Signed, I);
  if (!Y || (!X && !Remainder))
    return {};
  if (int64_t Divisor = Y.asConstant().value_or(0); X && Divisor > 1) {
    Expr Whole = quotient(X, Divisor);
    if (Signed && X.range().Lo < 0 && Whole * Divisor != X &&
        (Remainder || !I.isExact())) {
      Expr &Known = Truncated[{X.id(), Divisor}];
      if (!Known)
        Known = choose({Terms.nonNegative(X), Terms.negative(X)}, Whole,
                       quotient(X + (Divisor - 1), Divisor));
      Whole = Known;
      if (Whole)
        M.Quotients.insert(Whole.asAtom());
    }
    return {Remainder ? X - Whole * Divisor : Whole, true};
  }
  Expr Result = fresh(Interval::ofType(Bits, Signed), sourcesOf(X));
  const Formula *Ordinary =
      Remainder
          ? Terms.all(
                {Terms.nonNegative(Result), Terms.nonNegative(Y - Result - 1)})
          : Terms.all({Terms.nonNegative(Result), Terms.nonNegative(X - Result),
                       Terms.nonNegative(X - Result * Y),
                       Terms.negative(X - Result * Y - Y)});
  // Ideal values that come of poison may be out of range.
  Wide Most = Interval::ofType(Bits, Signed).Hi;
  Terms.define(Result.asAtom(), Terms.any({Ordinary, Terms.negative(Y - 1),
                                           X        ? Terms.negative(X)
                                           : Signed ? Terms.truth()
                                                    : Terms.any({}),
                                           X ? Terms.nonNegative(X, -Most - 1)
                                             : Terms.any({})}));
  return {Result, Signed};
}

Ideal Walker::mask(Instruction &I) {
  const APInt *Mask = nullptr;
  if (!match(I.getOperand(1), m_APInt(Mask)))
    return {};
  Ideal X = valueOf(I.getOperand(0));
  unsigned Low = 0, Length = 0, Bits = Mask->getBitWidth();
  bool Contiguous = Mask->isShiftedMask(Low, Length) && Low < 62;
  int64_t Unit = Contiguous ? int64_t(1) << Low : 0;
  if (!Contiguous || !X.Value || M.hasRoots(X.Value)) {
    if (Contiguous && Low + Length == Bits && Low < 13)
      return {X.Value - fresh({0, Unit - 1})};
    if (Mask->isNegative() || Mask->getActiveBits() >= WideMask)
      return {};
    return {fresh({0, Mask->getSExtValue()}), true};
  }
  unsigned High = Low + Length;
  if (High >= WideMask && High < Bits)
    X = {read({reduce(X.Value, High)}, High, false, I), true};
  else if (High < Bits)
    X = {X.Value - quotient(X.Value, int64_t(1) << High) * (int64_t(1) << High),
         true};
  return {quotient(X.Value, Unit) * Unit, X.Exact};
}

Ideal Walker::intrinsic(Instruction &I) {
  Value *A = nullptr, *B = nullptr;
  if (match(&I, m_Intrinsic<Intrinsic::usub_sat>(m_Value(A), m_Value(B)))) {
    Expr X = read(A, false, I), Y = read(B, false, I);
    return {choose(less(X, Y, true), Context.constant(0), X - Y)};
  }
  auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I);
  if (!Extreme)
    return {};
  Expr X = read(Extreme->getLHS(), true, I);
  Expr Y = read(Extreme->getRHS(), true, I);
  if (!X || !Y)
    return {};
  P.Has.Comparisons.emplace_back(X, Y);
  note(X - Y, &Input::Use::Compared);
  note(X - Y, &Input::Use::ComparedWithVariable);
  Test Below = less(X, Y, Extreme->isSigned());
  return {ICmpInst::isLT(Extreme->getPredicate()) ? choose(Below, X, Y)
                                                  : choose(Below, Y, X),
          true};
}

Ideal Walker::select(SelectInst &I) {
  Test Which = testOf(I.getCondition());
  if (std::optional<bool> Only = decided(I.getCondition());
      Only && !isOutside(&I)) {
    assume(*Only ? Which.True : Which.False);
    return valueOf(*Only ? I.getTrueValue() : I.getFalseValue());
  }
  Facts Then[2] = {{Which.True}, {Which.False}};
  Ideal Choices[2] = {valueOf(I.getTrueValue()), valueOf(I.getFalseValue())};
  Symbols Chosen;
  Ideal Result = join(I, Choices, Then, I.getCondition(), Chosen);
  for (const Atom *Symbol : Chosen)
    Terms.define(Symbol, Terms.any({Terms.all(Then[0]), Terms.all(Then[1])}));
  return Result;
}

} // namespace heddle::ranges
