#include "heddle/LLVM/Analysis/Dependence.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ScopedNoAliasAA.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
/// For one scope: some tens of milliseconds.
constexpr uint64_t MaxWork = 600000;

/// What the linker may place on top of another object, whatever LLVM assumes.
bool isOpenGlobal(const Value *V) {
  const auto *Global = dyn_cast<GlobalValue>(V);
  return Global && (Global->isDeclaration() || Global->isInterposable());
}

bool isSealed(const Value *V) {
  const auto *Global = dyn_cast<GlobalValue>(V);
  return !Global || Global->hasLocalLinkage();
}

bool areDifferentObjects(const Value *A, const Value *B) {
  if (isIdentifiedObject(A) && isIdentifiedObject(B))
    return (!isOpenGlobal(A) && !isOpenGlobal(B)) || isSealed(A) || isSealed(B);
  return (isa<Argument>(A) && isIdentifiedFunctionLocal(B)) ||
         (isa<Argument>(B) && isIdentifiedFunctionLocal(A));
}

Expr positive(Expr E) { return leansNegative(E) ? -E : E; }

/// The distances that the address moves by, as its variables step.
void collectStrides(Expr Address, SmallVectorImpl<Expr> &Strides) {
  constexpr size_t MaxStrides = 6;
  for (const Term &T : Address.terms())
    for (const Atom *A : T.Factors) {
      Expr Stride = A->Innermost ? positive(Address.split(A).first) : Expr();
      if (Stride.isInvariant() && Stride.asConstant() != 1 &&
          !is_contained(Strides, Stride) && Strides.size() < MaxStrides)
        Strides.push_back(Stride);
    }
}

/// E, give or take a multiple of Modulus.
Expr reduce(Expr E, Expr Modulus) { return E.divide(Modulus).second; }
} // namespace

Expr isAsExpected(const Access &Read) {
  return Read.Surprise.isInvariant() ? isZero(Read.Surprise) : Expr();
}

Expr missesErrno(const Access &A, ExprContext &Context) {
  // errno is a lone int.
  if (isIdentifiedObject(A.Object) || !A.Address.isInvariant() ||
      !isa<LoadInst, StoreInst>(A.Inst) ||
      !getLoadStoreType(A.Inst)->isIntegerTy(32))
    return Context.constant(0);
  return isNonZero(A.Address - Context.atom(Atom::Errno, {}));
}

bool meetInOneIteration(const Access &A, const Access &B) {
  std::optional<int64_t> Gap = (B.Address - A.Address).asConstant();
  return Gap && *Gap < A.Size.asConstant().value_or(1) &&
         -*Gap < B.Size.asConstant().value_or(1);
}

Expr areApart(const Hull &A, const Hull &B) {
  if (!A || !B)
    return {};
  return allOf(allOf(A.Valid, B.Valid),
               anyOf(B.Begin - A.End, A.Begin - B.End));
}

Dependences::Dependences(ExprContext &Context, const Scope &Where,
                         Translator &Values, PointsTo &Pointers, unsigned For)
    : Context(Context), Where(Where), Values(Values), Pointers(Pointers),
      For(For), Deadline(Context.work() + MaxWork) {
  // A scope that is declared within this code starts afresh each time.
  SmallVector<const Metadata *, 4> Restarted;
  for (const Instruction &I : instructions(Where.View.F))
    if (const auto *Declaration = dyn_cast<NoAliasScopeDeclInst>(&I)) {
      const Metadata *Declared = Declaration->getScopeList()->getOperand(0);
      WholeScopes.insert(Declared);
      if (Where.contains(&I))
        Restarted.push_back(Declared);
    }
  for (const Metadata *Declared : Restarted)
    WholeScopes.erase(Declared);
}

bool Dependences::areInDistinctScopes(const Access &A, const Access &B) const {
  const MDNode *Own = A.Site->getMetadata(LLVMContext::MD_alias_scope);
  const MDNode *Excluded = B.Site->getMetadata(LLVMContext::MD_noalias);
  if (!Own || !Excluded)
    return false;
  SmallVector<Metadata *, 4> Lasting;
  for (Metadata *Other : Excluded->operands())
    if (WholeScopes.contains(Other))
      Lasting.push_back(Other);
  return !Lasting.empty() && !ScopedNoAliasAAResult::mayAliasInScopes(
                                 Own, MDNode::get(Own->getContext(), Lasting));
}

