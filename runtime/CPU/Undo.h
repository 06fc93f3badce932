// A copy of all that a loop may write, so that a failure can be taken back and
// left to the original code.
#ifndef HEDDLE_RUNTIME_CPU_UNDO_H
#define HEDDLE_RUNTIME_CPU_UNDO_H

#include "FloatEnv.h"
#include "Guard.h"

#include <span>

namespace heddle::rt {

class Undo : Pinned {
public:
  Undo(std::span<const heddle_span> Spans, Guard &Values)
      : Spans(Spans), Values(Values) {}

  /// Fails if a span is not readable, or the copy would be larger.
  bool save(int64_t MostBytes);
  /// Also restores errno and the floating-point flags.
  void restore();

private:
  std::span<const heddle_span> Spans;
  Guard &Values;
  char *Copy = nullptr;
  int Errno = errno;
  FloatEnv Env = FloatEnv::current();
  Mapping Memory;
};

} // namespace heddle::rt

#endif
