#include "Claims.h"
#include "Guesses.h"
#include <numeric>

using namespace llvm;

namespace heddle::ranges {

namespace {
constexpr size_t MaxWalks = 6, MaxExtents = 12, MaxSummed = 3, MaxFixed = 24;
/// Facts about callees reach their callers one call at a time.
constexpr unsigned MaxRounds = 6;
/// A constant stride this many times the least one is taken for a pitch.
constexpr int64_t LeastRowLength = 16;
constexpr int64_t MaxStride = int64_t(1) << 30;

bool addWitnesses(Witnesses &To, const Witnesses &From) {
  size_t Before = To.size();
  for (auto Each : to_vector(From))
    To.insert(Each);
  return To.size() > Before;
}

/// {row, column}. Any such pair is right, but only some can be bounded.
std::pair<Expr, Expr> coordinates(Expr Offset, Expr Pitch) {
  if (!Offset || !Pitch)
    return {Offset * 0, Offset};
  Expr Row;
  if (std::optional<int64_t> Bytes = Pitch.asConstant()) {
    SmallVector<Term, 8> Terms(Offset.terms());
    for (Term &T : Terms)
      T.Coefficient =
          int64_t(divideDown(Wide(T.Coefficient) + *Bytes / 2, *Bytes));
    Row = Offset.context().polynomial(Terms);
  } else {
    const Term &Only = Pitch.terms()[0];
    Row = divideExactly(Offset.split(Only.Factors[0]).first, Only.Coefficient);
  }
  return Row ? std::pair(Row, Offset - Row * Pitch)
             : std::pair(Offset * 0, Offset);
}

/// An input that something is multiplied by. Failing that, one that is added a
/// varying number of times, as in `in[0]` and `in + stride`.
const Input *pitchInput(const Claim &C) {
  const Procedure &P = *C.Of;
  const Input *Best = nullptr;
  auto Merit = [](const Input *In) {
    return std::pair(!In->Is.Compared, !In->Is.Varies);
  };
  for (const Claim::Reach &R : C.Reaches)
    if (Expr Start = R.start())
      for (const Term &T : Start.terms())
        for (const Atom *A : T.Factors)
          if (std::optional<unsigned> Index = P.inputFor(A);
              Index && T.Factors.size() > 1 &&
              (!Best || Merit(&P.Inputs[*Index]) > Merit(Best)))
            Best = &P.Inputs[*Index];
  for (const Input &In : P.Inputs) {
    if (Best || In.Is.Compared || In.Is.Halved || In.Is.Steps || In.isPointer())
      continue;
    SmallVector<Expr, 8> Times;
    for (const Claim::Reach &R : C.Reaches)
      if (!R.Via || R.Offset.mentions(In.Symbol))
        Times.push_back(R.Offset.split(In.Symbol).first);
    if (!all_equal(Times))
      Best = &In;
  }
  return Best;
}

Expr pitchOf(const Claim &C, ExprContext &Context) {
  if (const Input *In = pitchInput(C)) {
    int64_t Unit = 0;
    for (const Claim::Reach &R : C.Reaches)
      if (Expr Times = R.start().split(In->Symbol).first)
        Unit =
            std::gcd(std::gcd(Unit, commonFactor(Times)), Times.constantTerm());
    return Unit ? Context.of(In->Symbol) * Unit : Expr();
  }
  SmallVector<int64_t, 16> Strides;
  for (const Claim::Reach &R : C.Reaches) {
    if (R.Inner && R.Inner->Columns.Unit)
      Strides.push_back(R.Inner->Columns.Unit);
    if (Expr Start = R.start())
      for (const Term &T : Start.terms())
        if (!T.Factors.empty() &&
            !(R.Inner && T.Factors[0] == R.Inner->Columns.Symbol))
          Strides.push_back(std::abs(T.Coefficient));
  }
  sort(Strides);
  const auto *Found = find_if(Strides, [&](int64_t Stride) {
    return Stride / LeastRowLength >= Strides[0];
  });
  return Found == Strides.end() ? Expr() : Context.constant(*Found);
}

void addWalk(Claim::Axis &Along, Expr Start, int64_t Stride) {
  std::pair Walk(Start, std::abs(Stride));
  if (!Start || Walk.second > MaxStride || is_contained(Along.Walks, Walk))
    return;
  Along.Walks.insert(upper_bound(Along.Walks, Walk, less_second()), Walk);
  // The extremes are among those with the least and the greatest strides.
  if (Along.Walks.size() > MaxWalks)
    Along.Walks.erase(Along.Walks.begin() + MaxWalks / 2);
}

void noteExtent(Claim::Axis &Along, Expr Position, Expr Size) {
  int64_t Last = Position.constantTerm() + (Size ? Size.constantTerm() - 1 : 0);
  if (std::abs(Position.constantTerm()) > MaxStride ||
      std::abs(Last) > MaxStride)
    return;
  Along.LeastConstant = std::min(Along.LeastConstant, Position.constantTerm());
  Along.MostConstant = std::max(Along.MostConstant, Last);
}

/// The first and last positions of accesses along an axis. Of those that differ
/// by a constant, only the outermost need a proof.
class Spans {
public:
  void add(const Formula *Given, Expr First, Expr Last) {
    for (auto [End, IsFirst] : {std::pair(First, 1), std::pair(Last, 0)}) {
      unsigned Shape = End ? (End - End.constantTerm()).id() : 0;
      Expr &Outermost =
          Ends.try_emplace({Given, Shape, IsFirst}, End).first->second;
      if (End && (End.constantTerm() < Outermost.constantTerm()) == IsFirst)
        Outermost = End;
    }
  }
  void require(Claim::Axis &Along, Induction &Proof) const {
    for (auto [Key, End] : Ends)
      for (Guess &G : Along.Bounds)
        if (auto [Sign, Rest] = G.Template.split(Along.Symbol);
            (Sign.asConstant() > 0) == std::get<2>(Key))
          Proof.require(std::get<0>(Key), G, Sign * End + Rest);
  }

private:
  MapVector<std::tuple<const Formula *, unsigned, int>, Expr> Ends;
};
} // namespace

Expr Claim::Reach::start() const {
  if (!Inner || !Offset)
    return Offset;
  ExprContext &Context = Offset.context();
  Expr Start = Offset + Context.of(Inner->Columns.Symbol);
  if (!Inner->Pitch)
    return Start;
  return Start + substitution(Via->Actuals)(Inner->Pitch) *
                     Context.of(Inner->Rows.Symbol);
}

Claim &Claims::claim(Procedure &P, unsigned Input, bool Writes) {
  for (Claim &C : All)
    if (C.Of == &P && C.Input == Input && C.Writes == Writes)
      return C;
  Claim &New = All.emplace_back();
  New.Of = &P;
  New.Input = Input;
  New.Writes = Writes;
  New.Rows.Symbol = M.symbol();
  New.Columns.Symbol = M.symbol();
  return New;
}

void Claims::add(Procedure &P, const Touch &T) {
  const Atom *Base = M.rootOf(T.Address);
  const Root &From = M.Roots.at(Base);
  Expr Offset = T.Address - M.Context.of(Base);
  std::pair Witness(T.Inst->getMetadata(LLVMContext::MD_tbaa), T.Inst);
  if (From.Is == Root::Local)
    return;
  if (From.Is == Root::Foreign) {
    Foreign[{From.Object, T.Writes}].insert(Witness);
    return;
  }
  if (!Offset.asConstant() || !T.Size.asConstant() || M.Cancels ||
      M.MakesPointers || P.Inputs[From.Input].Is.Moves ||
      Fixed[&P].size() == MaxFixed || M.top().Within ||
      !M.Callees.isRecursive(*M.top().F)) {
    Claim &C = claim(P, From.Input, T.Writes);
    C.By.insert(Witness);
    C.Reaches.push_back({T.Given, Offset, T.Size});
    return;
  }
  if (any_of(Fixed[&P], [&](const Touch &Old) {
        return Old.Address == T.Address && Old.Size == T.Size &&
               Old.Writes == T.Writes &&
               Old.Inst->getMetadata(LLVMContext::MD_tbaa) == Witness.first;
      }))
    return;
  Fixed[&P].push_back(T);
  for (Procedure &Caller : M.Procedures)
    for (const Call &Made : Caller.Has.Calls)
      if (Made.Callee == &P)
        M.forEachChoice(Made.Given, Made.Actuals.lookup(Base) + Offset,
                        [&](const Formula *Given, Expr Address, const Root &) {
                          add(Caller,
                              {Given, Address, T.Size, T.Writes, T.Inst});
                        });
}

void Claims::gather() {
  for (Procedure &P : M.Procedures)
    for (const Touch &T : P.Has.Touches)
      add(P, T);
  SmallVector<std::pair<Value *, const Claim *>, 4> Lost;
  for (size_t Next = 0; Next < All.size(); ++Next)
    for (Procedure &P : M.Procedures)
      for (const Call &Made : P.Has.Calls) {
        const Claim &Inner = All[Next];
        if (Made.Callee != Inner.Of)
          continue;
        M.forEachChoice(
            Made.Given,
            Made.Actuals.lookup(Inner.Of->Inputs[Inner.Input].Symbol),
            [&](const Formula *Given, Expr Address, const Root &From) {
              if (From.Is == Root::Foreign)
                Lost.emplace_back(From.Object, &Inner);
              else if (From.Is == Root::Given)
                claim(P, From.Input, Inner.Writes)
                    .Reaches.push_back(
                        {Given,
                         Address - M.Context.of(M.rootOf(Address)),
                         {},
                         &Made,
                         &Inner});
            });
      }
  for (bool Grew = true; std::exchange(Grew, false);)
    for (Claim &C : All)
      for (const Claim::Reach &R : C.Reaches)
        Grew |= R.Inner && addWitnesses(C.By, R.Inner->By);
  for (auto [Object, Inner] : Lost)
    addWitnesses(Foreign[{Object, Inner->Writes}], Inner->By);
}

/// Finds the claim's shape, and how its accesses move along each axis.
void Claims::survey(Claim &C) {
  const Procedure &P = *C.Of;
  if (Expr Pitch = pitchOf(C, M.Context); Pitch != C.Pitch) {
    C.Pitch = Pitch;
    for (Claim::Axis *Along : {&C.Rows, &C.Columns})
      *Along = {Along->Symbol, {}, 0, {}};
  }
  for (const Claim::Reach &R : C.Reaches) {
    auto [Row, Column] = coordinates(R.start(), C.Pitch);
    if (!Row || !Column)
      continue;
    for (auto [Along, Position, Size] :
         {std::tuple(&C.Rows, Row, Expr()),
          std::tuple(&C.Columns, Column, R.Size)}) {
      if (!R.Inner) {
        Along->Unit = std::gcd(std::gcd(Along->Unit, commonFactor(Position)),
                               commonFactor(Size));
        noteExtent(*Along, Position, Size);
        Expr Start = P.inputPart(Position);
        addWalk(*Along, Start, commonFactor(Position - Start));
        continue;
      }
      for (const Claim::Axis *Inner : {&R.Inner->Rows, &R.Inner->Columns}) {
        auto [Times, Rest] = Position.split(Inner->Symbol);
        if (!Position.mentions(Inner->Symbol) || !Times.asConstant())
          continue;
        Along->Unit =
            std::gcd(std::gcd(Along->Unit, commonFactor(Rest)), Inner->Unit);
        if (R.Inner->Of == C.Of)
          continue;
        Along->LeastConstant =
            std::min(Along->LeastConstant, Inner->LeastConstant);
        Along->MostConstant =
            std::max(Along->MostConstant, Inner->MostConstant);
        for (auto [Start, Stride] : SmallVector(Inner->Walks))
          addWalk(
              *Along,
              P.inputPart(Rest + Times * substitution(R.Via->Actuals)(Start)),
              Stride);
      }
    }
  }
}

void Claims::guessBounds(Claim &C, Claim::Axis &Along) {
  Expr Position = M.Context.of(Along.Symbol), Zero = M.Context.constant(0);
  int64_t Unit = std::clamp<int64_t>(Along.Unit, 1, MaxStride);
  auto Above = [&](Expr End) {
    Along.Bounds.guess(Position - End, {-Unit, 0, Unit, 2 * Unit});
  };
  auto Below = [&](Expr End) {
    Along.Bounds.guess(End - Position,
                       {-Unit - 1, -1, Unit - 1, 2 * Unit - 1, 3 * Unit - 1,
                        Along.MostConstant - Unit, Along.MostConstant});
  };
  auto Walks = Along.Walks;
  Walks.emplace_back(Zero, Unit);
  SmallVector<Expr, 4> Sizes;
  for (auto [Start, Stride] : Walks) {
    Above(Start);
    Below(Start);
    Along.Bounds.guess(Position - Start, {-Along.LeastConstant, 0});
    Along.Bounds.guess(Start - Position, {Along.MostConstant});
    for (Expr Extent : Extents[C.Of]) {
      for (int64_t Step : {Unit, Stride ? Stride : Unit}) {
        Expr Length = Extent * Step;
        Below(Start + Length);
        if (Start != Zero && (Stride == 0 || C.Of->Within))
          Below(Start + Length * 2);
        if (Start != Zero || Extent.terms().size() == 1)
          Above(Start == Zero ? Length : Start - Length);
        if (Extent.terms().size() > 1) {
          Below(Start - Length);
          Above(Start + Length);
        }
      }
      if (Extent.terms().size() == 1 && !is_contained(Sizes, Extent))
        Sizes.push_back(Extent);
    }
  }
  // The result of a merge or a product, and scratch for all levels below.
  if (Sizes.size() > MaxSummed + 1)
    return;
  for (auto [Index, Size] : enumerate(Sizes)) {
    for (Expr Other : ArrayRef(Sizes).take_front(Index + 1))
      Below((Size + Other) * Unit);
    for (int64_t Times : {4, 8})
      Below(Size * (Times * Unit));
  }
}

Claims::Claims(Model &M) : M(M) {
  gather();
  for (Procedure &P : M.Procedures)
    Extents[&P] = extentsOf(P);
  for (unsigned Round = 0; Round < MaxRounds; ++Round) {
    for (Claim &C : All)
      survey(C);
    for (Procedure &P : reverse(M.Procedures))
      for (const Call &Made : P.Has.Calls)
        if (Made.Callee != &P && Made.Callee->F == P.F)
          for (Expr Inner : SmallVector(Extents[Made.Callee])) {
            Expr Outer = P.inputPart(substitution(Made.Actuals)(Inner));
            Outer = divideExactly(Outer, commonFactor(Outer));
            SmallVector<Expr, 8> &Own = Extents[&P];
            if (commonFactor(Outer) && Own.size() < MaxExtents &&
                !is_contained(Own, Outer) && !is_contained(Own, -Outer))
              Own.push_back(Outer);
          }
  }
  for (Claim &C : All) {
    guessBounds(C, C.Columns);
    if (C.Pitch)
      guessBounds(C, C.Rows);
  }
}

void Claims::require(Induction &Proof) {
  for (bool Calls : {false, true})
    for (Claim &C : All) {
      Spans Rows, Columns;
      for (const Claim::Reach &R : C.Reaches) {
        if (Calls != (R.Inner != nullptr))
          continue;
        SmallVector<const Formula *> Known{R.Given};
        if (R.Inner)
          for (const Claim::Axis *Inner : {&R.Inner->Rows, &R.Inner->Columns})
            append_range(Known,
                         Inner->Bounds.instances(M.Terms, R.Via->Actuals));
        else
          Known.push_back(M.Terms.nonNegative(R.Size - 1));
        const Formula *Given = M.Terms.all(Known);
        auto [Row, Column] = coordinates(R.start(), C.Pitch);
        Rows.add(Given, Row, Row);
        Columns.add(Given, Column, R.Inner ? Column : Column + R.Size - 1);
      }
      Rows.require(C.Rows, Proof);
      Columns.require(C.Columns, Proof);
    }
}

} // namespace heddle::ranges
