// What the subcommands of `heddle` share. To add one, define a Command and its
// options in a file of their own, and list that file in CMakeLists.txt.
#ifndef HEDDLE_TOOLS_HEDDLE_COMMAND_H
#define HEDDLE_TOOLS_HEDDLE_COMMAND_H

#include "heddle/Schedule/Readers.h"
#include "llvm/Support/CommandLine.h"

namespace heddle {

/// Registers itself when constructed.
class Command : public llvm::cl::SubCommand {
public:
  Command(llvm::StringRef Name, llvm::StringRef Summary, llvm::Error (*Run)());
  /// One that another program beside this one runs.
  Command(llvm::StringRef Name, llvm::StringRef Summary, const char *Program);

  /// The one that the command line chose, if any.
  static const Command *chosen();
  static const Command *named(llvm::StringRef Name);

  /// One of these two.
  llvm::Error (*const Run)() = nullptr;
  const char *const Program = nullptr;
};

/// Writes a file atomically, or standard output for the path "-".
llvm::Error writeOutput(llvm::StringRef Path,
                        llvm::function_ref<void(llvm::raw_ostream &)> Write);

/// The options that describe a machine.
class MachineOptions {
public:
  explicit MachineOptions(Command &Owner);

  /// The machine in \p Attributes of the file \p Path, changed as the options
  /// say, or nothing if neither gives a number of processors.
  llvm::Expected<std::optional<Machine>>
  resolve(llvm::StringRef Path, const FileAttributes &Attributes) const;
  /// The same for a plan, or else as many processors as that uses.
  llvm::Expected<Machine> resolve(llvm::StringRef Path, PlanFile &File) const;
  [[nodiscard]] bool isGiven() const {
    return !Count.empty() || !Speeds.empty() || !Memories.empty();
  }

private:
  llvm::cl::opt<std::string> Count, Speeds, Memories;
};

/// The options that describe a GPU.
class GpuOptions {
public:
  explicit GpuOptions(Command &Owner);

  /// For gpuOf.
  [[nodiscard]] FileAttributes given() const;

private:
  llvm::cl::opt<std::string> Count, Streams, LeastTime, LaunchTime, WaitTime;
};

} // namespace heddle

#endif
