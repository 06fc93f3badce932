// A register kernel:
//
//   for each chunk of steps, and each panel of columns
//     pack the columns' values
//     for each block of rows
//       pack the rows' values
//       for each strip of columns
//         load the block's sums, take the steps, store the sums
//
// Past the last row, a block repeats that row. A strip that passes the last
// column, or whose sums are not side by side, goes through a small buffer.
#include "TileWriter.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace heddle::nests {

namespace {
class KernelWriter {
public:
  KernelWriter(TileWriter &W, const Kernel &K)
      : W(W), B(W.B), K(K), S(*K.Of), Sum(S.Writes[0].To),
        Offsets(packingOffsets(K)),
        Unmoved([](const Atom &, Rewriter &) { return std::nullopt; }) {
    for (unsigned Loop : K.Steps)
      StepIndices.push_back(S.Around[Loop]->Index);
  }
  void write();

private:
  Value *plus(Value *V, int64_t More) {
    return B.CreateAdd(V, B.getInt64(More));
  }
  Value *times(Value *V, int64_t By) { return B.CreateMul(V, B.getInt64(By)); }
  Value *lengthOf(unsigned Loop) {
    return plus(B.CreateSub(Box[Loop].second, Box[Loop].first), 1);
  }
  void bind(unsigned Loop, Value *V) { W.bind(S.Around[Loop]->Index, V); }
  Type *vectorOf(Type *T) const { return FixedVectorType::get(T, K.Lanes); }
  Value *packed(size_t Number, Type *T, Value *Index);
  Value *loadPacked(Type *T, Value *At);
  void storePacked(Value *V, Value *At);
  Value *stripStart(Value *Column);

  void forSteps(function_ref<void(Value *)> Body);
  Value *scalar(const Operation &Op, unsigned Row);
  Value *vector(const Operation &Op, unsigned Row, unsigned Vector);
  void packAcross(size_t Number, Value *Panel, Value *PanelLast);
  void packDown();
  void copyEdge(Value *Top, Value *Column, bool Back);
  void writeBlock(Value *Top, Value *Panel, Value *Column);
  void writeChunk();
  void writeOuter(ArrayRef<unsigned> Loops);

  TileWriter &W;
  IRBuilder<> &B;
  const Kernel &K;
  const Statement &S;
  const Reference &Sum;
  SmallVector<uint64_t, 4> Offsets;
  Rewriter Unmoved;
  Axes StepIndices;
  SmallVector<std::pair<Value *, Value *>, 4> Box;

