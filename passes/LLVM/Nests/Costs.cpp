#include "Costs.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr size_t MaxJammed = 60;
constexpr double LineBytes = 64, BytesPerCycle = 6;
/// Loads, arithmetic and stores use different units, and partly overlap.
constexpr double Overlap = 0.6, LoopCycles = 0.3;
/// A load from another line and page at each step: in a long loop, and in a
/// short one that comes back to the same lines.
constexpr double LongLeap = 2.5, ShortLeap = 0.3;

Expr stepped(Expr E, const Statement &S, const Sweep &Way, int64_t Times) {
  if (Way.Loop < 0)
    return E;
  const NestLoop &Own = *S.Around[Way.Loop];
  E = substitute(E, Own.Index, Own.index() + Times);
  if (Way.Against < 0)
    return E;
  const NestLoop &Other = *S.Around[Way.Against];
  return substitute(E, Other.Index, Other.index() - Times * Way.Slope);
}

bool isDivision(const Operation &Op) {
  const auto *I = dyn_cast_if_present<Instruction>(Op.Source);
  const auto *Call = dyn_cast_if_present<CallInst>(I);
  return Op.Is == Operation::Compute &&
         (I->getOpcode() == Instruction::FDiv ||
          (Call && Call->getCalledFunction()->getName().contains("sqrt")));
}

bool isScalarOnly(const Operation &Op) {
  if (Op.Is != Operation::Compute)
    return false;
  const auto &I = cast<Instruction>(*Op.Source);
  return (isa<CallInst>(I) && throughputOf(Op) > 1 &&
          (!isDivision(Op) || !isa<IntrinsicInst>(I))) ||
         (I.isIntDivRem() && !isa<Constant>(I.getOperand(1))) ||
         I.getOpcode() == Instruction::FRem || isa<LoadInst>(I);
}

double latencyOf(const Operation &Op) {
  if (Op.Is == Operation::Negate || Op.Operands.empty())
    return 0;
  if (throughputOf(Op) > 2)
    return 3.5 * throughputOf(Op);
  return Op.Operands.back()->Type->isFloatingPointTy() &&
                 !isa_and_nonnull<SelectInst>(Op.Source)
             ? 4
             : 1;
}

/// The cycles from one point's result to the next one's, if that needs it.
double recurrenceOf(const Statement &S, const Sweep &Way) {
  DenseMap<const Operation *, double> Ready;
  for (const Operation *Op : S.code()) {
    if (Op->Is == Operation::Read && any_of(S.Writes, [&](const Assignment &W) {
          return W.To.To == Op->From.To &&
                 stepped(W.To.address(), S, Way, -1) == Op->From.address();
        }))
      Ready[Op] = 0;
    for (const Operation *Operand : Op->Operands)
      if (auto Known = Ready.find(Operand); Known != Ready.end()) {
        double Then = Known->second + latencyOf(*Op);
        Ready[Op] = std::max(Ready.lookup(Op), Then);
      }
  }
  double Longest = 0;
  for (const Assignment &W : S.Writes)
    if (any_of(S.code(), [&](const Operation *Op) {
          return Op->Is == Operation::Read && Op->From.To == W.To.To &&
                 Ready.contains(Op);
        }))
      Longest = std::max(Longest, Ready.lookup(W.Value));
  return Longest;
}

struct Rates {
  double Scalar = 0, Vector = 0, Latency = 0, Leaps = 0;
  bool MayVectorize = true;
};

