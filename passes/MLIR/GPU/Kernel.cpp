// Block B of a grid of G does the tiles First + B, First + B + G and so on, so
// any grid gives the same bits. A thread whose point lies past the end takes
// the last one instead, and stores nothing: all threads reach every barrier.
#include "Kernel.h"
#include "../Emit/Vectors.h"
#include "Rewrites.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace heddle::tensors {

namespace {
constexpr int Side = Tiling::Side;

/// A point of the loops, as expressions over some counters.
struct Point {
  Indices At, Ranges;
  Values Counters;
  DenseMap<const Term *, Value> Known = DenseMap<const Term *, Value>();
};

class GpuWriter {
public:
  GpuWriter(Code &B, gpu::GPUFuncOp Function, const Node &N,
            const Storage &Memory, const KernelInputs &In)
      : B(B), Function(Function), N(N), Tile(*N.Tile), Memory(Memory), In(In),
        Reduce(N.Body->Reduction), End(int(N.Loops.size())) {}
  void write();

private:
  Index dim(unsigned Number) { return B.getAffineDimExpr(Number); }
  Value of(Index E, ValueRange Counters = {}) {
    return B.evaluate(E, Counters, In.Batch);
  }
  Value less(Value X, Value Y) {
    return B.compare(LLVM::ICmpPredicate::ult, X, Y);
  }
  Value both(Value X, Value Y) { return LLVM::AndOp::create(B, X, Y); }
  Value constant(TypedAttr Value) {
    return arith::ConstantOp::create(B, Value);
  }
  Index count(int First, int Last) {
    return productOf(ArrayRef(N.Loops).slice(First, Last - First),
                     B.getContext());
  }
  void share(Type Element, int64_t Count);
  Value slot(Value At) {
    return arith::IndexCastOp::create(B, B.getIndexType(), At);
  }
  Value fetch(Value At) { return memref::LoadOp::create(B, Shared, slot(At)); }
  void put(Value V, Value At) {
    memref::StoreOp::create(B, V, Shared, slot(At));
  }

  /// With those loops at that position among their points.
  Point enter(Point P, int First, int Last, Value Position);
  Value locate(Index E, Point &P, ArrayRef<const Term *> Computed = {});
  Value value(const Term *T, Point &P);
  Value read(const Term *T, Point &P);
  Values steps(int Loop, Point P, ValueRange Variables);
  void finish(Point &P, Value Result);
  void writeSerial(int Loop, Point P);
  void writePoints(Value Own, const Point &Origin);
  void writeTeams(Value Own, const Point &Origin);
  void writeProduct(Value Own, const Point &Origin);

