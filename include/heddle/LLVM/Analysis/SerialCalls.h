// The library calls that make up the serial part of a loop: input, output and
// random numbers, and the parsing and formatting that go with them.
#ifndef HEDDLE_LLVM_ANALYSIS_SERIALCALLS_H
#define HEDDLE_LLVM_ANALYSIS_SERIALCALLS_H

#include "heddle/LLVM/Analysis/Library.h"
#include "heddle/runtime.h"

namespace heddle {

/// State outside the program's memory. Calls on one channel keep their order.
enum Channel : unsigned {
  InputChannel = 1,
  OutputChannel = 2,
  RandChannel = 4,
  Rand48Channel = 8,
  TokenChannel = 16
};

/// Such a call keeps no pointer but as stated here, and may set errno unless it
/// draws a random number.
struct SerialCall {
  unsigned Channels = 0;
  llvm::SmallVector<LibraryModel::Touch, 2> Touches = {};
  unsigned Cycles = 100;

  /// The argument that names the stream, unless that is stdin or stdout.
  std::optional<unsigned> Stream = {};
  heddle_stream_kind Kind = HEDDLE_STREAM_FILE;
  /// The lookahead's amount is Amount times the arguments in Factors.
  heddle_lookahead Looks = HEDDLE_LOOKS_ANYWHERE;
  unsigned Amount = 1;
  llvm::SmallVector<unsigned, 2> Factors = {};

  /// An argument that starts with a pointer to characters, which the call
  /// overwrites or allocates anew: a std::string, or getline's `char **`.
  std::optional<unsigned> Text = {};
  /// The argument that the result points into.
  std::optional<unsigned> Returns = {};
  /// The argument through which a pointer into the first one is stored.
  std::optional<unsigned> End = {};
};

std::optional<SerialCall> serialCall(const llvm::CallBase &Call);

} // namespace heddle

#endif
