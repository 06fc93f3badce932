// Recognizes the calls of cuBLAS and cuDNN, by the strides of three tensors.
#include "Rewrites.h"
#include "heddle/cuda_model.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
/// A depthwise convolution, or a product with a vector, is bound by memory.
constexpr int64_t LeastSide = 4;

/// The result, or one of the two reads.
struct Access {
  const Node *Of;
  Indices At;
  TypedAttr Outside;
  Index Base = {};
};

struct Axis {
  Index Extent;
  std::array<Index, 3> Strides;

  /// A bit for each access that moves along it.
  [[nodiscard]] unsigned users() const {
    unsigned All = 0;
    for (auto [Number, Stride] : enumerate(Strides))
      All |= unsigned(asConstant(Stride) != 0) << Number;
    return All;
  }
};

class Matcher {
public:
  Matcher(Graph &G, const Node &N, const Storage &Memory)
      : G(G), N(N), Memory(Memory) {}
  std::optional<LibraryCall> run();

private:
  static bool same(Index A, Index B) {
    return asConstant(simplify(A - B)) == 0;
  }
  bool findStrides();
  [[nodiscard]] SmallVector<Axis, 8> merged() const;
  [[nodiscard]] std::optional<LibraryCall> product(int A, int B) const;
  [[nodiscard]] std::optional<LibraryCall> convolution(int X, int W,
                                                       int Y) const;
  /// The one with those users and none of those loops; else one without steps.
  [[nodiscard]] std::optional<Axis> onlyAxis(unsigned Users,
                                             uint32_t Loops) const;

  Graph &G;
  const Node &N;
  const Storage &Memory;
  SmallVector<Access, 3> Accesses;
  SmallVector<Axis, 8> Axes;
};

bool Matcher::findStrides() {
  for (Index Extent : N.Loops)
    Axes.push_back({Extent, {}});
  for (auto [Number, Each] : enumerate(Accesses)) {
    Index Address = Memory.addressOf(Each.Of, Each.At, N.Loops);
    Indices Point(N.Loops.size(), G.size(0));
    Index Linear = Each.Base = substitute(Address, Point, {});
    for (auto [Loop, Own] : enumerate(Axes)) {
      Point[Loop] = G.size(1);
      Index Stride = substitute(Address - Each.Base, Point, {});
      Point[Loop] = G.size(0);
      Own.Strides[Number] = Stride;
      Linear = Linear + getAffineDimExpr(Loop, G.Context) * Stride;
      if (!isNonNegative(Stride))
        return false;
    }
    if (asConstant(simplify(Address - Linear, N.Loops)) != 0)
      return false;
  }
  return true;
}

SmallVector<Axis, 8> Matcher::merged() const {
  SmallVector<Axis, 8> All = Axes;
  for (size_t Near = 0; Near < All.size(); ++Near)
    for (size_t Far = 0; Far < All.size(); ++Far)
      if (Near != Far && all_of(seq(3), [&](int Each) {
            return same(All[Far].Strides[Each],
                        All[Near].Strides[Each] * All[Near].Extent);
          })) {
        All[Near].Extent = simplify(All[Near].Extent * All[Far].Extent);
        All.erase(All.begin() + Far);
        Near = -1;
        break;
      }
  return All;
}

std::optional<LibraryCall> Matcher::product(int A, int B) const {
  SmallVector<Axis, 8> Left = merged();
  auto Take = [&](unsigned Users) -> std::optional<Axis> {
    Axis *Best = nullptr;
    for (Axis &Each : Left)
      if (Each.users() == Users &&
          (!Best || G.usual(Each.Strides[0]) < G.usual(Best->Strides[0])))
        Best = &Each;
    if (!Best || G.usual(Best->Extent) < LeastSide)
      return std::nullopt;
    Axis Found = *Best;
    Left.erase(Best);
    return Found;
  };
  std::optional<Axis> Rows = Take(1 | 1 << A), Columns = Take(1 | 1 << B),
                      Steps = Take(6);
  if (Left.empty())
    Left.push_back({G.size(1), {G.size(1), G.size(0), G.size(0)}});
  if (!Rows || !Columns || !Steps || Left.size() > 1 ||
      !(Left[0].users() & 1) || Accesses[A].Outside || Accesses[B].Outside)
    return std::nullopt;
  // Whether it is transposed, and its leading dimension, which is null if none.
  auto Layout = [&](int Own, const Axis &Down, const Axis &Across) {
    bool Turned = asConstant(Down.Strides[Own]) != 1;
    const Axis &Near = Turned ? Across : Down, &Far = Turned ? Down : Across;
    bool Fits = asConstant(Near.Strides[Own]) == 1 &&
                isNonNegative(simplify(Far.Strides[Own] - Near.Extent));
    return std::pair(Turned, Fits ? Far.Strides[Own] : Index());
  };
  auto [TurnsA, LeadA] = Layout(A, *Rows, *Steps);
  auto [TurnsB, LeadB] = Layout(B, *Steps, *Columns);
  auto [TurnsC, LeadC] = Layout(0, *Rows, *Columns);
  if (!LeadA || !LeadB || !LeadC || TurnsC)
    return std::nullopt;
  return LibraryCall{HEDDLE_CUDA_PRODUCT,
                     {Accesses[A].Base, Accesses[B].Base, Accesses[0].Base,
                      G.size(TurnsA), G.size(TurnsB), Rows->Extent,
                      Columns->Extent, Steps->Extent, LeadA, LeadB, LeadC,
                      Left[0].Extent, Left[0].Strides[A], Left[0].Strides[B],
                      Left[0].Strides[0]},
                     {A, B, 0}};
}

