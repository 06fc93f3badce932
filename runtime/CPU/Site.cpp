// Two checks keep a region from being slower in parallel.
//
// A balance of processor time against elapsed time costs nothing, and catches
// overhead and threads that are held up by other processes. It cannot see that
// the threads slow each other down, through shared cache lines or memory
// bandwidth, so now and then a trial runs a few calls serially.
//
// A region that fails either is paused, at first for about as long as it lost.
// Each further pause is twice as long, until the losses are negligible.
#include "Site.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace heddle::rt {

/// Overhead that recurs is spaced out by this multiple of itself.
constexpr int64_t Negligible = 256;
/// Old gains must not hide new losses for long.
constexpr Cycles BalanceLimit = 8 * Millisecond;
/// Enough to wake the team and warm its caches.
constexpr Cycles Overdraft = 150 * Microsecond;

void Site::learn(int64_t Work, Cycles Time) {
  int64_t New = std::max<int64_t>(scale(Time, RateUnit, Work), 1);
  if (isTimed())
    New = ((3 * Rate) + New) / 4;
  Rate = New;
  if (Samples < FreeSamples)
    Samples = Samples + 1;
}

void Site::admitIfLong(int64_t Work) {
  int64_t Enough = scale(ShortestParallel, RateUnit, Rate);
  // The margin keeps noise from lowering it step by step.
  if (Enough < Threshold / 2 || (Enough <= Work && Work < Threshold))
    Threshold = Enough;
}

void Site::dismissIfShort(int64_t Work) {
  if (isTimed() && predict(Work) < ShortestParallel)
    Threshold = std::max(
        {threshold(), Work + 1, scale(ShortestParallel, RateUnit, Rate)});
}

void Site::dismiss(int64_t Work) {
  Threshold = std::max(threshold(), 2 * Work);
}

void Site::noteExploration(Cycles Overhead, Cycles Now) {
  ExploreAt = Now + (Negligible * std::max(Overhead, Microsecond / 2));
}

void Site::noteGuardFailed(Cycles Cost, Cycles Now) {
  int64_t Factor = std::min(int64_t{1} << GuardFailures, Negligible);
  // One failure may be chance, so the next call still gets its turn.
  GuardRestsUntil = Now + ((Factor - 1) * Cost);
  if (Factor < Negligible)
    GuardFailures = GuardFailures + 1;
}

void Site::pause(Cycles Time, Cycles Loss, Cycles Now) {
  constexpr int64_t MostTimesLoss = 64;
  auto Length = static_cast<Cycles>(std::bit_ceil<uint64_t>(
      std::clamp<Cycles>(2 * LastPause, Loss, MostTimesLoss * Loss)));
  LastPause = Length;
  // Regions that share data must resume together, or each finds the data in the
  // wrong cache and loses again. So pauses end on round numbers.
  PausedUntil = (Now + (2 * Length)) & -Length;
  PausedUpTo = 4 * Time;
  Balance = 0;
  Runs = 0;
  TrialSteps = 0;
  TrialAt = 0;
}

bool Site::isLikeTrial(int64_t Work) const {
  return std::abs(Work - TrialWork) <= TrialWork / 4;
}

/// Short calls are noisy and depend on warm caches, so their trials are longer.
static uint8_t trialLength(Cycles Time) {
  if (Time < 100 * Microsecond)
    return 4;
  return Time < Millisecond ? 2 : 1;
}

// Trials come at fixed counts of runs, so regions in one time loop have theirs
// together, and are compared with all their data in one cache.
void Site::advanceTrial(const ParallelRun &Run) {
  constexpr int64_t TrialTimeout = 256;
  if (TrialAt == 0 && LastPause != 0)
    TrialAt = 2;
  else if (TrialAt == 0)
    TrialAt = (trialLength(Run.Busy) > 2 ? 16 : 64) * int64_t{Run.Threads};
  if (Runs < TrialAt)
    return;
  if (TrialSteps == 0 || Runs > TrialAt + TrialTimeout) {
    TrialAt = int64_t{Runs};
    TrialWork = Run.Work;
    TrialLength = trialLength(Run.Busy);
    TrialSteps = 2 * TrialLength;
    BestParallel = Forever;
    BestSerial = Forever;
  }
  if (TrialSteps > TrialLength && isLikeTrial(Run.Work)) {
    BestParallel =
        std::min<Cycles>(BestParallel, scale(Run.Elapsed, TrialWork, Run.Work));
    TrialSteps = TrialSteps - 1;
  }
}

void Site::noteParallel(const ParallelRun &Run, Cycles Now) {
  Runs = Runs + 1;
  // The code that follows pays to fetch what the other threads wrote.
  Cycles Aftermath = std::min(Run.Busy / 16, 3 * Microsecond);
  Cycles Saved = Balance + Run.Busy - Run.Elapsed - Aftermath;
  if (Saved < -Overdraft)
    return pause(std::max(Run.Busy, predict(Run.Work)), -Saved, Now);
  Balance = std::min(Saved, BalanceLimit);
  advanceTrial(Run);
}

void Site::noteSerialTrial(int64_t Work, Cycles Elapsed, unsigned Threads,
                           Cycles Now) {
  uint8_t Steps = TrialSteps;
  if (Steps == 0)
    return;
  BestSerial = std::min<Cycles>(BestSerial, scale(Elapsed, TrialWork, Work));
  TrialSteps = Steps - 1;
  if (Steps > 1)
    return;
  Cycles Serial = BestSerial;
  if (BestParallel > Serial - (Serial / 16))
    return pause(Serial, ((TrialLength + 2) * BestParallel) + Overdraft, Now);
  if (Balance > BalanceLimit / 2)
    LastPause = 0;
  int64_t Spacing = Negligible * TrialLength * Threads;
  TrialAt = Runs + std::min(std::max(8 * Runs, Spacing / 8), Spacing);
}

} // namespace heddle::rt
