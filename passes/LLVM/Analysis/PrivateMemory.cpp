#include "heddle/LLVM/Analysis/PrivateMemory.h"
#include "heddle/LLVM/Analysis/Summaries.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxScratchAccesses = 96;

/// Bytes that are sure to have been written, provided that Needs all hold.
struct Piece {
  Expr Begin, Length;
  SmallVector<Expr, 4> Needs;
  ArrayRef<const Atom *> Loops;
};

/// Whether the expression keeps its value while the counter runs.
bool isFixedWithin(Expr E, const Atom *Counter) {
  return E && (!E.innermost() || E.innermost()->Rank < Counter->Rank);
}

/// Widens the piece over all iterations of its loops but the first Shared.
bool widen(Piece &P, size_t Shared) {
  SmallVector<const Atom *, 4> Left(P.Loops.drop_front(Shared));
  if (Left.empty())
    return true;
  const Atom *Outermost = Left.front();
  auto StrideOf = [&](const Atom *Counter) {
    return P.Begin.split(Counter).first;
  };
  if (!all_of(Left, [&](const Atom *Counter) {
        return isFixedWithin(StrideOf(Counter), Outermost) &&
               isFixedWithin(Counter->Upper, Outermost);
      }))
    return false;
  sort(Left, [&](const Atom *A, const Atom *B) {
    return std::abs(typicalValue(StrideOf(A))) <
           std::abs(typicalValue(StrideOf(B)));
  });
  for (const Atom *Counter : Left) {
    auto [Stride, Start] = P.Begin.split(Counter);
    if (!Stride)
      return false;
    bool Falls = leansNegative(Stride);
    Expr Step = Falls ? -Stride : Stride;
    P.Needs.append({Step, P.Length - Step});
    P.Begin = Falls ? Start + Stride * Counter->Upper : Start;
    P.Length = P.Length + Step * Counter->Upper;
  }
  return isFixedWithin(P.Begin, Outermost) &&
         isFixedWithin(P.Length, Outermost);
}

/// The certain writes, with neighbours (the fields of one element) joined.
SmallVector<Piece, 8> piecesOf(ArrayRef<const Access *> Accesses) {
  SmallVector<Piece, 8> Pieces;
  for (const Access *W : Accesses)
    if (W->Certain)
      Pieces.push_back({W->Address, W->Size, {W->Certain}, W->Loops});
  for (size_t I = 0; I < Pieces.size(); ++I)
    for (size_t J = 0; J < Pieces.size(); ++J)
      if (I != J && Pieces[I].Loops == Pieces[J].Loops &&
          Pieces[I].Needs == Pieces[J].Needs &&
          Pieces[I].Begin + Pieces[I].Length == Pieces[J].Begin) {
        Pieces[I].Length = Pieces[I].Length + Pieces[J].Length;
        Pieces.erase(Pieces.begin() + J);
        I -= J < I;
        J = size_t(-1);
      }
  return Pieces;
}

size_t sharedLoops(const Piece &P, const Access &A) {
  return std::ranges::mismatch(P.Loops, A.Loops).in1 - P.Loops.begin();
}

/// What earlier iterations of an inner loop around A have written.
std::optional<Piece> prefixOf(Piece P, size_t Depth) {
  const Atom *Counter = P.Loops[Depth];
  if (!widen(P, Depth + 1) || !isFixedWithin(P.Length, Counter) ||
      !all_of(P.Needs, [&](Expr E) { return isFixedWithin(E, Counter); }))
    return std::nullopt;
  auto [Stride, Start] = P.Begin.split(Counter);
  if (!isFixedWithin(Start, Counter) || !isFixedWithin(Stride, Counter))
    return std::nullopt;
  bool Falls = leansNegative(Stride);
  Expr Step = Falls ? -Stride : Stride;
  P.Needs.append({Step, P.Length - Step});
  P.Begin = Falls ? P.Begin + Step : Start;
  P.Length = Step * Stride.context().of(Counter);
  return P;
}

