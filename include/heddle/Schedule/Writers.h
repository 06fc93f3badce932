// Writes graphs and plans in the formats of docs/formats.md.
#ifndef HEDDLE_SCHEDULE_WRITERS_H
#define HEDDLE_SCHEDULE_WRITERS_H

#include "heddle/Schedule/Mirror.h"
#include "heddle/Schedule/StreamScheduler.h"

namespace heddle {

constexpr unsigned FileFormatVersion = 1;

/// The tasks' ids in files: their names as valid UTF-8, with a suffix such as
/// "#2" where a name is empty or taken.
std::vector<std::string> taskIds(const TaskGraph &G);

/// A graph alone.
void writeJson(llvm::raw_ostream &OS, const TaskGraph &G);
void writeDot(llvm::raw_ostream &OS, const TaskGraph &G);

struct PlanContents {
  /// Adds the graph and a summary, so that the file reads back as either.
  bool Details = true;
  /// Adds the plans of the backward pass, whose graph is \p Backward.
  const MirroredPlan *Mirror = nullptr;
  const TaskGraph *Backward = nullptr;
};

/// A graph with its plan.
void writeJson(llvm::raw_ostream &OS, const TaskGraph &G, const Machine &M,
               const Plan &P, const PlanContents &Contents = {});
void writeDot(llvm::raw_ostream &OS, const TaskGraph &G, const Machine &M,
              const Plan &P);

struct StreamContents {
  StreamBaselines Baselines;
  /// Adds the plan of the backward pass, whose graph is \p Backward.
  const StreamPlan *Mirror = nullptr;
  const TaskGraph *Backward = nullptr;
};

/// A plan for a GPU.
void writeJson(llvm::raw_ostream &OS, const TaskGraph &G, const Gpu &On,
               const StreamPlan &P, const StreamContents &Contents);

} // namespace heddle

#endif
