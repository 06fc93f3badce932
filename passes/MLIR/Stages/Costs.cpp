#include "Costs.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
constexpr int MaxRows = 14, MaxColumns = 8;
constexpr double Latency = 4, LoadCycles = 0.5, BlockCycles = 6;
/// Steps that are this far apart fall into few of the cache's sets.
constexpr int64_t FarBytes = 1024;
/// A copy must be read this often to repay its making.
constexpr double LeastReuse = 12, LeastReuseDown = 96;

double pointsOf(const Graph &G, const Node &N, uint32_t Loops) {
  double Points = 1;
  for (auto [Loop, Extent] : enumerate(N.Loops))
    Points *= Loops >> Loop & 1 ? double(G.usual(Extent)) : 1;
  return Points;
}

class Model {
public:
  Model(Graph &G, const Node &N, const Node *As, const Storage &Memory,
        int Across, const Target &For);
  Choice best();

private:
  struct Item {
    const Term *Of;
    uint32_t Loops;
    bool IsInner;
    /// Of a read.
    bool IsDense = true, IsFar = false, MayPack = false;
  };
  [[nodiscard]] bool uses(const Item &Each, int Loop) const {
    return Loop >= 0 && Each.Loops >> Loop & 1;
  }
  [[nodiscard]] bool foldsLanes() const { return Across >= int(N.Outer); }
  [[nodiscard]] int packedAlong(const Item &Each, const Blocking &Block) const;
  [[nodiscard]] bool fitsRegisters(const Blocking &Block) const;
  [[nodiscard]] double oneBlock(const Blocking &Block, double Rows,
                                double Columns, double Lanes) const;
  void consider(const Blocking &Block);

  Graph &G;
  const Node &N;
  const Target &For;
  int Across, Lanes = 1;
  const Term *Reduce;
  SmallVector<Item, 16> Items;
  bool StoresDensely = true;
  Choice Best;
};

Model::Model(Graph &G, const Node &N, const Node *As, const Storage &Memory,
             int Across, const Target &For)
    : G(G), N(N), For(For), Across(Across), Reduce(N.Body->Reduction) {
  uint32_t OuterLoops = (1U << N.Outer) - 1, InnerLoops = ~OuterLoops;
  int64_t Widest = 1;
  for (const Term *T : N.terms()) {
    if (T->constant() || T->Is == Term::Carried)
      continue;
    bool IsInner = T->Carries || (T->Loops & InnerLoops && !T->Reduction);
    Item Each{T, T->Carries ? Reduce->Loops : T->Loops, IsInner};
    Each.Loops &= IsInner ? ~0U : OuterLoops;
    if (T->Is == Term::Read) {
      Index Address = Memory.addressOf(T->From, T->At, N.Loops);
      Each.IsDense = !uses(Each, Across) || (strideOf(Address, Across) == 1 &&
                                             none_of(T->Operands, [&](auto *X) {
                                               return X->Loops >> Across & 1;
                                             }));
      Each.IsFar =
          IsInner && pointsOf(G, N, InnerLoops) >= 32 &&
          std::abs(stepOf(G, Address, N.Loops.size() - 1)) * bytesOf(T->Type) >=
              FarBytes;
      Each.MayPack = IsInner && !foldsLanes() && !T->isGather() &&
                     pointsOf(G, N, T->Loops) <=
                         2.0 * double(G.usual(T->From->elements()));
    }
    if (T == Reduce || T == N.Body ||
        (T->Is == Term::Read && uses(Each, Across)))
      Widest = std::max(Widest, bytesOf(T->Type));
    Items.push_back(Each);
  }
  if (Across >= 0)
    Lanes = int(For.VectorBytes / std::max(Widest, bytesOf(N.Element)));
  if (Across >= 0 && !foldsLanes())
    StoresDensely = strideOf(Memory.resultAddress(N, As), Across) == 1;
}

/// -1 if it is read where it is.
int Model::packedAlong(const Item &Each, const Blocking &Block) const {
  bool IsAcross = uses(Each, Across), IsDown = uses(Each, Block.Down);
  if (!Each.MayPack || IsAcross == IsDown)
    return -1;
  double Reuse = pointsOf(G, N, ~Each.Loops);
  bool IsFixed = Each.Of->From->Is == Node::Constant;
  if (IsAcross)
    return IsFixed || (Each.IsDense ? Each.IsFar && Reuse >= 2 * LeastReuse
                                    : Reuse >= LeastReuse)
               ? Across
               : -1;
  return Each.IsFar && (IsFixed || Reuse >= LeastReuseDown) ? Block.Down : -1;
}

