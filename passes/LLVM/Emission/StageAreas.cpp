#include "StageAreas.h"
#include "Runtime.h"

using namespace llvm;

namespace heddle {

StageAreas::StageAreas(const StagePlan &Plan, StageName Stage, Outliner &Copy,
                       Value *Batch)
    : Plan(Plan), Stage(Stage), Copy(Copy), Batch(Batch) {
  IRBuilder<> &B = Copy.Entry;
  Value *Table =
      Field{offsetof(heddle_batch, areas), B.getPtrTy()}.load(B, Batch);
  for (auto [Index, Area] : enumerate(Plan.Areas)) {
    auto Load = [&, Index = Index](size_t Offset, Type *T) {
      return Field{Index * sizeof(heddle_area_view) + Offset, T}.load(B, Table);
    };
    View &V = Views.emplace_back(
        View{Load(offsetof(heddle_area_view, base), B.getPtrTy()),
             Load(offsetof(heddle_area_view, begin), B.getPtrTy()),
             Load(offsetof(heddle_area_view, stride), B.getInt64Ty()),
             Load(offsetof(heddle_area_view, bytes), B.getInt64Ty())});
    if (std::optional<int64_t> Bytes = (Area.End - Area.Begin).asConstant())
      V.Bytes = B.getInt64(std::max<int64_t>(*Bytes, 0));
    if (Area.movesIn(Stage)) {
      V.StandIn = B.Insert(new FreezeInst(V.Base));
      Copy.map(Area.Object, V.StandIn);
    }
  }
}

Field StageAreas::oldCharacters(unsigned Index) const {
  return {cast<ConstantInt>(Views[Index].Bytes)->getZExtValue() - 16,
          Batch->getType()};
}

void StageAreas::beginIteration(IRBuilderBase &B, Value *Iteration) {
  for (auto [Index, Area, V] : enumerate(Plan.Areas, Views)) {
    if (Area.Kind != HEDDLE_AREA_ITERATION)
      continue;
    Value *Offset = B.CreateMul(Iteration, V.Stride);
    V.Begin = B.CreatePtrAdd(V.Begin, Offset);
    V.Base = B.CreatePtrAdd(V.Base, Offset);
    // An iteration may pass pointers on, and then take no snapshot.
    if (Area.Refiller && Stage == Ahead)
      Field{oldCharacters(Index).Offset, B.getInt128Ty()}.store(
          B, V.Begin, B.getIntN(128, 0));
  }
}

void StageAreas::takeSnapshot(IRBuilderBase &B, unsigned Index) {
  const StageArea &Area = Plan.Areas[Index];
  const View &V = Views[Index];
  Value *Original = Copy.get(Area.Object);
  if (!Area.Refiller) {
    Value *Offset = B.CreateSub(asWord(B, V.Begin), asWord(B, V.Base));
    B.CreateMemCpy(V.Begin, Align(1), B.CreatePtrAdd(Original, Offset),
                   Align(1), V.Bytes);
    return;
  }
  Field Old = oldCharacters(Index), Pointer{0, B.getPtrTy()};
  B.CreateMemCpy(V.Begin, Align(1), Original, Align(1), Old.Offset);
  Value *Characters = Pointer.load(B, Original), *Length = nullptr;
  if (serialCall(*Area.Refiller)->Kind == HEDDLE_STREAM_CXX)
    Length =
        B.CreateAdd(Field{8, B.getInt64Ty()}.load(B, Original), B.getInt64(1));
  else
    Length =
        B.CreateLoad(B.getInt64Ty(), Copy.get(Area.Refiller->getArgOperand(1)));
  // A short string lies in the object itself.
  Value *Offset = B.CreateSub(asWord(B, Characters), asWord(B, Original));
  Value *IsInside = B.CreateICmpULT(Offset, B.getInt64(Old.Offset));
  Value *Kept = callRuntime(
      B, "heddle_pipeline_keep", B.getPtrTy(),
      {Batch, Characters, B.CreateSelect(IsInside, B.getInt64(0), Length)});
  Pointer.store(
      B, V.Begin,
      B.CreateSelect(IsInside, B.CreatePtrAdd(V.Begin, Offset), Kept));
  Old.store(B, V.Begin, Characters);
  Field{Old.Offset + 8, B.getInt64Ty()}.store(B, V.Begin, Length);
}

Value *StageAreas::rebase(IRBuilderBase &B, Value *Pointer, unsigned Index) {
  const StageArea &Area = Plan.Areas[Index];
  const View &V = Views[Index];
  auto OffsetFrom = [&](Value *Start) {
    return B.CreateSub(asWord(B, Pointer), asWord(B, Start));
  };
  Value *Moved = B.CreatePtrAdd(V.Base, OffsetFrom(Copy.original(Area.Object)));
  if (Area.Refiller) {
    Field Old = oldCharacters(Index);
    Value *Offset = OffsetFrom(Old.load(B, V.Begin));
    Value *Length = Field{Old.Offset + 8, B.getInt64Ty()}.load(B, V.Begin);
    Moved = B.CreateSelect(
        B.CreateICmpULE(Offset, Length),
        B.CreatePtrAdd(B.CreateLoad(B.getPtrTy(), V.Begin), Offset), Moved);
  }
  return B.CreateSelect(B.CreateIsNull(Pointer), Pointer, Moved);
}

/// The outliner has put the offsets from each object in the entry block.
void StageAreas::finish() {
  for (View &V : Views) {
    if (!V.StandIn)
      continue;
    auto *Last = cast<Instruction>(V.Base);
    SmallPtrSet<Value *, 8> Derived{V.StandIn};
    if (Last->getParent() != V.StandIn->getParent())
      for (Instruction &I : make_early_inc_range(*V.StandIn->getParent()))
        if (any_of(I.operands(),
                   [&](Value *Operand) { return Derived.contains(Operand); })) {
          Derived.insert(&I);
          I.moveAfter(std::exchange(Last, &I));
        }
    V.StandIn->replaceAllUsesWith(V.Base);
    V.StandIn->eraseFromParent();
  }
}

SmallVector<WritableRange, 4> StageAreas::writable() const {
  SmallVector<WritableRange, 4> Ranges;
  for (auto [Area, V] : zip(Plan.Areas, Views))
    if (Area.movesIn(Stage) ||
        (Area.Kind == HEDDLE_AREA_UNDONE && Stage == Ahead))
      Ranges.push_back({V.Begin, V.Bytes});
  return Ranges;
}

} // namespace heddle
