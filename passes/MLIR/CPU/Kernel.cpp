// Every kernel has this form, with a block's values in registers:
//
//   for each block of the outer loops
//     for each step of the inner loops
//       step the Reduce of each row and column
//     finish the formula of each row and column, and store it
//
// The last block of a loop, if it is shorter, has code of its own.
#include "Kernel.h"
#include "../Emit/Vectors.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/SaveAndRestore.h"
#include <map>

using namespace mlir;
using llvm::SaveAndRestore;

namespace heddle::tensors {

namespace {
/// Inner loops with no more steps are unrolled whole.
constexpr int64_t MaxUnrolled = 9, MaxUnrolledValues = 700;

class KernelWriter {
public:
  KernelWriter(Code &B, const Node &N, const Storage &Memory,
               const KernelInputs &In)
      : B(B), N(N), Block(*N.Block), Memory(Memory), In(In),
        Reduce(N.Body->Reduction), Starts(N.Loops.size(), constant(0)) {}
  void write();

private:
  struct Cell {
    int Row = 0, Column = 0;
  };
  using Scope = DenseMap<std::tuple<const Term *, int, int>, Value>;

  Index constant(int64_t Value) { return B.getAffineConstantExpr(Value); }
  Value size(Index E) { return B.evaluate(simplify(E), {}, In.Batch); }
  /// Calls Body with a name for the counter, which stays below Range.
  template <typename F> auto with(Value Counter, Index Range, F Body);
  [[nodiscard]] bool uses(const Term *T, int Loop) const;
  [[nodiscard]] int64_t widthAt(Cell At) const {
    if (Block.Across < 0)
      return 0;
    int64_t Before = Block.Side == Block.Across ? At.Column * Block.Lanes : 0;
    return std::min<int64_t>(Block.Lanes, AcrossLength - Before);
  }
  [[nodiscard]] SmallVector<Cell, 32> cells() const;

  /// Over the counters, and the lane as the dimension after them.
  Index locate(Index E, Cell At);
  Index atLane(Index Located, int64_t Lane);
  /// The stride from lane to lane of an access, and each lane's address.
  struct Access {
    std::optional<int64_t> Stride;
    std::function<Value(int64_t)> Address;
  };
  Access access(Index Address, Value Root, Type Element,
                ArrayRef<const Term *> Computed, Cell At);

  Value value(const Term *T, Cell At);
  Value read(const Term *T, Cell At);
  void check(const Term *T, Value Holds);
  Values step(ValueRange Variables);
  Values steps(unsigned Loop, ValueRange Variables);
  void reduceInLanes();
  void reduce();
  void writeBlock();
  void writeLengths(ArrayRef<int> Blocked);
  void writeOuter(unsigned Loop);

  Code &B;
  const Node &N;
  const Blocking &Block;
  const Storage &Memory;
  const KernelInputs &In;
  const Term *Reduce;

