#include "Statement.h"

using namespace llvm;

namespace heddle::ranges {

Statement::Statement(const Theorem &Proved, const Theorem::Part &Part,
                     Inputs ValueOf, uint64_t FirstRank)
    : M(*Proved.Code), P(*Part.Of), Context(M.Callees.context()),
      ValueOf(ValueOf), NextRank(FirstRank), Precondition(Context.constant(0)) {
  const Procedure &Top = Proved.Code->top();
  auto Add = [&](Expr Needed) { Precondition = allOf(Precondition, Needed); };
  for (auto [Index, In] : enumerate(Top.Inputs))
    if (In.First != Index && Top.isLive(Index))
      Add(-floorMod(ValueOf(Top, Index) - ValueOf(Top, In.First),
                    Context.constant(Top.Inputs[In.First].Is.Unit)));
  for (Expr Needed : Part.Preconditions) {
    auto Size = find_if(Top.Inputs, [&](const Input &In) {
      return In.PowerOfTwo && Needed.mentions(In.PowerOfTwo);
    });
    Add(Size == Top.Inputs.end()
            ? restate(Needed, Top)
            : -floorMod(Context.constant(int64_t(1) << 62),
                        ValueOf(Top, Size - Top.Inputs.begin())));
  }
}

Expr Statement::restate(Expr E, const Procedure &Of) {
  Expr Sum = Context.constant(E.constantTerm());
  for (const Term &T : E.terms().drop_front(E.constantTerm() != 0)) {
    std::optional<unsigned> Index = Of.inputFor(T.Factors[0]);
    if (!Index || T.Factors.size() > 1)
      return {};
    Expr Value = ValueOf(Of, *Index);
    int64_t Times = T.Coefficient;
    if (unsigned First = Of.Inputs[*Index].First; First != *Index) {
      int64_t Unit = Of.Inputs[First].Is.Unit;
      Value = Value - ValueOf(Of, First);
      if (Times % Unit == 0)
        Times /= Unit;
      else
        Value = floorDiv(Value, Context.constant(Unit));
    }
    Sum = Sum + Value * Times;
  }
  return Sum;
}

/// The first position plus a variable. That start is what tells one iteration
/// of a loop from the next, so it stays outside the preconditions.
Expr Statement::along(const Theorem::Limits &Limits, bool MayBeFixed) {
  Expr First = *min_element(Limits.Least, [&](Expr A, Expr B) {
    return (Limits.Most[0] - A).terms().size() <
           (Limits.Most[0] - B).terms().size();
  });
  if (MayBeFixed && is_contained(Limits.Most, First))
    return restate(First, P);
  Expr Length = restate(Limits.Most[0] - First, P);
  for (Expr Other : drop_begin(Limits.Most))
    Length = minOf(Length, restate(Other - First, P));
  Atom *Offset = Context.variable(NextRank++, {});
  Offset->Lower = assuming(Precondition, Context.constant(0));
  Offset->Upper = assuming(Precondition, Length);
  if (!Offset->Upper)
    return {};
  Variables.push_back(Offset);
  return restate(First, P) + Context.of(Offset);
}

Expr Statement::addressOf(const Theorem::Range &R) {
  if (!R.isBounded())
    return {};
  Expr Address =
      ValueOf(P, R.Of->Input) + along(R.Columns, /*MayBeFixed=*/false);
  if (R.Of->Pitch)
    Address = Address + restate(R.Of->Pitch, P) * along(R.Rows, true);
  return Address;
}

Expr Statement::addressOf(const Touch &T) {
  return ValueOf(P, M.Roots.at(M.rootOf(T.Address)).Input) +
         T.Address.constantTerm();
}

} // namespace heddle::ranges
