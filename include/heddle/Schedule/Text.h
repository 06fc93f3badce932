// Numbers and users' names in messages and files.
#ifndef HEDDLE_SCHEDULE_TEXT_H
#define HEDDLE_SCHEDULE_TEXT_H

#include "heddle/Schedule/TaskGraph.h"

namespace heddle {

/// The shortest text that reads back as \p Value.
std::string formatNumber(double Value);

/// \p Text with control characters spelled out, safe to print on one line.
std::string printable(llvm::StringRef Text);

/// \p Text with whatever is not UTF-8 replaced.
std::string validText(llvm::StringRef Text);

/// \p Text printable, in quotes, and cut short if it is long.
std::string quote(llvm::StringRef Text);

/// "task 'name'", or "task 7" for one without a name.
std::string describeTask(const TaskGraph &G, TaskId T);

/// The message for a file of another format version than \p Reads.
std::string unsupportedVersion(const llvm::Twine &Has, int64_t Reads);

/// \p Failure with "PATH: " or, given a line, "PATH:LINE: " in front.
llvm::Error inFile(llvm::StringRef Path, llvm::Error Failure, size_t Line = 0);

} // namespace heddle

#endif
