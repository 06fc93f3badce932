#include "StepJob.h"

#include "Board.h"
#include "OpenMP.h"
#include "Scratch.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace heddle::rt {
namespace {

class StepJob : public Job {
public:
  StepJob(unsigned Width, Demands Needs, const heddle_graph &Graph,
          void *Context);

  Cycles run(TeamKind Kind);

private:
  enum class Progress : uint8_t { Unclaimed, Claimed, Done };
  class Runner;

  [[nodiscard]] std::atomic<Progress> &progress(uint32_t Step) const {
    return States[((Plan.steps[Step].lane & PlaneMask) * PlaneSize) + Step];
  }
  [[nodiscard]] bool isUnclaimed(uint32_t Step) const {
    return progress(Step).load() == Progress::Unclaimed;
  }
  [[nodiscard]] bool isForCaller(uint32_t Step) const {
    return (Plan.steps[Step].flags & HEDDLE_STEP_ON_CALLER) != 0;
  }
  [[nodiscard]] bool waitsHaveReached(uint32_t Step, Progress Stage) const;
  [[nodiscard]] bool hasWorkForAnother(uint32_t Mine) const;

  static void work(Job &Base, unsigned Rank);
  bool allocateStates();
  void runTasks(uint32_t Step, int &Errno);
  void runClaimed(uint32_t Step, int &Errno);
  void spawnStep(uint32_t Step);
  void runAsTasks();

  alignas(CacheLine) heddle_schedule Plan;
  void (*RunTask)(void *, uint32_t);
  void *Context;
  /// One state a step. Lanes write to different planes, so that their threads
  /// do not fight over cache lines.
  std::atomic<Progress> *States = nullptr;
  size_t PlaneSize;
  uint32_t PlaneMask;
  Scratch<8 * CacheLine> Memory;
};

} // namespace

constexpr unsigned MaxPlanes = 8;

StepJob::StepJob(unsigned Width, Demands Needs, const heddle_graph &Graph,
                 void *Context)
    : Job(work, Width, Needs), Plan(Graph.schedule), RunTask(Graph.run),
      Context(Context), PlaneSize(alignUp(Plan.step_count, CacheLine)),
      PlaneMask(std::min(std::bit_ceil(Width), MaxPlanes) - 1) {}

bool StepJob::allocateStates() {
  size_t Count = (PlaneMask + 1) * PlaneSize;
  States = Memory.allocate<std::atomic<Progress>>(Count);
  if (States)
    memset(static_cast<void *>(States), 0, Count);
  return States != nullptr;
}

bool StepJob::waitsHaveReached(uint32_t Step, Progress Stage) const {
  const uint32_t *Waits = Plan.waits + Plan.steps[Step].first_wait;
  return std::all_of(
      Waits, Waits + Plan.steps[Step].wait_count,
      [&](uint32_t Earlier) { return progress(Earlier).load() >= Stage; });
}

bool StepJob::hasWorkForAnother(uint32_t Mine) const {
  constexpr uint32_t Reach = 256;
  uint32_t End = std::min(Plan.step_count, Mine + Reach);
  for (uint32_t Step = Mine - std::min(Mine, Reach); Step < End; ++Step)
    if (Step != Mine && !isForCaller(Step) &&
        progress(Step).load() != Progress::Done &&
        waitsHaveReached(Step, Progress::Done))
      return true;
  return false;
}

void StepJob::runTasks(uint32_t Step, int &Errno) {
  const uint32_t *Task = Plan.tasks + Plan.steps[Step].first_task;
  const uint32_t *End = Task + Plan.steps[Step].task_count;
  for (; Task != End; ++Task) {
    Cycles Start = traced() ? now() : 0;
    RunTask(Context, *Task);
    if (Start) [[unlikely]]
      trace::record(*traced(), trace::Span::Task, Start, *Task);
    noteErrno(Errno, *Task);
  }
}

void StepJob::runClaimed(uint32_t Step, int &Errno) {
  if (awaitsRendezvous()) [[unlikely]]
    rendezvous(hasWorkForAnother(Step));
  const heddle_step &Entry = Plan.steps[Step];
  if (__tsan_acquire)
    for (uint32_t I = 0; I < Entry.wait_count; ++I)
      takeOver(&progress(Plan.waits[Entry.first_wait + I]));
  runTasks(Step, Errno);
  handOver(&progress(Step));
  progress(Step).store(Progress::Done);
}

/// One thread's way through the schedule.
///
/// It cannot get stuck: the earliest unclaimed step waits only for steps that
/// are running or done, every search includes it, and the owner may run any
/// step. Whoever finishes a step wakes the sleepers.
class StepJob::Runner {
public:
  Runner(StepJob &Shared, unsigned Rank)
      : Shared(Shared), Count(Shared.Plan.step_count), Rank(Rank) {}