  Code &B;
  gpu::GPUFuncOp Function;
  const Node &N;
  const Tiling &Tile;
  const Storage &Memory;
  const KernelInputs &In;
  const Term *Reduce;
  int End;
  Value Thread, Shared;
};

void GpuWriter::share(Type Element, int64_t Count) {
  auto Space =
      gpu::AddressSpaceAttr::get(B.getContext(), gpu::AddressSpace::Workgroup);
  Shared = Function.addWorkgroupAttribution(
      MemRefType::get(Count, Element, AffineMap(), Space), B.getLoc());
}

Point GpuWriter::enter(Point P, int First, int Last, Value Position) {
  Index Count = count(First, Last);
  llvm::copy(digitsOf(dim(P.Counters.size()),
                      ArrayRef(N.Loops).slice(First, Last - First)),
             P.At.begin() + First);
  // The limit also tells LLVM that 32 bits will do for the divisions.
  P.Counters.push_back(LLVM::UMinOp::create(B, Position, of(Count - 1)));
  P.Ranges.push_back(Count);
  P.Known.clear();
  return P;
}

Value GpuWriter::locate(Index E, Point &P, ArrayRef<const Term *> Computed) {
  Values Symbols{In.Batch};
  for (const Term *Each : Computed)
    Symbols.push_back(value(Each, P));
  return B.evaluate(substitute(E, P.At, P.Ranges), P.Counters, Symbols);
}

Value GpuWriter::read(const Term *T, Point &P) {
  Value At = locate(Memory.addressOf(T->From, T->At, N.Loops), P, T->Operands);
  Value Inside = B.number(1, 1);
  for (auto [Subscript, Size] : zip(T->At, T->From->Shape))
    if (T->outside() && !(isNonNegative(Subscript, N.Loops) &&
                          isNonNegative(Size - 1 - Subscript, N.Loops)))
      Inside = both(Inside, less(locate(Subscript, P), of(Size)));
  if (T->outside())
    At = LLVM::SelectOp::create(B, Inside, At, B.number(0));
  Value Root = In.Roots.at(Memory.rootOf(T->From));
  Value Own =
      load(B, B.offset(Root, B.getIntegerType(8 * bytesOf(T->Type)), At),
           T->Type, 0);
  return T->outside()
             ? LLVM::SelectOp::create(B, Inside, Own, constant(T->outside()))
             : Own;
}

Value GpuWriter::value(const Term *T, Point &P) {
  if (Value Before = P.Known.lookup(T))
    return Before;
  Value Result;
  if (T->Is == Term::Read || T->Is == Term::Number) {
    Result = T->Is == Term::Read ? read(T, P) : locate(T->At[0], P);
  } else {
    Values Operands;
    for (const Term *Each : T == Reduce ? T->firsts() : ArrayRef(T->Operands))
      Operands.push_back(value(Each, P));
    if (T->Is == Term::Check)
      In.check(B, *T, Operands[1]);
    Result = T->Is == Term::Op ? apply(B, *T, Operands)
             : T == Reduce     ? steps(int(N.Outer), P, Operands)[0]
                               : Operands[0];
  }
  return P.Known[T] = Result;
}

Values GpuWriter::steps(int Loop, Point P, ValueRange Variables) {
  if (Loop < End)
    return B.loop(B.number(0), of(N.Loops[Loop]), Variables,
                  [&](Value Counter, ValueRange Now) {
                    return steps(Loop + 1, enter(P, Loop, Loop + 1, Counter),
                                 Now);
                  });
  for (const Term *T : postOrder(Reduce->nexts()))
    if (T->Is == Term::Carried)
      P.Known[T] = Variables[T->Variable];
  Values Next;
  for (const Term *T : Reduce->nexts())
    Next.push_back(value(T, P));
  return Next;
}

void GpuWriter::finish(Point &P, Value Result) {
  Value At = B.offset(
      In.Result, B.getIntegerType(8 * bytesOf(N.Element)),
      locate(Memory.resultAddress(N, &N), P,
             N.Target ? N.Target->Operands : ArrayRef<const Term *>()));
  if (N.Target)
    Result = arith::AddFOp::create(B, load(B, At, N.Element, 0), Result);
  store(B, Result, At);
}

void GpuWriter::writeSerial(int Loop, Point P) {
  if (Loop == int(N.Outer))
    return finish(P, value(N.Body, P));
  B.loop(B.number(0), of(N.Loops[Loop]), {}, [&](Value Counter, ValueRange) {
    writeSerial(Loop + 1, enter(P, Loop, Loop + 1, Counter));
    return Values();
  });
}

/// A thread's loads all come before its stores, so that they overlap.
void GpuWriter::writePoints(Value Own, const Point &Origin) {
  SmallVector<std::pair<Value, Point>, 4> All;
  for (int Row = 0; Row < Tile.Rows; ++Row) {
    Value At = of((dim(0) * Tile.Rows + Row) * Tiling::Threads + dim(1),
                  {Own, Thread});
    All.emplace_back(At, enter(Origin, 0, Tile.Spread, At));
    if (Tile.Rows > 1)
      value(N.Body, All.back().second);
  }
  for (auto &[At, P] : All)
    B.branch(less(At, of(count(0, Tile.Spread))),
             [&] { writeSerial(Tile.Spread, P); });
}

/// Each member takes every Team-th step, and a tree in shared memory joins
/// them.
void GpuWriter::writeTeams(Value Own, const Point &Origin) {
  const Term &Combiner = *Reduce->nexts()[0];
  int Points = Tiling::Threads / Tile.Team;
  Value Member =
      of(Tile.IsNear ? dim(0) % Tile.Team : dim(0).floorDiv(Points), Thread);
  Value At = of(dim(1) * Points + (Tile.IsNear ? dim(0).floorDiv(Tile.Team)
                                               : dim(0) % Points),
                {Thread, Own});
  Point P = enter(Origin, 0, Tile.Spread, At);
  Value Turns =
      of((count(Tile.Spread, End) + Tile.Team - 1 - dim(0)).floorDiv(Tile.Team),
         Member);
  Value Sum = B.loop(
      B.number(0), Turns, constant(identityOf(Combiner)),
      [&](Value Turn, ValueRange Now) {
        return steps(End,
                     enter(P, Tile.Spread, End,
                           of(dim(0) * Tile.Team + dim(1), {Turn, Member})),
                     Now);
      })[0];
  share(Reduce->Type, Tiling::Threads);
  put(Sum, Thread);
  gpu::BarrierOp::create(B);
  for (int Half = Tile.Team / 2; Half > 0; Half /= 2) {
    B.branch(less(Member, B.number(Half)), [&] {
      Value First = fetch(Thread);
      Value Second =
          fetch(of(dim(0) + Half * (Tile.IsNear ? 1 : Points), Thread));
      put(apply(B, Combiner, {First, Second}), Thread);
    });
    gpu::BarrierOp::create(B);
  }
  Value Leads = less(Member, B.number(1));
  B.branch(both(Leads, less(At, of(count(0, Tile.Spread)))), [&] {
    Value First = value(Reduce->firsts()[0], P);
    Value Whole = apply(B, Combiner, {First, fetch(Thread)});
    P.Known[Reduce] = Whole;
    finish(P, value(N.Body, P));
  });
}

/// The block keeps 16 steps of each factor in shared memory, and loads the next
/// 16 while it multiplies those.
void GpuWriter::writeProduct(Value Own, const Point &Origin) {
  struct Strip {
    const Term *Factor;
    int First, Last, Each;
    /// Where it lies in shared memory. The odd width spreads it over the banks.
    int Start, Width = Side * Each + 1;
    /// Its first point; and this thread's, for loading and for multiplying.
    Value Begin = {}, Step = {}, Loads = {}, Multiplies = {};
  };
  ArrayRef<const Term *> Factors = factorsOf(N);
  bool Swaps = Factors[1]->Loops >> Tile.FirstRow & 1;
  Strip Rows{Factors[Swaps], Tile.FirstRow, Tile.FirstColumn, Tile.Rows, 0};
  Strip Columns{Factors[!Swaps], Tile.FirstColumn, Tile.Spread, Tile.Columns,
                Side * Rows.Width};
  share(Reduce->Type, Side * (Rows.Width + Columns.Width));
  Indices Counts{count(0, Tile.FirstRow)};
  for (Strip *S : {&Rows, &Columns})
    Counts.push_back(
        simplify(count(S->First, S->Last).ceilDiv(Side * S->Each)));
  Indices Digits = digitsOf(dim(0), Counts);
  Point Base = enter(Origin, 0, Tile.FirstRow, of(Digits[0], Own));
  Value Near = of(dim(0) % Side, Thread),
        Far = of(dim(0).floorDiv(Side), Thread);
  for (auto [S, Digit] : {std::pair(&Rows, Digits[1]), {&Columns, Digits[2]}}) {
    bool AlongSteps = any_of(postOrder(S->Factor), [&](const Term *T) {
      return T->Is == Term::Read &&
             strideOf(Memory.addressOf(T->From, T->At, N.Loops), S->Last - 1) !=
                 1;
    });
    S->Begin = of(Digit * Side * S->Each, Own);
    std::tie(S->Step, S->Loads) =
        AlongSteps ? std::pair(Near, Far) : std::pair(Far, Near);
    S->Multiplies = S == &Rows ? Far : Near;
  }
  auto Place = [&](const Strip &S, Value Lane, int Number) {
    return of(dim(0) + dim(1) + Side * Number, {S.Begin, Lane});
  };
  auto Slot = [&](const Strip &S, Value Step, Value Lane, int Number) {
    return of(dim(0) * S.Width + dim(1) + S.Start + Side * Number,
              {Step, Lane});
  };
  Index Steps = count(Tile.Spread, End);
  Value Zero = constant(B.getZeroAttr(Reduce->Type));
  auto Load = [&](Value Round) {
    Values All;
    for (const Strip *S : {&Rows, &Columns})
      for (int Number = 0; Number < S->Each; ++Number) {
        Value Step = of(dim(0) * Side + dim(1), {Round, S->Step});
        Point P = enter(Base, S->First, S->Last, Place(*S, S->Loads, Number));
        P = enter(P, Tile.Spread, End, Step);
        Value Factor = value(S->Factor, P);
        All.push_back(
            LLVM::SelectOp::create(B, less(Step, of(Steps)), Factor, Zero));
      }
    return All;
  };
  size_t Cells = size_t(Tile.Rows) * Tile.Columns;
  Values Firsts(Cells, Zero);
  Firsts.append(Load(B.number(0)));
  Values Sums =
      B.loop(B.number(0), of(simplify(Steps.ceilDiv(Side))), Firsts,
             [&](Value Round, ValueRange Now) {
               size_t Next = Cells;
               for (const Strip *S : {&Rows, &Columns})
                 for (int Number = 0; Number < S->Each; ++Number)
                   put(Now[Next++], Slot(*S, S->Step, S->Loads, Number));
               gpu::BarrierOp::create(B);
               Values Loaded = Load(of(dim(0) + 1, Round));
               Values After = B.loop(
                   B.number(0), B.number(Side), Now.take_front(Cells),
                   [&](Value Step, ValueRange Old) {
                     Values New;
                     for (int Row = 0; Row < Tile.Rows; ++Row)
                       for (int Column = 0; Column < Tile.Columns; ++Column) {
                         Value X = fetch(Slot(Rows, Step, Far, Row));
                         Value Y = fetch(Slot(Columns, Step, Near, Column));
                         New.push_back(
                             LLVM::FMulAddOp::create(B, X, Y, Old[New.size()]));
                       }
                     return New;
                   });
               gpu::BarrierOp::create(B);
               After.append(Loaded);
               return After;
             });
  for (auto [Cell, Sum] : llvm::enumerate(ArrayRef(Sums).take_front(Cells))) {
    Point P = Base;
    Value Exists = B.number(1, 1);
    for (auto [S, Number] : {std::pair(&Rows, Cell / Tile.Columns),
                             {&Columns, Cell % Tile.Columns}}) {
      Value At = Place(*S, S->Multiplies, int(Number));
      Exists = both(Exists, less(At, of(count(S->First, S->Last))));
      P = enter(P, S->First, S->Last, At);
    }
    B.branch(Exists, [&] {
      Value Whole =
          arith::AddFOp::create(B, value(Reduce->firsts()[0], P), Sum);
      P.Known[Reduce] = Whole;
      finish(P, value(N.Body, P));
    });
  }
}

void GpuWriter::write() {
  auto Number = [&](Value V) -> Value {
    return arith::IndexCastOp::create(B, B.getI64Type(), V);
  };
  Thread = Number(gpu::ThreadIdOp::create(B, gpu::Dimension::x));
  Value Block = Number(gpu::BlockIdOp::create(B, gpu::Dimension::x));
  Value Blocks = Number(gpu::GridDimOp::create(B, gpu::Dimension::x));
  Point Origin{Indices(End, B.getAffineConstantExpr(0)), {}, {}};
  B.loop(
      LLVM::AddOp::create(B, In.First, Block), In.End, {},
      [&](Value Own, ValueRange) {
        if (Tile.isProduct())
          writeProduct(Own, Origin);
        else if (Tile.Team > 1)
          writeTeams(Own, Origin);
        else
          writePoints(Own, Origin);
        return Values();
      },
      Blocks);
  gpu::ReturnOp::create(B);
}
} // namespace

void writeGpuKernel(Code &B, gpu::GPUFuncOp Function, const Node &Kernel,
                    const Storage &Memory, const KernelInputs &Inputs) {
  GpuWriter(B, Function, Kernel, Memory, Inputs).write();
}

} // namespace heddle::tensors
