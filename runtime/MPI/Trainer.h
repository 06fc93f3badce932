#ifndef HEDDLE_RUNTIME_MPI_TRAINER_H
#define HEDDLE_RUNTIME_MPI_TRAINER_H

#include "Exchange.h"
#include "llvm/ADT/ArrayRef.h"
#include <atomic>
#include <optional>

namespace heddle::mpi {

class Trainer {
public:
  Trainer(MPI_Comm Given, const heddle_model &Model)
      : All(Given), Model(Model) {}
  llvm::Error start(void *const *Given, const heddle_trainer_options &Options);

  void step(int64_t Batch, const heddle_update &How);
  void average();
  void mean(float *const *Means);

  // In Checkpoint.cpp.
  llvm::Error save(const std::string &Path, llvm::StringRef State);
  /// Returns whether there is such a file.
  llvm::Expected<bool> restore(const std::string &Path,
                               llvm::MutableArrayRef<char> State);

  heddle_trainer_counts Counts{};

private:
  struct Parameter {
    uint32_t Argument, Gradient;
    llvm::MutableArrayRef<float> Values;
    /// Its place among all of them, and its bucket.
    size_t First = 0, Bucket = 0;
  };

  llvm::Error findParameters();
  std::vector<Bucket> fillBuckets(size_t LeastBytes);
  void afterTask(uint32_t Task);
  void combine();

  Ranks All;
  const heddle_model &Model;
  std::vector<void *> Tensors;
  /// The last argument first, as a backward pass meets them.
  std::vector<Parameter> Parameters;
  std::vector<float> Velocities;
  std::optional<Exchange> Links;

  /// For each tensor: the bucket that it is a gradient of, or -1.
  std::vector<int> BucketOf;
  /// For each bucket: the tasks that write its gradients, and those still to
  /// end.
  std::vector<uint32_t> Writers;
  std::vector<std::atomic<uint32_t>> Missing;
  uint32_t TaskCount = 0;
  std::atomic<uint32_t> TasksLeft, Early;
  heddle_update Update{};
};

} // namespace heddle::mpi

#endif
