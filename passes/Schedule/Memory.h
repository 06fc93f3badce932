// Fitting tasks into the processors' memory.
#ifndef HEDDLE_PASSES_SCHEDULE_MEMORY_H
#define HEDDLE_PASSES_SCHEDULE_MEMORY_H

#include "Problem.h"

namespace heddle {

/// A processor for each task such that all fit, or the reason why there is
/// none.
llvm::Expected<std::vector<ProcessorId>> packMemory(const Problem &Input);

/// The memory left on each processor. It holds the problem's reservations from
/// the start, and moves one when its task goes elsewhere.
class MemoryLedger {
public:
  explicit MemoryLedger(const Problem &Input) : Input(&Input) { reset(); }

  void reset();
  /// Whether \p P has room for \p T, which is not placed yet.
  bool admits(TaskId T, ProcessorId P) const {
    return !Input->MemoryBinds || Input->memory(T) <= std::max(Free[P], 0.0) ||
           (!Input->Reserved.empty() && Input->Reserved[T] == P);
  }
  void add(TaskId T, ProcessorId P) {
    if (!Input->MemoryBinds)
      return;
    Free[P] -= Input->memory(T);
    if (!Input->Reserved.empty())
      Free[Input->Reserved[T]] += Input->memory(T);
  }
  /// Undoes add.
  void remove(TaskId T, ProcessorId P) {
    if (!Input->MemoryBinds)
      return;
    Free[P] += Input->memory(T);
    if (!Input->Reserved.empty())
      Free[Input->Reserved[T]] -= Input->memory(T);
  }

private:
  const Problem *Input;
  std::vector<double> Free;
};

} // namespace heddle

#endif
