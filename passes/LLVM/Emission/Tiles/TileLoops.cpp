// The loops of a tile. The optimizer vectorizes the innermost ones.
#include "TileWriter.h"

using namespace llvm;

namespace heddle::nests {

namespace {
/// The reads that happen whatever is chosen.
void collectCertain(const Operation &Op,
                    SmallPtrSetImpl<const Operation *> &All) {
  if (All.insert(&Op).second)
    for (const Operation *Operand :
         drop_end(Op.Operands, Op.Is == Operation::Choice ? 2 : 0))
      collectCertain(*Operand, All);
}

/// The one entry whose points the code runs, if it has no loop.
std::optional<unsigned> onlyEntry(const Code &Node) {
  if (Node.Is == Code::Point)
    return Node.Of;
  std::optional<unsigned> Found;
  for (const Code &Inner : Node.Body) {
    std::optional<unsigned> Own = onlyEntry(Inner);
    if (!Own || Node.Is == Code::Loop || (Found && Found != Own))
      return std::nullopt;
    Found = Own;
  }
  return Found;
}

/// Whether E never falls, or never rises, as the counter goes up.
bool isMonotonic(Expr E, const Atom *Counter) {
  bool Rises = false, Falls = false;
  std::function<void(Expr, bool)> Visit = [&](Expr Part, bool Positive) {
    for (const Term &T : Part.terms())
      for (const Atom *A : T.Factors) {
        bool Up = Positive == (T.Coefficient > 0);
        if (A == Counter)
          (Up ? Rises : Falls) = true;
        else if (A->Is == Atom::Min || A->Is == Atom::Max || A->Is == Atom::Div)
          for (Expr Operand : A->Operands)
            Visit(Operand, Up);
        else if (E.context().of(A).mentions(Counter))
          Rises = Falls = true;
      }
  };
  Visit(E, true);
  return !Rises || !Falls;
}

/// One statement as the body of a loop, or of no loop. A value that one
/// iteration writes and the next reads stays in a register.
class PointWriter {
public:
  PointWriter(TileWriter &W, const Statement &S, ArrayRef<Expr> At)
      : W(W), B(W.B), S(S), At(At) {}

  /// Accumulates is what Sweep says of that loop.
  void carryAlong(const Code &Loop, bool Accumulates);
  void beforeLoop();
  void write();
  void afterLoop();

private:
  struct Carried {
    const Operation *Read;
    const Assignment *Write;
    AllocaInst *Register;
  };
  Rewriter place() const;