/// A table's first column is often filled by a loop of its own. Restates such a
/// finished loop in terms of the later loop over the rows, and joins it to
/// them.
void addBorders(SmallVectorImpl<Piece> &Borders, SmallVectorImpl<Piece> &Rows,
                ArrayRef<Piece> Pieces) {
  for (const Piece &Column : Pieces)
    for (Piece Row : Pieces) {
      size_t Depth = Column.Loops.size() - 1;
      if (Depth == 0 || Row.Loops.size() <= Depth + 1 ||
          Row.Loops.take_front(Depth) != Column.Loops.drop_back() ||
          Row.Loops[Depth]->Rank <= Column.Loops[Depth]->Rank ||
          !widen(Row, Depth + 1))
        continue;
      const Atom *Own = Column.Loops[Depth], *Later = Row.Loops[Depth];
      Piece Border{substitute(Column.Begin, Own, Row.Begin.context().of(Later)),
                   Column.Length, Column.Needs,
                   Row.Loops.take_front(Depth + 1)};
      if (!isFixedWithin(Column.Begin.split(Own).second, Own) ||
          !Column.Length.asConstant() ||
          Border.Begin + Border.Length != Row.Begin ||
          !all_of(Border.Needs, [&](Expr E) { return isFixedWithin(E, Own); }))
        continue;
      Border.Needs.push_back(Own->Upper - Later->Upper);
      Borders.push_back(Border);
      Border.Length = Border.Length + Row.Length;
      append_range(Border.Needs, Row.Needs);
      Rows.push_back(Border);
    }
}

/// The condition under which the pieces, between them, hold all of A.
Expr covers(SmallVector<Piece, 8> Pieces, const Access &A) {
  auto Offset = [&](const Piece &P) { return typicalValue(P.Begin - A.Base); };
  sort(Pieces, [&](auto &X, auto &Y) { return Offset(X) < Offset(Y); });
  const Bounds Fresh(A.Address.context(), A.Facts, Scanning::Allowed);
  auto Needs = [](Bounds &Known, const Piece &P) {
    return all_of(P.Needs, [&](Expr E) { return Known.require(E); });
  };
  auto Holds = [&](Bounds Known, Expr Begin, Expr End) {
    return Known.require(A.Address - Begin) &&
                   Known.require(End - A.Address - A.Size)
               ? Known.assumptions()
               : Expr();
  };
  // Each way is kept: which of them passes is known only at run time.
  Expr Result, Begin, End;
  Bounds Run = Fresh;
  for (const Piece &P : Pieces) {
    Bounds Alone = Fresh, Longer = Run;
    if (!Needs(Alone, P))
      continue;
    Result = anyOf(Result, Holds(Alone, P.Begin, P.Begin + P.Length));
    if (End && Needs(Longer, P) && Longer.require(End - P.Begin)) {
      Run = Longer;
      End = maxOf(End, P.Begin + P.Length);
      Result = anyOf(Result, Holds(Run, Begin, End));
    } else {
      Run = Alone;
      Begin = P.Begin;
      End = P.Begin + P.Length;
    }
    if (alwaysHolds(Result))
      break;
  }
  return Result;
}

Expr isWrittenFirst(ArrayRef<const Access *> Accesses, size_t Index) {
  const Access &Read = *Accesses[Index];
  SmallVector<Piece, 8> Pieces, Before = piecesOf(Accesses.take_front(Index));
  SmallVector<Piece, 8> All = piecesOf(Accesses), Borders, Rows, FinishedRows,
                        Unused;
  addBorders(Borders, Rows, All);
  addBorders(Unused, FinishedRows, Before);
  append_range(All, Rows);
  append_range(Before, FinishedRows);
  copy_if(Borders, std::back_inserter(Before), [&](const Piece &P) {
    return sharedLoops(P, Read) == P.Loops.size();
  });
  for (Piece &P : Before)
    if (widen(P, sharedLoops(P, Read)))
      Pieces.push_back(P);
  for (const Piece &P : All)
    for (size_t Depth = 1; Depth < sharedLoops(P, Read); ++Depth)
      if (std::optional<Piece> Earlier = prefixOf(P, Depth))
        Pieces.push_back(*Earlier);
  return covers(std::move(Pieces), Read);
}

