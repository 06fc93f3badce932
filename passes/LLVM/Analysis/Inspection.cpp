#include "heddle/LLVM/Analysis/Inspection.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxExtents = 24;

bool hasVaryingLoad(Expr E) {
  return E.anyAtom(
      [](const Atom &A) { return A.Is == Atom::Load && A.Innermost; });
}
} // namespace

bool Inspection::couldSeparate(const Access &A, const Access &B) const {
  for (const Access *Each : {&A, &B})
    if (!Each->Address || !Each->Base ||
        (Each->Writes && !Each->Base.isInvariant() &&
         Each->Base.innermost() != Counter))
      return false;
  // Row i - 1 of a table is some iteration's row i.
  if (A.Base.innermost() && B.Base.innermost())
    for (int64_t Shift : {-2, -1, 1, 2})
      if (substitute(A.Base, Counter, Context.of(Counter) + Shift) == B.Base)
        return false;
  if (!haveSameBase(A, B))
    return true;
  auto IsIrregular = [&](const Access &X) {
    return hasVaryingLoad(X.Address) ||
           X.Address.anyAtom([&](const Atom &Part) {
             return any_of(Part.Operands,
                           [&](Expr E) { return !E.split(Counter).first; });
           }) ||
           !X.Address.split(Counter).first;
  };
  auto Moves = [&](const Access &X) {
    return !X.Writes || X.Address.mentions(Counter);
  };
  return Moves(A) && Moves(B) && IsIrregular(A) && IsIrregular(B);
}

bool Inspection::addExtent(Expr Count, Expr Begin, Expr End, Expr Owner,
                           bool Writes) {
  if (!Count || !Begin || !End)
    return false;
  for (auto &[OldCount, OldBegin, OldEnd, OldOwner, OldWrites] : Extents)
    if (OldCount == Count && OldOwner == Owner &&
        OldWrites.asConstant() == int64_t(Writes) &&
        (OldBegin - Begin).asConstant() && (OldEnd - End).asConstant() &&
        std::abs((OldBegin - Begin).constantTerm()) <= 64) {
      OldBegin = minOf(OldBegin, Begin);
      OldEnd = maxOf(OldEnd, End);
      return true;
    }
  Extents.push_back({Count, Begin, End, Owner, Context.constant(Writes)});
  return Extents.size() <= MaxExtents;
}

bool Inspection::addByIteration(const Access &A) {
  if (!A.Base.isInvariant() && A.Base.innermost() != Counter)
    return !A.Writes && addWhole(A, -1);
  // What one iteration scatters over is too wide to be apart from the rest.
  Bounds Range(Context, A.Facts, A.Writes ? Scanning::Never : Scanning::Allowed,
               Counter);
  Expr Begin = Range.lower(A.Address), End = Range.upper(A.Address + A.Size);
  Begin = assuming(Range.assumptions(), Begin);
  for (Expr Fact : A.Facts)
    if (Fact.innermost() == Counter) {
      Begin = selectOf(Fact, Begin, Context.constant(0));
      End = selectOf(Fact, End, Context.constant(0));
    }
  Expr Index = Context.index();
  return addExtent(Last + 1, substitute(Begin, Counter, Index),
                   substitute(End, Counter, Index), Index, A.Writes);
}

bool Inspection::addWhole(const Access &A, int64_t Owner) {
  if (A.Base.isInvariant()) {
    Hull Range = Tests.hull(A, Scanning::Allowed);
    Valid = allOf(Valid, Range.Valid);
    return Range && addExtent(Context.constant(1), Range.Begin, Range.End,
                              Context.constant(Owner), A.Writes);
  }
  // The base comes from a table: list each row that a scan of it would visit.
  const Atom *Row = A.Base.asAtom();
  Bounds Range(Context, A.Facts, Scanning::Allowed);
  const Atom *Table =
      Row && Row->Is == Atom::Load ? Range.upper(A.Base).asAtom() : nullptr;
  if (!Table || Table->Is != Atom::ScanMax)
    return false;
  Expr Base = loadOf(Table->Operands[0] + Context.index() * Table->Operands[2],
                     Row->Bits, Row->Signed);
  Expr Offset = A.Address - A.Base;
  Expr Begin = Range.lower(Offset), End = Range.upper(Offset + A.Size);
  Valid = allOf(Valid, Range.assumptions());
  return addExtent(Table->Operands[1], Base + Begin, Base + End,
                   Context.constant(Owner), A.Writes);
}

Expr Inspection::condition() const {
  SmallVector<Expr, 40> Operands;
  for (const auto &Extent : Extents)
    append_range(Operands, Extent);
  return allOf(Valid, Context.atom(Atom::Apart, Operands));
}

} // namespace heddle
