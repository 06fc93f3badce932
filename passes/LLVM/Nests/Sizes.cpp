// The sizes of tiles. The innermost loop's needs come first; the other axes
// are those that save the most traffic, while the tile's data fits the cache.
#include "Choices.h"
#include "Costs.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace heddle::nests {

namespace {
constexpr uint32_t Uncut = 1 << 30, MaxSize = 8192, MaxOrdered = 32;
/// A call to a tile is lost among this many points.
constexpr double LeastPoints = 8192;
/// The rows of a kernel that share what it has packed.
constexpr uint32_t KernelRows = 384;

class Sizer {
public:
  Sizer(Part &P, const Target &For)
      : P(P), Lead(P.lead()), For(For), Data(P.Statements) {}
  void run();

private:
  Axis *axisOf(int Loop) { return const_cast<Axis *>(P.axisOf(Lead, Loop)); }
  double length(const Statement &S, unsigned Loop, bool WithSkew) const;
  double points() const;
  double bytes() const;
  double traffic() const;
  void forKernel(const Kernel &K);
  void forSweep(const Sweep &Way);
  void forEachFit(size_t First, function_ref<void()> Visit);
  void grow();

  Part &P;
  const Statement &Lead;
  const Target &For;
  Reach Data;
  SmallPtrSet<const Axis *, 4> Settled;
};

double Sizer::length(const Statement &S, unsigned Loop, bool WithSkew) const {
  const Axis *Own = P.axisOf(S, int(Loop));
  if (!Own)
    return S.trips(Loop);
  double Length = Own->Size.size;
  for (auto [Earlier, Times] : zip(P.Band, Own->Skew))
    Length += WithSkew ? double(Times) * (Earlier.Size.size - 1) : 0;
  return std::min(Length, S.trips(Loop));
}

double Sizer::points() const {
  double Product = 1;
  for (unsigned Loop = 0; Loop < Lead.Around.size(); ++Loop)
    Product *= length(Lead, Loop, false);
  return Product;
}

/// A skewed tile moves on a little at each step, and leaves that data behind.
double Sizer::bytes() const {
  return Data.bytes([&](const Statement &S, unsigned Loop) {
    return length(S, Loop, false);
  });
}

double Sizer::traffic() const {
  return Data.bytes([&](const Statement &S,
                        unsigned Loop) { return length(S, Loop, true); },
                    /*Moved=*/true) /
         points();
}

void Sizer::forKernel(const Kernel &K) {
  for (unsigned Loop : K.Steps)
    if (Axis *Own = axisOf(int(Loop)))
      Own->Size = {K.Steps.size() == 1 ? K.Depth : Uncut, 64, K.Rows};
  uint32_t Columns = K.columns();
  axisOf(int(K.Across))->Size = {K.Width, std::min(K.Width, 4 * Columns),
                                 Columns};
  // Without packing, more rows only push the strips out of the cache.
  uint32_t Rows = K.PackedAcross.empty() ? 32 : KernelRows;
  axisOf(int(K.Down))->Size = {
      Rows / K.Rows * K.Rows, std::max(Rows / 4 / K.Rows, 1U) * K.Rows, K.Rows};
  uint32_t Layers = Lead.Writes[0].To.To->Is == Array::Temporary ? 2 : 8;
  for (unsigned Loop : K.Outer)
    if (Axis *Own = axisOf(int(Loop)))
      Own->Size.size = Loop == K.Outer.back() ? Layers : 1;
  for (Axis &Each : P.Band) {
    Each.Size.size = alignDown(Each.Size.size, Each.Size.grain);
    Each.Size.least = std::min(Each.Size.least, Each.Size.size);
  }
}

void Sizer::forSweep(const Sweep &Way) {
  int Long = Way.Loop;
  if (Axis *Short =
          Way.Leaps || Way.Against >= 0 ? axisOf(Way.Loop) : nullptr) {
    Short->Size = {16, 8, 8};
    Settled.insert(Short);
    Long = Way.Against;
    for (int Loop = 0; Way.Against < 0 && Loop < int(Lead.Around.size());
         ++Loop)
      if (Loop != Way.Loop &&
          any_of(Lead.references(), [&](const Reference *R) {
            Stride Moves = strideOf(*R, Lead, Loop);
            return Moves != Stride::None && Moves != Stride::Far;
          }))
        Long = Loop;
  }
  Axis *Own = axisOf(Long);
  if (Own) {
    uint32_t Line = 64 / bytesOf(Lead.Writes[0].To.Element);
    Own->Size = {64 * Line, 16 * Line, 2 * Line};
    // Skewing would otherwise cut each of a few short rows in two.
    if (Own->isSkewed() && Lead.Around[Long]->Extent <= Own->Size.size)
      Own->Size.size *= 2;
  }
  grow();
  while (Own && Own->Size.size < MaxSize &&
         4 * bytes() <= double(For.CacheBytes))
    Own->Size.size *= 2;
  // The edges of a wavefront's tiles go from core to core.
  if (P.Band.size() > 1 &&
      none_of(P.Band, [](auto &A) { return A.Parallel || A.isSkewed(); }) &&
      !Settled.contains(P.Band.begin()) && Lead.Around.size() == P.Band.size())
    P.Band[0].Size.size = std::max(P.Band[0].Size.size, 2 * MaxOrdered);
  for (Axis &Each : reverse(P.Band))
    while (!Settled.contains(&Each) && points() < LeastPoints &&
           Each.Size.size < LeastPoints)
      Each.Size.size *= 2;
}

/// With each set of sizes that fits, among the doublings of the present ones.
void Sizer::forEachFit(size_t First, function_ref<void()> Visit) {
  if (First == P.Band.size())
    return Visit();
  Axis &Own = P.Band[First];
  SaveAndRestore Size(Own.Size.size);
  double Most = std::min<double>(
      Own.Parallel || Own.Size.grain > 1 ? MaxSize : MaxOrdered,
      Lead.Around[Own.Of.at(&Lead).Loop]->Trips);
  for (forEachFit(First + 1, Visit);
       !Settled.contains(&Own) && Own.Size.size < Most;
       forEachFit(First + 1, Visit)) {
    Own.Size.size *= P.Band.size() > 4 ? 4 : 2;
    if (2 * bytes() > double(For.CacheBytes))
      break;
  }
}

/// To the smallest tile that is about as fast as any.
void Sizer::grow() {
  double Cycles = P.sweepOf(Lead).Cycles, Best = INFINITY;
  SmallVector<uint32_t, HEDDLE_MAX_AXES> Sizes;
  forEachFit(0, [&] {
    double Score =
        withTraffic(Cycles, traffic()) * (1 + 0.004 * std::log2(points()));
    if (Score < Best)
      Sizes = map_to_vector(P.Band, [](const Axis &A) { return A.Size.size; });
    Best = std::min(Best, Score);
  });
  for (auto [Each, Size] : zip(P.Band, Sizes))
    Each.Size.size = Size;
}

void Sizer::run() {
  const Shortcut *Quick = P.shortcutFor(Lead);
  if (Quick && Quick->Blocked)
    forKernel(*Quick->Blocked);
  else
    forSweep(P.sweepOf(Lead));
  for (Axis &Each : P.Band)
    if (Each.Size.grain == 1) {
      Each.Size.least = std::max(Each.Size.size / 4, 1U);
      // Halving a box further than this costs more than the shortcut saves.
      Each.Size.grain =
          Quick && !Quick->Blocked ? std::min(Each.Size.least, 4U) : 1;
    }

  for (const Statement *S : P.Statements) {
    const Shortcut *Own = P.shortcutFor(*S);
    Sweep Way =
        Own && Own->Blocked ? Sweep{.Cycles = Own->cycles()} : P.sweepOf(*S);
    P.Cycles += S->volume() * Way.Cycles;
    P.WarmCycles += S->volume() * (Way.Cycles - Way.Waits);
  }
  P.Cycles = withTraffic(P.Cycles, Lead.volume() * traffic());

  for (auto [Number, Each] : enumerate(P.Band))
    if (For.Tiny) {
      uint32_t Grain = Quick && Quick->Blocked ? Each.Size.grain : 1;
      Each.Size = {Grain * uint32_t(3 + Number), Grain, Grain};
    }
}
} // namespace

void chooseSizes(Part &P, const Target &For) { Sizer(P, For).run(); }

} // namespace heddle::nests