/// Every iteration, and so the last, overwrites all that any of them writes.
Expr isLeftByLastIteration(ArrayRef<const Access *> Accesses) {
  SmallVector<Piece, 8> Pieces;
  for (Piece &P : piecesOf(Accesses))
    if (widen(P, 1) && P.Begin.isInvariant() && P.Length.isInvariant() &&
        all_of(P.Needs, std::mem_fn(&Expr::isInvariant)))
      Pieces.push_back(P);
  Expr Result = Accesses[0]->Address.context().constant(0);
  for (const Access *W : Accesses)
    if (W->Writes && Result)
      Result = allOf(Result, covers(Pieces, *W));
  return Result;
}

bool isUnreadElsewhere(const Value &Object, const Scope &Where) {
  return (isa<AllocaInst>(Object) || isNoAliasCall(&Object)) &&
         all_of(usersThroughOffsets(Object), [&](const Instruction *I) {
           const auto *Call = dyn_cast<CallBase>(I);
           const auto *Store = dyn_cast<StoreInst>(I);
           return Where.contains(I) || isa<ICmpInst, MemSetInst>(I) ||
                  I->isLifetimeStartOrEnd() ||
                  (Store && stripOffsets(Store->getOperand(0)) != &Object) ||
                  (Call && Call->getType()->isVoidTy() &&
                   Call->getArgOperandWithAttribute(
                       Attribute::AllocatedPointer));
         });
}

/// Whether the loop would be none the wiser if the object were elsewhere.
bool canMove(Value &Object, const Scope &Where, Summaries &Callees) {
  auto Derives = [&](Value *V) {
    return V->getType()->isPtrOrPtrVectorTy() &&
           is_contained(Where.origins(V), &Object);
  };
  auto Names = [&](const CallBase &Call) {
    Function *Callee =
        knownCallee(Call) ? knownCallee(Call) : comparatorOf(Call);
    return Callee && any_of(Callees.of(*Callee).Accesses, [&](const Access &A) {
             return A.Object == &Object;
           });
  };
  const Loop &L = *Where.loop();
  for (Instruction *I : Where.code()) {
    const auto *Call = dyn_cast<CallBase>(I);
    if (Call && Names(*Call))
      return false;
    if (Derives(I) &&
        any_of(I->users(), [&](User *U) { return !Where.contains(U); }))
      return false;
    for (Use &U : I->operands()) {
      if (!Derives(U))
        continue;
      bool Blind =
          isa<LoadInst>(I) || (isa<StoreInst>(I) && U.getOperandNo() == 1) ||
          (isa<GetElementPtrInst, SelectInst, PHINode>(I) && Derives(I) &&
           !(isa<PHINode>(I) && I->getParent() == L.getHeader())) ||
          (isa<ICmpInst>(I) && Where.origins(U).size() == 1 &&
           Where.origins(I->getOperand(0)) ==
               Where.origins(I->getOperand(1))) ||
          (Call && Call->isArgOperand(&U) &&
           Call->doesNotCapture(U.getOperandNo()));
      if (!Blind)
        return false;
    }
  }
  return true;
}

/// For the store of `if (x > *p) *p = x`, where the test decides nothing else:
/// its load, and the order in which x must stand to that.
std::pair<LoadInst *, CmpInst::Predicate> guardOf(StoreInst &Store) {
  BasicBlock *Then = Store.getParent(), *Fork = Then->getSinglePredecessor(),
             *Join = Then->getSingleSuccessor();
  auto *Branch = Fork ? dyn_cast<BranchInst>(Fork->getTerminator()) : nullptr;
  auto *Compare = Branch && Branch->isConditional()
                      ? dyn_cast<ICmpInst>(Branch->getCondition())
                      : nullptr;
  if (!Compare || !Compare->hasOneUse() || Compare->isEquality() ||
      Then->size() != 2 || !is_contained(successors(Fork), Join) ||
      any_of(Join->phis(),
             [&](PHINode &Phi) {
               return Phi.getIncomingValueForBlock(Then) !=
                      Phi.getIncomingValueForBlock(Fork);
             }) ||
      Compare->hasSameSign())
    return {};
  CmpInst::Predicate Takes = Branch->getSuccessor(0) == Then
                                 ? Compare->getPredicate()
                                 : Compare->getInversePredicate();
  unsigned Old = Compare->getOperand(0) == Store.getValueOperand();
  auto *Load = dyn_cast<LoadInst>(Compare->getOperand(Old));
  if (!Load || !Load->hasOneUse() || Load->getParent() != Fork ||
      Compare->getOperand(1 - Old) != Store.getValueOperand() ||
      Load->getPointerOperand() != Store.getPointerOperand() ||
      any_of(make_range(Load->getIterator(), Fork->end()),
             [](Instruction &Between) { return Between.mayWriteToMemory(); }))
    return {};
  return {Load, Old == 1 ? Takes : CmpInst::getSwappedPredicate(Takes)};
}

