// What the user can ask of the plugin. See docs/options.md.
#ifndef HEDDLE_LLVM_OPTIONS_H
#define HEDDLE_LLVM_OPTIONS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/GlobPattern.h"
#include <climits>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace heddle {

class Profile;

enum class TileChoice : unsigned { Auto, Never, Always };

struct Options {
  /// From the -heddle-... flags. Fails on a value that makes no sense.
  static llvm::Expected<Options> fromCommandLine();

  /// Whether a compile step with LTO leaves the work to the linker.
  static bool defersToLink();
  /// Notes in the module, for the linker, the flags that were given.
  void record(llvm::Module &M) const;
  /// The source files that have left such notes.
  static std::vector<llvm::StringRef> recordedFiles(const llvm::Module &M);
  /// With the flags that the linker was not given as the module notes them.
  /// Complete says that all of its code comes from files with notes.
  Options withRecorded(const llvm::Module &M, bool Complete) const;

  llvm::Error loadProfile();

  bool selects(const llvm::Function &F) const;
  /// Whether the user singled the function out, one way or the other.
  bool names(const llvm::Function &F) const;

  bool Loops = true, Graphs = true, Nests = true;
  TileChoice Tiles = TileChoice::Auto;
  unsigned CacheKiB = 0;
  bool OpenMPTasks = false;
  bool Reassociate = false;
  bool Force = false;
  unsigned GrowthPercent = 0;
  std::vector<llvm::GlobPattern> Only, Skip;
  unsigned FirstRegion = 1, LastRegion = UINT_MAX;
  std::string Scheduler, ModelFile;
  unsigned Processors = 0;
  std::string DumpFolder;
  bool Measure = false;
  std::string ProfileFile;
  /// What that file says, once loadProfile has read it.
  std::shared_ptr<const Profile> Measured;
};

} // namespace heddle

#endif