  void run() {
    int &Errno = errno;
    for (;;) {
      if (!claimPlanned())
        board::waitUntil(&Shared, [&](Cycles Waited) { return poll(Waited); });
      if (Claimed == Count)
        return;
      Shared.runClaimed(Claimed, Errno);
      board::wakeSleepers();
    }
  }

private:
  [[nodiscard]] bool isMine(uint32_t Step) const {
    if (Shared.isForCaller(Step))
      return Rank == 0;
    return Shared.Plan.steps[Step].lane % Shared.width() == Rank;
  }

  [[nodiscard]] bool isOpenToMe(uint32_t Step) const {
    return (Rank == 0 || !Shared.isForCaller(Step)) && Shared.isUnclaimed(Step);
  }

  bool claim(uint32_t Step) {
    Progress Expected = Progress::Unclaimed;
    Claimed = Step;
    return Shared.waitsHaveReached(Step, Progress::Done) &&
           Shared.progress(Step).compare_exchange_strong(
               Expected, Progress::Claimed, std::memory_order_relaxed);
  }

  bool claimPlanned() {
    while (Planned < Count && !(isMine(Planned) && Shared.isUnclaimed(Planned)))
      ++Planned;
    return Planned < Count && claim(Planned);
  }

  bool claimAnyOf(uint32_t Candidates) {
    for (uint32_t Step = Earliest; Step < Count && Candidates != 0; ++Step) {
      if (!isOpenToMe(Step))
        continue;
      if (claim(Step))
        return true;
      --Candidates;
    }
    return false;
  }

  /// Returns true with a step claimed, or with Claimed == Count at the end.
  bool poll(Cycles Waited) {
    // A lane that is only just late keeps its steps, and so their data.
    constexpr Cycles Grace = Microsecond / 4;
    if (claimPlanned())
      return true;
    while (Earliest < Count && !isOpenToMe(Earliest))
      ++Earliest;
    if (Earliest == Count) {
      Claimed = Count;
      return true;
    }
    // The longer the wait, the further it is worth looking.
    return Waited >= Grace && claimAnyOf(std::min<Cycles>(Waited / 32, 4096));
  }

  StepJob &Shared;
  uint32_t Count;
  unsigned Rank;
  uint32_t Planned = 0;  // No earlier step of this rank is unclaimed.
  uint32_t Earliest = 0; // No earlier step at all is open to this rank.
  uint32_t Claimed = 0;
};

void StepJob::work(Job &Base, unsigned Rank) {
  Runner(static_cast<StepJob &>(Base), Rank).run();
}

void StepJob::spawnStep(uint32_t Step) {
  auto RunStep = [](void *Data, uint32_t Index) {
    announceAcquire(Data);
    auto &Me = *static_cast<StepJob *>(Data);
    // libomp has seen to the order; this look tells ThreadSanitizer.
    (void)Me.waitsHaveReached(Index, Progress::Done);
    Me.addBusy(Me.takePart([&] { Me.runClaimed(Index, errno); }));
    announceRelease(&Me.Plan);
  };
  const heddle_step &Entry = Plan.steps[Step];
  progress(Step).store(Progress::Claimed, std::memory_order_relaxed);
  openmp::spawnAfter({RunStep, this, Step}, reinterpret_cast<char *>(States),
                     Plan.waits + Entry.first_wait, Entry.wait_count,
                     /*Deferred=*/!isForCaller(Step));
}

// The caller spawns nothing while it runs a step of its own, so before each
// such step it spawns all that do not wait for one.
void StepJob::runAsTasks() {
  KeepThreadState Keep;
  Within Scope(*this);
  announceRelease(this);
  for (uint32_t First = 0; First < Plan.step_count; ++First) {
    if (!isUnclaimed(First))
      continue;
    for (uint32_t Step = First; Step < Plan.step_count; ++Step)
      if (!isForCaller(Step) && isUnclaimed(Step) &&
          waitsHaveReached(Step, Progress::Claimed))
        spawnStep(Step);
    if (isForCaller(First))
      spawnStep(First);
  }
  openmp::awaitTasks();
  announceAcquire(&Plan);
}

Cycles StepJob::run(TeamKind Kind) {
  if (width() == 1 || !allocateStates())
    takePartAlone([&] {
      int &Errno = errno;
      for (uint32_t Step = 0; Step < Plan.step_count; ++Step)
        runTasks(Step, Errno);
    });
  else if (Kind == TeamKind::Tasks)
    runAsTasks();
  else
    board::run(*this, {this, &Plan, States, Context});
  return finish();
}

Cycles runSteps(TeamKind Kind, unsigned Width, Demands Needs,
                const heddle_graph &Graph, void *Context) {
  return StepJob(Width, Needs, Graph, Context).run(Kind);
}

} // namespace heddle::rt
