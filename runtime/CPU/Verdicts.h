// Remembers which lists of intervals were found apart. A table of rows seldom
// changes between calls, and comparing it costs far less than sorting it.
#ifndef HEDDLE_RUNTIME_CPU_VERDICTS_H
#define HEDDLE_RUNTIME_CPU_VERDICTS_H

#include "Intervals.h"

namespace heddle::rt {

/// The last list seen under one key. While this lives, nobody else has it.
class Verdict : Pinned {
public:
  enum Kind : uint8_t { New, Undecided, Apart, Meet };

  /// The list will have so many intervals.
  Verdict(uintptr_t Key, size_t Count);
  ~Verdict();

  /// Takes the list, in the same order each time.
  void add(IntervalBatch Batch);
  /// What was noted of it before.
  [[nodiscard]] Kind known() const;
  void note(Kind Found);

private:
  struct Entry;
  Entry *Held = nullptr;
  size_t Position = 0;
  bool Same = false;
};

} // namespace heddle::rt

#endif