bool Model::fitsRegisters(const Blocking &Block) const {
  int Each = Block.Rows * Block.Columns;
  if (!Reduce)
    return Block.Rows == 1 && Each <= (Items.size() > 12 ? 2 : 4);
  // A row's values are used up at once, but a column's serve all the rows.
  int Needed = Each * int(Reduce->firsts().size()), Operations = 0;
  for (const Item &Own : Items) {
    if (Own.IsInner && Own.Of->Is == Term::Read && !uses(Own, Block.Down) &&
        Block.Rows > 1)
      Needed += uses(Own, Block.Side) ? Block.Columns : 1;
    Operations += Own.IsInner && Own.Of->Is != Term::Read;
  }
  bool IsProduct = Operations <= 2 && Reduce->nexts()[0]->is("arith.addf");
  return Needed + (IsProduct ? 1 + (For.VectorBytes < 32) : 5) <=
             For.Registers &&
         Each * Items.size() <= 800;
}

double Model::oneBlock(const Blocking &Block, double Rows, double Columns,
                       double Used) const {
  std::array<double, 2> Loads{}, Work{};
  const Term *Summand = Reduce ? Reduce->summand() : nullptr;
  for (const Item &Each : Items) {
    double Copies = (uses(Each, Block.Down) ? Rows : 1) *
                    (uses(Each, Block.Side) ? Columns : 1);
    double Wide =
        uses(Each, Across) && Each.Of->Type.getIntOrFloatBitWidth() > 1
            ? std::ceil(Used * double(bytesOf(Each.Of->Type)) / For.VectorBytes)
            : 1;
    if (Each.Of->Is != Term::Read) {
      bool IsFused = Each.Of == Summand && Summand->is("arith.mulf");
      Work[Each.IsInner] += IsFused ? 0 : Copies * Wide * cyclesOf(*Each.Of);
    } else if (packedAlong(Each, Block) >= 0) {
      Loads[true] += Copies * Wide;
    } else {
      Loads[Each.IsInner] += Copies * (Each.IsDense ? Wide : 2 * Used) +
                             (Each.IsFar ? 1 + Copies / 2 : 0);
    }
  }
  double Steps = pointsOf(G, N, ~0U << N.Outer), Sums = Rows * Columns;
  if (foldsLanes()) {
    auto Length = double(G.usual(N.Loops[Across]));
    auto Step = double(Block.stepOf(Across));
    Steps *= std::ceil(Length / Step) / Length;
    Work[false] += Sums * (fmod(Length, Step) != 0 ? 6 : 3);
  }
  double Step = std::max({Work[true], Loads[true] * LoadCycles, Latency}) +
                0.06 * Loads[true] + 0.2;
  double Stores = Sums * (StoresDensely ? 1 + (Used < Lanes) : Used);
  return (Reduce ? Steps * Step : 0) + Work[false] + Loads[false] * LoadCycles +
         Stores + BlockCycles;
}

void Model::consider(const Blocking &Block) {
  if (!fitsRegisters(Block))
    return;
  // How many blocks have each length: whole ones, and the last.
  using Cut = std::array<std::pair<int64_t, int64_t>, 2>;
  uint32_t Others = (1U << N.Outer) - 1;
  auto CutOf = [&](int Loop) {
    if (Loop < 0 || Loop >= int(N.Outer))
      return Cut{{{1, Loop < 0 ? 1 : Block.stepOf(Loop)}}};
    Others &= ~(1U << Loop);
    int64_t Length = G.usual(N.Loops[Loop]), Step = Block.stepOf(Loop);
    return Cut{{{Length / Step, Step},
                asConstant(N.Loops[Loop])
                    ? std::pair(int64_t(Length % Step != 0), Length % Step)
                    : std::pair(Length % Step, int64_t(1))}};
  };
  Choice Own{Block, 0};
  for (auto [Tall, Rows] : CutOf(Block.Down))
    for (auto [Broad, Length] : CutOf(Block.Side)) {
      bool InLanes = Block.Side == Across && Across >= 0;
      double Columns = InLanes ? divideCeil(Length, Lanes) : Length;
      if (Tall && Broad)
        Own.Cycles += double(Tall * Broad) *
                      oneBlock(Block, double(Rows), Columns,
                               InLanes ? double(Length) / Columns : Lanes);
    }
  Own.Cycles *= pointsOf(G, N, Others);
  for (const Item &Each : Items)
    if (int Loop = packedAlong(Each, Block); Loop >= 0) {
      Own.Packed.emplace_back(Each.Of, Loop);
      if (Each.Of->From->Is != Node::Constant)
        Own.Cycles += pointsOf(G, N, Each.Loops) * (Each.IsDense ? 0.5 : 1.2);
    }
  if (Own.Cycles < 0.999 * Best.Cycles)
    Best = std::move(Own);
}