std::optional<Axis> Matcher::onlyAxis(unsigned Users, uint32_t Loops) const {
  std::optional<Axis> Found;
  for (auto [Loop, Each] : enumerate(Axes))
    if (Loops >> Loop & 1 && Each.users() == Users &&
        std::exchange(Found, Each))
      return std::nullopt;
  return Found.value_or(Axis{G.size(1), {}});
}

/// X is the image, whose last two dimensions the window slides along.
std::optional<LibraryCall> Matcher::convolution(int X, int W, int Y) const {
  const Access &Image = Accesses[X];
  size_t Rank = Image.At.size();
  if (Rank < 3 || Accesses[W].Outside || Accesses[Y].Outside ||
      (Image.Outside && Image.Outside != G.constant(0, N.Element)->constant()))
    return std::nullopt;
  unsigned XY = 1 << X | 1 << Y, XW = 1 << X | 1 << W, WY = 1 << W | 1 << Y;
  uint32_t Down = loopsIn(Image.At[Rank - 2]),
           Across = loopsIn(Image.At[Rank - 1]);
  uint32_t Others = ~(Down | Across);
  std::array Found{onlyAxis(XY, Others), onlyAxis(7, Others),
                   onlyAxis(WY, Others), onlyAxis(XW, Others),
                   onlyAxis(XY, Down),   onlyAxis(XY, Across),
                   onlyAxis(XW, Down),   onlyAxis(XW, Across)};
  if (Down & Across ||
      !all_of(Found, [](auto &Each) { return Each.has_value(); }) ||
      count_if(Found, [](auto &Each) { return bool(Each->Strides[0]); }) !=
          int(Axes.size()))
    return std::nullopt;
  auto &[Batch, Group, K, C, P, Q, R, S] = Found;
  // Whether the axes nest without gaps. One that is absent takes its place.
  auto Packs = [&](int Own, Index Stride, ArrayRef<Axis *> Outwards) {
    bool All = true;
    for (Axis *Each : Outwards) {
      Index &Has = Each->Strides[Own];
      Has = Has ? Has : Stride;
      All &= same(Has, Stride);
      Stride = simplify(Has * Each->Extent);
    }
    return All;
  };
  Indices Corner = map_to_vector<6>(Image.At, [&](Index E) {
    return substitute(E, Indices(N.Loops.size(), G.size(0)), {});
  });
  Indices Origin = Corner, Padding, Strides, Dilations, Steps;
  Origin[Rank - 2] = Origin[Rank - 1] = G.size(0);
  Index Base = Memory.addressOf(Image.Of, Origin, {});
  for (auto [Dimension, Place, Tap] :
       {std::tuple(Rank - 2, &*P, &*R), {Rank - 1, &*Q, &*S}}) {
    Indices Next = Origin;
    Next[Dimension] = G.size(1);
    Index Step = Steps.emplace_back(
        simplify(Memory.addressOf(Image.Of, Next, {}) - Base));
    for (auto [Own, List] : {std::pair(Place, &Strides), {Tap, &Dilations}})
      List->push_back(Own->Strides[X] ? simplify(Own->Strides[X].floorDiv(Step))
                                      : G.size(1));
    Index Pad = Padding.emplace_back(-Corner[Dimension]);
    Index Room = Image.Of->Shape[Dimension] + Pad * 2 -
                 Dilations.back() * (Tap->Extent - 1);
    if (asConstant(Pad).value_or(-1) < 0 ||
        asConstant(Strides.back()).value_or(0) < 1 ||
        !same((Room - 1).floorDiv(Strides.back()) + 1, Place->Extent))
      return std::nullopt;
  }
  for (auto [Subscript, Size] :
       zip(ArrayRef(Image.At).drop_back(2), Image.Of->Shape))
    if (loopsIn(Subscript) & ~Others || !isNonNegative(Subscript, N.Loops) ||
        !isNonNegative(Size - 1 - Subscript, N.Loops))
      return std::nullopt;
  Indices Sizes{Batch->Extent, Group->Extent * C->Extent,
                Image.Of->Shape[Rank - 2], Image.Of->Shape[Rank - 1]};
  Packs(X, simplify(Steps[0] * Sizes[2]), {&*C, &*Group, &*Batch});
  Packs(Y, G.size(1), {&*Q, &*P, &*K, &*Group, &*Batch});
  if (!Packs(X, C->Strides[X], {&*C, &*Group}) ||
      !Packs(Y, K->Strides[Y], {&*K, &*Group}) ||
      !Packs(W, G.size(1), {&*S, &*R, &*C, &*K, &*Group}) ||
      G.usual(K->Extent) < LeastSide ||
      (X == 0 && !same(productOf(Sizes, G.Context), N.elements())))
    return std::nullopt;
  Indices Numbers{Base, Accesses[W].Base, Accesses[Y].Base};
  Numbers.append(Sizes);
  Numbers.append({Batch->Strides[X], C->Strides[X], Steps[0], Steps[1],
                  Batch->Extent, Group->Extent * K->Extent, P->Extent,
                  Q->Extent, Batch->Strides[Y], K->Strides[Y], P->Strides[Y],
                  Q->Strides[Y], R->Extent, S->Extent});
  append_range(Numbers, concat<Index>(Padding, Strides, Dilations));
  Numbers.push_back(Group->Extent);
  return LibraryCall{Y == 0   ? HEDDLE_CUDA_FORWARD
                     : X == 0 ? HEDDLE_CUDA_BACKWARD_DATA
                              : HEDDLE_CUDA_BACKWARD_FILTER,
                     Numbers,
                     {X, W, Y}};
}

