// All that the first stage of an undoable pipeline may change, as it was before
// a batch.
#ifndef HEDDLE_RUNTIME_CPU_CHECKPOINT_H
#define HEDDLE_RUNTIME_CPU_CHECKPOINT_H

#include "Guard.h"

namespace heddle::rt {

class Checkpoints {
public:
  Checkpoints(const heddle_pipeline &Pipeline, void *Context, Guard &Values)
      : Pipeline(Pipeline), Context(static_cast<char *>(Context)),
        Values(Values) {}

  /// `Areas` are as any batch has them.
  size_t bytes(const heddle_area_view *Areas) {
    return transfer(Direction::Measure, Areas, nullptr);
  }
  void save(const heddle_area_view *Areas, char *To) {
    transfer(Direction::Save, Areas, To);
  }
  void restore(const heddle_area_view *Areas, char *From) {
    transfer(Direction::Restore, Areas, From);
  }

  enum class Direction : uint8_t { Measure, Save, Restore };

private:
  size_t transfer(Direction Way, const heddle_area_view *Areas, char *Saved);

  const heddle_pipeline &Pipeline;
  char *Context;
  Guard &Values;
};

} // namespace heddle::rt

#endif
