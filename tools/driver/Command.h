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
  /// Why the plugin was left out, if it was and the user asked for remarks.
  std::string Remark;
};

/// Adds the plugin and the runtime in \p LibDir to \p Args, whose response
/// files are already expanded. Nothing added can cause a warning, reach the
/// assembler, or make Clang link when it would not have. For example,
///
///   a.c b.S -mllvm -heddle-force
///
/// becomes, with [ ] for --start-no-unused-arguments and its end,
///
///   [-fpass-plugin=...] a.c b.S [-Xclang -mllvm -Xclang -heddle-force]
///   [-L... -lHeddleRT -rpath ...]
Command buildCommand(llvm::ArrayRef<const char *> Args, llvm::StringRef LibDir);

} // namespace heddle::driver

#endif