  TileWriter &W;
  IRBuilder<> &B;
  const Statement &S;
  SmallVector<Expr, 4> At;
  SmallVector<Carried, 2> Kept;
  /// The writes that need happen only once, after the loop.
  SmallMapVector<const Assignment *, AllocaInst *, 2> Sunk;
};

Rewriter PointWriter::place() const {
  return Rewriter([this](const Atom &A, Rewriter &) -> std::optional<Expr> {
    for (auto [L, Own] : zip(S.Around, At))
      if (L->Index == &A)
        return Own;
    return std::nullopt;
  });
}

void PointWriter::carryAlong(const Code &Loop, bool Accumulates) {
  Rewriter Place = place();
  SmallPtrSet<const Operation *, 16> Certain;
  for (const Assignment &Write : S.Writes)
    collectCertain(*Write.Value, Certain);
  for (const Assignment &Write : S.Writes) {
    if (S.When || count_if(S.Writes, [&](auto &Other) {
                    return Other.To.To == Write.To.To;
                  }) > 1)
      continue;
    Expr Now = placed(Write.To, Place).address();
    Expr Before = substitute(Now, Loop.Counter,
                             Now.context().of(Loop.Counter) - Loop.Step);
    bool IsAlone = all_of(S.references(), [&](const Reference *R) {
      return R->To != Write.To.To || R->isSameAs(Write.To);
    });
    for (const Operation *Op : S.code()) {
      if (Op->Is != Operation::Read || Op->From.To != Write.To.To ||
          Op->Type != Write.To.Element || !Before ||
          (!Certain.contains(Op) && Before != Now) ||
          placed(Op->From, Place).address() != Before)
        continue;
      Kept.push_back({Op, &Write, W.variable(Op->Type)});
      if (Before == Now &&
          (IsAlone || (Accumulates && Op->From.isSameAs(Write.To))))
        Sunk[&Write] = Kept.back().Register;
    }
  }
}

void PointWriter::beforeLoop() {
  Rewriter Place = place();
  TileWriter::Evaluated Known;
  for (const Carried &Each : Kept)
    B.CreateStore(W.evaluate(*Each.Read, Place, Known), Each.Register);
}

void PointWriter::write() {
  B.SetCurrentDebugLocation(S.Place);
  Rewriter Place = place();
  TileWriter::Evaluated Known;
  for (const Carried &Each : Kept)
    Known[Each.Read] = B.CreateLoad(Each.Read->Type, Each.Register);
  auto Run = [&] {
    for (const Assignment &Write : S.Writes)
      W.evaluate(*Write.Value, Place, Known);
    for (const Assignment &Write : S.Writes)
      if (!Sunk.contains(&Write))
        W.store(Write.To, W.address(placed(Write.To, Place)),
                Known[Write.Value]);
    for (const Carried &Each : Kept)
      B.CreateStore(Known[Each.Write->Value], Each.Register);
  };
  if (S.When)
    W.branch(W.evaluate(*S.When, Place, Known), Run);
  else
    Run();
}

void PointWriter::afterLoop() {
  Rewriter Place = place();
  for (auto [Write, Register] : Sunk)
    W.store(Write->To, W.address(placed(Write->To, Place)),
            B.CreateLoad(Write->To.Element, Register));
}

class LoopWriter {
public:
  LoopWriter(TileWriter &W, const Order &Chosen, bool IsLight)
      : W(W), B(W.B), Chosen(Chosen), IsLight(IsLight) {}
  void write(const Code &Node);

private:
  /// The default unless the loop is its statement's innermost.
  Sweep sweepOf(const Code &Loop) const;
  void writeSteps(const Code &Loop, Value *First,
                  MutableArrayRef<PointWriter> Points,
                  TileWriter::LoopParts Parts);
  /// Skip, if given, is the first turn that is still to run.
  void writeLoop(const Code &Loop, Value *Skip = nullptr);
  Value *writeJammed(const Code &Outer, const Code &Inner, unsigned Rows);

