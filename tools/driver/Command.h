// Turns a command line meant for Clang into one that also runs Heddle.
#ifndef HEDDLE_TOOLS_DRIVER_COMMAND_H
#define HEDDLE_TOOLS_DRIVER_COMMAND_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace heddle::driver {

struct Command {
  std::vector<std::string> Args;
  /// The files of Heddle's installation that Args relies on.
  std::vector<std::string> Needs;
  /// A remark or warning that Heddle does less than the user may expect.
  std::string Note;
};

struct Toolchain {
  /// Where Heddle is installed.
  std::string Prefix;
  /// The compiler is Flang.
  bool Fortran = false;
  bool HasLld = false;
};

/// Adds the plugin and the runtime to \p Args, whose response
/// files are already expanded. Nothing added can cause a warning, reach the
/// assembler, or make Clang link when it would not have. For example,
///
///   a.c b.S -mllvm -heddle-force
///
/// becomes, with [ ] for --start-no-unused-arguments and its end,
///
///   [-fpass-plugin=...] a.c b.S [-Xclang -mllvm -Xclang -heddle-force]
///   [-L... -lHeddleRT -rpath ...]
Command buildCommand(llvm::ArrayRef<const char *> Args, const Toolchain &Tools);

} // namespace heddle::driver

#endif