/// In the original, what is now a temporary array is a register.
Rates ratesOf(const Statement &S, const Sweep &Way, unsigned VectorBytes,
              bool IsOriginal) {
  uint64_t Widest = 1;
  for (const Reference *R : S.references())
    Widest = std::max(Widest, bytesOf(R->Element));
  // A wider vector that is not aligned takes two accesses.
  double Lanes = std::max(1.0, std::min(VectorBytes, 32U) / double(Widest));
  Rates Sum{.Latency = recurrenceOf(S, Way), .MayVectorize = Widest <= 8};
  SmallVector<const Reference *, 8> Leaping;
  auto Touch = [&](const Reference &R, double Cycles) {
    Stride Moves = strideOf(R, S, Way);
    if (Moves == Stride::None || (IsOriginal && R.To->Is != Array::Memory))
      return Moves != Stride::None;
    Sum.Scalar += Cycles;
    Sum.Vector += Moves <= Stride::Backward ? 1.5 * Cycles / Lanes : 3 * Cycles;
    if (Moves == Stride::Far && none_of(Leaping, [&](const Reference *Other) {
          std::optional<int64_t> Gap =
              (Other->address() - R.address()).asConstant();
          return Gap && std::abs(*Gap) < LineBytes;
        }))
      Leaping.push_back(&R);
    return true;
  };
  SmallPtrSet<const Operation *, 16> Varying;
  for (const Operation *Op : S.code()) {
    if (Op->Is == Operation::Read
            ? Touch(Op->From, 0.5) ||
                  any_of(S.Writes,
                         [&](auto &W) { return W.To.isSameAs(Op->From); })
        : Op->Is == Operation::Number
            ? stepped(Op->Value, S, Way, 1) != Op->Value
            : any_of(Op->Operands,
                     [&](auto *X) { return Varying.contains(X); }))
      Varying.insert(Op);
    if (Op->Is == Operation::Read || !Varying.contains(Op))
      continue;
    double Cycles = throughputOf(*Op);
    Sum.Scalar += Cycles > 2 ? Cycles / Overlap : Cycles;
    Sum.Vector += isDivision(*Op) ? Cycles / 2 / Overlap : Cycles / Lanes;
    Sum.MayVectorize &= !isScalarOnly(*Op);
  }
  for (const Assignment &W : S.Writes)
    Touch(W.To, 1);
  Sum.Scalar = Overlap * Sum.Scalar + LoopCycles;
  Sum.Vector = Overlap * Sum.Vector + LoopCycles / Lanes;
  Sum.Leaps = double(Leaping.size());
  return Sum;
}

double waitsOf(const Rates &Loop, double Trips) {
  return Trips > 64 ? Loop.Leaps * (LongLeap - ShortLeap) : 0;
}

/// Whether the index only chooses among a few buffers.
bool onlyTakesTurns(const Reference &R, const Atom *Index) {
  if (!R.Base.has(ExprNode::Loads))
    return R.address().split(Index).first.asConstant() == 0;
  return !Rewriter([&](const Atom &A, Rewriter &) -> std::optional<Expr> {
            if (A.Is == Atom::Mod)
              return A.Operands[1];
            return std::nullopt;
          })(R.address())
              .mentions(Index);
}

/// Whether the vectorizer may reorder the statement's sum.
bool isFreeSum(const Statement &S, const Sweep &Way, bool Loose) {
  return all_of(S.Writes, [&](const Assignment &W) {
    return strideOf(W.To, S, Way) == Stride::None &&
           (Loose || W.To.Element->isIntegerTy());
  });
}
} // namespace

uint64_t bytesOf(const Type *T) {
  return T->isPointerTy()
             ? 8
             : PowerOf2Ceil(divideCeil(T->getPrimitiveSizeInBits(), 8));
}

Stride strideOf(const Reference &R, const Statement &S, const Sweep &Way) {
  std::optional<int64_t> Step =
      (stepped(R.address(), S, Way, 1) - R.address()).asConstant();
  auto Size = int64_t(bytesOf(R.Element));
  if (!Step || std::abs(*Step) >= LineBytes)
    return Stride::Far;
  return *Step == 0       ? Stride::None
         : *Step == Size  ? Stride::Unit
         : *Step == -Size ? Stride::Backward
                          : Stride::Near;
}

