// The items that one run of a driver has deferred, and the order among them.
#ifndef HEDDLE_RUNTIME_CPU_FLOWFRAME_H
#define HEDDLE_RUNTIME_CPU_FLOWFRAME_H

#include "FlowRun.h"
#include "FlowSpans.h"

namespace heddle::rt {

/// A pending item. FrameLayout says what follows it in memory.
struct Slot {
  const heddle_item *Item;
  uint64_t Serial; ///< Its number in the frame.
  void *Exception;
  Cycles Took;
  uint32_t Waits; ///< For tasks that are not done.
  /// What the driver left in errno before it, and what its task did.
  int ErrnoBefore, ErrnoAfter;
  std::atomic<bool> Done;
};

/// What a thread is running in a flow that may fail: a frame's task, or its
/// driver.
struct Position {
  static constexpr uint32_t Driver = UINT32_MAX;
  Frame *In;
  uint32_t Index;
};
extern constinit HEDDLE_TLS Position FlowPosition;

/// The pending items lie in a ring. Only the driver's thread adds and retires
/// them; what is ready, and who waits for whom, changes under its lock.
class Frame : public heddle_frame, Pinned {
public:
  /// The run must have memory for it. `Own` is the driver's copy of the state.
  Frame(FlowRun &Run, Worker &Owner, unsigned Depth, char *Own);
  ~Frame();

  void defer(const heddle_item &Item, void *Record);
  void touch(const heddle_item &Item, const void *Record);
  void drain();
  /// Call before the driver goes on: its thread may have run other tasks.
  void resume();

  /// See heddle_flow_fail and heddle_await_turn.
  void fail(uint32_t Index, void *Thrown);
  static void awaitTurn();
  [[nodiscard]] void *exception() const { return Exception; }

  /// Runs the victim's first ready task of at least this depth, if any is left.
  /// If Above is given, the task must be one of its descendants.
  static bool runOffered(Worker &Victim, unsigned Depth, Worker &Me,
                         const Frame *Above = nullptr);

private:
  using Set = uint64_t[MaxWindow / 64];

  template <typename T> T *part(uint32_t Index, size_t Offset) const {
    return reinterpret_cast<T *>(Memory + Layout.Slots +
                                 (Index * Layout.SlotBytes) + Offset);
  }
  [[nodiscard]] Slot &slot(uint32_t Index) const {
    return *part<Slot>(Index, 0);
  }
  [[nodiscard]] Bounds *hulls(uint32_t Index) const {
    return reinterpret_cast<Bounds *>(Memory + Layout.Hulls) +
           (size_t{Index} * Layout.SpansEach);
  }
  [[nodiscard]] uint64_t *readySet() const {
    return reinterpret_cast<uint64_t *>(Memory + Layout.Ready);
  }
  /// The tasks that are not done, in a flow that may fail.
  [[nodiscard]] uint64_t *openSet() const { return readySet() + Layout.Words; }
  /// The slot of the item that is this many after the oldest.
  [[nodiscard]] uint32_t at(uint32_t Age) const {
    return (Oldest + Age) & (Layout.Window - 1);
  }

  uint32_t place(const heddle_item &Item, const void *Record, bool Deferred,
                 Set &After);
  bool awaitConflicts(uint32_t Index, uint32_t Count, bool Deferred,
                      Set &After);
  void schedule(uint32_t Index, const Set &After);
  void spawn(uint32_t Index, const Set &After);
  void makeReady(uint32_t Index);
  uint32_t claim();
  void runClaimed(uint32_t Index, Worker &Me);
  [[nodiscard]] bool isBelow(const Frame &Above) const;
  void finishThoseBefore(uint32_t Index, Worker &Me);
  void execute(uint32_t Index, Worker &Me);
  void complete(uint32_t Index);
  void awaitDone(uint32_t Index);
  void retireOldest();
  void retireThoseDone();

  FlowRun &Run;
  const FrameLayout &Layout;
  Worker &Owner;
  char *Memory;
  char *Own;
  unsigned Depth;
  uint32_t Oldest = 0;
  uint32_t LastTask = MaxWindow; ///< Its slot, while it is pending.
  uint32_t ClaimFrom = 0;        ///< No ready task is older.
  Relaxed<uint32_t> ReadyCount;
  int RetiredErrno = 0;
  uint64_t Serials = 0;

  // For a flow that may fail.
  Position Parent = FlowPosition;
  std::atomic<uint64_t> FirstFailed{UINT64_MAX};
  void *Exception = nullptr;
};

} // namespace heddle::rt

#endif
