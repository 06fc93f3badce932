// What the functions of libc, libm, libstdc++ and Flang's runtime do.
#ifndef HEDDLE_LLVM_ANALYSIS_LIBRARY_H
#define HEDDLE_LLVM_ANALYSIS_LIBRARY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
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
  /// A set of FailureWay.
  unsigned Throws = 0;
  /// Returns new memory.
  bool Allocates = false;
  /// Does nothing but give back the memory at its first argument.
  bool Frees = false;
  /// Works on the exception that this thread is handling.
  bool Handles = false;

  /// A std::string whose characters are read, or changed and perhaps moved to
  /// another buffer.
  struct String {
    unsigned Argument;
    bool Changes;
  };
  llvm::SmallVector<String, 2> Strings = {};
  /// The touched arguments are nodes, with pointers to more at the offsets
  /// [First, End). It may visit, return and perhaps relink any of those.
  struct NodeLinks {
    unsigned First, End;
    bool Changes;
  };
  std::optional<NodeLinks> Links = {};
};

/// The model of a function that returns or throws, keeps no pointer to itself,
/// and may run on any thread. Anything with hidden or per-thread state has
/// none.
std::optional<LibraryModel> libraryModel(const llvm::CallBase &Call);
/// The part of that for C++.
std::optional<LibraryModel> cxxLibraryModel(const llvm::CallBase &Call);
/// The part for Flang's runtime.
std::optional<LibraryModel> fortranLibraryModel(const llvm::CallBase &Call);
/// Of the functions that stand in for its calls on whole vectors.
inline constexpr const char *VectorWrapperPrefix = "heddle.vector.";
/// "mod::solve" for _QMmodPsolve. Empty if the symbol is not one of Flang's.
std::string fortranName(llvm::StringRef Symbol);

/// Whether a call to an unmodelled library function is at least sure to return,
/// and blind to OpenMP: a clock, say, or file output.
bool isHarmlessToTeam(const llvm::CallBase &Call);

} // namespace heddle

#endif
