// The caller runs the first and the last stage, and the middle one when it has
// nothing else to do. Helpers run only the middle one, oldest batch first.
//
// A batch passes from the caller to a helper through `Published`, and back
// through its `IsComputed`. Both are written with sequential consistency and
// followed by wakeSleepers, as the board asks.
#include "Conveyor.h"

#include "Board.h"
#include "OpenMP.h"

#include <sched.h>
#include <tuple>

namespace heddle::rt {

Conveyor::Conveyor(const heddle_pipeline &Pipeline, void *Context,
                   Batches &Ring, Progress &Loop, Shift &Turn, unsigned Width,
                   Demands Needs)
    : Job(work, Width, {.Stack = Needs.Stack}), Pipeline(Pipeline),
      Context(Context), Ring(Ring), Loop(Loop), Turn(Turn),
      Patience((20 * Millisecond) + (16 * Loop.Longest)),
      Produced(Loop.Iterations), Deadline(now() + Turn.Duration),
      AwaitsHelper(Needs.Rendezvous && Width > 1), Held(Pipeline, Context) {}

/// Stages nest when the first one has to let the others catch up.
heddle_stage_result Conveyor::runStage(Batch &B, StageName Which, int64_t End) {
  heddle_stage *Code = Which == Ahead    ? Pipeline.ahead
                       : Which == Middle ? Pipeline.middle
                                         : Pipeline.finish;
  B.reached = End;
  if (!Code || B.Begin >= End)
    return HEDDLE_STAGE_GOES_ON;
  KeepThreadState Keep;
  Base.install();
  errno = HEDDLE_UNTOUCHED_ERRNO;
  StageName Outer = std::exchange(B.Running, Which);
  Cycles Start = B.StageStart = now();
  Code(Context, &B, B.Begin, End);
  B.Time += now() - Start;
  if (errno != HEDDLE_UNTOUCHED_ERRNO)
    heddle_pipeline_errno(&B, B.reached, INT32_MAX, 0);
  B.Left[Which].FloatFlags |= FloatEnv::current().Flags & ~Base.Flags;
  B.Running = Outer;
  return heddle_stage_result(B.result);
}

/// Runs a stage, and cuts the batch short where the stage stops.
void Conveyor::advance(Batch &B, StageName Which) {
  heddle_stage_result Result = runStage(B, Which, B.End);
  // The batch that the first stage was filling may have ended under it.
  if (Which == Ahead && Decisive)
    return;
  if (Which == Ahead || Result != HEDDLE_STAGE_GOES_ON)
    B.End = B.reached + (Result == HEDDLE_STAGE_LEFT);
  if (Result != HEDDLE_STAGE_GOES_ON) {
    B.Fate = Result;
    B.DecidedBy = Which;
    cutOffAfter(B);
  }
}

void Conveyor::cutOffAfter(const Batch &B) {
  uint64_t Seen = Cutoff.load(std::memory_order_relaxed);
  while (B.Number < Seen && !Cutoff.compare_exchange_weak(
                                Seen, B.Number, std::memory_order_relaxed))
    ;
}

void Conveyor::produce() {
  uint64_t Number = Published.load(std::memory_order_relaxed);
  Batch &B = Ring[Number];
  B.rewind();
  B.Owner = this;
  B.Number = Number;
  B.first = Produced;
  B.last = -1;
  B.exit = 0;
  B.Begin = B.Time = 0;
  B.End = std::min(Loop.BatchSize, Ring.mostIterations());
  B.Fate = HEDDLE_STAGE_GOES_ON;
  B.Left[Middle] = B.Left[Finish] = {};
  B.IsComputed.store(false, std::memory_order_relaxed);
  Ring.Saved.save(B.areas, B.Checkpoint);
  advance(B, Ahead);
  if (Decisive)
    return;
  if (B.End == 0 && B.Fate == HEDDLE_STAGE_GOES_ON) {
    IsStalled = true;
    return;
  }
  Produced += B.End;
  handOver(&B);
  Published.store(Number + 1);
  if (AsTasks) {
    announceRelease(this);
    openmp::spawn({runTask, this, 0});
  } else {
    board::wakeSleepers();
  }
}

bool Conveyor::computeNext() {
  uint64_t Number = Claimed.load();
  do {
    if (Number >= Published.load())
      return false;
  } while (!Claimed.compare_exchange_weak(Number, Number + 1));
  if (&Self != Caller && !IsHelped.load(std::memory_order_relaxed))
    IsHelped.store(true, std::memory_order_relaxed);
  Batch &B = Ring[Number];
  takeOver(&B);
  if (Number <= Cutoff.load(std::memory_order_relaxed))
    advance(B, Middle);
  handOver(&B);
  B.IsComputed.store(true);
  board::wakeSleepers();
  return true;
}

void Conveyor::finishBatch(Batch &B) {
  Finishing = true;
  advance(B, Finish);
  Finishing = false;
  if (B.Fate != HEDDLE_STAGE_GOES_ON)
    Decisive = &B;
}

void Conveyor::resize(const Batch &B) {
  int64_t ByTime = scale(B.End, Turn.BatchTime, std::max<Cycles>(B.Time, 1));
  int64_t ByBytes = B.End * Batches::UsualBytes / (B.usedBytes() + 1);
  Loop.BatchSize = std::clamp<int64_t>(std::min(ByTime, ByBytes), 1,
                                       std::max(8 * B.End, Loop.BatchSize));
  Loop.Longest = std::max(Loop.Longest, B.Time / B.End);
}

bool Conveyor::retireNext() {
  Batch &B = Ring[Retired];
  if (Decisive || Finishing ||
      Retired == Published.load(std::memory_order_relaxed) ||
      !B.IsComputed.load())
    return false;
  takeOver(&B);
  finishBatch(B);
  Loop.Iterations = B.first + B.End;
  if (Decisive)
    return true;
  commit(B);
  resize(B);
  Held.release(Retired++);
  IsStalled = false;
  return true;
}

/// For tests. The batch that is left waiting gives a helper something to take.
void Conveyor::awaitHelper() {
  constexpr Cycles Limit = 2000 * Millisecond;
  Cycles Start = now();
  while (!IsHelped.load(std::memory_order_relaxed) && now() - Start < Limit)
    sched_yield();
  Self.Idled += now() - Start;
  AwaitsHelper = false;
}

/// Brings the oldest batch nearer to its end.
void Conveyor::step() {
  if (AwaitsHelper)
    awaitHelper();
  if (!retireNext() && !computeNext())
    board::waitUntil(this,
                     [&](Cycles) { return Ring[Retired].IsComputed.load(); });
}

void Conveyor::drive() {
  while (!Decisive) {
    uint64_t Unfinished = Published.load(std::memory_order_relaxed) - Retired;
    IsClosed |= Cutoff.load(std::memory_order_relaxed) != UINT64_MAX ||
                (Retired != 0 && now() > Deadline);
    if (!IsClosed && !IsStalled && Unfinished < Ring.size()) {
      // Finishing first keeps the batches' sizes up to date.
      if (!retireNext())
        produce();
    } else if (Unfinished != 0) {
      step();
    } else {
      break;
    }
  }
  IsOver.store(true);
  board::wakeSleepers();
}

void Conveyor::help() {
  while (!IsOver.load())
    if (!computeNext())
      board::waitUntil(this, [&](Cycles) {
        return Claimed.load() < Published.load() || IsOver.load();
      });
}

void Conveyor::work(Job &Base, unsigned Rank) {
  auto &Me = static_cast<Conveyor &>(Base);
  Rank == 0 ? Me.drive() : Me.help();
}

void Conveyor::runTask(void *Data, uint32_t /*Unused*/) {
  announceAcquire(Data);
  auto &Me = *static_cast<Conveyor *>(Data);
  Me.addBusy(Me.takePart([&] { Me.computeNext(); }));
  announceRelease(&Me.IsOver);
}

bool Conveyor::catchUp(Batch &Open, int64_t Ready) {
  int64_t Wanted = std::exchange(Open.End, Ready);
  if (Open.Number <= Cutoff.load(std::memory_order_relaxed))
    advance(Open, Middle);
  while (!Decisive && Retired != Open.Number)
    step();
  if (!Decisive)
    finishBatch(Open);
  if (Decisive)
    return false;
  Open.Begin = std::max(Open.Begin, Ready);
  Open.End = Wanted;
  return true;
}

// Only the caller can find that the last stage leaves the loop, so it must look
// even while it is in an iteration that never ends. If the exit is in the same
// batch, nothing but the clock can tell.
bool Conveyor::mayGoOn(Batch &Running) {
  if (Replaying)
    return true;
  while (&Self == Caller && retireNext())
    ;
  return Running.Number <= Cutoff.load(std::memory_order_relaxed) &&
         now() - Running.StageStart < Patience;
}

/// Goes back to the start of the batch, and forward to where it has ended.
void Conveyor::takeBack(Batch &B) {
  Replaying = true;
  Ring.Saved.restore(B.areas, B.Checkpoint);
  B.rewind();
  runStage(B, Ahead, B.End);
  Traces &Computed = B.Left[Middle];
  // An iteration that was abandoned may yet end at an exit of the last stage.
  bool WentTooFar =
      B.DecidedBy == Finish || (B.Fate == HEDDLE_STAGE_ABANDONED &&
                                (Pipeline.flags & HEDDLE_PIPELINE_LEAVES_LATE));
  if (WentTooFar && (Computed.FloatFlags != 0 || Computed.Iteration >= 0)) {
    Computed = {};
    runStage(B, Middle, B.End);
  }
}

void Conveyor::commit(const Batch &B) {
  for (const Traces &Each : B.Left) {
    Committed.FloatFlags |= Each.FloatFlags;
    int64_t Iteration = B.first + Each.Iteration;
    if (Each.Iteration >= 0 &&
        std::tie(Iteration, Each.Position, Each.Step) >=
            std::tie(Committed.Iteration, Committed.Position, Committed.Step))
      Committed = {Committed.FloatFlags, Each.Errno, Iteration, Each.Position,
                   Each.Step};
  }
}

void Conveyor::run(TeamKind Kind) {
  AsTasks = Kind == TeamKind::Tasks && width() > 1;
  if (width() == 1) {
    takePartAlone([&] { drive(); });
  } else if (AsTasks) {
    KeepThreadState Keep;
    Within Scope(*this);
    addBusy(takePart(0));
    openmp::awaitTasks();
    announceAcquire(&IsOver);
  } else {
    KeepErrno Keep;
    board::run(*this, {this, &Published, &Claimed, &Pipeline, Context, &Ring});
  }
  Turn.Busy = finish();

  // Taking a batch back writes over its copies.
  if (Decisive || Retired != 0)
    Ring.copyOut(Decisive ? *Decisive : Ring[Retired - 1]);
  if (Decisive) {
    bool Left = Decisive->Fate == HEDDLE_STAGE_LEFT;
    Loop.Exit = Left ? static_cast<int>(Decisive->exit) : 0;
    if (Left)
      Ring.rescue(*Decisive, Context);
    Turn.How = Left ? Shift::Over : Shift::Abandoned;
    if ((Pipeline.flags & HEDDLE_PIPELINE_UNDOABLE) &&
        !(Left && Decisive->DecidedBy == Ahead))
      takeBack(*Decisive);
    commit(*Decisive);
  } else if (IsStalled) {
    Turn.How = Shift::Stuck;
  }
  if (Committed.Iteration >= 0)
    errno = Committed.Errno;
  FloatEnv{Base.Modes, Base.Flags | Committed.FloatFlags}.install();
}

} // namespace heddle::rt
