#include "heddle/LLVM/Symbolic/Induction.h"
#include "heddle/LLVM/Symbolic/Solver.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace heddle {

namespace {
void weakenTo(Guess &G, size_t Step) {
  G.Step = Step;
  if (!G.holds() && G.Twin)
    G.Twin->Step = G.Twin->Slacks.size();
}

void giveUp(Guess &G) { weakenTo(G, G.Slacks.size()); }

/// Weakens the guess until it allows that value of its template.
void allow(Guess &G, double Value) {
  while (G.holds() && Value + double(G.slack()) < -0.999)
    weakenTo(G, G.Step + 1);
}
} // namespace

Rewriter substitution(const Binding &Values) {
  return Rewriter([&Values](const Atom &A, Rewriter &) -> std::optional<Expr> {
    auto Known = Values.find(&A);
    return Known == Values.end() ? std::nullopt : std::optional(Known->second);
  });
}

Guess *Relation::guess(Expr E, ArrayRef<int64_t> Slacks) {
  constexpr int64_t Far = int64_t(1) << 60;
  int64_t Factor = commonFactor(E);
  if (Factor == 0 || std::abs(E.constantTerm()) > Far)
    return nullptr;
  Expr Template = divideExactly(E - E.constantTerm(), Factor);
  Guess *&G = ByTemplate[Template.id()];
  if (!G)
    G = &Guesses.emplace_back(Guess{Template, {}});
  for (int64_t Slack : Slacks)
    G->Slacks.push_back(
        int64_t(divideDown(Wide(Slack) + E.constantTerm(), Factor)));
  sort(G->Slacks);
  G->Slacks.erase(unique(G->Slacks), G->Slacks.end());
  return G;
}

void Relation::guessZero(Expr E) {
  if (commonFactor(E) == 0 || any_of(Guesses, [&](const Guess &G) {
        return G.Twin && G.Template == E;
      }))
    return;
  Guess &Up = Guesses.emplace_back(Guess{E, {0}});
  Up.Twin = &Guesses.emplace_back(Guess{-E, {0}, 0, &Up});
}

SmallVector<const Formula *> Relation::instances(Logic &Terms,
                                                 const Binding &Values) const {
  Rewriter Restate = substitution(Values);
  SmallVector<const Formula *> Parts;
  for (const Guess &G : Guesses)
    if (G.holds())
      Parts.push_back(Terms.guessed(Restate(G.Template), G));
  return Parts;
}

void Induction::require(const Formula *Given, Guess &G,
                        const Formula *Instance) {
  if (Instance->Is == Formula::Bound)
    Rules[Given].push_back({&G, Instance});
  else
    giveUp(G);
}

void Induction::require(const Formula *Given, Guess &G, Expr Instance) {
  Work += 64;
  std::optional<int64_t> Value = Instance.asConstant();
  if (G.holds() && !(Value && Wide(*Value) + G.slack() >= 0))
    require(Given, G, Terms.guessed(Instance, G));
}

void Induction::require(const Formula *Given, Relation &R,
                        const Binding &Values) {
  Rewriter Restate = substitution(Values);
  for (Guess &G : R)
    require(Given, G, Restate(G.Template));
}

bool Induction::Goal::isOpen() const {
  return Of->holds() && (!Proved || any_of(Premises, [](auto Premise) {
           return Premise.first->Step != Premise.second;
         }));
}

/// Whether some guess had to be weakened.
bool Induction::enforce(const Formula *Given, std::vector<Goal> &Goals) {
  std::optional<Solver> Prover;
  bool Weakened = false;
  for (Goal &Each : Goals)
    for (unsigned Try = 0; Each.isOpen() && Work < MaxWork; ++Try) {
      if (!Prover)
        Prover.emplace(Terms, Given, Work);
      Guess &G = *Each.Of;
      // A guess that fails once is seldom right at all, so ask that next.
      size_t Step = Try == 1 ? G.Slacks.size() - 1 : G.Step;
      Solver::Verdict Verdict = Prover->implies(*Each.Bound, G.Slacks[Step]);
      if (Verdict == Solver::Proved) {
        Each.Proved = Step == G.Step;
        Each.Premises.clear();
        for (const Guess *Premise : Prover->premises())
          Each.Premises.emplace_back(Premise, Premise->Step);
        continue;
      }
      weakenTo(G, Verdict == Solver::Refuted ? Step + 1 : G.Slacks.size());
      if (Verdict == Solver::Refuted)
        for (Goal &Other : Goals)
          if (Prover->determines(*Other.Bound))
            allow(*Other.Of, Prover->valueOf(*Other.Bound));
      Prover.reset();
      Weakened = true;
    }
  return Weakened;
}

bool Induction::solve() {
  for (bool Weakened = true; std::exchange(Weakened, false);)
    for (auto &[Given, Goals] : Rules)
      while (enforce(Given, Goals))
        Weakened = true;
  return Work < MaxWork;
}

SmallPtrSet<const Guess *, 32>
Induction::support(ArrayRef<const Guess *> Wanted) const {
  DenseMap<const Guess *, SmallVector<const Goal *, 4>> Proofs;
  for (const auto &[_, Goals] : Rules)
    for (const Goal &Each : Goals)
      if (Each.Of->holds())
        Proofs[Each.Of].push_back(&Each);
  SmallPtrSet<const Guess *, 32> Found;
  SmallVector<const Guess *> Pending(Wanted);
  while (!Pending.empty())
    if (const Guess *G = Pending.pop_back_val(); Found.insert(G).second)
      for (const Goal *Proof : Proofs[G])
        append_range(Pending, make_first_range(Proof->Premises));
  return Found;
}

} // namespace heddle
