#include "Export.h"
#include "heddle/LLVM/Symbolic/Solver.h"

using namespace llvm;

namespace heddle::ranges {

namespace {
/// Each end of a range is the tightest of up to this many.
constexpr size_t MaxBounds = 2;

using Guesses = SmallVector<const Guess *, 4>;

/// The lower bounds along an axis, and the upper ones.
using Ends = std::array<Guesses, 2>;

int64_t weight(const Guess *G) {
  int64_t Sum = 0;
  for (const Term &T : G->Template.terms())
    Sum += (int64_t(1) << 40) + std::abs(T.Coefficient);
  return Sum;
}

bool isPossible(Model &M, const Formula *Given) {
  uint64_t Work = 0;
  return Solver(M.Terms, Given, Work).implies({Formula::Bound, {}, -1}) !=
         Solver::Proved;
}

/// That the preconditions hold, and the claim is as roomy as those that matter:
/// several steps long on each axis where it can be.
const Formula *isRoomy(Model &M, Claim &C) {
  constexpr int64_t Steps = 8;
  const Formula *Known = M.top().Has.Entry;
  for (Claim::Axis *Along : {&C.Rows, &C.Columns}) {
    Expr Somewhere = M.Context.of(M.symbol());
    auto Holding = [&](Expr Position) {
      Binding There{{Along->Symbol, Position}};
      return M.Terms.all(
          {Known, M.Terms.all(Along->Bounds.instances(M.Terms, There))});
    };
    Known = Holding(Somewhere);
    if (const Formula *Long = Holding(Somewhere + Along->Unit * Steps);
        isPossible(M, Long))
      Known = Long;
  }
  return Known;
}

/// The bounds that hold, but for those that follow from simpler ones.
Ends essentialBounds(Model &M, Claim::Axis &Along, const Formula *Given) {
  Ends Kept;
  for (const Guess &G : Along.Bounds)
    if (G.holds())
      Kept[G.Template.split(Along.Symbol).first.asConstant() < 0].push_back(&G);
  auto Stated = [&](const Guess *G) {
    return M.Terms.guessed(G->Template, *G);
  };
  for (Guesses &Side : Kept) {
    sort(Side, [](auto *A, auto *B) {
      return std::pair(weight(A), A->Template.id()) <
             std::pair(weight(B), B->Template.id());
    });
    for (size_t Index = Side.size(); Index-- > 0 && Side.size() > 1;) {
      SmallVector<const Formula *> Others{Given};
      for (const Guess *G : concat<const Guess *>(Kept[0], Kept[1]))
        if (G != Side[Index])
          Others.push_back(Stated(G));
      const Formula *Bound = Stated(Side[Index]);
      uint64_t Work = 0;
      if (Solver(M.Terms, M.Terms.all(Others), Work)
              .implies(*Bound, Side[Index]->slack()) == Solver::Proved)
        Side.erase(Side.begin() + Index);
    }
    Side.truncate(std::min(Side.size(), MaxBounds));
  }
  return Kept;
}

class Exporter {
public:
  explicit Exporter(Model &M)
      : P(M.top()), Context(M.Callees.context()), Whole(M.Callees.view(*P.F)),
        Values(Context, Whole, NoLoads) {}

  void readCells();
  void assume(const SmallPtrSetImpl<const Guess *> &Needed);
  /// Whether it could be given a range.
  bool add(const Claim &C, const Ends &Rows, const Ends &Columns);
  void add(Access A, const Witnesses &By);

  Summary Result;

private:
  Expr valueOf(unsigned Index);
  Expr restate(Expr E);
  Expr variable(const Atom *Symbol, const Ends &Bounds);

