#include "Ranges.h"
#include "Export.h"
#include "Guesses.h"

using namespace llvm;

namespace heddle {

using namespace ranges;

namespace {
/// For one function: some tenths of a second.
constexpr uint64_t MaxWork = 60000000;
/// Each round takes back the belief that some values do not wrap.
constexpr unsigned MaxRounds = 4;
constexpr size_t MaxAccesses = 160;

struct Attempt {
  bool Strict, EndsComeFirst;
};

/// What would make another attempt worth its time.
struct Prospects {
  bool Halves = false, HasEnds = false;
};

std::optional<Exported> attempt(Function &F, Summaries &Callees, Attempt With,
                                uint64_t &Work, Prospects &Found) {
  Model M(F, Callees, With.Strict);
  for (unsigned Round = 0; Round < MaxRounds && M.build(); ++Round) {
    Induction Proof(M.Terms, Work, MaxWork);
    guessPreconditions(M, Proof, With.EndsComeFirst);
    std::deque<Guess> Fits;
    if (!Proof.solve())
      break;
    for (const Obligation &Each : M.Obligations)
      Proof.require(Each.Given, Fits.emplace_back(Guess{{}, {0}}), Each.Bound);
    if (!Proof.solve())
      break;
    for (auto [Each, Fit] : zip(M.Obligations, Fits))
      if (!Fit.holds())
        M.MayWrap.insert(Each.Of);
    if (any_of(Fits, [](const Guess &Fit) { return !Fit.holds(); }))
      continue;
    Found.Halves |=
        any_of(M.top().Inputs, [](const Input &In) { return In.Is.Halved; });
    Claims Made(M);
    Made.require(Proof);
    if (M.Failed || !Proof.solve())
      break;
    return exportClaims(M, Made, Proof,
                        SmallVector<const Guess *>(make_pointer_range(Fits)));
  }
  return std::nullopt;
}
} // namespace

std::optional<Summary> withRanges(Function &F, const Summary &Plain,
                                  Summaries &Callees) {
  if (Plain.Does.Barrier || Plain.Accesses.empty())
    return std::nullopt;
  uint64_t Work = 0;
  Prospects Found;
  std::optional<Exported> Best =
      attempt(F, Callees, {false, false}, Work, Found);
  for (Attempt Next : {Attempt{true, false}, Attempt{false, true}}) {
    if (!Best || !Best->Unbounded || (Next.Strict && !Found.Halves) ||
        (Next.EndsComeFirst && Best->Bounded))
      continue;
    std::optional<Exported> Other = attempt(F, Callees, Next, Work, Found);
    if (Other && Other->Bounded > Best->Bounded)
      Best = std::move(Other);
  }
  if (!Best || !Best->Bounded || Best->Is.Accesses.size() > MaxAccesses)
    return std::nullopt;
  Best->Is.Does = Plain.Does;
  Best->Is.Takes = Plain.Takes;
  return std::move(Best->Is);
}

} // namespace heddle
