// A communicator of Heddle's own. A failure of MPI itself ends the job.
#ifndef HEDDLE_RUNTIME_MPI_RANKS_H
#define HEDDLE_RUNTIME_MPI_RANKS_H

#pragma GCC visibility push(default)
#include "heddle/model.h"
#include "heddle/train.h"
#pragma GCC visibility pop

#include "llvm/Support/Error.h"

namespace heddle::mpi {

class Ranks {
public:
  explicit Ranks(MPI_Comm Given);
  Ranks(const Ranks &) = delete;
  Ranks &operator=(const Ranks &) = delete;
  ~Ranks() { MPI_Comm_free(&Comm); }

  /// Gives every rank the error of the first that has one.
  [[nodiscard]] llvm::Error agree(llvm::Error Own) const;
  void broadcast(std::string &Text, int From) const;
  /// Whether it is the same on all.
  [[nodiscard]] bool allHave(uint64_t Value) const;
  [[noreturn]] void endJob(const llvm::Twine &Why) const;

  MPI_Comm Comm = MPI_COMM_NULL;
  int Own = 0, Count = 0;
};

/// Once this returns, a crash leaves the whole of the new file, and until then
/// the whole of the old one. Write is called even if the file cannot be opened.
llvm::Error replaceFile(const std::string &Path,
                        llvm::function_ref<void(llvm::raw_ostream &)> Write);

/// In Measure.cpp.
llvm::Error measureLinks(const Ranks &All, const std::string &Path);

} // namespace heddle::mpi

#endif
