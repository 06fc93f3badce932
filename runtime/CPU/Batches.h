// The ring of batches that a pipeline has under way, with their memory.
#ifndef HEDDLE_RUNTIME_CPU_BATCHES_H
#define HEDDLE_RUNTIME_CPU_BATCHES_H

#include "Checkpoint.h"

namespace heddle::rt {

class Conveyor;

enum StageName : uint8_t { Ahead, Middle, Finish, StageCount };

/// What one stage of a batch would have left in the state of a single thread.
struct Traces {
  uint32_t FloatFlags = 0;
  int Errno = 0;
  /// Where errno was stored last, if it was.
  int64_t Iteration = -1;
  int32_t Position = 0;
  int64_t Step = 0;
};

struct alignas(CacheLine) Batch : heddle_batch {
  /// Readies it for the first stage.
  void rewind();
  void *keep(const void *From, size_t Bytes);
  void dropLongCopies();
  /// On the fullest tape, or in copies.
  [[nodiscard]] size_t usedBytes() const;

  Conveyor *Owner = nullptr;
  uint64_t Number = 0;
  /// The iterations that the next stage has to run.
  int64_t Begin = 0, End = 0;
  heddle_stage_result Fate = HEDDLE_STAGE_GOES_ON;
  StageName DecidedBy = Ahead, Running = Ahead;
  Cycles StageStart = 0, Time = 0;
  Traces Left[StageCount];

  char *Tapes[HEDDLE_TAPE_COUNT] = {};
  char *Checkpoint = nullptr;
  char *Copies = nullptr;
  size_t CopiedBytes = 0;
  void *LongCopies = nullptr; // A list, linked through their first words.

  alignas(CacheLine) std::atomic<bool> IsComputed = false;
};

class Batches : Pinned {
public:
  /// What a batch should hold, unless one iteration needs more.
  static constexpr size_t UsualBytes = 32 << 10;

  Batches(const heddle_pipeline &Pipeline, void *Context, Guard &Values)
      : Saved(Pipeline, Context, Values), Pipeline(Pipeline), Values(Values) {}
  ~Batches();

  /// Sizes the ring. False if it would take too much memory.
  bool plan(unsigned Threads);
  /// The copies of arrays, if they are so large that each call maps them anew.
  [[nodiscard]] size_t faultedBytes() const;
  bool allocate();
  [[nodiscard]] bool isAllocated() const { return Ring != nullptr; }

  [[nodiscard]] size_t size() const { return Count; }
  [[nodiscard]] int64_t mostIterations() const { return MostIterations; }
  Batch &operator[](uint64_t Number) const { return Ring[Number % Count]; }

  /// Copies back the areas that outlast the loop.
  void copyOut(const Batch &Last) const;
  /// The same for the variables of the iteration that has left the loop.
  void rescue(const Batch &Last, void *Context) const;

  Checkpoints Saved;

private:
  bool measure(unsigned Threads);
  size_t layOut(Batch *Into, char *Memory);

  const heddle_pipeline &Pipeline;
  Guard &Values;
  /// The areas as the program has them.
  heddle_area_view *Originals = nullptr;
  int64_t TapeBytes[HEDDLE_TAPE_COUNT] = {};
  int64_t MostIterations = 1;
  Batch *Ring = nullptr;
  size_t Count = 0;
  Scratch<8 * sizeof(heddle_area_view)> OriginalsMemory;
  Mapping Memory;
};

} // namespace heddle::rt

#endif
