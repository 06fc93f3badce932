// One entry to a flow: its threads, and how they find each other's tasks.
#ifndef HEDDLE_RUNTIME_CPU_FLOWRUN_H
#define HEDDLE_RUNTIME_CPU_FLOWRUN_H

#include "FlowPace.h"
#include "FlowState.h"
#include "Visit.h"

#include <optional>

namespace heddle::rt {

class Frame;

/// Past this many nested frames, recursive calls go to the serial clone.
constexpr unsigned MaxFrameDepth = 64;
constexpr uint32_t MaxWindow = 1024;

/// One thread's part in a flow. The frames on its stack grow in depth, because
/// a waiting thread takes only tasks that are at least as deep as its own.
class Worker : Pinned {
public:
  explicit Worker(Pace Start) : Pacing(Start) {}

  /// Guards the scheduling of all its frames.
  void lock();
  void unlock();

  /// A bit for each depth whose frame has a task that is ready and unclaimed.
  alignas(CacheLine) std::atomic<uint64_t> Offering{0};
  std::atomic<bool> Locked{false};
  Frame *Frames[MaxFrameDepth];

  // For its own thread alone.
  alignas(CacheLine) Pace Pacing;
  Cycles PaidUntil = 0; ///< In the thread's working time.
  Cycles Overhead = 0;
  Cycles Busy = 0;        ///< In OpenMP tasks.
  uint32_t Lonely = 0;    ///< Tasks in a row that had to follow the last.
  unsigned OpenTasks = 0; ///< The OpenMP tasks on its stack.
  unsigned FrameCount = 0;
  char *Arena = nullptr;
  Relaxed<const Member *> Thread;
  Mapping Memory;
};

/// Where things lie in a frame's memory.
struct FrameLayout {
  uint32_t Window; ///< The most items pending. A power of two.
  uint32_t Words;  ///< Of a set of them.
  uint32_t SpansEach;
  size_t Successors, Spans, Record, State, SlotBytes; // Within a slot.
  size_t Hulls, Ready, Log, Tokens, Slots, Bytes;
};

class FlowRun : Pinned {
public:
  FlowRun(const heddle_flow &Flow, Visit &Entry)
      : Flow(Flow), Entry(Entry), State(Flow) {}
  ~FlowRun();

  /// False if it cannot run, and the program has seen nothing.
  bool prepare(Guard &Values);
  /// False if the driver left early.
  bool run(void *Context);

  [[nodiscard]] bool isRecursive() const {
    return (Flow.flags & HEDDLE_FLOW_RECURSIVE) != 0;
  }
  [[nodiscard]] bool mayFail() const {
    return (Flow.region.flags & HEDDLE_REGION_MAY_FAIL) != 0;
  }
  /// What the flow has thrown, once it has run.
  [[nodiscard]] void *exception() const { return Exception; }
  /// In a flow that may fail.
  [[nodiscard]] Worker &thisWorker() const;
  [[nodiscard]] bool usesOpenMPTasks() const { return UsesTasks; }
  [[nodiscard]] const FrameLayout &layout() const { return Layout; }
  [[nodiscard]] const FlowState &state() const { return State; }
  /// A driver with this many tasks ready should run one itself.
  [[nodiscard]] uint32_t lookahead() const { return Lookahead; }

  /// Memory for one more frame on the thread's stack, or null.
  char *frameMemory(Worker &Me) const;
  /// Whether a recursive call from this depth gets a frame.
  [[nodiscard]] bool shouldExpand(const Worker &Me, unsigned Depth) const;

  /// Notes whether a new task is free to run beside the one before it.
  void noteTask(Worker &Me, bool Overlaps);
  /// Accounts for a deferred item. May ask the driver to defer less.
  void charge(Worker &Me, Cycles Cost, Frame &Items);
  void noteRetired(Worker &Me, Cycles Took);
  /// Call around each task.
  void beforeTask(bool MoreIsReady);
  void afterTask(Worker &Me);

  /// Runs tasks of at least this depth from other threads, or else waits, until
  /// `Done` holds or the thread's own frame has a task ready.
  void helpUntil(Worker &Me, unsigned Depth, FunctionRef<bool()> Done,
                 const Frame *Above);
  void announce() const;

  /// Runs the body of an OpenMP task on whichever thread got it.
  void runOpenMPTask(FunctionRef<void(Worker &)> Body);

private:
  struct Helpers : Job {
    Helpers(FlowRun &Run, unsigned Width, Demands Needs)
        : Job(serve, Width, Needs), Run(Run) {}
    static void serve(Job &Base, unsigned Rank);
    FlowRun &Run;
  };

  void layOut();
  void considerSharing();
  void share();
  void finish(Cycles Busy, bool Left);
  void payWages(Worker &Me) const;
  [[nodiscard]] bool isOffered(unsigned Depth) const;
  bool steal(Worker &Me, unsigned Depth, const Frame *Above);

  const heddle_flow &Flow;
  Visit &Entry;
  FlowState State;
  FrameLayout Layout{};
  Worker *Workers = nullptr;
  unsigned Width = 0;
  uint32_t Lookahead = 0;
  bool UsesTasks = false;
  bool MayShare = true;
  unsigned OwnerThread = 0;
  unsigned Post = 0;
  Cycles Start = 0;
  GainWatch Gains;
  Job *Outer = Self.Current;
  std::optional<Helpers> Team;
  char *RootState = nullptr;
  void *Exception = nullptr;
  Scratch<4 * sizeof(Worker)> WorkerMemory;
  Scratch<8 * CacheLine> StateMemory;

  alignas(CacheLine) Relaxed<bool> Overlapped;
  std::atomic<bool> Finished{false};
};

} // namespace heddle::rt

#endif
