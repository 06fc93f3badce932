// The footprint builder's handling of calls.
#include "FootprintBuilder.h"
#include "heddle/LLVM/Analysis/Barriers.h"

using namespace llvm;

namespace heddle {

/// Adds what the callee does, and what follows if it throws.
void FootprintBuilder::addUnwinding(CallBase &Call, const Effects &Does) {
  Result.Does.add(Does);
  if (!isa<InvokeInst>(Call)) {
    // Nothing here would see the exception leave.
    Result.Does.DisturbsTeam |= !Where.isFunction() && Does.Throws;
    return;
  }
  Result.Does.add(Effects::ofFailure(LibraryThrow, Call));
  if (View.F.getPersonalityFn()->getName() != CxxPersonality)
    Result.Does.add(
        {.Barrier = {{"Exception", "a call may throw" + placeOf(Call)}}});
}

/// The characters of a string, or nodes that are linked to the arguments.
void FootprintBuilder::addBehind(CallBase &Call, bool Writes, Value *String) {
  if (Result.Does.Barrier)
    return;
  Access A;
  A.Inst = A.Site = &Call;
  A.Object = &Call;
  A.Reads = true;
  A.Writes = Writes;
  if (String)
    A.Holder = Owners.at(Call, String, {nullptr, 0, StringBytes, true, ""});
  add(std::move(A));
}

void FootprintBuilder::visitLibraryCall(CallBase &Call,
                                        const LibraryModel &Model) {
  Effects Does =
      Effects::ofFailure(Call.doesNotThrow() ? 0 : Model.Throws, Call);
  Does.Prints = Model.Prints ? &Call : nullptr;
  Does.SetsErrno = Model.SetsErrno;
  Does.StackBytes = Does.Throws ? 16384 : 4096;
  addUnwinding(Call, Does);
  for (auto [Argument, Changes] : Model.Strings)
    addBehind(Call, Changes, Call.getArgOperand(Argument));
  if (Model.Links)
    addBehind(Call, Model.Links->Changes, nullptr);
  Expr Cycles = Context.constant(Model.Cycles);
  for (const LibraryModel::Touch &T : Model.Touches) {
    Expr Size = T.Bytes ? Context.constant(T.Bytes) : Expr();
    for (unsigned Count : T.Counts)
      Size = Size * Values.unsignedValue(Call.getArgOperand(Count));
    if (!T.Counts.empty() && Size)
      Cycles = Model.Comparator ? Size * 20
                                : floorDiv(Size, Context.constant(16)) + 4;
    addDirect(Call, Call.getArgOperand(T.Argument), Size, T.Reads, T.Writes,
              T.Fills);
  }
  addCost(Call, {Cycles, false, 0});
  if (Model.Comparator)
    visitComparator(Call);
}

void FootprintBuilder::visitComparator(CallBase &Call) {
  Function *Compare = comparatorOf(Call);
  if (!Compare)
    return Result.Does.add(ownEffects(Call));
  SmallVector<Actual, 2> Elements;
  for (unsigned I : {0, 1}) {
    Atom *Position = Context.variable(View.rank(&Call) - 2 + I, {0, INT64_MAX});
    Position->Upper = Values.unsignedValue(Call.getArgOperand(1)) - 1;
    Expr Address =
        Values.signedValue(Call.getArgOperand(0)) +
        Context.of(Position) * Values.unsignedValue(Call.getArgOperand(2));
    Elements.push_back({Call.getArgOperand(0), Address, Values.takeSteering()});
  }
  inlineSummary(Call, *Compare, Elements, /*Once=*/false);
}

void FootprintBuilder::visitKnownCall(CallBase &Call, Function &Callee) {
  SmallVector<Actual, 8> Actuals;
  for (Use &Operand : Call.args()) {
    if (Type *Copied = Call.getParamByValType(Operand.getOperandNo()))
      addDirect(Call, Operand, bytesOf(Copied), true, false, false);
    Expr Value = Values.signedValue(Operand);
    Actuals.push_back({Operand, Value, Values.takeSteering()});
  }
  addCost(Call, inlineSummary(Call, Callee, Actuals, /*Once=*/true));
}

Cost FootprintBuilder::inlineSummary(CallBase &Call, Function &Callee,
                                     ArrayRef<Actual> Actuals, bool Once) {
  const Summary &Inside = Callees.of(Callee, Opaque);
  addUnwinding(Call, Inside.Does);

  DenseMap<const Atom *, Atom *> Renamed;
  Rewriter Restate([&](const Atom &A, Rewriter &) -> std::optional<Expr> {
    if (A.Is == Atom::Variable)
      return Context.of(Renamed.at(&A));
    if (const auto *Formal = dyn_cast_if_present<Argument>(A.Source))
      return Actuals[Formal->getArgNo()].Value;
    return std::nullopt;
  });
  Cost Takes = Inside.Takes;
  Takes.Cycles = Restate(Takes.Cycles) + 4;
  if (Result.Does.Barrier)
    return Takes;

  uint64_t Rank = View.rank(&Call);
  for (const Atom *Old : Inside.Variables) {
    Atom *New = Renamed[Old] = Context.variable(++Rank, Old->Range);
    New->IsCounter = Old->IsCounter;
    New->Lower = Restate(Old->Lower);
    New->Upper = Restate(Old->Upper);
  }
  for (Access A : Inside.Accesses) {
    forEachAtom(expressionsOf(A), [&](const Atom &Part) {
      if (const auto *Formal = dyn_cast_if_present<Argument>(Part.Source))
        A.Steering.insert_range(Actuals[Formal->getArgNo()].Steering);
    });
    A.Site = &Call;
    for (const Atom *&Counter : A.Loops)
      Counter = Renamed.at(Counter);
    rewrite(A, [&](Expr E) { return Restate(E); });
    A.Holder = restate(A.Holder.get(), Call, Actuals);
    erase_if(A.Facts, [](Expr Fact) { return !Fact || alwaysHolds(Fact); });
    if (!Once)
      A.Certain = {};
    if (const auto *Formal = dyn_cast<Argument>(A.Object))
      addThrough(Actuals[Formal->getArgNo()].Pointer, A);
    else
      add(std::move(A));
  }
  return Takes;
}

/// The header, whose expressions are the caller's already, with its object too.
std::shared_ptr<const Access>
FootprintBuilder::restate(const Access *Header, CallBase &Call,
                          ArrayRef<Actual> Actuals) {
  if (!Header)
    return nullptr;
  Access Here = *Header;
  Here.Site = &Call;
  if (const auto *Formal = dyn_cast<Argument>(Here.Object))
    return Owners.place(std::move(Here), Actuals[Formal->getArgNo()].Pointer);
  Here.Holder = restate(Here.Holder.get(), Call, Actuals);
  return std::make_shared<Access>(std::move(Here));
}

} // namespace heddle
