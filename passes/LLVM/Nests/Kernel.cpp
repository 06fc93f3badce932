// Chooses the shape of a register kernel. For c[i][j] += x * a[i][k] * b[k][j]:
//
//   Across  j   b[k][j] is packed, and loaded as vectors
//   Down    i   x * a[i][k] is packed, and broadcast
//   Steps   k   in their own order, so that each sum rounds as before
#include "Choices.h"
#include "Costs.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr unsigned MaxVectors = 4, MaxRows = 8, MaxOperations = 120;
constexpr uint64_t NearestCacheBytes = 32 << 10;

/// A vector of these lies in memory as an array of them does.
bool isLane(const Type *T) {
  return T->isFloatTy() || T->isDoubleTy() ||
         any_of(std::array{8, 16, 32, 64},
                [&](unsigned Bits) { return T->isIntegerTy(Bits); });
}

bool canWiden(const Operation &Op) {
  if (!isLane(Op.Type) && !Op.Type->isIntegerTy(1))
    return false;
  if (Op.Is != Operation::Compute)
    return Op.Is == Operation::Fused || Op.Is == Operation::Negate;
  const auto &I = cast<Instruction>(*Op.Source);
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return isa<MinMaxIntrinsic>(Call) ||
           is_contained({Intrinsic::fmuladd, Intrinsic::fma, Intrinsic::fabs,
                         Intrinsic::abs, Intrinsic::minnum, Intrinsic::maxnum,
                         Intrinsic::sqrt, Intrinsic::copysign,
                         Intrinsic::ctpop},
                        Call->getIntrinsicID());
  // A lane at the edge may see values that the program never puts together.
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst,
             FreezeInst>(I) &&
         !I.isIntDivRem() && I.getOpcode() != Instruction::FRem &&
         !Op.Operands[0]->Type->isPointerTy();
}

class Shaper {
public:
  Shaper(const Kernel &Start, const Target &For)
      : K(Start), S(*K.Of), For(For), Across(1 << K.Across), Down(1 << K.Down) {
    for (unsigned Loop : K.Steps)
      Steps |= 1 << Loop;
  }
  std::optional<Kernel> run();

private:
  bool visit(const Operation &Op);
  unsigned registersBesideSums(unsigned Vectors) const;
  double cycles(unsigned Vectors, unsigned Rows) const;
  bool chooseBlock();
  void chooseChunks();

  Kernel K;
  const Statement &S;
  const Target &For;
  unsigned Across, Down, Steps = 0;
  SmallPtrSet<const Operation *, 16> Seen;
  /// For each step: the cycles for a vector, and the loads for a vector and
  /// row.
  double Work = 0, StripLoads = 0, RowLoads = 0;
};

bool Shaper::visit(const Operation &Op) {
  unsigned Uses = K.loopsOf(Op);
  bool IsRead = Op.Is == Operation::Read;
  if (!Seen.insert(&Op).second || (IsRead && Uses & Kernel::Running))
    return true;
  bool Packs = isLane(Op.Type);
  if ((Uses & (Across | Down)) == Across && Packs) {
    K.PackedAcross.push_back(&Op);
    SmallVector<const Operation *, 8> Parts;
    collect(&Op, Parts);
    if (all_of(Parts, [&](const Operation *X) {
          return !(K.loopsOf(*X) & Across) ||
                 (X->Is == Operation::Read
                      ? strideOf(X->From, S, K.Across) == Stride::Unit &&
                            isLane(X->Type)
                      : canWiden(*X));
        }))
      K.InStrips.insert(&Op);
    return true;
  }
  if (!(Uses & Across)) {
    bool IsHandy =
        IsRead && (strideOf(Op.From, S, K.Steps.back()) != Stride::Far);
    if (Uses & Steps && !IsHandy && (Uses & Down || !IsRead) && Packs)
      K.PackedDown.push_back(&Op);
    RowLoads += Uses & Down && Uses & Steps ? 1 : 0;
    return Packs || all_of(Op.Operands, [&](auto *X) { return visit(*X); });
  }
  if (IsRead) {
    // A stream that is never used twice is better read in its own order.
    SmallVector<Expr, 4> Strides;
    for (const NestLoop *L : S.Around)
      if (Expr Step = substitute(Op.From.address(), L->Index, L->index() + 1) -
                      Op.From.address();
          !is_contained(Strides, Step) && !is_contained(Strides, -Step))
        Strides.push_back(Step);
    K.ReadsStrips = true;
    StripLoads += Uses & Steps ? 1 : 0;
    return Packs && strideOf(Op.From, S, K.Across) == Stride::Unit &&
           (Strides.size() < S.Around.size() || Op.From.Base.innermost() ||
            Uses != (1U << S.Around.size()) - 1);
  }
  double Cycles = throughputOf(Op);
  Work += Cycles > 2 ? Cycles * K.Lanes / 2 : Cycles;
  return canWiden(Op) &&
         all_of(Op.Operands, [&](auto *X) { return visit(*X); });
}

