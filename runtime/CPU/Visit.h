// One entry to a region, from the decision how to run it to what is learned.
#ifndef HEDDLE_RUNTIME_CPU_VISIT_H
#define HEDDLE_RUNTIME_CPU_VISIT_H

#include "Guard.h"
#include "Job.h"
#include "Site.h"
#include "Team.h"

namespace heddle::rt {

enum class Mode : uint8_t {
  Decline,
  Serial,  ///< On the caller alone.
  Explore, ///< It does not seem to pay, but that may be wrong.
  Parallel
};

/// The first step of every call: reloads the thread's countdown, and returns
/// whether the region's tables are of a version that this runtime knows.
bool acceptCall(const heddle_region &Region);

class Visit : Pinned {
public:
  /// Decides from the site and the team alone, so declining is cheap.
  Visit(const heddle_region &Region, RegionKind Kind, int64_t Work);
  ~Visit();

  [[nodiscard]] Mode mode() const { return Chosen; }
  [[nodiscard]] bool has(heddle_region_flag Flag) const {
    return (Flags & Flag) != 0;
  }
  [[nodiscard]] int64_t work() const { return Work; }
  [[nodiscard]] unsigned threads() const { return Threads; }
  [[nodiscard]] TeamKind teamKind() const { return Team.kind(); }
  [[nodiscard]] Demands demands() const { return Needs; }

  /// The sequential time to plan for. It errs on the long side while unknown.
  [[nodiscard]] Cycles expectedTime() const { return Expected; }

  Guard makeGuard(const void *Context);
  bool guardHolds(Guard &Values);

  /// Turns Explore into Parallel or Serial, for a region that cannot be timed
  /// piece by piece.
  void decideUnseen();

  /// Whether a region under exploration, with this much left, should share it.
  bool isWorthSharing(Cycles Remaining);

  /// Gets the team. Returns its size, or 1.
  unsigned gather();
  /// Lets it go before the region has ended.
  void disband() { Team.release(); }

  /// Tells a trace that no more threads than this could share the region.
  void notePieces(int64_t Count) { Traced.Pieces = Count; }

  /// Reports that something other than profit stands in the way. Such things
  /// tend to last, so the region rests.
  void giveUp();

  /// One of these reports that the region has run. `Busy` is the processor time
  /// of its own code.
  void ranSerially(Cycles Busy);
  void ranInParallel(Cycles Busy);

private:
  Mode decide();
  Mode decideByProfit();
  void noteDeclined();
  [[nodiscard]] bool isGoverned() const { return !has(HEDDLE_REGION_FORCED); }
  Tally *tally();
  void learn(Cycles Time);
  [[nodiscard]] Cycles inspectionBudget() const;

  const heddle_region &Region;
  Site &History;
  int64_t Work;
  uint32_t Flags;
  unsigned Threads = 1;
  Cycles Start = 0;
  Cycles Expected = 0;
  Demands Needs;
  Lease Team;
  trace::Entry Traced;
  RegionKind Kind;
  Mode Chosen;
  Outcome Result = Outcome::Serial;
  bool Ran = false;
  bool IsTrial = false;
  bool IsExploring = false;
  /// Whether the run says anything about parallel against serial.
  bool IsTypical = true;
};

} // namespace heddle::rt

#endif
