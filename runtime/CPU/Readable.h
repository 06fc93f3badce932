// Asks the kernel whether memory can be read, with no risk of a signal.
#ifndef HEDDLE_RUNTIME_CPU_READABLE_H
#define HEDDLE_RUNTIME_CPU_READABLE_H

#include "Support.h"

namespace heddle::rt {

/// About what it costs for each page.
constexpr Cycles ProbeCost = 400;

/// Pages are numbered in units of `Page`.
bool arePagesReadable(uintptr_t First, uintptr_t Last);

/// Remembers the answers in a table that threads and compiled code share. See
/// heddle_batch.
class ReadablePages {
public:
  explicit ReadablePages(uintptr_t *Table) : Table(Table) {}

  bool hold(uintptr_t Address, uint64_t Bytes);
  /// Up to the next zero byte.
  bool holdString(uintptr_t Address);

private:
  bool holdPage(uintptr_t Number);

  uintptr_t *Table;
};

} // namespace heddle::rt

#endif
