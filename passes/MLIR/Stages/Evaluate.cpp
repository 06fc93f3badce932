// Weights come by the million, so the operations that they go through are done
// here. Any other is left to its own folder, which is slow.
#include "Evaluate.h"
#include "llvm/ADT/StringSwitch.h"
#include <cmath>

using namespace llvm;
using namespace mlir;

namespace heddle::tensors {

namespace {
constexpr double MaxSteps = 1LL << 32, MaxFolds = 1 << 18;

/// One of the two, as the type says.
struct Cell {
  double Real = 0;
  int64_t Whole = 0;
};

enum class Format : uint8_t { F32, F64, Integer };

/// An expression, as a table for each loop where it can be taken apart so.
class Tabulated {
public:
  Tabulated() = default;
  Tabulated(Index E, ArrayRef<int64_t> Sizes) : Tables(Sizes.size()) {
    Linear Sum = Linear::of(E), Left{{}, 0};
    Constant = Sum.Constant;
    SmallVector<int64_t, 8> Point(Sizes.size());
    for (auto [Atom, Times] : Sum.Terms) {
      unsigned Loop = countr_zero(loopsIn(Atom));
      if (!has_single_bit(loopsIn(Atom))) {
        Left.Terms.emplace_back(Atom, Times);
        continue;
      }
      Tables[Loop].resize(Sizes[Loop]);
      for (auto [Number, Entry] : enumerate(Tables[Loop])) {
        Point[Loop] = int64_t(Number);
        Entry += Times * valueAt(Atom, 1, Point);
      }
    }
    Rest = Left.Terms.empty() ? Index() : Left.expr(E.getContext());
  }
  [[nodiscard]] int64_t at(ArrayRef<int64_t> Point) const {
    int64_t Sum = Constant + (Rest ? valueAt(Rest, 1, Point) : 0);
    for (size_t Loop = 0; Loop < Tables.size(); ++Loop)
      Sum += Tables[Loop].empty() ? 0 : Tables[Loop][Point[Loop]];
    return Sum;
  }

private:
  std::vector<std::vector<int64_t>> Tables;
  int64_t Constant = 0;
  Index Rest;
};

struct Step {
  enum Action : uint8_t {
    Add,
    Subtract,
    Multiply,
    Divide,
    Root,
    Reciprocal,
    Convert,
    Other
  };
  const Term *Of;
  Action Does;
  Format As;
  int64_t Bytes;
  SmallVector<unsigned, 3> Operands = {};
  /// Of a read.
  Tabulated Position = {};
  SmallVector<int64_t, 2> Strides = {};
  const char *Data = nullptr;
};

Format formatOf(Type T) {
  return T.isF32() ? Format::F32 : T.isF64() ? Format::F64 : Format::Integer;
}

Cell loadCell(const char *From, Format As, int64_t Bytes) {
  Cell Value;
  float Single = 0;
  if (As == Format::F32) {
    memcpy(&Single, From, sizeof Single);
    Value.Real = Single;
  } else if (As == Format::F64) {
    memcpy(&Value.Real, From, sizeof Value.Real);
  } else {
    memcpy(&Value.Whole, From, Bytes);
    Value.Whole = SignExtend64(Value.Whole, 8 * Bytes);
  }
  return Value;
}

void storeCell(Cell Value, char *To, Format As, int64_t Bytes) {
  auto Single = float(Value.Real);
  if (As == Format::F32)
    memcpy(To, &Single, sizeof Single);
  else if (As == Format::F64)
    memcpy(To, &Value.Real, sizeof Value.Real);
  else
    memcpy(To, &Value.Whole, Bytes);
}

Cell cellOf(TypedAttr Value) {
  if (auto Real = dyn_cast<FloatAttr>(Value))
    return {Real.getValueAsDouble()};
  APInt Whole = cast<IntegerAttr>(Value).getValue();
  return {0, Whole.getBitWidth() == 1 ? Whole.isOne() : Whole.getSExtValue()};
}

/// Calls Visit with each point of the loops from First to End.
bool forEachPoint(MutableArrayRef<int64_t> Point, ArrayRef<int64_t> Sizes,
                  size_t First, size_t End, function_ref<bool()> Visit) {
  for (;;) {
    if (!Visit())
      return false;
    size_t Loop = End;
    for (; Loop > First && ++Point[Loop - 1] == Sizes[Loop - 1]; --Loop)
      Point[Loop - 1] = 0;
    if (Loop == First)
      return true;
  }
}

class Evaluator {
public:
  explicit Evaluator(const Node &N);
  [[nodiscard]] bool isAffordable() const;
  bool run(MutableArrayRef<char> Result);

private:
  bool take(ArrayRef<unsigned> Order);
  bool takeOther(const Step &S, Cell &Own);

