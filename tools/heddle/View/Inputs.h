// What `heddle view` is given: reports, graphs with their plans, and a trace.
#ifndef HEDDLE_TOOLS_HEDDLE_VIEW_INPUTS_H
#define HEDDLE_TOOLS_HEDDLE_VIEW_INPUTS_H

#include "../Command.h"
#include "heddle/Profile/Profile.h"
#include "heddle/Profile/Report.h"

namespace heddle::view {

/// An event of a trace. Times are in nanoseconds.
struct Span {
  /// As the page numbers them.
  enum Kind : uint8_t { Parallel, Serial, GuardFailed, Share, Task, Original };
  double Start = 0, Length = 0;
  Kind Is = Parallel;
  /// The main thread is 0, and the others follow as they appear.
  uint32_t Thread = 0;
  uint32_t Region = 0, TaskNumber = 0;
};

struct Trace {
  Profile Totals;
  /// By start, outer ones first.
  std::vector<Span> Spans;
  uint32_t Threads = 1;
};
llvm::Expected<Trace> parseTrace(const Source &File);

struct PlannedGraph {
  TaskGraph Graph;
  Machine Processors;
  Plan Placements;
  /// Of its region, if a report names it.
  std::string Key = {};
};

struct SourceFile {
  /// As the findings name it.
  std::string Path;
  /// Empty if it could not be read.
  std::string Text;
  /// Why it is missing, or may not be what was compiled.
  std::string Problem;
};

struct Inputs {
  /// All reports as one. Code that several files compiled is listed once.
  Report Compiled;
  std::vector<SourceFile> Sources;
  std::vector<PlannedGraph> Graphs;
  std::optional<Trace> Run;
};

/// The content of each file decides what it is. A graph without a plan gets one
/// for `Target`. Sources that have moved are looked for under `SourceFolder`.
llvm::Expected<Inputs> readInputs(llvm::ArrayRef<std::string> Paths,
                                  const MachineOptions &Target,
                                  llvm::StringRef SourceFolder);

} // namespace heddle::view

#endif