std::optional<LibraryCall> Matcher::run() {
  const Term *Zero = G.constant(0, N.Element);
  ArrayRef<const Term *> Factors = factorsOf(N);
  if (Factors.empty() || N.Body != N.Body->Reduction ||
      N.Body->firsts()[0] != Zero || Factors[0] == Factors[1] ||
      (N.Target && (N.Target->From->Is != Node::Compute ||
                    N.Target->From->Body != Zero || N.Target->isGather())))
    return std::nullopt;
  Accesses.push_back({&N, N.Target ? N.Target->At : N.Into, {}});
  for (const Term *Each : Factors) {
    if (Each->Is != Term::Read || Each->isGather())
      return std::nullopt;
    Accesses.push_back({Each->From, Each->At, Each->outside()});
  }
  if (!findStrides())
    return std::nullopt;
  std::optional<LibraryCall> Call;
  for (auto [A, B] : {std::pair(1, 2), {2, 1}})
    if (N.Target ? (Call = convolution(0, A, B)) : (Call = product(A, B)))
      return Call;
  for (auto [X, W, Y] : {std::array{1, 2, 0}, {2, 1, 0}, {1, 0, 2}, {2, 0, 1}})
    if (!N.Target && (Call = convolution(X, W, Y)))
      break;
  return Call;
}
} // namespace

std::optional<LibraryCall> findLibraryCall(Graph &G, const Node &N,
                                           const Storage &Memory) {
  return Matcher(G, N, Memory).run();
}

void isolateForLibrary(Graph &G, Node &N, const Storage &Memory) {
  const Term *Sum = N.Body->Reduction, *Zero = G.constant(0, N.Element);
  if (factorsOf(N).empty() || findLibraryCall(G, N, Memory) ||
      (N.Target && N.Body != Sum))
    return;
  Node *Own = G.add(N);
  Own->Kept = false;
  if (N.Target) {
    Node *Zeros = G.compute(N.Place, N.Shape, Zero);
    Zeros->Mirrors = N.Mirrors;
    Own->Target = G.read(Zeros, N.Target->At, N.Target->Operands);
  } else {
    Own->Element = Sum->Type;
    Own->Body = G.sum(G.constant(0, Sum->Type), Sum->summand());
    Own->Shape.assign(ArrayRef(N.Loops).take_front(N.Outer));
    Own->Into = loopsFrom(0, N.Outer, G.Context);
  }
  if (!findLibraryCall(G, *Own, Memory))
    return;
  if (N.Target) {
    N.Is = Node::Compute;
    N.Body = G.op("arith.addf", {G.readAll(N.Target->From), G.readAll(Own)});
    N.Target = nullptr;
    N.Loops = N.Shape;
    N.Outer = N.Loops.size();
    N.Into = loopsFrom(0, N.Outer, G.Context);
  } else {
    N.Body = G.replace(N.Body, Sum,
                       G.op("arith.addf", {Sum->firsts()[0], G.readAll(Own)}));
    N.Loops.truncate(N.Outer);
  }
}

} // namespace heddle::tensors
