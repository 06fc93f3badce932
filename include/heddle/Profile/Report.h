// What one compile did and refused, as -heddle-dump writes it for `heddle
// view`.
#ifndef HEDDLE_PROFILE_REPORT_H
#define HEDDLE_PROFILE_REPORT_H

#include "heddle/Schedule/Source.h"

namespace heddle {

constexpr llvm::StringLiteral ReportExtension = ".report";

/// A region, or a refusal.
struct Finding {
  /// As in a trace.
  std::string Key;
  /// Empty and 0 if the compiler had no line numbers.
  std::string File;
  int64_t Line = 0;
  std::string Function;
  /// A region's number, or 0 for a refusal.
  int64_t Region = 0;
  /// The remark's name and words.
  std::string Kind, Text, Advice;
  /// An estimate for the whole run, without what lies in (other) regions.
  double Cycles = 0;
  /// The most threads that a region can use, or 0 if that is not known.
  double Width = 0;
  /// The name of the file with a task graph's plan, in the same folder.
  std::string Graph;
};

struct Report {
  static llvm::Expected<Report> parse(const Source &File);
  void write(llvm::raw_ostream &OS) const;

  /// The estimates rest on the counts of -fprofile-use.
  bool Counted = false;
  /// The estimate for all that lies in no region.
  double SerialCycles = 0;
  std::vector<Finding> Findings;
};

} // namespace heddle

#endif