/// The most that one operation on the sums needs at once.
unsigned Shaper::registersBesideSums(unsigned Vectors) const {
  unsigned Most = 0;
  for (const Operation *Op : S.code()) {
    if (!(K.loopsOf(*Op) & Kernel::Running))
      continue;
    SmallVector<const Operation *, 8> Needed;
    for (const Operation *Operand : Op->Operands)
      if (!(K.loopsOf(*Operand) & Kernel::Running))
        collect(Operand, Needed);
    unsigned Count = 0;
    bool Computes = false;
    for (const Operation *Each : Needed) {
      unsigned Uses = K.loopsOf(*Each) & (Across | Down);
      Computes |= Uses == (Across | Down);
      if (Seen.contains(Each) && Uses != (Across | Down))
        Count += Uses == Across ? Vectors : 1;
    }
    // Without a fused instruction, a product needs a register too.
    Most = std::max(Most, Count + (Computes || For.VectorBytes < 32));
  }
  return Most;
}

double Shaper::cycles(unsigned Vectors, unsigned Rows) const {
  double Block = Vectors * Rows;
  double Loads = double(K.PackedAcross.size()) * Vectors + RowLoads * Rows +
                 2 * StripLoads * Block;
  double Step =
      std::max({Work * Block, 0.5 * Loads, 8 * Work}) + 0.15 * Loads + 0.5;
  double Count = 1;
  for (unsigned Loop : K.Steps)
    Count *= S.trips(Loop);
  Step += (20 + Block * (K.SumsInStrips ? 2 : 3 * K.Lanes)) /
          std::min(Count, 256.0);
  auto Used = [&](unsigned Loop, double Size) {
    double Trips = S.trips(Loop);
    return Trips / (std::ceil(Trips / Size) * Size);
  };
  double Each = Step / (Block * K.Lanes * Used(K.Across, Vectors * K.Lanes) *
                        Used(K.Down, Rows));
  // The blocks that a diagonal crosses are left to plain loops, in small boxes.
  for (auto [Loop, Size] :
       {std::pair(K.Across, Vectors * K.Lanes), std::pair(K.Down, Rows)})
    Each += S.isRagged(Loop) ? 0.5 * Size / S.Around[Loop]->Extent : 0;
  // What is packed serves only so many rows or columns.
  for (const Operation *Op : K.PackedAcross)
    Each += (K.InStrips.contains(Op) ? 0.7 : 1.5) /
            std::min(S.trips(K.Down), 256.0);
  return Each +
         1.5 * double(K.PackedDown.size()) / std::min(S.trips(K.Across), 256.0);
}

bool Shaper::chooseBlock() {
  K.Cycles = INFINITY;
  for (unsigned Vectors = 1; Vectors <= (For.Tiny ? 2 : MaxVectors); ++Vectors)
    for (unsigned Rows = 1; Rows <= (For.Tiny ? 3 : MaxRows); ++Rows)
      if (Vectors * Rows + registersBesideSums(Vectors) <= For.Registers &&
          cycles(Vectors, Rows) < K.Cycles)
        std::tie(K.Vectors, K.Rows, K.Cycles) =
            std::tuple(Vectors, Rows, cycles(Vectors, Rows));
  return K.Cycles < INFINITY;
}