bool Dependences::areDistinct(const Value *A, const Value *B) {
  auto [Known, New] = Distinct.try_emplace({A, B});
  if (New && A != B)
    Known->second =
        areDifferentObjects(A, B) || Pointers.areDistinct(A, B, For);
  return Known->second;
}

bool Dependences::areDistinct(const Access &A, const Access &B) {
  return areDistinct(A.Object, B.Object) ||
         (A.Object != B.Object &&
          (areInDistinctScopes(A, B) || areInDistinctScopes(B, A)));
}

Hull Dependences::wholeObject(const Access &A) {
  const DataLayout &Layout = Where.View.F.getDataLayout();
  Expr Size;
  if (const auto *Global = dyn_cast<GlobalVariable>(A.Object);
      Global && !isOpenGlobal(Global)) {
    Size = Context.constant(Layout.getTypeAllocSize(Global->getValueType()));
  } else if (auto *Local = dyn_cast<AllocaInst>(A.Object)) {
    Size =
        Values.unsignedValue(Local->getArraySize()) *
        Layout.getTypeAllocSize(Local->getAllocatedType()).getKnownMinValue();
  } else if (auto *Call = dyn_cast<CallBase>(A.Object);
             Call && isNoAliasCall(Call) && A.Base.isInvariant() &&
             Call->getFnAttr(Attribute::AllocSize).isValid()) {
    auto [Each, Count] =
        Call->getFnAttr(Attribute::AllocSize).getAllocSizeArgs();
    Size = Values.unsignedValue(Call->getArgOperand(Each));
    if (Count)
      Size = Size * Values.unsignedValue(Call->getArgOperand(*Count));
  }
  if (!A.Base.isInvariant() || !Size.isInvariant())
    return {};
  return {A.Base, A.Base + Size, Context.constant(0)};
}

Hull Dependences::hullOf(const Access &A, Expr Address, Scanning Scans) {
  auto [Known, New] = Hulls.try_emplace({&A, Address.id(), unsigned(Scans)});
  if (New && !isOverBudget()) {
    Bounds Range(Context, A.Facts, Scans);
    Expr Begin = Range.lower(Address);
    Expr End = Begin ? Range.upper(Address + A.Size) : Begin;
    Known->second = {Begin, End, Range.assumptions()};
  }
  return Known->second;
}

Hull Dependences::provenHull(const Access &A) {
  Hull Range = hullOf(A, A.Address, Scanning::Never);
  if (!Range)
    Range = hullOf(A, A.Address, Scanning::Allowed);
  if (Hull Whole = Range && A.Writes ? wholeObject(A) : Hull())
    Range.Valid = allOf(
        Range.Valid, allOf(Range.Begin - Whole.Begin, Whole.End - Range.End));
  return Range;
}

Hull Dependences::hull(const Access &A, Scanning Scans) {
  if (Hull Exact = hullOf(A, A.Address, Scanning::Never))
    return Exact;
  if (Hull Whole = wholeObject(A))
    return Whole;
  return hullOf(A, A.Address, Scans);
}

Hull Dependences::hull(ArrayRef<const Access *> Accesses, Scanning Scans) {
  Hull All = hull(*Accesses.front(), Scans);
  for (const Access *A : Accesses.drop_front()) {
    Hull One = All ? hull(*A, Scans) : Hull();
    All = {minOf(All.Begin, One.Begin), maxOf(All.End, One.End),
           allOf(All.Valid, One.Valid)};
  }
  return All;
}

/// {the address without wraps, the condition for that}
std::pair<Expr, Expr> Dependences::linearAddress(const Access &A,
                                                 Scanning Scans) {
  auto [Known, New] = Linear.try_emplace({&A, unsigned(Scans)});
  if (New) {
    Bounds Range(Context, A.Facts, Scans);
    Expr Address = Range.unwrap(A.Address);
    Known->second = {Address, Range.assumptions()};
  }
  return Known->second;
}

/// Different columns of a matrix, or different fields of an array's elements.
Expr Dependences::interleave(const Access &A, const Access &B, Scanning Scans) {
  auto [AddressA, ValidA] = linearAddress(A, Scans);
  auto [AddressB, ValidB] = linearAddress(B, Scans);
  if (!AddressA || !AddressB)
    return {};
  SmallVector<Expr, 6> Pitches;
  collectStrides(AddressA, Pitches);
  collectStrides(AddressB, Pitches);
  for (Expr Pitch : Pitches) {
    Hull X = hullOf(A, reduce(AddressA, Pitch), Scans);
    Hull Y = hullOf(B, reduce(AddressB, Pitch), Scans);
    if (!X || !Y)
      continue;
    auto Precedes = [&](const Hull &First, const Hull &Second) {
      Expr Gap = Second.Begin - First.End;
      Expr Shift = Gap.asConstant() && Pitch.asConstant()
                       ? floorMod(Gap, Pitch) - Gap
                       : Context.constant(0);
      return allOf(Gap + Shift, Pitch - (Second.End + Shift - First.Begin));
    };
    if (Expr Result = allOf(anyOf(Precedes(X, Y), Precedes(Y, X)),
                            allOf(X.Valid, Y.Valid)))
      return allOf(Result, allOf(ValidA, ValidB));
  }
  return {};
}