  Procedure &P;
  ExprContext &Context;
  Scope Whole;
  LoadSet NoLoads;
  Translator Values;
  Expr Precondition;
  DenseMap<std::pair<unsigned, unsigned>, Expr> Variables;
};

Expr Exporter::valueOf(unsigned Index) {
  const Input &In = P.Inputs[Index];
  return In.CellOf ? loadOf(valueOf(*In.CellOf) + In.Offset,
                            symbolicWidth(In.Source->getType()), true)
                   : Values.signedValue(In.Source);
}

/// From the model's terms to the function's. E is linear.
Expr Exporter::restate(Expr E) {
  Expr Sum = Context.constant(E.constantTerm());
  for (const Term &T : E.terms().drop_front(E.constantTerm() != 0)) {
    std::optional<unsigned> Index = P.inputFor(T.Factors[0]);
    if (!Index || T.Factors.size() > 1)
      return {};
    Expr Value = valueOf(*Index);
    int64_t Times = T.Coefficient;
    if (unsigned First = P.Inputs[*Index].First; First != *Index) {
      int64_t Unit = P.Inputs[First].Is.Unit;
      Value = Value - valueOf(First);
      if (Times % Unit == 0)
        Times /= Unit;
      else
        Value = floorDiv(Value, Context.constant(Unit));
    }
    Sum = Sum + Value * Times;
  }
  return Sum;
}

void Exporter::readCells() {
  for (auto [Index, In] : enumerate(P.Inputs))
    if (In.CellOf && P.isLive(Index))
      Result.Steering.insert(cast<Instruction>(In.Source));
  for (auto [Index, In] : enumerate(P.Inputs)) {
    if (!In.CellOf || !P.isLive(Index))
      continue;
    Access Read;
    Read.Inst = Read.Site = cast<Instruction>(In.Source);
    Read.Object = P.Inputs[*In.CellOf].Source;
    Read.Base = valueOf(*In.CellOf);
    Read.Address = Read.Base + In.Offset;
    Read.Size = Context.constant(symbolicWidth(In.Source->getType()) / 8);
    Read.Reads = true;
    Read.Surprise = Context.constant(0);
    if (P.Inputs[*In.CellOf].CellOf)
      Read.Steering = Result.Steering;
    Result.Accesses.push_back(std::move(Read));
  }
}

void Exporter::assume(const SmallPtrSetImpl<const Guess *> &Needed) {
  Precondition = Context.constant(0);
  auto Add = [&](Expr Part) { Precondition = allOf(Precondition, Part); };
  for (auto [Index, In] : enumerate(P.Inputs))
    if (In.First != Index && P.isLive(Index))
      Add(-floorMod(valueOf(Index) - valueOf(In.First),
                    Context.constant(P.Inputs[In.First].Is.Unit)));
  for (const Guess &G : P.Assumes) {
    if (!Needed.contains(&G))
      continue;
    auto Size = find_if(P.Inputs, [&](const Input &In) {
      return In.PowerOfTwo && G.Template.mentions(In.PowerOfTwo);
    });
    if (Size == P.Inputs.end())
      Add(restate(G.Template + G.slack()));
    else
      Add(-floorMod(Context.constant(int64_t(1) << 62),
                    valueOf(Size - P.Inputs.begin())));
  }
}

Expr Exporter::variable(const Atom *Symbol, const Ends &Bounds) {
  Expr Limits[2];
  for (bool Upper : {false, true}) {
    for (auto [Index, G] : enumerate(Bounds[Upper])) {
      Expr Limit = restate(G->Template.split(Symbol).second + G->slack());
      Limits[Upper] = Index == 0 ? Limit : minOf(Limits[Upper], Limit);
    }
    Limits[Upper] =
        assuming(Precondition, Upper ? Limits[Upper] : -Limits[Upper]);
  }
  if (!Limits[0] || !Limits[1])
    return {};
  Atom *New = Context.variable(Result.Variables.size() + 1, {});
  New->Lower = Limits[0];
  New->Upper = Limits[1];
  Result.Variables.push_back(New);
  return Context.of(New);
}

void Exporter::add(Access A, const Witnesses &By) {
  for (Instruction *Witness : make_second_range(By)) {
    A.Inst = A.Site = Witness;
    Result.Accesses.push_back(A);
  }
}

bool Exporter::add(const Claim &C, const Ends &Rows, const Ends &Columns) {
  Access A;
  A.Reads = !C.Writes;
  A.Writes = C.Writes;
  A.Steering = Result.Steering;
  A.Address = valueOf(C.Input) + variable(C.Columns.Symbol, Columns);
  if (C.Pitch)
    A.Address = A.Address + restate(C.Pitch) * variable(C.Rows.Symbol, Rows);
  if (A.Address)
    A.Size = Context.constant(1);
  for (auto [Index, In] : enumerate(P.Inputs))
    if (In.First == C.Input && P.isLive(Index)) {
      A.Object = In.Source;
      A.Base = valueOf(Index);
      add(A, C.By);
    }
  return bool(A.Address);
}
} // namespace

Exported exportClaims(Model &M, Claims &Proved, const Induction &Proof,
                      ArrayRef<const Guess *> Obligations) {
  SmallVector<std::tuple<const Claim *, Ends, Ends>, 4> Own;
  SmallVector<const Guess *> Wanted(Obligations);
  for (Claim &C : Proved.All)
    if (C.Of == &M.top()) {
      // Preconditions that rule out an access are likely to be unmet.
      const Formula *Given = isRoomy(M, C);
      auto &[_, Rows, Columns] = Own.emplace_back(&C, Ends(), Ends());
      if (!isPossible(M, Given))
        continue;
      Rows = essentialBounds(M, C.Rows, Given);
      Columns = essentialBounds(M, C.Columns, Given);
      for (const Guesses &Side : {Rows[0], Rows[1], Columns[0], Columns[1]})
        append_range(Wanted, Side);
    }
  Exporter Out(M);
  Exported Result;
  Out.readCells();
  Out.assume(Proof.support(Wanted));
  for (auto &[C, Rows, Columns] : Own)
    ++(Out.add(*C, Rows, Columns) ? Result.Bounded : Result.Unbounded);
  for (auto &[Through, By] : Proved.Foreign) {
    Access A;
    A.Object = Through.first;
    A.Writes = Through.second;
    A.Reads = !A.Writes;
    Out.add(A, By);
  }
  Result.Is = std::move(Out.Result);
  return Result;
}

} // namespace heddle::ranges
