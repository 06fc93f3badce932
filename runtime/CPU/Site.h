// What the runtime learns about a region, and the verdicts that follow from it.
// It reads no clock, so tests can replay any history.
#ifndef HEDDLE_RUNTIME_CPU_SITE_H
#define HEDDLE_RUNTIME_CPU_SITE_H

#include "ABI.h"
#include "Tally.h"

namespace heddle::rt {

/// No region that is shorter gains from a second thread.
constexpr Cycles ShortestParallel = 7000;

/// One parallel run.
struct ParallelRun {
  int64_t Work;
  Cycles Elapsed; ///< With the guard and all other overhead.
  Cycles Busy;    ///< The processor time of the region's own code.
  unsigned Threads;
};

/// The runtime's view of a heddle_site. Threads share it without a lock: a lost
/// update may cost time, but the result never depends on anything here.
class __attribute__((may_alias)) Site {
public:
  static Site &of(const heddle_region &Region) {
    return *reinterpret_cast<Site *>(Region.site);
  }

  [[nodiscard]] int64_t threshold() const { return Threshold; }
  Tally *&tally() { return Record; }

  // Time ---------------------------------------------------------------------

  [[nodiscard]] bool isTimed() const { return Rate != 0; }

  /// The sequential time of a call.
  [[nodiscard]] Cycles predict(int64_t Work) const {
    return isTimed() ? scale(Work, Rate, RateUnit) : Work;
  }

  void learn(int64_t Work, Cycles Time);

  /// Lowers the threshold, if less work than it admits could gain.
  void admitIfLong(int64_t Work);

  /// Stops calls with this much work from coming, if they are too short to
  /// gain.
  void dismissIfShort(int64_t Work);
  void dismiss(int64_t Work);

  /// Whether a call that seems not to pay may run anyway, to be timed. The
  /// first few may, and then as many as keep their overhead negligible.
  [[nodiscard]] bool mayExplore(Cycles Now) const {
    return Samples < FreeSamples || Now >= ExploreAt;
  }
  void noteExploration(Cycles Overhead, Cycles Now);

  // The guard ----------------------------------------------------------------

  [[nodiscard]] bool isGuardResting(Cycles Now) const {
    return GuardFailures != 0 && Now < GuardRestsUntil;
  }
  void noteGuardFailed(Cycles Cost, Cycles Now);
  void noteGuardHeld() { GuardFailures.update(0); }

  // Parallel against serial --------------------------------------------------

  /// Whether calls that take this long lost in parallel not long ago.
  [[nodiscard]] bool isPaused(Cycles Time, Cycles Now) const {
    return Now < PausedUntil && Time <= PausedUpTo;
  }

  /// Whether this call should run serially, to compare.
  [[nodiscard]] bool wantsSerialTrial(int64_t Work) const {
    return TrialSteps != 0 && TrialSteps <= TrialLength && isLikeTrial(Work);
  }

  [[nodiscard]] bool isNewlyForced() const { return ForcedRuns < 64; }
  void countForcedRun() { ForcedRuns = ForcedRuns + isNewlyForced(); }

  void noteParallel(const ParallelRun &Run, Cycles Now);
  void noteSerialTrial(int64_t Work, Cycles Elapsed, unsigned Threads,
                       Cycles Now);

private:
  static constexpr int64_t RateUnit = HEDDLE_RATE_UNIT;
  static constexpr uint8_t FreeSamples = 8;

  [[nodiscard]] bool isLikeTrial(int64_t Work) const;
  void advanceTrial(const ParallelRun &Run);
  void pause(Cycles Time, Cycles Loss, Cycles Now);

  Relaxed<int64_t> Threshold;
  Relaxed<int64_t>
      Rate; // Cycles for RateUnit of work. The compiler may set it.
  Relaxed<uint8_t> Samples;
  Relaxed<uint8_t> GuardFailures; // In a row.
  Relaxed<uint8_t> TrialLength;   // Calls on each side.
  Relaxed<uint8_t> TrialSteps;    // Calls to go: parallel ones, then serial.
  Relaxed<uint8_t> ForcedRuns;
  Relaxed<Cycles> ExploreAt;
  Relaxed<Cycles> GuardRestsUntil;
  Relaxed<Cycles> PausedUntil;
  Relaxed<Cycles> PausedUpTo;
  Relaxed<Cycles> LastPause; // Or 0, if parallel has paid well since.
  Relaxed<Cycles> Balance;   // Time saved lately.
  Relaxed<int64_t> Runs;     // In parallel, since the last pause.
  Relaxed<int64_t> TrialAt;
  Relaxed<int64_t> TrialWork;
  Relaxed<Cycles> BestParallel; // Both scaled to TrialWork.
  Relaxed<Cycles> BestSerial;
  Tally *Record;
};

static_assert(sizeof(Site) <= sizeof(heddle_site));

} // namespace heddle::rt

#endif
