#include "Visit.h"

#include "Board.h"
#include "Host.h"
#include "Stats.h"

namespace heddle::rt {
namespace {

/// Finds, for almost nothing, the regions that keep calling in vain. The calls
/// themselves cannot be timed, but none lasts longer than the gap to the next.
struct Watch {
  int32_t Countdown;
  int32_t Window; // The declined calls since WindowStart.
  Cycles WindowStart;
  const Site *Suspect; // Declined at WindowStart. Never dereferenced.
  int64_t SuspectWork;
  uint32_t Random;
};

HEDDLE_TLS Watch Declines;

} // namespace

/// A nested region this long is worth posting although nobody is idle yet.
constexpr Cycles LongNested = 100 * Microsecond;
/// A pipeline of fixed shape pays over a microsecond for its stages, even where
/// it gets no second thread.
constexpr Cycles ShortestStaged = 50 * Microsecond;

/// Between `Least` and twice that, so that a period of the program's cannot
/// make the samples miss a region.
static int32_t randomPeriod(int32_t Least) {
  Declines.Random = (Declines.Random * 1664525U) + 1013904223U;
  return Least + static_cast<int32_t>((Declines.Random >> 16) % Least);
}

bool acceptCall(const heddle_region &Region) {
  heddle_this_thread.work_done = INT32_MAX;
  if (heddle_this_thread.countdown < 0)
    heddle_this_thread.countdown = randomPeriod(512);
  return Region.abi_version == HEDDLE_ABI_VERSION;
}

static TeamKind teamKindOf(const heddle_region &Region, RegionKind Kind) {
  // A task that waits for its turn must be able to run the earlier ones.
  if (Kind == RegionKind::Flow && (Region.flags & HEDDLE_REGION_MAY_FAIL))
    return TeamKind::Executor;
  return Region.flags & HEDDLE_REGION_OPENMP_TASKS ? TeamKind::Tasks
                                                   : TeamKind::Executor;
}

static uint32_t flagsOf(const heddle_region &Region) {
  bool AtFirst = (Region.flags & HEDDLE_REGION_FORCED_AT_FIRST) &&
                 Site::of(Region).isNewlyForced();
  return Region.flags |
         (settings().Force || AtFirst ? HEDDLE_REGION_FORCED : 0);
}

Visit::Visit(const heddle_region &Region, RegionKind Kind, int64_t Work)
    : Region(Region), History(Site::of(Region)),
      Work(std::clamp<int64_t>(Work, 1, Forever)), Flags(flagsOf(Region)),
      Team(team::kindOnOffer(teamKindOf(Region, Kind))), Kind(Kind) {
  if (trace::IsOn) [[unlikely]]
    Traced.begin(tally());
  bool WouldLose = Kind == RegionKind::Pipeline && Work < ShortestStaged &&
                   !has(HEDDLE_REGION_GUESSED_WORK) &&
                   !has(HEDDLE_REGION_FORCED);
  // A sample that is below the threshold came by chance, not by the context.
  if (has(HEDDLE_REGION_FIXED_SHAPE) &&
      (Work < History.threshold() || WouldLose)) {
    Chosen = Mode::Decline;
    return;
  }
  Chosen = decide();
  if (Chosen != Mode::Decline ||
      (!has(HEDDLE_REGION_FIXED_SHAPE) && Kind != RegionKind::Nest))
    return;
  // These two kinds have a reason to run without threads.
  Start = now();
  if (has(HEDDLE_REGION_FIXED_SHAPE) ||
      (!History.isGuardResting(Start) && !FloatEnv::current().traps()))
    Chosen = Mode::Serial;
}

Tally *Visit::tally() {
  return Tally::of(History.tally(), Region.name, has(HEDDLE_REGION_LABELLED),
                   Kind);
}

Mode Visit::decide() {
  Threads = team::threadsOnOffer();
  if (Threads < 2)
    return Mode::Decline;
  Expected = History.predict(Work);
  bool Unknown = has(HEDDLE_REGION_GUESSED_WORK) && !History.isTimed();
  if (Self.Current && !board::hasIdleThread() && isGoverned()) {
    // A driver costs time whether or not anyone comes to help.
    if (Expected < (Kind == RegionKind::Flow ? 32 : 1) * LongNested && !Unknown)
      return Mode::Decline;
    IsTypical = false;
  }
  Start = now();
  Mode Verdict = isGoverned() ? decideByProfit() : Mode::Parallel;
  if (Verdict == Mode::Decline || FloatEnv::current().traps())
    return Mode::Decline;
  if (Verdict == Mode::Explore && has(HEDDLE_REGION_GUESSED_WORK))
    Expected = std::max(Expected, LongNested);
  return Verdict;
}

Mode Visit::decideByProfit() {
  if (History.isGuardResting(Start))
    return Mode::Decline;
  bool Paused = History.isPaused(Expected, Start);
  if (!Paused && Expected >= ShortestParallel &&
      team::isWorthEntering(Threads, Expected - (Expected / Threads), Start)) {
    IsTrial = IsTypical && History.wantsSerialTrial(Work);
    return IsTrial ? Mode::Serial : Mode::Parallel;
  }
  IsExploring =
      (!Paused || has(HEDDLE_REGION_GUESSED_WORK)) && History.mayExplore(Start);
  return IsExploring ? Mode::Explore : Mode::Decline;
}

Cycles Visit::inspectionBudget() const {
  constexpr Cycles Least = 10 * Microsecond;
  // A nest lists no more than the rows that it goes on to sweep.
  if (!isGoverned() || Kind == RegionKind::Nest)
    return Forever;
  if (has(HEDDLE_REGION_FIXED_SHAPE))
    return Least + (Work / 4);
  if (!History.isTimed() && has(HEDDLE_REGION_GUESSED_WORK))
    return std::max(2 * Work, Millisecond);
  return Least + (Expected / (IsTypical ? 3 : 32));
}

Guard Visit::makeGuard(const void *Context) {
  // The guard of a fixed shape must be charged alike at any thread count.
  bool Shares = Chosen == Mode::Parallel && !has(HEDDLE_REGION_FIXED_SHAPE);
  return {Region, Context, inspectionBudget(), Shares ? &Team : nullptr};
}

bool Visit::guardHolds(Guard &Values) {
  if (Values.holds())
    return true;
  Result = Outcome::GuardFailed;
  if (Traced.isOpen())
    Traced.blame(Values);
  giveUp();
  return false;
}

// A guess may be wrong by any factor, and a call that has begun on one thread
// cannot get a second. Only the first call may bet the start of libomp on that.
void Visit::decideUnseen() {
  if (Chosen != Mode::Explore)
    return;
  bool Bet = has(HEDDLE_REGION_GUESSED_WORK) &&
             (team::isStarted() || !History.isTimed());
  Chosen = Bet ? Mode::Parallel : Mode::Serial;
}

bool Visit::isWorthSharing(Cycles Remaining) {
  Cycles Now = now();
  if (Remaining < 4 * ShortestParallel || History.isPaused(Remaining, Now) ||
      Remaining - (Remaining / Threads) <= team::entryCost(Threads, Now))
    return false;
  Expected = Remaining;
  IsTypical = false;
  return true;
}

// Workers have frames of the runtime below the region's, and the caller has the
// program's. A need that is unbounded can only be met roughly.
static size_t stackNeeded(const heddle_region &Region) {
  constexpr size_t Slack = 64 << 10;
  if (Region.stack_bytes == HEDDLE_UNBOUNDED_STACK)
    return std::max(stackLeft(), 2 * Slack) - Slack;
  return std::min<uint64_t>(Region.stack_bytes, Forever) + (Slack / 4);
}

unsigned Visit::gather() {
  Needs.Rendezvous = !isGoverned() && !Self.Current && History.isNewlyForced();
  if (!isGoverned())
    History.countForcedRun();
  // In a longer region, workers stay to help with what may be nested in it.
  Needs.EndsTeam = isGoverned() && !Self.Current &&
                   heddle_this_thread.holds == 0 &&
                   !has(HEDDLE_REGION_GUESSED_WORK) && Expected < LongNested;
  Needs.Stack = stackNeeded(Region);
  Threads = Team.acquire(Needs.Stack);
  return Threads;
}

void Visit::giveUp() {
  Team.release();
  Cycles Now = now();
  History.noteGuardFailed(Now - Start, Now);
}

void Visit::learn(Cycles Time) {
  Traced.Busy = Time;
  if (!isGoverned())
    return;
  History.noteGuardHeld();
  History.learn(Work, Time);
  if (!has(HEDDLE_REGION_FIXED_SHAPE))
    History.admitIfLong(Work);
}

void Visit::ranSerially(Cycles Busy) {
  Ran = true;
  learn(Busy);
  Cycles Now = now();
  if (IsTrial)
    History.noteSerialTrial(Work, Busy, Threads, Now);
  // Running in pieces has a price too, which is hidden in Busy.
  if (IsExploring)
    History.noteExploration(Now - Start - Busy + (Busy / 16), Now);
}

void Visit::ranInParallel(Cycles Busy) {
  Ran = true;
  Result = Outcome::Parallel;
  Team.release();
  learn(Busy);
  Cycles Now = now();
  Cycles Elapsed = Now - Start;
  if (Team.startedWorkers() || !isGoverned())
    return;
  // A bet also leaves the workers spinning for a while.
  constexpr Cycles SpinCost = 100 * Microsecond;
  if (IsExploring)
    History.noteExploration(Elapsed - Busy + SpinCost, Now);
  else if (IsTypical)
    History.noteParallel({Work, Elapsed, Busy, Threads}, Now);
}

void Visit::noteDeclined() {
  Watch &W = Declines;
  if (W.Suspect == &History) {
    W.Suspect = nullptr;
    Cycles Gap = now() - W.WindowStart;
    if (Gap < ShortestParallel) {
      History.learn(W.SuspectWork, Gap);
      History.dismissIfShort(W.SuspectWork);
    }
  }
  if (--W.Countdown >= 0)
    return;
  Cycles Now = now();
  // Calls that are rare cost nothing, and let the runtime see a region change.
  if (Now - W.WindowStart < W.Window * ShortestParallel) {
    if (team::isAlone())
      History.dismiss(Work);
    else
      History.dismissIfShort(Work);
    W.Suspect = &History;
    W.SuspectWork = Work;
  }
  W.Countdown = W.Window = randomPeriod(32);
  W.WindowStart = Now;
}

Visit::~Visit() {
  if (!Ran && isGoverned() && !has(HEDDLE_REGION_FIXED_SHAPE))
    noteDeclined();
  if (ProcessSettings.Stats || Traced.isOpen()) [[unlikely]]
    countVisit(tally(), Result);
  if (Traced.isOpen()) [[unlikely]]
    Traced.end(Result, Work, Threads);
}

} // namespace heddle::rt