double throughputOf(const Operation &Op) {
  if (Op.Is != Operation::Compute)
    return Op.Is == Operation::Choice   ? 1
           : Op.Is == Operation::Fused  ? 0.5
           : Op.Is == Operation::Number ? 0.3
                                        : 0;
  const auto &I = cast<Instruction>(*Op.Source);
  if (isDivision(Op))
    return bytesOf(Op.Type) > 4 ? 4 : 3;
  if (I.isIntDivRem())
    return isa<Constant>(I.getOperand(1)) ? 1.5 : 8;
  if (const auto *Call = dyn_cast<CallInst>(&I);
      I.getOpcode() == Instruction::FRem ||
      (Call && !isa<MinMaxIntrinsic>(Call) &&
       !is_contained({Intrinsic::fmuladd, Intrinsic::fma, Intrinsic::fabs,
                      Intrinsic::abs, Intrinsic::minnum, Intrinsic::maxnum,
                      Intrinsic::copysign, Intrinsic::floor, Intrinsic::ctpop},
                     Call->getIntrinsicID())))
    return 25;
  if (I.getOpcode() == Instruction::FNeg || isa<FreezeInst>(I))
    return 0;
  return Op.Type->isFloatingPointTy() || isa<LoadInst>(I) ? 0.5 : 0.35;
}

void estimate(Sweep &Way, const Statement &S, bool IsShort, const Target &For) {
  Rates Own = ratesOf(S, Way, For.VectorBytes, /*IsOriginal=*/false);
  bool Sums = Way.Accumulates && isFreeSum(S, Way, /*Loose=*/false);
  Way.Leaps = Own.Leaps > 0 && IsShort;
  Way.Vectorizes = (Way.Independent || Sums) && Own.MayVectorize &&
                   Own.Vector < (Way.Leaps ? 0.5 : 0.8) * Own.Scalar;
  double Cycles = Way.Vectorizes ? Own.Vector : Own.Scalar;
  double Trips = Way.Loop < 0 ? 1 : S.trips(Way.Loop);
  Way.Waits = IsShort ? 0 : waitsOf(Own, Trips);
  Cycles += Own.Leaps * ShortLeap + Way.Waits;
  // Entering the loop takes a few cycles too.
  Cycles += 4 / (Way.Leaps ? std::min(Trips, 12.0) : Trips);
  Way.Cycles = Way.Vectorizes ? Cycles : std::max(Cycles, Own.Latency);
}

void tryJamming(Sweep &Way, unsigned Outer, const Statement &S,
                const Target &For) {
  if (!Way.Leaps || !Way.Independent || Way.Vectorizes || Way.Against >= 0 ||
      S.code().size() > MaxJammed)
    return;
  // Each row takes a register for each address, and for each value carried.
  double Addresses =
      ratesOf(S, Way, For.VectorBytes, /*IsOriginal=*/false).Leaps;
  Way.Jam = Addresses + double(S.Writes.size()) <= 2 ? 8 : 4;
  Rates Row =
      ratesOf(S, Sweep{int(Outer)}, For.VectorBytes, /*IsOriginal=*/false);
  Way.Cycles =
      std::min(Way.Cycles, std::max(Row.Scalar + Row.Leaps * LongLeap / Way.Jam,
                                    Row.Latency / Way.Jam));
}

Reach::Reach(const Members &Statements) {
  for (const Statement *S : Statements)
    for (const Reference *R : S->references()) {
      Pattern New{S, R->To, {}, any_of(S->Writes, [&](const Assignment &W) {
                    return W.To.To == R->To;
                  })};
      SmallVector<Expr, 4> Steps;
      for (auto [Depth, L] : enumerate(S->Around)) {
        Stride Moves = strideOf(*R, *S, Depth);
        if (Moves == Stride::None)
          continue;
        if (onlyTakesTurns(*R, L->Index)) {
          New.Copies = 2;
          continue;
        }
        Expr Step =
            substitute(R->address(), L->Index, L->index() + 1) - R->address();
        Step = leansNegative(Step) ? -Step : Step;
        // Loops that move it by the same distance add up, as in a[i + k].
        size_t Same = find(Steps, Step) - Steps.begin();
        if (Same == Steps.size()) {
          Steps.push_back(Step);
          New.Dimensions.emplace_back(0, Moves == Stride::Far
                                             ? LineBytes
                                             : double(Step.constantTerm()));
        }
        New.Dimensions[Same].first |= 1 << Depth;
      }
      if (!is_contained(Patterns, New))
        Patterns.push_back(std::move(New));
    }
}

