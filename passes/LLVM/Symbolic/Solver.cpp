#include "heddle/LLVM/Symbolic/Solver.h"
#include "Simplex.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace heddle {

namespace {
/// For one question: a few milliseconds.
constexpr uint64_t MaxWork = 600000;
/// One for each bit of Reason::Choices.
constexpr unsigned MaxDepth = 64;
/// The cuts and splits that are spent on making one point integral.
constexpr unsigned MaxRoundings = 16;
/// Points are approximate, and only choose what to look at next.
constexpr double Tolerance = 1e-7;
} // namespace

struct Solver::Case {
  struct Item {
    const Formula *F;
    uint64_t Choices;
  };
  Simplex Taken;
  /// What is not yet taken in.
  std::vector<Item> Bounds, Disjunctions;
  unsigned Roundings = 0;

  void assume(const Formula &F, uint64_t Choices) {
    if (F.Is == Formula::All)
      for (const Formula *Part : F.Parts)
        assume(*Part, Choices);
    else if (F.Is == Formula::Any)
      Disjunctions.push_back({&F, Choices});
    else if (!F.Guessed || F.Guessed->holds())
      Bounds.push_back({&F, Choices});
  }
};

Solver::Solver(const Logic &Terms, const Formula *Given, uint64_t &Work)
    : Terms(Terms), Work(Work), Deadline(Work + MaxWork),
      Start(std::make_unique<Case>()), DefinedAtStart(Terms.unknowns()),
      Point(Terms.unknowns()) {
  Start->assume(*Given, 0);
  gather(*Given, *Start, DefinedAtStart);
  AtStart = Work > Deadline ? Undecided : settle(*Start).Is;
  PremisesAtStart = Premises.size();
}

Solver::~Solver() = default;

/// Assumes the definitions of the unknowns in F.
void Solver::gather(const Formula &F, Case &In, std::vector<bool> &Seen) const {
  if (++Work > Deadline || (F.Guessed && !F.Guessed->holds()))
    return;
  for (const Formula *Part : F.Parts)
    gather(*Part, In, Seen);
  for (const Formula::Summand &S : F.Summands)
    if (!Seen[S.Unknown]) {
      Seen[S.Unknown] = true;
      In.assume(*Terms.definition(S.Unknown), 0);
      gather(*Terms.definition(S.Unknown), In, Seen);
    }
}

double Solver::valueOf(const Formula &Bound) const {
  double Sum = approximately(Bound.Constant);
  for (const Formula::Summand &S : Bound.Summands)
    Sum += double(S.Coefficient) * Point[S.Unknown];
  return Sum;
}

bool Solver::determines(const Formula &Bound) const {
  return all_of(Bound.Summands, [&](const Formula::Summand &S) {
    return Defined[S.Unknown] || Terms.definition(S.Unknown) == Terms.truth();
  });
}

bool Solver::isSatisfied(const Formula &F) const {
  ++Work;
  auto Holds = [&](const Formula *Part) { return isSatisfied(*Part); };
  if (F.Is != Formula::Bound)
    return F.Is == Formula::All ? all_of(F.Parts, Holds)
                                : any_of(F.Parts, Holds);
  if (F.Guessed && !F.Guessed->holds())
    return true;
  return valueOf(F) + double(F.Guessed ? F.Guessed->slack() : 0) > -Tolerance;
}

void Solver::locate(const Case &In) {
  for (unsigned Unknown : NonZero)
    Point[Unknown] = 0;
  NonZero.clear();
  In.Taken.forEachValue([&](unsigned Unknown, double Value) {
    NonZero.push_back(Unknown);
    Point[Unknown] = Value;
  });
}

void Solver::notePremise(const Guess *G) {
  if (G && !is_contained(Premises, G))
    Premises.push_back(G);
}

static Solver::Verdict verdictOf(Simplex::Status Status) {
  return Status == Simplex::Feasible     ? Solver::Refuted
         : Status == Simplex::Infeasible ? Solver::Proved
                                         : Solver::Undecided;
}