/// The rows' values stay in the nearest cache, and the columns' in the next.
void Shaper::chooseChunks() {
  uint64_t Size = bytesOf(S.Writes[0].To.Element), PerColumn = 0;
  for (const Operation *Op : K.PackedAcross)
    PerColumn += bytesOf(Op->Type);
  uint64_t PerStep = uint64_t(std::max(RowLoads, 1.0)) * Size * K.Rows;
  K.Depth = std::clamp<uint64_t>(NearestCacheBytes / 2 / PerStep, 8, 256);
  uint64_t Columns = For.CacheBytes / 2 / K.Depth / std::max(PerColumn, Size);
  K.Width = std::clamp<uint64_t>(Columns / K.columns(), 2, 16) * K.columns();
  if (For.Tiny)
    std::tie(K.Depth, K.Width) = std::pair(5, 2 * K.columns());
}

std::optional<Kernel> Shaper::run() {
  if (!visit(*S.Writes[0].Value) || !chooseBlock())
    return std::nullopt;
  chooseChunks();
  return K;
}

/// The loops that each operation depends on. False if one may not run anywhere.
bool findUses(Kernel &K) {
  const Statement &S = *K.Of;
  auto LoopsIn = [&](Expr E) {
    unsigned Uses = 0;
    for (auto [Depth, L] : enumerate(S.Around))
      Uses |= unsigned(E.mentions(L->Index)) << Depth;
    return Uses;
  };
  for (const Operation *Op : S.code()) {
    if (Op->Is == Operation::Choice)
      return false;
    unsigned Uses = Op->Is == Operation::Number ? LoopsIn(Op->Value)
                    : Op->Is != Operation::Read ? 0
                    : Op->From.isSameAs(S.Writes[0].To)
                        ? 2 * Kernel::Running - 1
                        : LoopsIn(Op->From.address());
    for (const Operation *Operand : Op->Operands)
      Uses |= K.loopsOf(*Operand);
    K.Uses[Op] = Uses;
  }
  return K.Uses.size() <= MaxOperations &&
         K.loopsOf(*S.Writes[0].Value) & Kernel::Running;
}
} // namespace

std::optional<Kernel> chooseKernel(const Statement &S, const Part &P,
                                   const Target &For) {
  Kernel Start;
  Start.Of = &S;
  const Reference &Sum = S.Writes[0].To;
  SmallVector<unsigned, 4> Own;
  for (unsigned Loop = 0; Loop < S.Around.size(); ++Loop)
    if (Sum.address().mentions(S.Around[Loop]->Index))
      Own.push_back(Loop);
    else
      Start.Steps.push_back(Loop);
  if (Start.Steps.empty() || !findUses(Start) || !isLane(Sum.Element))
    return std::nullopt;
  Start.Lanes = For.Tiny ? 2 : For.VectorBytes / bytesOf(Sum.Element);
  std::optional<Kernel> Best;
  for (unsigned Across : reverse(Own))
    for (unsigned Down : reverse(Own)) {
      if (Across == Down || !P.axisOf(S, int(Across)) ||
          !P.axisOf(S, int(Down)))
        continue;
      Start.Across = Across;
      Start.Down = Down;
      Start.SumsInStrips = strideOf(Sum, S, Across) == Stride::Unit;
      Start.Outer.clear();
      copy_if(Own, std::back_inserter(Start.Outer),
              [&](unsigned Loop) { return Loop != Across && Loop != Down; });
      if (std::optional<Kernel> Other = Shaper(Start, For).run();
          Other && (!Best || Other->Cycles < Best->Cycles))
        Best = std::move(Other);
    }
  return Best;
}

SmallVector<uint64_t, 4> packingOffsets(const Kernel &K) {
  SmallVector<uint64_t, 4> Offsets{0};
  auto Add = [&](Type *T, uint64_t Count) {
    Offsets.push_back(Offsets.back() + alignTo(Count * bytesOf(T), 64));
  };
  for (const Operation *Op : K.PackedAcross)
    Add(Op->Type, uint64_t(K.Depth) * K.Width);
  for (const Operation *Op : K.PackedDown)
    Add(Op->Type, uint64_t(K.Depth) * K.Rows);
  Add(K.Of->Writes[0].To.Element, uint64_t(K.Rows) * K.columns());
  return Offsets;
}

} // namespace heddle::nests
