// The tasks' copies of a backtracking search's state. See heddle_state.
#ifndef HEDDLE_RUNTIME_CPU_FLOWSTATE_H
#define HEDDLE_RUNTIME_CPU_FLOWSTATE_H

#include "Guard.h"

namespace heddle::rt {

/// A copy is the values of all states, and then a mark for each of their bytes.
/// A mark says that the byte was stored after the copy last forked.
class FlowState : Pinned {
public:
  explicit FlowState(const heddle_flow &Flow) : Flow(Flow) {}

  /// Fails if a state is undefined, unreadable or too large to copy often.
  bool locate(Guard &Values);

  /// Of a copy, which must be aligned to a cache line. 0 without state.
  [[nodiscard]] size_t bytes() const { return 2 * ValueBytes; }

  void load(char *Copy) const;
  /// Writes to the program's memory the bytes that differ from Before.
  void store(const char *Copy, const char *Before) const;

  /// Makes compiled code on this thread use the copy.
  void install(const char *Copy) const;

  /// The child takes over the parent's marks, since it retires after them.
  void fork(char *Parent, char *Child) const;
  /// Starts the log in which a frame gathers what its tasks have done.
  void clear(char *Log) const;
  void retire(const char *Child, char *Log) const;
  /// Adds the log to the frame's own copy, whose marks are all later.
  void settle(const char *Log, char *Parent) const;

private:
  static constexpr unsigned MaxAccumulators = 16;

  /// Bytes of a copy.
  struct Part {
    size_t Offset, Bytes;
  };

  void resetAccumulators(char *Copy) const;
  void foldAccumulators(const char *From, char *Into) const;

  const heddle_flow &Flow;
  size_t ValueBytes = 0;
  char *Originals[HEDDLE_MAX_STATE];
  Part States[HEDDLE_MAX_STATE];
  Part Accumulators[MaxAccumulators];
};

/// Keeps the state of an outer flow, whose task has entered another.
class KeepShifts : Pinned {
public:
  KeepShifts() { std::ranges::copy(heddle_shifts, Saved); }
  ~KeepShifts() { std::ranges::copy(Saved, heddle_shifts); }

private:
  int64_t Saved[HEDDLE_MAX_STATE + 1];
};

} // namespace heddle::rt

#endif