double Reach::bytes(Lengths Of, bool Moved) const {
  SmallMapVector<const Array *, double, 8> Largest;
  for (const Pattern &Each : Patterns) {
    double Count = Each.Copies, Bytes = LineBytes;
    for (auto [Loops, Step] : Each.Dimensions) {
      double Length = 1;
      for (unsigned Depth = 0; Loops >> Depth; ++Depth)
        Length += Loops >> Depth & 1 ? Of(*Each.By, Depth) - 1 : 0;
      Bytes = std::min(Bytes, std::max(Step, LineBytes / Length));
      Count *= Length;
    }
    double &Most = Largest[Each.In];
    Most = std::max(Most, Count * Bytes * (Moved && Each.Written ? 1.5 : 1));
  }
  double Sum = 0;
  for (auto [Each, Bytes] : Largest)
    Sum += Moved && Each->Is != Array::Memory ? 0 : Bytes;
  return Sum;
}

double withTraffic(double Cycles, double Bytes) {
  double Waiting = Bytes / BytesPerCycle;
  return std::max(Cycles, Waiting) + 0.2 * std::min(Cycles, Waiting);
}

Tiling::Estimate estimateOriginal(Nest &N, ArrayRef<Link> Links,
                                  const Target &For) {
  MapVector<const NestLoop *, Members> Bodies, Neighbours;
  for (const Statement &S : N.Statements)
    if (!S.Around.empty())
      Bodies[S.Around.back()].push_back(&S);
  Tiling::Estimate Sum;
  for (auto &[L, Body] : Bodies) {
    unsigned Depth = Body[0]->Around.size();
    Sweep Way{int(Depth - 1)};
    bool Vectorizes = true;
    for (const Link &Each : linksWithin(Body, Links))
      Vectorizes &=
          (Each.From == Each.To && isFreeSum(*Each.From, Way, N.Loose)) ||
          inOrder(N.Space, Each.Pairs, Earlier::First, Depth - 1, Depth, false)
              .isEmpty();
    Rates All;
    for (const Statement *S : Body) {
      Rates Own = ratesOf(*S, Way, For.VectorBytes, /*IsOriginal=*/true);
      All = {All.Scalar + Own.Scalar, All.Vector + Own.Vector,
             std::max(All.Latency, Own.Latency), All.Leaps + Own.Leaps,
             All.MayVectorize && Own.MayVectorize};
    }
    double Cycles = Vectorizes && All.MayVectorize
                        ? std::min(All.Vector, All.Scalar)
                        : std::max(All.Scalar, All.Latency);
    Cycles += All.Leaps * ShortLeap + 4 / L->Trips;

    // A loop reuses its data if what one of its iterations touches fits.
    Reach Data(Body);
    unsigned Reusing = Depth - 1;
    auto From = [](unsigned First) {
      return [First](const Statement &S, unsigned Loop) {
        return Loop >= First ? S.trips(Loop) : 1;
      };
    };
    while (Reusing > 0 && Data.bytes(From(Reusing)) < double(For.CacheBytes))
      --Reusing;
    double Points = 1;
    for (const NestLoop *Each : drop_begin(Body[0]->Around, Reusing))
      Points *= Each->Trips;
    // The loops before this one, within that, have brought some of it in.
    Members &Together = Neighbours[Body[0]->Around[Reusing]];
    double Before = Reach(Together).bytes(From(Reusing), /*Moved=*/true);
    append_range(Together, Body);
    double Moved =
        Reach(Together).bytes(From(Reusing), /*Moved=*/true) - Before;
    double Volume = Body[0]->volume();
    Sum.Warm += Volume * Cycles;
    Sum.Cold +=
        Volume * withTraffic(Cycles + waitsOf(All, L->Trips), Moved / Points);
  }
  return Sum;
}

} // namespace heddle::nests
