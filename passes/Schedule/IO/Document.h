// What a file holds, whether it is DOT or JSON.
#ifndef HEDDLE_PASSES_SCHEDULE_IO_DOCUMENT_H
#define HEDDLE_PASSES_SCHEDULE_IO_DOCUMENT_H

#include "heddle/Schedule/Readers.h"
#include "heddle/Schedule/Source.h"
#include <array>

namespace heddle {

enum class Field : uint8_t {
  Id,
  From,
  To,
  Weight,
  BackwardWeight,
  Memory,
  Range,
  Processor,
  Start,
  Iterations,
  Shares,
  Speed,
  Unknown
};

/// Or else DOT. Both may begin with comments.
bool isJson(llvm::StringRef Text);
std::string normalizeKey(llvm::StringRef Key);
Field fieldNamed(llvm::StringRef Key);

/// The text of one task's, edge's or share's fields.
class Record {
public:
  std::optional<llvm::StringRef> &operator[](Field F) {
    return Values[static_cast<size_t>(F)];
  }
  std::optional<llvm::StringRef> operator[](Field F) const {
    return Values[static_cast<size_t>(F)];
  }

  /// A place in the source at or soon after the record's end.
  size_t Offset = 0;

private:
  std::array<std::optional<llvm::StringRef>,
             static_cast<size_t>(Field::Unknown)>
      Values;
};

/// Checks records and collects them.
class Document {
public:
  /// \p Planned is the graph whose plan is read, or null to read a graph.
  Document(const Source &File, const TaskGraph *Planned);

  const Source &source() const { return File; }
  bool isPlan() const { return Planned; }

  /// Forgets all that was added.
  void clear();

  /// Tasks are numbered in the order in which they are added.
  llvm::Error addTask(const Record &R);
  llvm::Error addEdge(TaskId From, TaskId To, const Record &R);
  llvm::Error addShare(const Record &R);

  std::string Name;
  FileAttributes Attributes;
  std::vector<Task> Tasks;
  std::vector<Edge> Edges;
  /// Tasks that the file leaves out have no processor.
  Plan Placements;

private:
  llvm::Error place(const Record &R);
  llvm::Error readPlacement(const Record &R, TaskId &T, Placement &At) const;
  llvm::Error fail(const Record &R, Field F, const llvm::Twine &Message) const;
  llvm::Error readNumber(const Record &R, Field F, bool Required,
                         std::optional<double> &Value) const;

  const Source &File;
  const TaskGraph *Planned;
  llvm::StringMap<TaskId> PlannedIds;
};

llvm::Error parseDot(Document &Into);
llvm::Error parseJson(Document &Into);
llvm::Expected<StreamPlan> parseLaunches(llvm::StringRef Text,
                                         const TaskGraph &G);
/// If this fails, \p Into is half filled and only parseDot can say more.
bool parsePlainDot(Document &Into);

} // namespace heddle

#endif
