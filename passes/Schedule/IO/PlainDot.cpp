// A shortcut for huge generated DOT files, on which Graphviz spends five
// microseconds and 300 bytes a statement. It knows only flat lists of nodes and
// edges, and gives up on anything else, errors included.
#include "Document.h"
#include "heddle/Schedule/Plan.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace heddle {
namespace {

class PlainDotReader {
public:
  explicit PlainDotReader(Document &Doc)
      : Doc(Doc), Rest(Doc.source().text()) {}

  bool read();

private:
  using Setter = function_ref<bool(StringRef Key, StringRef Value)>;

  void skipBlanks();
  bool accept(StringRef Symbol);
  bool word(StringRef &Text);
  bool name(StringRef &Text);
  bool attributes(Setter Set);
  bool record(Record &R);
  bool statement();
  TaskId mention(StringRef Name);
  bool renumber();

  Document &Doc;
  StringRef Rest;
  /// Whether the last word stood in quotes.
  bool Quoted = false;
  StringMap<TaskId> Mentioned;
  /// In order of first mention, where each task's statement put it.
  std::vector<TaskId> Listed;
  TaskId ListedCount = 0;
};

} // namespace

void PlainDotReader::skipBlanks() {
  for (;;) {
    Rest = Rest.drop_while(
        [](char C) { return C == ' ' || C == '\n' || C == '\t'; });
    if (Rest.starts_with("//"))
      Rest = Rest.split('\n').second;
    else if (Rest.starts_with("/*") && Rest.substr(2).contains("*/"))
      Rest = Rest.substr(2).split("*/").second;
    else
      return;
  }
}

bool PlainDotReader::accept(StringRef Symbol) {
  skipBlanks();
  return Rest.consume_front(Symbol);
}

/// An identifier, an unsigned numeral, or quoted text as it stands.
bool PlainDotReader::word(StringRef &Text) {
  Quoted = accept("\"");
  if (Quoted) {
    Text = Rest.take_until([](char C) { return C == '"'; });
    Rest = Rest.drop_front(Text.size());
    return !Text.ends_with("\\") && Rest.consume_front("\"");
  }
  Text = Rest.take_while(
      [](char C) { return isAlnum(C) || C == '_' || C == '.'; });
  Rest = Rest.drop_front(Text.size());
  if (Text.empty())
    return false;
  if (!isDigit(Text.front()))
    return !Text.contains('.');
  return Text.count('.') <= 1 &&
         all_of(Text, [](char C) { return isDigit(C) || C == '.'; });
}

static bool isKeyword(StringRef Text) {
  return !isDigit(Text.back()) &&
         is_contained(
             {"graph", "node", "edge", "subgraph", "digraph", "strict"},
             Text.lower());
}

/// A word that means what it spells.
bool PlainDotReader::name(StringRef &Text) {
  return word(Text) && (Quoted ? !Text.contains('\\') && !Text.starts_with("%")
                               : !isKeyword(Text));
}

bool PlainDotReader::attributes(Setter Set) {
  if (!accept("["))
    return true;
  while (!accept("]")) {
    StringRef Key, Value;
    if (!name(Key) || !accept("=") || !word(Value) ||
        (!Quoted && isKeyword(Value)) || !Set(Key, Value))
      return false;
    if (!accept(","))
      accept(";");
  }
  return true;
}

bool PlainDotReader::record(Record &R) {
  return attributes([&](StringRef Key, StringRef Value) {
    Field F = fieldNamed(Key);
    if (F < Field::Weight || F > Field::Shares)
      return Key != "key" && Key != "EncodedId";
    return F != Field::Shares && !std::exchange(R[F], Value);
  });
}

TaskId PlainDotReader::mention(StringRef Name) {
  auto [Entry, New] = Mentioned.try_emplace(Name, Listed.size());
  if (New)
    Listed.push_back(NoTask);
  return Entry->second;
}

bool PlainDotReader::statement() {
  auto SetOnGraph = [&](StringRef Key, StringRef Value) {
    if (!Value.empty())
      Doc.Attributes[normalizeKey(Key)] = Value;
    return true;
  };
  StringRef Before = Rest, First, Second;
  if (!name(First)) {
    Rest = Before;
    if (!word(First) || Quoted || !Rest.ltrim().starts_with("["))
      return false;
    if (First == "graph")
      return attributes(SetOnGraph);
    // Defaults are fine as long as they only style the picture.
    return (First == "node" || First == "edge") &&
           attributes([](StringRef Key, StringRef) {
             return fieldNamed(Key) == Field::Unknown && Key != "key" &&
                    Key != "EncodedId";
           });
  }
  if (accept("="))
    return name(Second) && SetOnGraph(First, Second);

  Record R;
  TaskId T = mention(First);
  if (accept("->"))
    return name(Second) && record(R) &&
           !errorToBool(Doc.addEdge(T, mention(Second), R));
  R[Field::Id] = First;
  return std::exchange(Listed[T], ListedCount++) == NoTask && record(R) &&
         !errorToBool(Doc.addTask(R));
}

/// Graphviz numbers tasks by their first mention.
bool PlainDotReader::renumber() {
  if (ListedCount != Listed.size())
    return false;
  if (Doc.isPlan() || is_sorted(Listed))
    return true;
  std::vector<Task> Tasks;
  Tasks.reserve(Listed.size());
  for (TaskId T : Listed)
    Tasks.push_back(std::move(Doc.Tasks[T]));
  Doc.Tasks = std::move(Tasks);
  return true;
}

bool PlainDotReader::read() {
  StringRef Text;
  if (!word(Text) || Quoted || Text != "digraph")
    return false;
  if (!accept("{")) {
    if (!name(Text) || !accept("{"))
      return false;
    Doc.Name = Text;
  }
  while (!accept("}")) {
    if (!statement())
      return false;
    accept(";");
  }
  skipBlanks();
  return Rest.empty() && renumber();
}

bool parsePlainDot(Document &Into) { return PlainDotReader(Into).read(); }

} // namespace heddle