  /// The chunk: its length, and where each of the steps' loops starts.
  Value *StepCount = nullptr;
  SmallVector<Value *, 3> StepStarts;
  SmallVector<Value *, 8> Rows;
  /// Within a block: the step, and the strip's place among the packed values.
  Value *Step = nullptr, *Strip = nullptr;
  SmallVector<AllocaInst *, 24> Sums;
  DenseMap<std::tuple<const Operation *, unsigned, unsigned>, Value *> Known;
};

Value *KernelWriter::packed(size_t Number, Type *T, Value *Index) {
  return B.CreateGEP(
      T, B.CreatePtrAdd(W.buffer(nullptr), B.getInt64(Offsets[Number])), Index);
}

Value *KernelWriter::loadPacked(Type *T, Value *At) {
  LoadInst *Load =
      B.CreateAlignedLoad(T, At, Align(T->getScalarSizeInBits() / 8));
  W.tag(*Load, nullptr);
  return Load;
}

void KernelWriter::storePacked(Value *V, Value *At) {
  W.tag(*B.CreateAlignedStore(V, At,
                              Align(V->getType()->getScalarSizeInBits() / 8)),
        nullptr);
}

/// One that loads from the arrays must not pass the last column, so it moves
/// back.
Value *KernelWriter::stripStart(Value *Column) {
  return K.ReadsStrips ? W.least(Column, plus(Box[K.Across].second,
                                              1 - int64_t(K.columns())))
                       : Column;
}

void KernelWriter::forSteps(function_ref<void(Value *)> Body) {
  SmallVector<AllocaInst *, 3> Positions;
  for (Value *Start : StepStarts)
    B.CreateStore(Start, Positions.emplace_back(W.variable(B.getInt64Ty())));
  W.loop(B.getInt64(0), plus(StepCount, -1), 1, [&](Value *Number) {
    SmallVector<Value *, 3> Now;
    for (auto [Loop, Position] : zip(K.Steps, Positions))
      bind(Loop, Now.emplace_back(B.CreateLoad(B.getInt64Ty(), Position)));
    Known.clear();
    Body(Number);
    // Like an odometer.
    Value *Carry = B.getTrue();
    for (size_t Digit = K.Steps.size(); Digit-- > 0;) {
      auto [First, Last] = Box[K.Steps[Digit]];
      Value *Next =
          B.CreateAdd(Now[Digit], B.CreateZExt(Carry, B.getInt64Ty()));
      Carry = Digit ? B.CreateICmpSGT(Next, Last) : B.getFalse();
      B.CreateStore(Digit ? B.CreateSelect(Carry, First, Next) : Next,
                    Positions[Digit]);
    }
  });
}

Value *KernelWriter::scalar(const Operation &Op, unsigned Row) {
  bool Varies = K.loopsOf(Op) >> K.Down & 1;
  std::tuple Key(&Op, Varies ? Row : 0, UINT_MAX - 2);
  if (Value *Before = Known.lookup(Key))
    return Before;
  if (Varies)
    bind(K.Down, Rows[Row]);
  Value *Result = nullptr;
  if (const auto *Own = find(K.PackedDown, &Op);
      Step && Own != K.PackedDown.end()) {
    Result = loadPacked(
        Op.Type, packed(K.PackedAcross.size() + (Own - K.PackedDown.begin()),
                        Op.Type, plus(times(Step, K.Rows), Varies ? Row : 0)));
  } else if (Op.Is == Operation::Read) {
    Result = W.load(Op.From, W.address(Op.From, StepIndices), Op.Type);
  } else {
    TileWriter::Evaluated Operands;
    for (const Operation *Operand : Op.Operands) {
      Value *V = scalar(*Operand, Row);
      Operands[Operand] = V;
    }
    Result = W.evaluate(Op, Unmoved, Operands);
  }
  return Known[Key] = Result;
}

Value *KernelWriter::vector(const Operation &Op, unsigned Row,
                            unsigned Vector) {
  unsigned Uses = K.loopsOf(Op);
  bool Varies = Uses >> K.Down & 1, Spreads = Uses >> K.Across & 1;
  std::tuple Key(&Op, Varies ? Row : 0, Spreads ? Vector : 0);
  if (Value *Before = Known.lookup(Key))
    return Before;
  Type *T = vectorOf(Op.Type);
  Value *Result = nullptr;
  if (!Spreads) {
    Result = B.CreateVectorSplat(K.Lanes, scalar(Op, Row));
  } else if (const auto *Own = find(K.PackedAcross, &Op);
             Step && Own != K.PackedAcross.end()) {
    Value *At = B.CreateGEP(
        Op.Type, packed(Own - K.PackedAcross.begin(), Op.Type, Strip),
        times(Step, K.columns()));
    Result = loadPacked(T, B.CreateConstGEP1_64(T, At, Vector));
  } else if (Op.Is == Operation::Read && Uses & Kernel::Running) {
    Result = B.CreateLoad(T, Sums[Row * K.Vectors + Vector]);
  } else if (Op.Is == Operation::Read) {
    if (Varies)
      bind(K.Down, Rows[Row]);
    Result = W.load(
        Op.From,
        B.CreateConstGEP1_64(T, W.address(Op.From, StepIndices), Vector), T);
  } else {
    SmallVector<Value *, 3> Operands;
    for (const Operation *Operand : Op.Operands)
      Operands.push_back(vector(*Operand, Row, Vector));
    Result = W.apply(Op, Operands);
  }
  return Known[Key] = Result;
}

/// Each strip's values lie together, step after step.
void KernelWriter::packAcross(size_t Number, Value *Panel, Value *PanelLast) {
  const Operation &Op = *K.PackedAcross[Number];
  int64_t Columns = K.columns();
  auto Slot = [&](Value *Column, Value *OfStep) {
    return B.CreateGEP(
        Op.Type,
        packed(Number, Op.Type,
               B.CreateMul(B.CreateSub(Column, Panel), StepCount)),
        times(OfStep, Columns));
  };
  Value *Rest = Panel;
  if (K.InStrips.contains(&Op)) {
    Value *Whole = B.CreateUDiv(plus(B.CreateSub(PanelLast, Panel), 1),
                                B.getInt64(Columns));
    Rest = B.CreateAdd(Panel, times(Whole, Columns));
    forSteps([&](Value *OfStep) {
      W.loop(Panel, plus(Rest, -1), Columns, [&](Value *Column) {
        bind(K.Across, Column);
        for (unsigned Vector = 0; Vector < K.Vectors; ++Vector)
          storePacked(vector(Op, 0, Vector),
                      B.CreateConstGEP1_64(vectorOf(Op.Type),
                                           Slot(Column, OfStep), Vector));
      });
    });
  }
  W.loop(Rest, PanelLast, Columns, [&](Value *Column) {
    W.loop(B.getInt64(0), B.getInt64(Columns - 1), 1, [&](Value *Lane) {
      bind(K.Across, W.least(B.CreateAdd(stripStart(Column), Lane),
                             Box[K.Across].second));
      forSteps([&](Value *OfStep) {
        storePacked(scalar(Op, 0),
                    B.CreateGEP(Op.Type, Slot(Column, OfStep), Lane));
      });
    });
  });
}

void KernelWriter::packDown() {
  if (K.PackedDown.empty())
    return;
  forSteps([&](Value *OfStep) {
    for (auto [Number, Op] : enumerate(K.PackedDown))
      for (unsigned Row = 0; Row < (K.loopsOf(*Op) >> K.Down & 1 ? K.Rows : 1);
           ++Row)
        storePacked(scalar(*Op, Row),
                    packed(K.PackedAcross.size() + Number, Op->Type,
                           plus(times(OfStep, K.Rows), Row)));
  });
}

void KernelWriter::copyEdge(Value *Top, Value *Column, bool Back) {
  Value *Start = stripStart(Column), *LastRow = plus(Top, K.Rows - 1);
  Value *LastColumn = plus(Start, K.columns() - 1);
  auto Within = [&](Value *V, unsigned Loop) {
    return W.least(V, Box[Loop].second);
  };
  W.loop(Top, Back ? Within(LastRow, K.Down) : LastRow, 1, [&](Value *Row) {
    bind(K.Down, Within(Row, K.Down));
    W.loop(Back ? Column : Start,
           Back ? Within(LastColumn, K.Across) : LastColumn, 1,
           [&](Value *Own) {
             bind(K.Across, Back ? Own : Within(Own, K.Across));
             Value *Slot =
                 packed(Offsets.size() - 2, Sum.Element,
                        B.CreateAdd(times(B.CreateSub(Row, Top), K.columns()),
                                    B.CreateSub(Own, Start)));
             if (Back)
               W.store(Sum, W.address(Sum), loadPacked(Sum.Element, Slot));
             else
               storePacked(W.load(Sum, W.address(Sum), Sum.Element), Slot);
           });
  });
}

void KernelWriter::writeBlock(Value *Top, Value *Panel, Value *Column) {
  Value *AtEdge =
      K.SumsInStrips
          ? B.CreateICmpSGT(plus(Column, K.columns() - 1), Box[K.Across].second)
          : B.getTrue();
  W.branch(AtEdge, [&] { copyEdge(Top, Column, /*Back=*/false); });
  bind(K.Across, stripStart(Column));
  Type *T = vectorOf(Sum.Element);
  // Each address is computed twice, so that it takes no register meanwhile.
  auto ForSums = [&](function_ref<void(Value *, AllocaInst *)> Visit) {
    for (unsigned Row = 0; Row < K.Rows; ++Row) {
      bind(K.Down, Rows[Row]);
      Value *At = B.CreateSelect(AtEdge,
                                 packed(Offsets.size() - 2, Sum.Element,
                                        B.getInt64(Row * K.columns())),
                                 W.address(Sum));
      for (unsigned Vector = 0; Vector < K.Vectors; ++Vector)
        Visit(B.CreateConstGEP1_64(T, At, Vector),
              Sums[Row * K.Vectors + Vector]);
    }
  };
  ForSums([&](Value *At, AllocaInst *Register) {
    B.CreateStore(B.CreateAlignedLoad(T, At, Align(1)), Register);
    // The next block's, which are then at hand when it begins.
    B.CreateIntrinsic(Intrinsic::prefetch, B.getPtrTy(),
                      {B.CreateConstGEP1_64(T, At, K.Vectors), B.getInt32(0),
                       B.getInt32(2), B.getInt32(1)});
  });
  Strip = B.CreateMul(B.CreateSub(Column, Panel), StepCount);
  forSteps([&](Value *Number) {
    Step = Number;
    for (const Operation *Op : S.code())
      if (Op->Is != Operation::Read && K.loopsOf(*Op) & Kernel::Running)
        for (unsigned Each = 0; Each < Sums.size(); ++Each)
          vector(*Op, Each / K.Vectors, Each % K.Vectors);
    for (auto [Each, Register] : enumerate(Sums))
      B.CreateStore(
          vector(*S.Writes[0].Value, Each / K.Vectors, Each % K.Vectors),
          Register);
    Step = nullptr;
  });
  ForSums([&](Value *At, AllocaInst *Register) {
    B.CreateAlignedStore(B.CreateLoad(T, Register), At, Align(1));
  });
  W.branch(AtEdge, [&] { copyEdge(Top, Column, /*Back=*/true); });
}

void KernelWriter::writeChunk() {
  auto [FirstColumn, LastColumn] = Box[K.Across];
  auto [FirstRow, LastRow] = Box[K.Down];
  W.loop(FirstColumn, LastColumn, K.Width,
         [&, LastColumn = LastColumn, FirstRow = FirstRow,
          LastRow = LastRow](Value *Panel) {
           Value *PanelLast = W.least(plus(Panel, K.Width - 1), LastColumn);
           for (size_t Number = 0; Number < K.PackedAcross.size(); ++Number)
             packAcross(Number, Panel, PanelLast);
           W.loop(FirstRow, LastRow, K.Rows, [&](Value *Top) {
             Rows = {Top};
             while (Rows.size() < K.Rows)
               Rows.push_back(
                   W.least(plus(Top, int64_t(Rows.size())), LastRow));
             packDown();
             W.loop(Panel, PanelLast, K.columns(),
                    [&](Value *Column) { writeBlock(Top, Panel, Column); });
           });
         });
}

void KernelWriter::writeOuter(ArrayRef<unsigned> Loops) {
  if (!Loops.empty())
    return W.loop(Box[Loops[0]].first, Box[Loops[0]].second, 1,
                  [&](Value *Index) {
                    bind(Loops[0], Index);
                    writeOuter(Loops.drop_front());
                  });
  Value *Total = B.getInt64(1);
  for (unsigned Loop : K.Steps)
    Total = B.CreateMul(Total, lengthOf(Loop));
  auto DivideUp = [&](Value *X, Value *Y) {
    return B.CreateUDiv(B.CreateAdd(X, plus(Y, -1)), Y);
  };
  Value *Chunk = DivideUp(Total, DivideUp(Total, B.getInt64(K.Depth)));
  W.loop(B.getInt64(0), plus(Total, -1), Chunk,
         [&](Value *Done) {
           StepCount = W.least(Chunk, B.CreateSub(Total, Done));
           StepStarts.resize(K.Steps.size());
           for (size_t Digit = K.Steps.size(); Digit-- > 0;) {
             Value *Length = lengthOf(K.Steps[Digit]);
             StepStarts[Digit] =
                 B.CreateAdd(Box[K.Steps[Digit]].first,
                             Digit ? B.CreateURem(Done, Length) : Done);
             Done = B.CreateUDiv(Done, Length);
           }
           writeChunk();
         },
         {});
}

void KernelWriter::write() {
  B.SetCurrentDebugLocation(S.Place);
  Value *HasPoints = B.getTrue();
  for (auto [First, Last] : K.Box) {
    auto &Ends = Box.emplace_back(W.number(First), nullptr);
    Ends.second = W.number(Last);
    HasPoints =
        B.CreateAnd(HasPoints, B.CreateICmpSLE(Ends.first, Ends.second));
  }
  while (Sums.size() < size_t(K.Rows) * K.Vectors)
    Sums.push_back(W.variable(vectorOf(Sum.Element)));
  W.branch(HasPoints, [&] { writeOuter(K.Outer); });
}
} // namespace

void writeKernel(TileWriter &W, const Kernel &K) { KernelWriter(W, K).write(); }

} // namespace heddle::nests