/// A is under `if (i != k)`, and B lies in the gap that this leaves.
Expr Dependences::skipsOver(const Access &A, const Access &B) {
  for (Expr Fact : A.Facts) {
    Expr Difference = nonZeroIn(Fact), Result = Context.constant(0);
    if (!Difference)
      continue;
    for (Expr Side : {Difference - 1, -Difference - 1}) {
      SmallVector<Expr, 2> Facts(A.Facts);
      Facts.push_back(Side);
      Bounds Range(Context, Facts, Scanning::Never);
      Hull Part{Range.lower(A.Address), Range.upper(A.Address + A.Size),
                Range.assumptions()};
      Result = allOf(Result, areApart(Part, hull(B, Scanning::Never)));
    }
    if (Result)
      return Result;
  }
  return {};
}

Expr Dependences::differentAllocations(const Access &A, const Access &B) {
  if (!A.Base.isInvariant() || !B.Base.isInvariant() ||
      !Pointers.isStartOfAllocation(A.Object, For) ||
      !Pointers.isStartOfAllocation(B.Object, For))
    return {};
  return anyOf(isNonZero(A.Base - B.Base), {});
}

/// C lets a program store a new type into allocated memory, so types alone do
/// not order two accesses. They are trusted only where no range is known, and
/// never for one buffer that is viewed as two types.
Expr Dependences::differentTypes(const Access &A, const Access &B) {
  auto Location = [](const Access &X) {
    AAMDNodes Tags;
    Tags.TBAA = X.tag();
    return MemoryLocation::getBeforeOrAfter(X.Object, Tags);
  };
  const MDNode *TagA = Location(A).AATags.TBAA, *TagB = Location(B).AATags.TBAA;
  if (!TagA || !TagB)
    return {};
  static const TargetLibraryInfoImpl NoLibrary{Triple()};
  TargetLibraryInfo Library(NoLibrary);
  AAResults Nothing(Library);
  SimpleAAQueryInfo Query(Nothing);
  if (TypeBasedAAResult(false).alias(Location(A), Location(B), Query,
                                     nullptr) != AliasResult::NoAlias)
    return {};
  bool FieldsOfOneStruct = TagA->getOperand(0) == TagB->getOperand(0);
  if (FieldsOfOneStruct)
    return Context.constant(0);
  if (haveSameBase(A, B) || A.Object == B.Object)
    return {};
  if (A.Base.isInvariant() && B.Base.isInvariant())
    return anyOf(isNonZero(A.Base - B.Base), {});
  return Context.constant(0);
}

Expr Dependences::neverMeet(const Access &A, const Access &B, Scanning Scans) {
  if (areDistinct(A, B))
    return Context.constant(0);
  Expr Owned = differentOwners(A, B, [&](const Access &X, const Access &Y) {
    return meetInOneIteration(X, Y) ? Expr() : neverMeet(X, Y, Scanning::Never);
  });
  if (alwaysHolds(Owned))
    return Owned;
  // Rows that are allocated one by one lie anywhere: their hull says little.
  bool Fixed = A.Base.isInvariant() && B.Base.isInvariant();
  auto ByRange = [&](Scanning Now) -> Expr {
    Expr Result = areApart(hull(A, Now), hull(B, Now));
    if (haveSameBase(A, B) && !alwaysHolds(Result))
      Result = anyOf(anyOf(Result, interleave(A, B, Now)),
                     anyOf(skipsOver(A, B), skipsOver(B, A)));
    return Result;
  };
  if (Expr Result = anyOf(Owned, Fixed ? ByRange(Scanning::Never) : Expr()))
    return Result;
  if (Expr Result = differentAllocations(A, B))
    return Result;
  if (Expr Result = differentTypes(A, B))
    return Result;
  return Fixed && Scans == Scanning::Allowed && !haveSameBase(A, B)
             ? ByRange(Scans)
             : Expr();
}