/// The store of that or of `*p = *p op x`, given it or its load.
StoreInst *updateOf(Instruction *I) {
  if (isa<LoadInst>(I) && I->hasOneUse() && isa<ICmpInst>(I->user_back()))
    for (BasicBlock *Then : successors(I->getParent()))
      if (auto *Store = dyn_cast<StoreInst>(&Then->front());
          Store && guardOf(*Store).first == I)
        return Store;
  for (unsigned Step = 0; Step < 2 && !isa<StoreInst>(I); ++Step) {
    if (!I->hasOneUse())
      return nullptr;
    I = cast<Instruction>(I->user_back());
  }
  return dyn_cast<StoreInst>(I);
}

LoadInst *loadUpdatedBy(StoreInst &Store) {
  if (LoadInst *Tested = guardOf(Store).first)
    return Tested;
  auto *Op = dyn_cast<Instruction>(Store.getValueOperand());
  if (!Op || !Op->hasOneUse() || !isa<BinaryOperator, MinMaxIntrinsic>(Op))
    return nullptr;
  for (unsigned Side = 0; Side < (Op->isCommutative() ? 2 : 1); ++Side) {
    auto *Load = dyn_cast<LoadInst>(Op->getOperand(Side));
    if (Load && Load->hasOneUse() && Load->getParent() == Store.getParent() &&
        Load->getPointerOperand() == Store.getPointerOperand() &&
        none_of(
            make_range(Load->getIterator(), Store.getIterator()),
            [](Instruction &Between) { return Between.mayWriteToMemory(); }))
      return Load;
  }
  return nullptr;
}

std::optional<heddle_buffer_kind> kindOf(StoreInst &Store) {
  unsigned Bits = Store.getValueOperand()->getType()->isIntegerTy()
                      ? symbolicWidth(Store.getValueOperand()->getType())
                      : 0;
  if (Bits < 8 || !isPowerOf2_32(Bits) || Store.getAlign().value() < Bits / 8 ||
      !loadUpdatedBy(Store))
    return std::nullopt;
  auto [Tested, Takes] = guardOf(Store);
  return Tested ? extremeKind(Takes)
                : operationKind(*cast<Instruction>(Store.getValueOperand()),
                                loadUpdatedBy(Store));
}
} // namespace

std::optional<heddle_buffer_kind> extremeKind(CmpInst::Predicate Takes) {
  if (ICmpInst::isEquality(Takes))
    return std::nullopt;
  bool Greatest = ICmpInst::isGT(Takes) || ICmpInst::isGE(Takes);
  if (ICmpInst::isSigned(Takes))
    return Greatest ? HEDDLE_BUFFER_SMAX : HEDDLE_BUFFER_SMIN;
  return Greatest ? HEDDLE_BUFFER_UMAX : HEDDLE_BUFFER_UMIN;
}

std::optional<heddle_buffer_kind> operationKind(const Instruction &Sum,
                                                const Value *Old) {
  if (const auto *Extreme = dyn_cast<MinMaxIntrinsic>(&Sum))
    return extremeKind(Extreme->getPredicate());
  switch (Sum.getOpcode()) {
  case Instruction::Sub:
    return Sum.getOperand(0) == Old ? std::optional(HEDDLE_BUFFER_ADD)
                                    : std::nullopt;
  case Instruction::Add:
    return HEDDLE_BUFFER_ADD;
  case Instruction::And:
    return HEDDLE_BUFFER_AND;
  case Instruction::Or:
    return HEDDLE_BUFFER_OR;
  case Instruction::Xor:
    return HEDDLE_BUFFER_XOR;
  default:
    return std::nullopt;
  }
}

