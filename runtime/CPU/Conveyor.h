// Moves batches through the stages of a pipeline, for a while. It starts and
// ends between two iterations, with the program's state as one thread has it.
#ifndef HEDDLE_RUNTIME_CPU_CONVEYOR_H
#define HEDDLE_RUNTIME_CPU_CONVEYOR_H

#include "Batches.h"
#include "Claims.h"
#include "Job.h"
#include "Team.h"

namespace heddle::rt {

/// How far a loop has got, and what is known of its speed.
struct Progress {
  int64_t Iterations = 0;
  /// What the next batch gets.
  int64_t BatchSize = 1;
  /// The longest that an iteration is known to have taken.
  Cycles Longest = 0;
  /// Nonzero once the loop has ended.
  int Exit = 0;
};

struct Shift {
  enum Ending : uint8_t {
    Over,      ///< Its time is up, or the loop has ended.
    Abandoned, ///< The next iteration must run in one piece.
    Stuck      ///< The next iteration's claims cannot be had.
  };
  Cycles Duration, BatchTime;
  /// Whether a read may keep the program waiting for its own output.
  bool ReadsCarefully;

  Ending How = Over;
  Cycles Busy = 0;
};

class Conveyor : public Job {
public:
  Conveyor(const heddle_pipeline &Pipeline, void *Context, Batches &Ring,
           Progress &Loop, Shift &Turn, unsigned Width, Demands Needs);

  void run(TeamKind Kind);

  /// What stages ask for.
  bool catchUp(Batch &Open, int64_t Ready);
  bool claim(const Batch &Open) { return Replaying || Held.take(Open.Number); }
  bool mayGoOn(Batch &Running);
  [[nodiscard]] bool readsCarefully() const { return Turn.ReadsCarefully; }

private:
  static void work(Job &Base, unsigned Rank);
  static void runTask(void *Data, uint32_t Unused);
  void drive();
  void help();
  void step();
  void awaitHelper();

  heddle_stage_result runStage(Batch &B, StageName Which, int64_t End);
  void advance(Batch &B, StageName Which);
  void produce();
  bool computeNext();
  bool retireNext();
  void finishBatch(Batch &B);
  void cutOffAfter(const Batch &B);
  void resize(const Batch &B);
  void takeBack(Batch &B);
  void commit(const Batch &B);

  const heddle_pipeline &Pipeline;
  void *Context;
  Batches &Ring;
  Progress &Loop;
  Shift &Turn;
  const Member *Caller = &Self;
  const FloatEnv Base = FloatEnv::current();
  const Cycles Patience;
  bool AsTasks = false;

  alignas(CacheLine) std::atomic<uint64_t> Published = 0;
  std::atomic<bool> IsOver = false;
  alignas(CacheLine) std::atomic<uint64_t> Claimed = 0;
  /// The last batch that can still count.
  alignas(CacheLine) std::atomic<uint64_t> Cutoff = UINT64_MAX;
  std::atomic<bool> IsHelped = false;

  // The caller's own.
  alignas(CacheLine) uint64_t Retired = 0;
  int64_t Produced;
  Cycles Deadline;
  bool AwaitsHelper;
  bool IsClosed = false, IsStalled = false;
  bool Finishing = false, Replaying = false;
  /// The batch that has ended the shift early.
  Batch *Decisive = nullptr;
  Traces Committed;
  Claims Held;
};

} // namespace heddle::rt

#endif