/// Each iteration stays within its own row, the rows being one stride apart. If
/// Room is given, all the rows together must fit in it.
Expr Dependences::keepToRows(const Access &A, const Access &B, Expr AddressA,
                             Expr AddressB, const Atom *Counter, Expr Room,
                             Expr Last, Scanning Scans) {
  if (!AddressA || !AddressB)
    return {};
  // A triangle's rows start n + 1 apart, but it is n that keeps them apart.
  SmallVector<Expr, 4> Strides;
  for (Expr Address : {AddressA, AddressB})
    if (Expr Slope = Address.split(Counter).first; Slope.isInvariant())
      for (Expr Stride : {Slope, Slope - Slope.constantTerm()})
        if (Stride.asConstant() != 0 && !is_contained(Strides, Stride))
          Strides.push_back(Stride);
  for (Expr Stride : Strides) {
    Expr Row = Stride * Context.of(Counter), Width = positive(Stride);
    Hull X = hullOf(A, AddressA - Row, Scans);
    Hull Y = hullOf(B, AddressB - Row, Scans);
    if (!X || !Y)
      continue;
    Expr Result = allOf(allOf(X.Valid, Y.Valid), Width);
    for (Expr Span : {X.End - Y.Begin, Y.End - X.Begin}) {
      Result = allOf(Result, Width - Span);
      if (Room)
        Result = allOf(Result, Room - Width * Last - Span);
    }
    if (Result)
      return Result;
  }
  return {};
}

/// Iteration i keeps to row i and column i, on one side of the diagonal, as in
/// m[i][j] = m[j][i] for j > i. Equal rows then rule out one order of the two
/// iterations, and equal columns the other.
Expr Dependences::keepToHooks(const Access &A, const Access &B, Expr AddressA,
                              Expr AddressB, const Atom *Counter, Expr Pitch) {
  auto [RowA, ColumnA] = (AddressA - A.Base).divide(Pitch);
  auto [RowB, ColumnB] = (AddressB - B.Base).divide(Pitch);
  Bounds InA(Context, A.Facts, Scanning::Never),
      InB(Context, B.Facts, Scanning::Never);
  if (!InA.require(minOf(ColumnA, Pitch - ColumnA - A.Size)) ||
      !InB.require(minOf(ColumnB, Pitch - ColumnB - B.Size)))
    return {};
  Expr Later, Earlier, One = Context.constant(1);
  for (auto [X, Y, SizeX, SizeY] :
       {std::tuple(RowA, RowB, One, One),
        std::tuple(ColumnA, ColumnB, A.Size, B.Size)})
    for (Expr Slope : {X.split(Counter).first, Y.split(Counter).first}) {
      if (Slope.asConstant().value_or(0) <= 0)
        continue;
      Expr Shift = Slope * Context.of(Counter);
      Later = anyOf(Later, Slope - InB.upper(Y + SizeY - Shift) +
                               InA.lower(X - Shift));
      Earlier = anyOf(Earlier, Slope - InA.upper(X + SizeX - Shift) +
                                   InB.lower(Y - Shift));
    }
  return allOf(allOf(Later, Earlier),
               allOf(InA.assumptions(), InB.assumptions()));
}

Expr Dependences::apartAcross(const Access &A, const Access &B,
                              const Atom *Counter, Expr Last, Scanning Scans) {
  if (!A.Base.isInvariant() || !B.Base.isInvariant())
    return {};
  auto [AddressA, ValidA] = linearAddress(A, Scans);
  auto [AddressB, ValidB] = linearAddress(B, Scans);
  if (!AddressA || !AddressB)
    return {};
  Expr Result = keepToRows(A, B, AddressA, AddressB, Counter, {}, Last, Scans);

  // Or each keeps to its own column, within rows that inner loops step over.
  SmallVector<Expr, 6> Pitches;
  if (haveSameBase(A, B)) {
    collectStrides(AddressA, Pitches);
    collectStrides(AddressB, Pitches);
  }
  for (Expr Pitch : Pitches)
    if (!alwaysHolds(Result) && !(Result && Pitch.asConstant()))
      Result = anyOf(Result, keepToRows(A, B, reduce(AddressA, Pitch),
                                        reduce(AddressB, Pitch), Counter, Pitch,
                                        Last, Scans));
  for (Expr Pitch : Pitches)
    if (!Result && &A != &B)
      Result = keepToHooks(A, B, AddressA, AddressB, Counter, Pitch);
  return allOf(Result, allOf(ValidA, ValidB));
}

} // namespace heddle