  const Node &N;
  std::vector<Step> Steps;
  std::vector<Cell> Cells;
  SmallVector<unsigned, 16> Outside, Inside;
  SmallVector<Cell, 2> Variables;
  SmallVector<int64_t, 8> Point, Sizes;
};

Evaluator::Evaluator(const Node &N) : N(N), Point(N.Loops.size()) {
  for (Index Extent : N.Loops)
    Sizes.push_back(*asConstant(Extent));
  const Term *Reduce = N.Body->Reduction;
  TermList All = N.terms();
  auto NumberOf = [&](const Term *T) { return find(All, T) - All.begin(); };
  for (const Term *T : All) {
    Step &S = Steps.emplace_back(
        T,
        StringSwitch<Step::Action>(T->Is == Term::Op ? T->Name : StringRef())
            .Case("arith.addf", Step::Add)
            .Case("arith.subf", Step::Subtract)
            .Case("arith.mulf", Step::Multiply)
            .Case("arith.divf", Step::Divide)
            .Case("math.sqrt", Step::Root)
            .Case("math.rsqrt", Step::Reciprocal)
            .Cases({"arith.extf", "arith.truncf"}, Step::Convert)
            .Default(Step::Other),
        formatOf(T->Type), bytesOf(T->Type));
    append_range(S.Operands, map_range(T->Operands, NumberOf));
    if (T->Is == Term::Read) {
      Index Position = simplify(
          positionOf(T->At, T->From->Shape, T->Type.getContext()), N.Loops);
      S.Position = {Position, Sizes};
      S.Strides.resize(T->Operands.size());
      for (auto [Atom, Times] : Linear::of(Position).Terms)
        if (auto Computed = dyn_cast<AffineSymbolExpr>(Atom))
          S.Strides[Computed.getPosition() - 1] = Times;
      S.Data = T->From->bytes().data();
    }
    Cells.push_back(T->constant() ? cellOf(T->constant()) : Cell());
    bool IsInner = T->Carries || (T->Loops >> N.Outer && !T->Reduction);
    if (!T->constant())
      (IsInner ? Inside : Outside).push_back(Steps.size() - 1);
  }
  Variables.resize(Reduce ? Reduce->firsts().size() : 0);
}

bool Evaluator::isAffordable() const {
  double Points = 1;
  for (int64_t Size : Sizes)
    Points *= double(Size);
  auto IsSlow = [](const Step &S) {
    return S.Does == Step::Other && S.Of->Is == Term::Op && !S.Of->constant();
  };
  return Points * double(Steps.size()) * (N.Body->Reduction ? 16 : 1) <
             MaxSteps &&
         Points * double(count_if(Steps, IsSlow)) < MaxFolds;
}

bool Evaluator::takeOther(const Step &S, Cell &Own) {
  const Term &T = *S.Of;
  auto Operand = [&](size_t Number) { return Cells[S.Operands[Number]]; };
  switch (T.Is) {
  case Term::Read: {
    int64_t Position = S.Position.at(Point);
    for (size_t Number = 0; Number < S.Strides.size(); ++Number)
      Position += S.Strides[Number] * Operand(Number).Whole;
    Own = loadCell(S.Data + Position * S.Bytes, S.As, S.Bytes);
    return true;
  }
  case Term::Number:
    Own.Whole = valueAt(T.At[0], 1, Point);
    return true;
  case Term::Carried:
    Own = Variables[T.Variable];
    return true;
  case Term::Check:
    Own = Operand(0);
    return Operand(1).Whole != 0;
  case Term::Reduce: {
    auto Assign = [&](size_t First) {
      for (auto [Number, Variable] : enumerate(Variables))
        Variable = Operand(First + Number);
      Own = Variables[0];
      return true;
    };
    return Assign(0) && forEachPoint(Point, Sizes, N.Outer, Sizes.size(), [&] {
             return take(Inside) && Assign(Variables.size());
           });
  }
  case Term::Op:
    break;
  }
  SmallVector<Attribute, 3> Values;
  for (auto [Number, Each] : enumerate(T.Operands))
    if (isa<FloatType>(Each->Type))
      Values.push_back(FloatAttr::get(Each->Type, Operand(Number).Real));
    else
      Values.push_back(IntegerAttr::get(
          Each->Type, APInt(64, Operand(Number).Whole)
                          .trunc(Each->Type.getIntOrFloatBitWidth())));
  TypedAttr Result = foldOperation(T, Values);
  Own = Result ? cellOf(Result) : Own;
  return bool(Result);
}

bool Evaluator::take(ArrayRef<unsigned> Order) {
  for (unsigned Number : Order) {
    const Step &S = Steps[Number];
    if (S.Does == Step::Other) {
      if (!takeOther(S, Cells[Number]))
        return false;
      continue;
    }
    double X = Cells[S.Operands.front()].Real,
           Y = Cells[S.Operands.back()].Real;
    double Result = S.Does == Step::Multiply     ? X * Y
                    : S.Does == Step::Add        ? X + Y
                    : S.Does == Step::Subtract   ? X - Y
                    : S.Does == Step::Divide     ? X / Y
                    : S.Does == Step::Root       ? std::sqrt(X)
                    : S.Does == Step::Reciprocal ? 1 / std::sqrt(X)
                                                 : X;
    Cells[Number].Real = S.As == Format::F32 ? float(Result) : Result;
  }
  return true;
}

bool Evaluator::run(MutableArrayRef<char> Result) {
  Tabulated Position(
      simplify(positionOf(N.Into, N.Shape, N.Element.getContext()), N.Loops),
      Sizes);
  const Step &Last = Steps.back();
  return forEachPoint(Point, Sizes, 0, N.Outer, [&] {
    bool Done = take(Outside);
    storeCell(Cells.back(), &Result[Position.at(Point) * Last.Bytes], Last.As,
              Last.Bytes);
    return Done;
  });
}

bool mentionsBatch(const Node &N) {
  auto Does = [](Index E) { return E.isFunctionOfSymbol(0); };
  return any_of(concat<const Index>(N.Shape, N.Loops), Does) ||
         any_of(N.terms(), [&](const Term *T) { return any_of(T->At, Does); });
}
} // namespace

bool makeConstant(Graph &G, Node &N) {
  if (N.Is != Node::Compute || mentionsBatch(N) ||
      any_of(N.inputs(), [](Node *In) { return In->Is != Node::Constant; }))
    return false;
  Evaluator Values(N);
  if (!Values.isAffordable())
    return false;
  std::vector<char> Bytes(*asConstant(N.elements()) * bytesOf(N.Element));
  if (!Values.run(Bytes))
    return false;
  N = *G.constant(N.Place, N.Element, N.Shape, Bytes);
  return true;
}

} // namespace heddle::tensors
