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

/// One way to model a function, and what came of it.
class Attempt {
public:
  Attempt(Function &F, Summaries &Callees, uint64_t &Work, bool Strict,
          bool EndsComeFirst)
      : M(F, Callees, Strict), Work(Work), EndsComeFirst(EndsComeFirst) {}

  /// Proves the claims, or finds some values that may wrap. False at the end.
  bool step();
  void finish() {
    while (step()) {
    }
  }
  bool halves() {
    return any_of(M.top().Inputs, [](const Input &In) { return In.Is.Halved; });
  }

  bool hasEnds() {
    return count_if(M.top().Inputs, [](const Input &In) {
             return In.Is.Varies && In.Is.Compared;
           }) > 1;
  }

  Exported Result;
  /// A size times a pitch may wrap, which a strict model would rule out.
  bool ProductsWrap = false;

private:
  Model M;
  uint64_t &Work;
  bool EndsComeFirst;
  unsigned RoundsLeft = MaxRounds;
};

bool Attempt::step() {
  unsigned Left = std::exchange(RoundsLeft, 0);
  if (Left == 0 || Work >= MaxWork || !M.build())
    return false;
  Induction Proof(M.Terms, Work, MaxWork);
  guessPreconditions(M, Proof, EndsComeFirst);
  if (!Proof.solve())
    return false;
  std::deque<Guess> Fits;
  for (const Obligation &Each : M.Obligations)
    Proof.require(Each.Given, Fits.emplace_back(Guess{{}, {0}}), Each.Bound);
  if (!Proof.solve())
    return false;
  bool Wraps = false;
  for (auto [Each, Fit] : zip(M.Obligations, Fits))
    if (!Fit.holds()) {
      M.MayWrap.insert(Each.Of);
      ProductsWrap |= Each.HasProduct;
      Wraps = true;
    }
  if (Wraps)
    return (RoundsLeft = Left - 1) > 0;

  Claims Made(M);
  Made.require(Proof);
  if (!M.Failed && Proof.solve())
    Result = exportClaims(M, Made, Proof,
                          SmallVector<const Guess *>(make_pointer_range(Fits)));
  return false;
}

/// Assumes as little as gets the most claims bounded.
Exported prove(Function &F, Summaries &Callees) {
  uint64_t Work = 0;
  Attempt Plain(F, Callees, Work, /*Strict=*/false, /*EndsComeFirst=*/false);
  if (Plain.step() && !Plain.ProductsWrap)
    Plain.finish();
  Exported Best = std::move(Plain.Result);
  auto Consider = [&](Attempt &Other) {
    Other.finish();
    if (Other.Result.Bounded > Best.Bounded)
      Best = std::move(Other.Result);
  };
  if (Plain.ProductsWrap || (Best.Unbounded && Plain.halves())) {
    Attempt Strict(F, Callees, Work, true, false);
    Consider(Strict);
  }
  if (Plain.ProductsWrap && !Best.Bounded)
    Consider(Plain);
  if (Best.Unbounded && !Best.Bounded && Plain.hasEnds()) {
    Attempt Reversed(F, Callees, Work, false, true);
    Consider(Reversed);
  }
  return Best;
}
} // namespace

std::optional<Summary> withRanges(Function &F, const Summary &Plain,
                                  Summaries &Callees) {
  if (Plain.Does.Barrier || Plain.Accesses.empty())
    return std::nullopt;
  Exported Best = prove(F, Callees);
  if (!Best.Bounded || Best.Is.Accesses.size() > MaxAccesses)
    return std::nullopt;
  Best.Is.Does = Plain.Does;
  Best.Is.Takes = Plain.Takes;
  return std::move(Best.Is);
}

} // namespace heddle
