// What the user can ask of the plugin. See docs/options.md.
#ifndef HEDDLE_LLVM_OPTIONS_H
#define HEDDLE_LLVM_OPTIONS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/GlobPattern.h"
#include <climits>

namespace llvm {
class Function;
} // namespace llvm

namespace heddle {

struct Options {
  /// From the -heddle-... flags. Fails on a value that makes no sense.
  static llvm::Expected<Options> fromCommandLine();

  bool selects(const llvm::Function &F) const;
  /// Whether the user singled the function out, one way or the other.
  bool names(const llvm::Function &F) const;

  bool Loops = true, Graphs = true;
  bool OpenMPTasks = false;
  bool Reassociate = false;
  bool Force = false;
  std::vector<llvm::GlobPattern> Only, Skip;
  unsigned FirstRegion = 1, LastRegion = UINT_MAX;
  std::string Scheduler, ModelFile;
  unsigned Processors = 0;
  std::string DumpFolder;
};

} // namespace heddle

#endif
