// JSON is read as a stream: a tree of a million tasks would take gigabytes.
#include "Document.h"
#include "heddle/Schedule/Plan.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringSwitch.h"
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

using namespace llvm;

namespace heddle {
namespace {

enum class List : uint8_t { Tasks, Edges, Shares, Processors, Other };

/// Depth 1 is the file's object, 2 one of its lists, and 3 a record.
class JsonHandler
    : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonHandler> {
public:
  JsonHandler(Document &Doc, const rapidjson::StringStream &Stream)
      : Doc(Doc), Stream(Stream) {}

  // NOLINTBEGIN(readability-identifier-naming,
  // bugprone-derived-method-shadowing-base-method): RapidJSON's names.
  bool Null() { return keep(value(std::nullopt)); }
  bool Bool(bool Value) { return keep(value(Value ? "true" : "false")); }
  /// Numbers arrive as text too.
  bool String(const char *Text, unsigned Size, bool) {
    return keep(value(StringRef(Text, Size)));
  }
  bool Key(const char *Text, unsigned Size, bool) {
    return keep(key({Text, Size}));
  }
  bool StartObject() { return keep(open(/*IsObject=*/true)); }
  bool StartArray() { return keep(open(/*IsObject=*/false)); }
  bool EndObject(unsigned) { return keep(close()); }
  bool EndArray(unsigned) { return keep(close()); }
  // NOLINTEND(readability-identifier-naming,
  // bugprone-derived-method-shadowing-base-method)

  Error finish();

  /// Why the handler stopped the parser, if it did.
  std::optional<std::string> Refusal;

private:
  /// A name may be used in an edge before its task is listed.
  struct Mention {
    TaskId Task = NoTask;
    size_t Offset = 0;
  };

  bool keep(Error Failure) {
    if (Failure)
      Refusal = toString(std::move(Failure));
    return !Refusal;
  }
  Error fail(const Twine &Message) const {
    return Doc.source().errorAt(Stream.Tell(), Message);
  }
  bool inRecord() const { return Depth == 3 && Current != List::Other; }
  bool wants(Field F) const;
  Error key(StringRef Name);
  Error value(std::optional<StringRef> Text);
  Error open(bool IsObject);
  Error close();
  Error addRecord();
  uint32_t mention(StringRef Id);

  Document &Doc;
  const rapidjson::StringStream &Stream;
  unsigned Depth = 0;
  std::string Member, FieldName;
  List Current = List::Other;
  std::array<bool, 4> Seen = {};
  Field Next = Field::Unknown;
  Record Item;
  std::array<std::string, static_cast<size_t>(Field::Unknown)> Texts;
  StringMap<uint32_t> Names;
  std::vector<Mention> Mentions;
};

} // namespace

bool JsonHandler::wants(Field F) const {
  switch (Current) {
  case List::Tasks:
    return is_contained({Field::Id, Field::Weight}, F) ||
           (Doc.isPlan()
                ? is_contained({Field::Processor, Field::Start}, F)
                : is_contained(
                      {Field::Memory, Field::Range, Field::BackwardWeight}, F));
  case List::Edges:
    return is_contained(
        {Field::From, Field::To, Field::Weight, Field::BackwardWeight}, F);
  case List::Shares:
    return is_contained(
        {Field::Id, Field::Processor, Field::Start, Field::Iterations}, F);
  default:
    return is_contained({Field::Speed, Field::Memory}, F);
  }
}

Error JsonHandler::key(StringRef Name) {
  if (inRecord()) {
    FieldName = Name;
    Next = fieldNamed(Name);
    if (!wants(Next))
      Next = Field::Unknown;
    else if (Item[Next])
      return fail(quote(Name) + " is given twice");
  }
  if (Depth != 1)
    return Error::success();
  Member = normalizeKey(Name);
  Current =
      StringSwitch<List>(Member)
          .Cases({"tasks", "nodes"}, List::Tasks)
          .Cases({"edges", "links"}, Doc.isPlan() ? List::Other : List::Edges)
          .Case("shares", Doc.isPlan() ? List::Shares : List::Other)
          .Case("processors", List::Processors)
          .Default(List::Other);
  if (Current != List::Other &&
      std::exchange(Seen[static_cast<size_t>(Current)], true))
    return fail(quote(Name) + " is given twice");
  return Error::success();
}

Error JsonHandler::value(std::optional<StringRef> Text) {
  if (Depth == 1 && Text) {
    if (Current != List::Other && Current != List::Processors)
      return fail(quote(Member) + " must be a list");
    Doc.Attributes[Member] = *Text;
  }
  if (Depth == 2 && Current != List::Other)
    return fail("each element of " + quote(Member) + " must be an object");
  if (inRecord() && Next != Field::Unknown && Text)
    Item[Next] = Texts[static_cast<size_t>(Next)] = *Text;
  return Error::success();
}

Error JsonHandler::open(bool IsObject) {
  if (Depth == 0 && !IsObject)
    return fail("expected an object with a list 'tasks'");
  if (Depth == 1 && Current != List::Other && IsObject)
    return fail(quote(Member) + " must be a list");
  if (Depth == 2 && Current != List::Other && !IsObject)
    return fail("each element of " + quote(Member) + " must be an object");
  if (inRecord() && Next != Field::Unknown)
    return fail(quote(FieldName) + " must be a number or a string");
  if (++Depth > 200)
    return fail("values are nested more than 200 deep");
  if (inRecord())
    Item = {};
  return Error::success();
}

Error JsonHandler::close() {
  bool EndsRecord = inRecord();
  --Depth;
  return EndsRecord ? addRecord() : Error::success();
}

uint32_t JsonHandler::mention(StringRef Id) {
  auto [Entry, New] = Names.try_emplace(Id, Mentions.size());
  if (New)
    Mentions.push_back({NoTask, Stream.Tell()});
  return Entry->second;
}

Error JsonHandler::addRecord() {
  Item.Offset = Stream.Tell();
  if (Current == List::Shares)
    return Doc.addShare(Item);
  if (Current == List::Processors) {
    auto Append = [&](StringRef Key, StringRef Value) {
      std::string &Values = Doc.Attributes[Key];
      Values += (Values.empty() ? "" : ",") + Value.str();
    };
    Append("speeds", Item[Field::Speed].value_or("1"));
    Append("memories", Item[Field::Memory].value_or("inf"));
    return Error::success();
  }
  if (Current == List::Edges) {
    if (!Item[Field::From] || !Item[Field::To])
      return fail("an edge needs 'from' and 'to'");
    uint32_t From = mention(*Item[Field::From]);
    return Doc.addEdge(From, mention(*Item[Field::To]), Item);
  }
  if (!Doc.isPlan() && Item[Field::Id]) {
    uint32_t Index = mention(*Item[Field::Id]);
    if (Mentions[Index].Task != NoTask)
      return fail("duplicate task id " + quote(*Item[Field::Id]) +
                  ", first used on line " +
                  Twine(Doc.source().lineAt(Mentions[Index].Offset)));
    Mentions[Index] = {static_cast<TaskId>(Doc.Tasks.size()), Item.Offset};
  }
  return Doc.addTask(Item);
}

Error JsonHandler::finish() {
  if (!Seen[static_cast<size_t>(List::Tasks)])
    return Doc.source().errorAt(0, "the list 'tasks' is missing");
  for (auto [Index, Use] : enumerate(Mentions))
    if (Use.Task == NoTask)
      for (const auto &Entry : Names)
        if (Entry.second == Index)
          return Doc.source().errorAt(Use.Offset,
                                      "an edge names the unknown task " +
                                          quote(Entry.first()));
  for (Edge &E : Doc.Edges) {
    E.From = Mentions[E.From].Task;
    E.To = Mentions[E.To].Task;
  }
  Doc.Name = Doc.Attributes.lookup("name");
  return Error::success();
}

Error parseJson(Document &Into) {
  using namespace rapidjson;
  constexpr unsigned Flags = kParseCommentsFlag | kParseTrailingCommasFlag |
                             kParseNumbersAsStringsFlag | kParseNanAndInfFlag;
  const Source &File = Into.source();
  StringStream Stream(File.terminatedText());
  JsonHandler Handler(Into, Stream);
  ParseResult Result = Reader().Parse<Flags>(Stream, Handler);
  if (Handler.Refusal)
    return createStringError(*Handler.Refusal);
  if (!Result.IsError())
    return Handler.finish();
  if (!File.text().rtrim().ends_with("}") ||
      Result.Offset() >= File.text().size())
    if (Result.Code() != kParseErrorDocumentRootNotSingular &&
        !File.text().substr(Result.Offset()).trim().contains('\n'))
      return File.errorAt(File.text().rtrim().size(),
                          "the file is truncated: it ends inside the JSON");
  return File.errorAt(
      Result.Offset(),
      "not valid JSON: " +
          StringRef(GetParseError_En(Result.Code())).rtrim('.'));
}

} // namespace heddle
