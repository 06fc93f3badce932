// heddle_run_pipeline: decides, again and again while a loop runs, between its
// stages and the loop in one piece.
//
// Nothing says beforehand how long the loop is or how its stages balance. So it
// starts in one piece, and once it has proved long it is shared in shifts of
// growing length. Each shift is judged. After one that loses, the loop runs in
// one piece for a while, and a loop that never wins goes back to the program.
#include "Board.h"
#include "Conveyor.h"
#include "Streams.h"
#include "Visit.h"

#include <clocale>

namespace heddle::rt {
namespace {

/// Setting the stages up takes a few microseconds.
constexpr Cycles ShortestShared = 20 * Microsecond;
constexpr Cycles FirstShift = 2 * Millisecond, LongestShift = 500 * Millisecond;

struct Pace {
  int64_t Iterations = 0;
  Cycles Time = 0;

  /// By the given sixteenths of the other's time.
  [[nodiscard]] bool beats(Pace Other, int64_t Sixteenths) const {
    return Iterations != 0 && scale(Time, 16 * Other.Iterations, Iterations) <
                                  Other.Time * (16 - Sixteenths);
  }
};

class PipelineRun : Pinned {
public:
  PipelineRun(const heddle_pipeline &Pipeline, void *Context, Visit &Entry,
              Guard &Values)
      : Pipeline(Pipeline), Context(Context), Entry(Entry), Values(Values),
        Count(Values.value(Pipeline.count)), Ring(Pipeline, Context, Values) {}

  int run();

private:
  [[nodiscard]] bool is(heddle_pipeline_flag Flag) const {
    return (Pipeline.flags & Flag) != 0;
  }
  void runWhole(Cycles Duration, FunctionRef<bool()> IsEnough);
  void runWhole(Cycles Duration) {
    runWhole(Duration, [] { return false; });
  }
  [[nodiscard]] Cycles timeLeft() const;
  void leadIn();
  bool prepare(unsigned Width);
  bool repaysBuffers();
  void runShift(Shift &Turn, unsigned Width);
  bool hasWon(const Shift &Turn, Pace Shared);
  bool share();
  int runFixedShape();

