// What the functions of libc and libm do.
#ifndef HEDDLE_LLVM_ANALYSIS_LIBRARY_H
#define HEDDLE_LLVM_ANALYSIS_LIBRARY_H

#include "llvm/ADT/SmallVector.h"
#include <optional>

namespace llvm {
class CallBase;
} // namespace llvm

namespace heddle {

struct LibraryModel {
  /// Memory from a pointer argument on: Bytes times the arguments in Counts, or
  /// an unknown length if Bytes is 0.
  struct Touch {
    unsigned Argument;
    bool Reads, Writes;
    unsigned Bytes = 0;
    llvm::SmallVector<unsigned, 2> Counts = {};
    /// It writes every one of those bytes.
    bool Fills = false;
  };
  llvm::SmallVector<Touch, 2> Touches = {};
  unsigned Cycles = 20;
  bool SetsErrno = false;
  /// Writes to stdout or stderr.
  bool Prints = false;
  /// Calls this argument with pointers into its first one.
  std::optional<unsigned> Comparator = {};
};

/// The model of a function that returns, keeps no pointer, and may run on any
/// thread. Anything with hidden or per-thread state has none.
std::optional<LibraryModel> libraryModel(const llvm::CallBase &Call);

/// Whether a call to an unmodelled library function is at least sure to return,
/// and blind to OpenMP: a clock, say, or file output.
bool isHarmlessToTeam(const llvm::CallBase &Call);

} // namespace heddle

#endif
