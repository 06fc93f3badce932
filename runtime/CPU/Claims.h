// The memory that a pipeline's unfinished iterations have claimed, where no
// formula keeps them apart: the nodes of a list, say.
#ifndef HEDDLE_RUNTIME_CPU_CLAIMS_H
#define HEDDLE_RUNTIME_CPU_CLAIMS_H

#include "Guard.h"

namespace heddle::rt {

class Claims : Pinned {
public:
  static constexpr size_t Capacity = 1024;

  Claims(const heddle_pipeline &Pipeline, const void *Context);

  /// Takes all the claims of the iteration that the context describes, or none.
  bool take(uint64_t Batch);
  /// Drops those of this batch and the earlier ones.
  void release(uint64_t Batch);

private:
  struct Held {
    int64_t Begin, End;
    uint64_t Batch;
    uint32_t Numbers;
  };
  Held *firstEndingAfter(int64_t Address);
  void insert(Held New);

  const heddle_pipeline &Pipeline;
  Guard Values;
  Mapping Memory;
  /// Sorted, and disjoint: those that overlap are joined.
  Held *List;
  size_t Count = 0;
};

} // namespace heddle::rt

#endif