  const heddle_pipeline &Pipeline;
  void *Context;
  Visit &Entry;
  Guard &Values;
  int64_t Count;
  Cycles Start = now(), Busy = 0;
  Progress Loop;
  /// Of the latest stretch in one piece.
  Pace Whole;
  Reading Input = Reading::Free;
  bool WasShared = false;
  Batches Ring;
};

} // namespace

/// Runs at least one iteration.
void PipelineRun::runWhole(Cycles Duration, FunctionRef<bool()> IsEnough) {
  heddle_batch Piece;
  Whole = {};
  Cycles Before = now();
  for (int64_t Size = 1;;) {
    Pipeline.whole(Context, &Piece, 0, Size);
    if (Piece.result == HEDDLE_STAGE_LEFT)
      Loop.Exit = static_cast<int>(Piece.exit);
    Cycles After = now(), Time = After - std::exchange(Before, After);
    Loop.Iterations += Piece.reached;
    Loop.Longest = std::max(Loop.Longest, Time / Size);
    Whole = {Whole.Iterations + Piece.reached, Whole.Time + Time};
    Busy += Time;
    if (Loop.Exit != 0 || Whole.Time >= Duration || IsEnough())
      return;
    Cycles Next =
        std::min(std::clamp(Whole.Time / 2, ShortestShared / 2, Millisecond),
                 Duration - Whole.Time + Microsecond);
    Size = std::clamp<int64_t>(scale(Size, Next, std::max<Cycles>(Time, 1)), 1,
                               16 * Size);
  }
}

/// A loop that has lasted this long is likely to last a few times longer.
Cycles PipelineRun::timeLeft() const {
  Cycles Guess = 4 * Busy;
  if (Count < Loop.Iterations || Loop.Iterations == 0)
    return Guess;
  Cycles Most = scale(Busy, Count - Loop.Iterations, Loop.Iterations);
  return is(HEDDLE_PIPELINE_SPECULATIVE) ? std::min(Guess, Most) : Most;
}

/// Runs the loop in one piece until it ends or should be shared.
void PipelineRun::leadIn() {
  if (Entry.has(HEDDLE_REGION_FORCED))
    return;
  bool Counted = Count > 0 && !is(HEDDLE_PIPELINE_SPECULATIVE);
  if (Counted && Count < 32 * int64_t{Entry.threads()})
    Entry.decideUnseen();
  if (Entry.mode() == Mode::Explore)
    return runWhole(Forever, [&] {
      return Whole.Time > ShortestShared && Entry.isWorthSharing(timeLeft());
    });
  // One piece has no regions inside, so a trial of it would say nothing.
  if (Entry.mode() == Mode::Serial && !Entry.has(HEDDLE_REGION_HAS_INNER))
    return runWhole(Forever);
  bool IsSure = Counted ? Entry.expectedTime() > 2 * ShortestShared
                        : Entry.expectedTime() > Millisecond &&
                              !is(HEDDLE_PIPELINE_SPECULATIVE);
  if (!IsSure)
    runWhole(ShortestShared);
}

// Page faults count as busy time, so no shift would show this loss.
bool PipelineRun::repaysBuffers() {
  constexpr Cycles WorkPerByte = 16;
  Cycles Needed = WorkPerByte * static_cast<Cycles>(Ring.faultedBytes());
  if (Needed == 0 || Count < 0 || Entry.has(HEDDLE_REGION_FORCED) ||
      Entry.has(HEDDLE_REGION_FIXED_SHAPE))
    return true;
  if (Loop.Iterations == 0)
    runWhole(0);
  return Loop.Exit == 0 && timeLeft() > Needed;
}

bool PipelineRun::prepare(unsigned Width) {
  if (Ring.isAllocated())
    return true;
  // Workers parse and format in the global locale.
  if (uselocale(nullptr) != LC_GLOBAL_LOCALE)
    return false;
  Input = judgeStreams(Pipeline, Values);
  return Input != Reading::Unfit && Ring.plan(Width) && repaysBuffers() &&
         Ring.allocate();
}

void PipelineRun::runShift(Shift &Turn, unsigned Width) {
  Cycles Known = std::max(now() - Start, Entry.expectedTime() / 4);
  Turn.BatchTime = std::clamp(Known / 8, 10 * Microsecond, 80 * Microsecond);
  Turn.ReadsCarefully = Input == Reading::Careful;
  if (Whole.Time > 0)
    Loop.BatchSize =
        std::clamp<int64_t>(scale(Whole.Iterations, Turn.BatchTime, Whole.Time),
                            1, Whole.Iterations + 1);
  Conveyor(Pipeline, Context, Ring, Loop, Turn, Width, Entry.demands())
      .run(Entry.teamKind());
  Entry.disband();
  Busy += Turn.Busy;
  WasShared |= Width > 1;
}

// Processor time shows whether the threads were kept busy, but not what the
// stages add to the work. That takes a sample in one piece, and since the cost
// of an iteration may drift, one from before and one from after must agree.
bool PipelineRun::hasWon(const Shift &Turn, Pace Shared) {
  constexpr Cycles ShortIteration = 2 * Microsecond;
  constexpr Cycles Sample = 200 * Microsecond;
  bool HasInner = Entry.has(HEDDLE_REGION_HAS_INNER);
  // Moving much data between cores counts as busy time, and is none.
  bool IsBulky = Ring.mostIterations() == 1;
  int64_t LeastBusy = HasInner ? 12 * Entry.threads() : IsBulky ? 22 : 18;
  if (Turn.How != Shift::Over || 16 * Turn.Busy < Shared.Time * LeastBusy)
    return false;
  Cycles Each = Turn.Busy / std::max<int64_t>(Shared.Iterations, 1);
  if ((Each > ShortIteration && !is(HEDDLE_PIPELINE_COSTLY) && !IsBulky) ||
      Each > Shared.Time / 16)
    return true;
  int64_t Margin = HasInner ? 5 : 1;
  if (Whole.Iterations != 0 && Shared.beats(Whole, 6) &&
      Turn.Duration == FirstShift)
    return true;
  bool BeatsEarlier = Whole.Time >= Sample / 2 && Shared.beats(Whole, Margin);
  runWhole(Sample);
  return BeatsEarlier || Shared.beats(Whole, Margin);
}

/// Returns false if the original loop should go on.
bool PipelineRun::share() {
  bool Forced = Entry.has(HEDDLE_REGION_FORCED), EverWon = false;
  unsigned MostLosses = Entry.has(HEDDLE_REGION_HAS_INNER) && !Forced ? 2 : 3;
  Cycles Duration = FirstShift;
  for (unsigned Losses = 0; Loop.Exit == 0;) {
    Shift Turn{Duration, 0, false};
    unsigned Width = Entry.gather();
    if (Width < 2 || !prepare(Width))
      return false;
    Pace Shared{Loop.Iterations, now()};
    runShift(Turn, Width);
    if (Turn.How == Shift::Stuck)
      return false;
    Shared = {Loop.Iterations - Shared.Iterations, now() - Shared.Time};
    if (Turn.How == Shift::Abandoned)
      runWhole(0);
    if (Loop.Exit != 0)
      break;
    if (Forced ? Turn.How == Shift::Over : hasWon(Turn, Shared)) {
      EverWon = true;
      Losses = 0;
      Duration = std::min(4 * Duration, LongestShift);
      continue;
    }
    if (Loop.Exit != 0)
      break;
    if (++Losses >= MostLosses &&
        (!EverWon || Entry.has(HEDDLE_REGION_HAS_INNER)))
      return false;
    Duration = FirstShift;
    // One loss may be chance.
    if (Losses > 1 && !Forced && !Entry.has(HEDDLE_REGION_HAS_INNER))
      runWhole(FirstShift << std::min(Losses, 8U));
  }
  return true;
}

// The stages may round otherwise than the loop does, so timing has no say in
// which of the two runs.
int PipelineRun::runFixedShape() {
  Entry.decideUnseen();
  unsigned Width = Entry.mode() == Mode::Parallel ? Entry.gather() : 1;
  Shift Turn{Forever, 0, false};
  if (!prepare(Width))
    return 0;
  runShift(Turn, Width);
  WasShared ? Entry.ranInParallel(Busy) : Entry.ranSerially(Busy);
  return Loop.Exit;
}

int PipelineRun::run() {
  if (Entry.has(HEDDLE_REGION_FIXED_SHAPE))
    return runFixedShape();
  // Stages cost too much to run them in the hope that a thread comes free.
  if (Self.Current && !board::hasIdleThread() &&
      !Entry.has(HEDDLE_REGION_FORCED))
    return 0;
  // So few iterations cannot be shared out as evenly as the loops inside.
  if (Entry.has(HEDDLE_REGION_HAS_INNER) && !Entry.has(HEDDLE_REGION_FORCED) &&
      Count >= 0 && Count < 8 * int64_t{Entry.threads()})
    return 0;
  leadIn();
  if (!share() && !(WasShared && Entry.has(HEDDLE_REGION_FORCED)))
    Entry.giveUp();
  else if (WasShared)
    Entry.ranInParallel(Busy);
  else // The site takes a few microseconds to be long enough.
    Entry.ranSerially(Busy < ShortestShared ? Busy / 16 : Busy);
  return Loop.Exit;
}

__attribute__((noinline)) static int
runPipeline(const heddle_pipeline &Pipeline, void *Context, Visit &Entry) {
  Guard Values = Entry.makeGuard(Context);
  return Entry.guardHolds(Values)
             ? PipelineRun(Pipeline, Context, Entry, Values).run()
             : 0;
}

} // namespace heddle::rt

int heddle_run_pipeline(const heddle_pipeline *Pipeline, void *Context,
                        int64_t Work) {
  using namespace heddle::rt;
  if (!acceptCall(Pipeline->region))
    return 0;
  Visit Entry(Pipeline->region, RegionKind::Pipeline, Work);
  return Entry.mode() != Mode::Decline ? runPipeline(*Pipeline, Context, Entry)
                                       : 0;
}
