// The loops of a tile. The optimizer vectorizes the innermost ones.
#include "TileWriter.h"

using namespace llvm;

namespace heddle::nests {

namespace {
/// The reads that happen whatever is chosen.
void collectCertain(const Operation &Op, SmallPtrSetImpl<const Operation *> &All) {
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

class LoopWriter {
public:
  LoopWriter(TileWriter &W, const Order &Chosen, bool IsLight)
      : W(W), B(W.B), Chosen(Chosen), IsLight(IsLight) {}
  void write(const Code &Node);

private:
  /// A value that one iteration writes and the next reads stays in a register.
  struct Carried {
    const Operation *Read;
    const Assignment *Write;
    AllocaInst *Register;
  };
  Rewriter placeOf(const Code &Point) const;
  SmallVector<Carried, 2> findCarried(const Code &Loop, const Code &Point);
  void writeLoop(const Code &Loop);
  void writePoint(const Code &Point, ArrayRef<Carried> Kept, bool Stores);

  TileWriter &W;
  IRBuilder<> &B;
  const Order &Chosen;
  bool IsLight;
};

Rewriter LoopWriter::placeOf(const Code &Point) const {
  const Statement &S = *Chosen.Entries[Point.Of].Of;
  return Rewriter([&](const Atom &A, Rewriter &) -> std::optional<Expr> {
    for (auto [L, At] : zip(S.Around, Point.At))
      if (L->Index == &A)
        return At;
    return std::nullopt;
  });
}

SmallVector<LoopWriter::Carried, 2> LoopWriter::findCarried(const Code &Loop,
                                                            const Code &Point) {
  const Statement &S = *Chosen.Entries[Point.Of].Of;
  Rewriter Place = placeOf(Point);
  SmallPtrSet<const Operation *, 16> Certain;
  for (const Assignment &Write : S.Writes)
    collectCertain(*Write.Value, Certain);
  SmallVector<Carried, 2> Kept;
  for (const Assignment &Write : S.Writes) {
    if (S.When || count_if(S.Writes, [&](auto &Other) {
                    return Other.To.To == Write.To.To;
                  }) > 1)
      continue;
    Expr Now = placed(Write.To, Place).address();
    Expr Before = substitute(Now, Loop.Counter,
                             Now.context().of(Loop.Counter) - Loop.Step);
    for (const Operation *Op : S.code())
      if (Op->Is == Operation::Read && Op->From.To == Write.To.To &&
          Op->Type == Write.To.Element && Before &&
          (Certain.contains(Op) || Before == Now) &&
          placed(Op->From, Place).address() == Before)
        Kept.push_back({Op, &Write, W.variable(Op->Type)});
  }
  return Kept;
}

void LoopWriter::writePoint(const Code &Point, ArrayRef<Carried> Kept, bool Stores) {
  const Statement &S = *Chosen.Entries[Point.Of].Of;
  B.SetCurrentDebugLocation(S.Place);
  Rewriter Place = placeOf(Point);
  TileWriter::Evaluated Known;
  for (const Carried &Each : Kept)
    Known[Each.Read] = B.CreateLoad(Each.Read->Type, Each.Register);
  auto Run = [&] {
    for (const Assignment &Write : S.Writes)
      W.evaluate(*Write.Value, Place, Known);
    for (const Assignment &Write : S.Writes)
      if (Stores)
        W.store(Write.To, W.address(placed(Write.To, Place)), Known[Write.Value]);
    for (const Carried &Each : Kept)
      B.CreateStore(Known[Each.Write->Value], Each.Register);
  };
  if (S.When)
    W.branch(W.evaluate(*S.When, Place, Known), Run);
  else
    Run();
}

void LoopWriter::writeLoop(const Code &Loop) {
  const Code &Body = Loop.Body[0];
  Value *First = W.number(Loop.First);
  W.bind(Loop.Counter, First);
  if (Loop.First == Loop.Last)
    return write(Body);
  Sweep Way;
  if (std::optional<unsigned> Only = onlyEntry(Body);
      Only && Chosen.Entries[*Only].Inner.Position == Loop.Position)
    Way = Chosen.Entries[*Only].Inner;
  SmallVector<Carried, 2> Kept;
  if (Body.Is == Code::Point)
    Kept = findCarried(Loop, Body);
  bool Sinks = Way.Accumulates && !Kept.empty() &&
               Kept[0].Read->From.isSameAs(Kept[0].Write->To);
  auto Before = [&] {
    for (const Carried &Each : Kept) {
      Rewriter Place = placeOf(Body);
      TileWriter::Evaluated Nothing;
      B.CreateStore(W.evaluate(*Each.Read, Place, Nothing), Each.Register);
    }
  };
  auto After = [&] {
    if (!Sinks)
      return;
    Rewriter Place = placeOf(Body);
    const Reference &Sum = Kept[0].Write->To;
    W.store(Sum, W.address(placed(Sum, Place)),
            B.CreateLoad(Sum.Element, Kept[0].Register));
  };
  W.loop(
      First, W.number(Loop.Last), B.getInt64(Loop.Step),
      [&](Value *Counter) {
        W.bind(Loop.Counter, Counter);
        if (Body.Is == Code::Point)
          writePoint(Body, Kept, !Sinks);
        else
          write(Body);
      },
      {!Way.Vectorizes || IsLight ? LoopUse::AsItIs
       : Way.Leaps                ? LoopUse::ShortVector
                                  : LoopUse::Vector,
       Way.Independent, Before, After});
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
    return writePoint(Node, {}, /*Stores=*/true);
  }
}
} // namespace

void writeLoops(TileWriter &W, const Order &Chosen, bool IsLight) {
  LoopWriter(W, Chosen, IsLight).write(Chosen.Scanned);
}

} // namespace heddle::nests