Choice Model::best() {
  SmallVector<int, 8> Outer{-1};
  append_range(Outer, reverse(seq(int(N.Outer))));
  auto Most = [&](int Loop, int Unit, int Limit) {
    return Loop < 0 ? 1
                    : int(std::min<int64_t>(
                          Limit, divideCeil(G.usual(N.Loops[Loop]), Unit)));
  };
  SmallVector<int, 8> Sides{Across};
  if (foldsLanes())
    copy_if(drop_begin(Outer), std::back_inserter(Sides),
            [&](int Loop) { return asConstant(N.Loops[Loop]).has_value(); });
  for (int Down : Outer)
    for (int Side : Sides)
      for (int Rows = 1 + (Down >= 0);
           Rows <= Most(Down, 1, MaxRows) && (Down != Side || Down < 0); ++Rows)
        for (int Columns = 1;
             Columns <= Most(Side, Side == Across ? Lanes : 1, MaxColumns);
             ++Columns)
          consider({Across, Lanes, Down, Rows, Side, Columns});
  return Best;
}
} // namespace

double cyclesOf(const Term &T) {
  if (T.Is != Term::Op)
    return T.Is == Term::Check ? 2 : T.Is == Term::Number ? 0.5 : 0;
  auto [Dialect, Name] = T.Name.getValue().split('.');
  if (Name == "constant")
    return 0;
  if (Name == "divf" || Name.ends_with("sqrt"))
    return 5;
  if (Name.contains("div") || Name.starts_with("rem"))
    return 60;
  if (Dialect == "math" && !Name.starts_with("abs") && Name != "fma")
    return T.Type.isF32() ? 14 : 120;
  return Name.starts_with("max") || Name.starts_with("min") ? 1 : 0.5;
}

int64_t stepOf(const Graph &G, Index Address, unsigned Loop) {
  SmallVector<int64_t, 8> Point(Loop + 1);
  Point.back() = 1;
  return valueAt(Address, G.UsualBatch, Point) - G.usual(Address);
}

Choice bestBlock(Graph &G, const Node &Kernel, const Node *As,
                 const Storage &Memory, int Across, const Target &For) {
  return Model(G, Kernel, As, Memory, Across, For).best();
}

double trafficOf(Graph &G, const Node &Kernel, const Storage &Memory,
                 ArrayRef<unsigned> Order, const Target &For) {
  const Blocking &Block = *Kernel.Block;
  // The bytes that one iteration of the loops before this level touches.
  auto Touched = [&](size_t Level, Index Address, Type Element) {
    SmallVector<int64_t, 8> Last;
    for (Index Extent : Kernel.Loops)
      Last.push_back(G.usual(Extent) - 1);
    for (unsigned Loop : Order.take_front(Level))
      Last[Loop] = std::min(Last[Loop], Block.stepOf(int(Loop)) - 1);
    double Points = 1;
    for (auto [Loop, Most] : enumerate(Last))
      Points *= Address.isFunctionOfDim(Loop) ? double(Most + 1) : 1;
    double Span =
        std::abs(valueAt(Address, G.UsualBatch, Last) - G.usual(Address)) + 1.0;
    return std::min(Points, Span) * double(bytesOf(Element));
  };
  SmallVector<std::pair<Index, Type>, 4> All{
      {Memory.resultAddress(Kernel, &Kernel), Kernel.Element}};
  for (const Term *T : Kernel.reads())
    All.emplace_back(Memory.addressOf(T->From, T->At, Kernel.Loops), T->Type);
  auto Total = [&](size_t Level) {
    double Bytes = 0;
    for (auto [Address, Element] : All)
      Bytes += Touched(Level, Address, Element);
    return Bytes;
  };
  size_t Level = 0;
  double Repeats = 1;
  for (; Level + 1 < Order.size() &&
         Total(Level + 1) > 0.6 * double(For.CacheBytes);
       ++Level)
    Repeats *= double(divideCeil(G.usual(Kernel.Loops[Order[Level]]),
                                 Block.stepOf(int(Order[Level]))));
  // Each core reads what all the parts of the first loop need.
  double Shared = 0;
  for (auto [Address, Element] : All)
    if (!Order.empty() && !Address.isFunctionOfDim(Order[0]))
      Shared += Touched(0, Address, Element);
  return Repeats * Total(Level) + Shared;
}

} // namespace heddle::tensors
