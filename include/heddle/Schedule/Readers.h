// Reads the DOT and JSON files of docs/formats.md. Every error names the file,
// and the line where there is one. The path "-" stands for standard input.
#ifndef HEDDLE_SCHEDULE_READERS_H
#define HEDDLE_SCHEDULE_READERS_H

#include "heddle/Schedule/Plan.h"
#include "heddle/Schedule/StreamPlan.h"
#include "llvm/ADT/StringMap.h"

namespace heddle {

/// What a file says about itself as a whole. Keys are in lower case, without
/// spaces or underscores.
using FileAttributes = llvm::StringMap<std::string>;

struct GraphFile {
  TaskGraph Graph;
  FileAttributes Attributes;
};

struct PlanFile {
  /// Not yet verified.
  Plan Placements;
  FileAttributes Attributes;
  /// If the plan is for a GPU.
  std::optional<StreamPlan> Streams = std::nullopt;
};

/// The content decides between DOT and JSON. Any plan in the file is ignored.
llvm::Expected<GraphFile> readGraphFile(llvm::StringRef Path);
llvm::Expected<TaskGraph> readGraph(llvm::StringRef Path);

/// Fails unless the file places exactly the tasks of \p G, and where it repeats
/// their weights, has the same ones.
llvm::Expected<PlanFile> readPlan(llvm::StringRef Path, const TaskGraph &G);

/// A machine from a count and comma-separated lists, any of which may be empty.
/// A list of one number applies to every processor.
llvm::Expected<Machine> parseMachine(llvm::StringRef Count,
                                     llvm::StringRef Speeds,
                                     llvm::StringRef Memories);

/// The machine that a file describes, if it does.
llvm::Expected<std::optional<Machine>>
machineOf(const FileAttributes &Attributes);

/// Gpu's defaults stand for what the attributes leave out.
llvm::Expected<Gpu> gpuOf(const FileAttributes &Attributes);

/// A finite number that is not negative. \p What names it in the error.
llvm::Expected<double> parseAmount(llvm::StringRef Text, llvm::StringRef What);

/// \p Paths with each folder replaced by its .dot, .gv and .json files, sorted.
llvm::Expected<std::vector<std::string>>
listGraphFiles(llvm::ArrayRef<std::string> Paths);

} // namespace heddle

#endif