Solver::Outcome Solver::impose(Case &In, const Formula &Bound,
                               uint64_t Choices) {
  uint64_t Blamed = 0;
  Simplex::Status Status = In.Taken.add(
      Bound.Summands,
      Bound.Constant + (Bound.Guessed ? Bound.Guessed->slack() : 0),
      {Choices, Bound.Guessed},
      [&](const Reason &Why) {
        Blamed |= Why.Choices;
        notePremise(Why.Guessed);
      },
      Work);
  return {verdictOf(Status), Blamed};
}

/// Moves to a point that satisfies all the bounds.
Solver::Outcome Solver::settle(Case &In) {
  locate(In);
  for (bool Moved = true; std::exchange(Moved, false);)
    for (size_t I = In.Bounds.size(); I-- > 0;) {
      auto [Bound, Choices] = In.Bounds[I];
      if (isSatisfied(*Bound))
        continue;
      In.Bounds.erase(In.Bounds.begin() + I);
      if (Outcome Result = impose(In, *Bound, Choices); Result.Is != Refuted)
        return Result;
      locate(In);
      Moved = true;
    }
  return {Refuted};
}

Solver::Outcome Solver::split(const Case &In, ArrayRef<const Formula *> Cases,
                              uint64_t Choices, unsigned Depth) {
  if (Depth == MaxDepth)
    return {Undecided};
  uint64_t Own = uint64_t(1) << Depth, Blamed = Choices;
  for (const Formula *Each : Cases) {
    Case Next = In;
    Work += 32;
    Next.assume(*Each, Own);
    Outcome Result = search(Next, Depth + 1);
    // A proof that makes no use of this case covers the others too.
    if (Result.Is != Proved || !(Result.Choices & Own))
      return Result;
    Blamed |= Result.Choices & ~Own;
  }
  return {Proved, Blamed};
}

Solver::Outcome Solver::search(Case &In, unsigned Depth) {
  if (Work > Deadline)
    return {Undecided};
  if (Outcome Result = settle(In); Result.Is != Refuted)
    return Result;
  for (size_t I = In.Disjunctions.size(); I-- > 0;)
    if (auto [F, Choices] = In.Disjunctions[I]; !isSatisfied(*F)) {
      In.Disjunctions.erase(In.Disjunctions.begin() + I);
      return split(In, F->Parts, Choices, Depth);
    }

  std::optional<std::pair<unsigned, Wide>> Between = In.Taken.fractional();
  if (!Between || ++In.Roundings > MaxRoundings)
    return {Refuted};
  uint64_t Blamed = 0;
  if (std::optional<Simplex::Status> Status =
          In.Taken.cut([&](const Reason &Why) { notePremise(Why.Guessed); },
                       [&](const Reason &Why) {
                         Blamed |= Why.Choices;
                         notePremise(Why.Guessed);
                       },
                       Work))
    return *Status == Simplex::Feasible ? search(In, Depth)
                                        : Outcome{verdictOf(*Status), Blamed};
  auto [Unknown, Floor] = *Between;
  Formula::Summand Up{Unknown, 1}, Down{Unknown, -1};
  Formula Above{Formula::Bound, Up, -Floor - 1};
  Formula Below{Formula::Bound, Down, Floor};
  return split(In, {&Below, &Above}, 0, Depth);
}

Solver::Verdict Solver::implies(const Formula &Bound, Wide Slack) {
  Premises.truncate(PremisesAtStart);
  if (AtStart != Refuted)
    return AtStart;
  Deadline = Work + MaxWork;
  Work += 32;
  SmallVector<Formula::Summand, 8> Opposite(Bound.Summands);
  for (Formula::Summand &S : Opposite)
    S.Coefficient = -S.Coefficient;
  Formula Violated{Formula::Bound, Opposite, -Bound.Constant - Slack - 1};
  Case In = *Start;
  Defined = DefinedAtStart;
  gather(Violated, In, Defined);
  Verdict Result = impose(In, Violated, 0).Is;
  return Result == Refuted ? search(In, 0).Is : Result;
}

} // namespace heddle
