// Writes graphs and plans in the formats of docs/formats.md.
#ifndef HEDDLE_SCHEDULE_WRITERS_H
#define HEDDLE_SCHEDULE_WRITERS_H

#include "heddle/Schedule/Plan.h"

namespace heddle {

constexpr unsigned FileFormatVersion = 1;

/// The tasks' ids in files: their names as valid UTF-8, with a suffix such as
/// "#2" where a name is empty or taken.
std::vector<std::string> taskIds(const TaskGraph &G);

/// A graph alone.
void writeJson(llvm::raw_ostream &OS, const TaskGraph &G);

/// A graph with its plan. The file reads back as either.
void writeJson(llvm::raw_ostream &OS, const TaskGraph &G, const Machine &M,
               const Plan &P);
void writeDot(llvm::raw_ostream &OS, const TaskGraph &G, const Machine &M,
              const Plan &P);

} // namespace heddle

#endif