  TileWriter &W;
  IRBuilder<> &B;
  const Order &Chosen;
  bool IsLight;
};

Sweep LoopWriter::sweepOf(const Code &Loop) const {
  std::optional<unsigned> Only =
      Loop.Is == Code::Loop ? onlyEntry(Loop.Body[0]) : std::nullopt;
  return Only && Chosen.Entries[*Only].Inner.Position == Loop.Position
             ? Chosen.Entries[*Only].Inner
             : Sweep();
}

/// The loop, with these for its body.
void LoopWriter::writeSteps(const Code &Loop, Value *First,
                            MutableArrayRef<PointWriter> Points,
                            TileWriter::LoopParts Parts) {
  auto Before = [&] {
    W.bind(Loop.Counter, First);
    for_each(Points, std::mem_fn(&PointWriter::beforeLoop));
  };
  auto After = [&] { for_each(Points, std::mem_fn(&PointWriter::afterLoop)); };
  Parts.Before = Before;
  Parts.After = After;
  W.loop(
      First, W.number(Loop.Last), B.getInt64(Loop.Step),
      [&](Value *Counter) {
        W.bind(Loop.Counter, Counter);
        for_each(Points, std::mem_fn(&PointWriter::write));
      },
      Parts);
}

/// Runs whole blocks of the inner loop's turns side by side, if it has the same
/// turns throughout the outer loop. Returns the first turn that is left.
Value *LoopWriter::writeJammed(const Code &Outer, const Code &Inner,
                               unsigned Rows) {
  auto At = [&](Expr E, Expr End) {
    return W.number(substitute(E, Outer.Counter, End));
  };
  Value *First = At(Inner.First, Outer.First),
        *Last = At(Inner.Last, Outer.First);
  Value *IsRectangle =
      B.CreateAnd(B.CreateICmpEQ(First, At(Inner.First, Outer.Last)),
                  B.CreateICmpEQ(Last, At(Inner.Last, Outer.Last)));
  Value *Count =
      B.CreateAnd(B.CreateSub(Last, B.CreateSub(First, B.getInt64(1))),
                  B.getInt64(-int64_t(Rows)));
  Value *End = B.CreateSelect(IsRectangle, B.CreateAdd(First, Count),
                              B.getInt64(INT64_MIN / 2));
  const Code &Point = Inner.Body[0];
  W.loop(First, B.CreateSub(End, B.getInt64(1)), Rows, [&](Value *Top) {
    W.bind(Inner.Counter, Top);
    SmallVector<PointWriter, 8> Points;
    for (int64_t Row = 0; Row < Rows; ++Row) {
      SmallVector<Expr, 4> Own;
      for (Expr Index : Point.At)
        Own.push_back(substitute(Index, Inner.Counter,
                                 Index.context().of(Inner.Counter) + Row));
      Points.emplace_back(W, *Chosen.Entries[Point.Of].Of, Own)
          .carryAlong(Outer, /*Accumulates=*/false);
    }
    writeSteps(Outer, W.number(Outer.First), Points, {});
  });
  return End;
}

void LoopWriter::writeLoop(const Code &Loop, Value *Skip) {
  const Code &Body = Loop.Body[0];
  Value *First = W.number(Loop.First);
  if (Skip)
    First = B.CreateBinaryIntrinsic(Intrinsic::smax, First, Skip);
  W.bind(Loop.Counter, First);
  if (Loop.First == Loop.Last && !Skip)
    return write(Body);

  Sweep Way = sweepOf(Loop);
  TileWriter::LoopParts Parts{!Way.Vectorizes || IsLight ? LoopUse::AsItIs
                              : Way.Leaps                ? LoopUse::ShortVector
                                                         : LoopUse::Vector,
                              Way.Independent};
  if (Body.Is == Code::Point) {
    PointWriter Point(W, *Chosen.Entries[Body.Of].Of, Body.At);
    Point.carryAlong(Loop, Way.Accumulates);
    return writeSteps(Loop, First, Point, Parts);
  }
  auto Plain = [&](function_ref<void()> Each) {
    W.loop(
        First, W.number(Loop.Last), B.getInt64(Loop.Step),
        [&](Value *Counter) {
          W.bind(Loop.Counter, Counter);
          Each();
        },
        Parts);
  };
  unsigned Rows = IsLight ? 1 : sweepOf(Body).Jam;
  if (Rows == 1 || Body.Position != Loop.Position + 1 || Body.Step != 1 ||
      Body.Body[0].Is != Code::Point ||
      !isMonotonic(Body.First, Loop.Counter) ||
      !isMonotonic(Body.Last, Loop.Counter))
    return Plain([&] { write(Body); });
  Value *Left = writeJammed(Loop, Body, Rows);
  Value *IsDone = B.CreateICmpSGT(
      Left, W.number(substitute(Body.Last, Loop.Counter, Loop.First)));
  W.branch(B.CreateNot(IsDone), [&] { Plain([&] { writeLoop(Body, Left); }); });
}

void LoopWriter::write(const Code &Node) {
  switch (Node.Is) {
  case Code::Sequence:
    for (const Code &Each : Node.Body)
      write(Each);
    return;
  case Code::Loop:
    return writeLoop(Node);
  case Code::Branch:
    return W.branch(
        W.holds(Node.Test), [&] { write(Node.Body[0]); },
        [&] {
          if (Node.Body.size() > 1)
            write(Node.Body[1]);
        });
  case Code::Point:
    return PointWriter(W, *Chosen.Entries[Node.Of].Of, Node.At).write();
  }
}
} // namespace

void writeLoops(TileWriter &W, const Order &Chosen, bool IsLight) {
  LoopWriter(W, Chosen, IsLight).write(Chosen.Scanned);
}

} // namespace heddle::nests