std::optional<PrivateBuffer> asScratch(ArrayRef<const Access *> Accesses,
                                       const Scope &Where, Dependences &Tests,
                                       Summaries &Callees) {
  PrivateBuffer Buffer;
  Buffer.Object = Accesses[0]->Object;
  Buffer.Base = Accesses[0]->Base;
  if (Where.contains(Buffer.Object) || !Buffer.Base.asAtom() ||
      Buffer.Base.asAtom()->Source != Buffer.Object ||
      Accesses.size() > MaxScratchAccesses ||
      any_of(Accesses, [&](auto *A) { return A->Object != Buffer.Object; }) ||
      !canMove(*Buffer.Object, Where, Callees))
    return std::nullopt;

  Buffer.Range = Tests.hull(Accesses, Scanning::Allowed);
  if (!Buffer.Range)
    return std::nullopt;
  Expr &Valid = Buffer.Range.Valid;
  SmallVector<Access, 8> Copies;
  for (const Access *A : Accesses) {
    Access &Plain = Copies.emplace_back(*A);
    Bounds Range(Callees.context(), A->Facts, Scanning::Allowed);
    Plain.Address = Range.unwrap(A->Address);
    Valid = allOf(Valid, Range.assumptions());
    // Where the range is unknown, any byte of the object may be meant.
    if (!Plain.Address || (!A->Certain && !Range.upper(Plain.Address))) {
      Hull Whole = Tests.hull(*A, Scanning::Allowed);
      Plain.Address = Whole.Begin;
      Plain.Size = Whole.End - Whole.Begin;
      Plain.Certain = {};
    }
    if (isa<LoadInst, StoreInst>(A->Inst))
      Buffer.Alignment = std::max<uint64_t>(
          Buffer.Alignment, getLoadStoreAlignment(A->Inst).value());
  }
  SmallVector<const Access *, 8> Known(make_pointer_range(Copies));
  for (size_t I = 0; I < Known.size() && Buffer.Range; ++I)
    if (Known[I]->Reads)
      Valid = Tests.isOverBudget() ? Expr()
                                   : allOf(Valid, isWrittenFirst(Known, I));
  if (Buffer.Range && !isUnreadElsewhere(*Buffer.Object, Where))
    Valid = allOf(Valid, isLeftByLastIteration(Known));
  return Buffer.Range ? std::optional(Buffer) : std::nullopt;
}

PrivateBuffer asScratch(AllocaInst &Local, Translator &Values) {
  PrivateBuffer Buffer;
  Buffer.Object = &Local;
  Buffer.Base = Values.signedValue(&Local);
  Buffer.Range = {Buffer.Base, Buffer.Base + int64_t(bytesOf(Local)),
                  Buffer.Base * 0};
  Buffer.Alignment =
      std::max<uint64_t>(Buffer.Alignment, Local.getAlign().value());
  return Buffer;
}

std::optional<heddle_buffer_kind> accumulatorKind(const Access &A) {
  StoreInst *Store = A.Inst == A.Site ? updateOf(A.Inst) : nullptr;
  if (!Store || (A.Inst != Store && A.Inst != loadUpdatedBy(*Store)))
    return std::nullopt;
  return kindOf(*Store);
}

std::optional<PrivateBuffer> asAccumulators(ArrayRef<const Access *> Accesses,
                                            const Scope &Where,
                                            Dependences &Tests) {
  PrivateBuffer Buffer;
  Buffer.Kind = *accumulatorKind(*Accesses[0]);
  Type *Element = getLoadStoreType(Accesses[0]->Inst);
  Buffer.ElementBytes = Element->getIntegerBitWidth() / 8;
  for (const Access *A : Accesses) {
    if (getLoadStoreType(A->Inst) != Element || !A->Base.isInvariant() ||
        Where.origins(getLoadStorePointerOperand(A->Inst)).size() != 1)
      return std::nullopt;
    if (auto *Load = dyn_cast<LoadInst>(A->Inst))
      Buffer.Updates.append({Load, updateOf(Load)});
  }
  Hull Range = Tests.hull(Accesses, Scanning::Allowed);
  if (!Range)
    return std::nullopt;
  Expr Bytes = Range.Begin.context().constant(Buffer.ElementBytes);
  Buffer.Base = Bytes * 0;
  Buffer.Range = {floorDiv(Range.Begin, Bytes) * Bytes,
                  floorDiv(Range.End + Bytes - 1, Bytes) * Bytes, Range.Valid};
  return Buffer.Range ? std::optional(Buffer) : std::nullopt;
}

} // namespace heddle