  Values Counters;
  Indices Ranges;
  /// For each loop: where the block, or the step, begins.
  Indices Starts;
  int Rows = 1, Columns = 1;
  int64_t AcrossLength = 0;
  bool IsInner = false, IsTail = false;
  Scope Known;
};

template <typename F>
auto KernelWriter::with(Value Counter, Index Range, F Body) {
  SaveAndRestore KeepCounters(Counters);
  SaveAndRestore KeepRanges(Ranges), KeepStarts(Starts);
  Counters.push_back(Counter);
  Ranges.push_back(simplify(Range));
  return Body(B.getAffineDimExpr(Counters.size() - 1));
}

bool KernelWriter::uses(const Term *T, int Loop) const {
  if (Loop < 0 || (!IsInner && Loop >= int(N.Outer)))
    return false;
  return (T->Loops | (T->Carries ? Reduce->Loops : 0)) >> Loop & 1;
}

SmallVector<KernelWriter::Cell, 32> KernelWriter::cells() const {
  SmallVector<Cell, 32> All;
  bool HasColumns =
      IsInner ? uses(Reduce, Block.Side) : Block.Side < int(N.Outer);
  for (int Row = 0; Row < (!IsInner || uses(Reduce, Block.Down) ? Rows : 1);
       ++Row)
    for (int Column = 0; Column < (HasColumns ? Columns : 1); ++Column)
      All.push_back({Row, Column});
  return All;
}

Index KernelWriter::locate(Index E, Cell At) {
  Indices Point = Starts, All = Ranges;
  auto Move = [&](int Loop, Index By) {
    if (Loop >= 0)
      Point[Loop] = Point[Loop] + By;
  };
  Move(Block.Down, constant(At.Row));
  Move(Block.Side,
       constant(At.Column * (Block.Side == Block.Across ? Block.Lanes : 1)));
  Move(Block.Across, B.getAffineDimExpr(Counters.size()));
  All.push_back(constant(std::max<int64_t>(widthAt(At), 1)));
  return substitute(E, Point, All);
}

Index KernelWriter::atLane(Index Located, int64_t Lane) {
  Indices Point = loopsFrom(0, Counters.size(), B.getContext());
  Point.push_back(constant(Lane));
  return substitute(Located, Point, Ranges);
}

KernelWriter::Access KernelWriter::access(Index Address, Value Root,
                                          Type Element,
                                          ArrayRef<const Term *> Computed,
                                          Cell At) {
  Index Located = locate(Address, At);
  Values Symbols{In.Batch};
  for (const Term *Each : Computed)
    Symbols.push_back(value(Each, At));
  std::optional<int64_t> Stride = strideOf(Located, Counters.size());
  if (any_of(Symbols, widthOf))
    Stride.reset();
  // The constant comes last, so that a block's addresses share a register.
  return {Stride, [=, this](int64_t Lane) {
            Index Own = atLane(Located, Lane);
            int64_t Constant = Linear::of(Own).Constant;
            Values Scalars;
            for (Value Each : Symbols)
              Scalars.push_back(laneOf(B, Each, Lane));
            Type Unit = B.getIntegerType(8 * bytesOf(Element));
            Value Varying =
                B.evaluate(simplify(Own - Constant, Ranges), Counters, Scalars);
            return B.offset(B.offset(Root, Unit, Varying), Unit,
                            B.number(Constant));
          }};
}

Value KernelWriter::read(const Term *T, Cell At) {
  int64_t Width = uses(T, Block.Across) ? widthAt(At) : 0;
  Index Address = Memory.addressOf(T->From, T->At, N.Loops);
  Access Own = access(Address, In.Roots.at(Memory.rootOf(T->From)), T->Type,
                      T->Operands, At);
  if (!Width || Own.Stride == 0)
    return broadcast(B, load(B, Own.Address(0), T->Type, 0), Width);
  if (!Own.Stride)
    return fromLanes(B, Width, [&](int64_t Lane) {
      return load(B, Own.Address(Lane), T->Type, 0);
    });
  if (Own.Stride != 1)
    return loadStrided(B, Own.Address(0), T->Type, Width, *Own.Stride);
  // Packed weights have room after their last strip.
  std::optional<int64_t> Room =
      T->From->Is == Node::Constant
          ? asConstant(
                boundOf(T->From->elements() - atLane(locate(Address, At), 0),
                        End::Least, Ranges))
          : std::nullopt;
  return load(B, Own.Address(0), T->Type, Width, Room.value_or(0));
}

void KernelWriter::check(const Term *T, Value Holds) {
  Value All = foldLanes(B, Holds, [&](Value X, Value Y) -> Value {
    return LLVM::AndOp::create(B, X, Y);
  });
  In.check(B, *T, All);
}

Value KernelWriter::value(const Term *T, Cell At) {
  At = {uses(T, Block.Down) ? At.Row : 0, uses(T, Block.Side) ? At.Column : 0};
  if (Value Before = Known.lookup({T, At.Row, At.Column}))
    return Before;
  Value Result;
  if (T->Is == Term::Read) {
    Result = read(T, At);
  } else if (T->Is == Term::Number) {
    auto Lane = [&, Located = locate(T->At[0], At)](int64_t Number) {
      return B.evaluate(atLane(Located, Number), Counters, In.Batch);
    };
    Result = Lane(0);
    if (int64_t Width = uses(T, Block.Across) ? widthAt(At) : 0) {
      std::optional<int64_t> Stride = strideOf(T->At[0], Block.Across);
      Result = Stride ? LLVM::AddOp::create(B, broadcast(B, Result, Width),
                                            fromLanes(B, Width,
                                                      [&](int64_t Number) {
                                                        return B.number(
                                                            Number * *Stride);
                                                      }))
                      : fromLanes(B, Width, Lane);
    }
  } else {
    Values Operands;
    for (const Term *Operand : T->Operands)
      Operands.push_back(value(Operand, At));
    if (T->Is == Term::Check)
      check(T, Operands[1]);
    Result = T->Is == Term::Check ? Operands[0] : apply(B, *T, Operands);
  }
  return Known[{T, At.Row, At.Column}] = Result;
}

/// The variables of the first cell, then those of the second, and so on.
Values KernelWriter::step(ValueRange Variables) {
  SaveAndRestore Own(Known, Scope());
  size_t Count = Reduce->nexts().size();
  TermList All = postOrder(Reduce->nexts());
  Values Next;
  for (auto [Number, At] : enumerate(cells())) {
    for (const Term *T : All)
      if (T->Is == Term::Carried)
        Known[{T, At.Row, At.Column}] = Variables[Number * Count + T->Variable];
    for (const Term *T : Reduce->nexts())
      Next.push_back(
          broadcast(B, value(T, At), widthOf(Variables[Next.size()])));
  }
  return Next;
}

Values KernelWriter::steps(unsigned Loop, ValueRange Variables) {
  if (Loop == N.Loops.size())
    return step(Variables);
  int64_t Step = Block.stepOf(int(Loop));
  Index Count = simplify(N.Loops[Loop].floorDiv(Step));
  auto Unrolled = [&](Index First, int64_t Times, ValueRange Now) {
    Values Own(Now);
    for (int64_t Turn = 0; Turn < Times; ++Turn) {
      Starts[Loop] = (First + Turn) * Step;
      Own = steps(Loop + 1, Own);
    }
    return Own;
  };
  if (int(Loop) == Block.Across && IsTail)
    return Unrolled(Count, 1, Variables);
  std::optional<int64_t> Left = asConstant(
      simplify(Count * productOf(ArrayRef(N.Loops).drop_front(Loop + 1),
                                 B.getContext())));
  auto Size = int64_t(Variables.size() * postOrder(Reduce->nexts()).size());
  if (Left && *Left <= MaxUnrolled && *Left * Size <= MaxUnrolledValues)
    return Unrolled(constant(0), *asConstant(Count), Variables);
  int64_t Times = 1;
  while (Loop + 1 == N.Loops.size() && Left && Times < 4 &&
         *Left % (2 * Times) == 0 && 2 * Times * Size <= MaxUnrolledValues / 4)
    Times *= 2;
  return B.loop(B.number(0), size(Count.floorDiv(Times)), Variables,
                [&](Value Counter, ValueRange Now) {
                  return with(Counter, Count.floorDiv(Times), [&](Index Turn) {
                    return Unrolled(Turn * Times, Times, Now);
                  });
                });
}

/// Each lane has a sum of its own, first of the whole vectors, then of the
/// rest.
void KernelWriter::reduceInLanes() {
  const Term &Combiner = *Reduce->nexts()[0];
  auto Combine = [&](Value X, Value Y) { return apply(B, Combiner, {X, Y}); };
  int64_t Length = *asConstant(N.Loops[Block.Across]),
          Step = Block.stepOf(Block.Across);
  bool HasColumns = Block.Side == Block.Across;
  std::map<std::pair<int, int>, Value> Sums;
  for (bool Tail : {false, true}) {
    SaveAndRestore Inside(IsInner, true), Which(IsTail, Tail);
    SaveAndRestore Own(AcrossLength, Tail ? Length % Step : Step);
    SaveAndRestore Count(
        Columns, HasColumns ? int(llvm::divideCeil(AcrossLength, Block.Lanes))
                            : Columns);
    if (Tail ? !AcrossLength : Length < Step)
      continue;
    Values Firsts;
    for (Cell At : cells())
      Firsts.push_back(broadcast(
          B, arith::ConstantOp::create(B, identityOf(Combiner)), widthAt(At)));
    Values Lasts = steps(N.Outer, Firsts);
    for (auto [Number, At] : enumerate(cells())) {
      Value Last = Lasts[Number];
      if (HasColumns && At.Column + 1 < Columns &&
          widthOf(Lasts[Number + 1]) == widthOf(Last)) {
        Lasts[Number + 1] = Combine(Last, Lasts[Number + 1]);
        continue;
      }
      Value &Sum = Sums[{At.Row, HasColumns ? 0 : At.Column}];
      Last = foldLanes(B, Last, Combine);
      Sum = Sum ? Combine(Sum, Last) : Last;
    }
  }
  for (auto [At, Sum] : Sums) {
    Value Whole =
        Combine(value(Reduce->firsts()[0], {At.first, At.second}), Sum);
    Known[{Reduce, At.first, At.second}] = Whole;
  }
}

void KernelWriter::reduce() {
  SaveAndRestore Inside(IsInner, true);
  Values Firsts;
  for (Cell At : cells())
    for (const Term *T : Reduce->firsts())
      Firsts.push_back(broadcast(B, value(T, At),
                                 uses(Reduce, Block.Across) ? widthAt(At) : 0));
  Values Lasts = steps(N.Outer, Firsts);
  for (auto [Number, At] : enumerate(cells()))
    Known[{Reduce, At.Row, At.Column}] =
        Lasts[Number * Reduce->firsts().size()];
}

void KernelWriter::writeBlock() {
  Known.clear();
  bool FoldsLanes = Block.Across >= int(N.Outer);
  if (Reduce)
    FoldsLanes ? reduceInLanes() : reduce();
  Index Address = Memory.resultAddress(N, &N);
  for (Cell At : cells()) {
    Value Result =
        broadcast(B, value(N.Body, At), FoldsLanes ? 0 : widthAt(At));
    Access Own =
        access(Address, In.Result, N.Element,
               N.Target ? N.Target->Operands : ArrayRef<const Term *>(), At);
    auto Put = [&](Value New, Value To) {
      if (N.Target)
        New = arith::AddFOp::create(B, load(B, To, N.Element, widthOf(New)),
                                    New, arith::FastMathFlags::contract);
      store(B, New, To);
    };
    if (!widthOf(Result) || Own.Stride == 1)
      Put(Result, Own.Address(0));
    else
      for (int64_t Lane = 0; Lane < widthOf(Result); ++Lane)
        Put(laneOf(B, Result, Lane), Own.Address(Lane));
  }
}

/// Writes a block for each length that it may have in those loops.
void KernelWriter::writeLengths(ArrayRef<int> Blocked) {
  if (Blocked.empty())
    return writeBlock();
  int Loop = Blocked[0];
  int64_t Step = Block.stepOf(Loop);
  Index Extent = N.Loops[Loop], Whole = simplify(Extent.floorDiv(Step) * Step);
  auto Write = [&](int64_t Length) {
    bool InLanes = Loop == Block.Across;
    AcrossLength = InLanes ? Length : AcrossLength;
    (Loop == Block.Down ? Rows : Columns) =
        int(InLanes ? llvm::divideCeil(Length, Block.Lanes) : Length);
    writeLengths(Blocked.drop_front());
  };
  std::optional<int64_t> Rest = asConstant(simplify(Extent % Step));
  auto WriteRest = [&] {
    SaveAndRestore Keep(Starts);
    Starts[Loop] = Whole;
    if (Rest)
      return Write(*Rest);
    B.loop(size(Whole), size(Extent), {}, [&](Value Counter, ValueRange) {
      return with(Counter, Extent, [&](Index Row) {
        Starts[Loop] = Row;
        Write(1);
        return Values();
      });
    });
  };
  if (Rest == 0)
    return Write(Step);
  if (asConstant(Whole) == 0)
    return WriteRest();
  B.branch(
      B.compare(LLVM::ICmpPredicate::slt,
                B.evaluate(Starts[Loop], Counters, In.Batch), size(Whole)),
      [&] { Write(Step); }, WriteRest);
}

void KernelWriter::writeOuter(unsigned Loop) {
  if (Loop == N.Outer) {
    SmallVector<int, 2> Blocked;
    for (int Each : {Block.Side, Block.Down})
      if (Each >= 0 && Each < int(N.Outer))
        Blocked.push_back(Each);
    return writeLengths(Blocked);
  }
  int64_t Step = Block.stepOf(int(Loop));
  Index Count = simplify(N.Loops[Loop].ceilDiv(Step));
  auto Enter = [&](Value Counter) {
    return with(Counter, Count, [&](Index Own) {
      Starts[Loop] = Own * Step;
      writeOuter(Loop + 1);
      return Values();
    });
  };
  if (Loop >= Block.Divided) {
    B.loop(B.number(0), size(Count), {},
           [&](Value Counter, ValueRange) { return Enter(Counter); });
    return;
  }
  Indices Counts;
  for (unsigned Each = 0; Each < Block.Divided; ++Each)
    Counts.push_back(simplify(N.Loops[Each].ceilDiv(Block.stepOf(int(Each)))));
  Index Digit = digitsOf(B.getAffineDimExpr(0), Counts)[Loop];
  Enter(B.evaluate(Digit, Counters, In.Batch));
}

void KernelWriter::write() {
  B.loop(In.First, In.End, {}, [&](Value Counter, ValueRange) {
    return with(Counter, constant(int64_t(1) << 40), [&](Index) {
      writeOuter(0);
      return Values();
    });
  });
}
} // namespace

void writeKernel(Code &B, const Node &Kernel, const Storage &Memory,
                 const KernelInputs &Inputs) {
  KernelWriter(B, Kernel, Memory, Inputs).write();
}

} // namespace heddle::tensors
