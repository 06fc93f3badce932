#include "Document.h"
#include "heddle/Schedule/Plan.h"
#include "heddle/Schedule/Text.h"
#include "heddle/Schedule/Writers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace heddle {

bool isJson(StringRef Text) {
  for (;;) {
    Text = Text.ltrim();
    if (Text.consume_front("//"))
      Text = Text.split('\n').second;
    else if (Text.consume_front("/*"))
      Text = Text.split("*/").second;
    else
      return Text.starts_with("{") || Text.starts_with("[");
  }
}

static Error parse(Document &Into) {
  bool Json = isJson(Into.source().text());
  if (Error Failure = Json ? parseJson(Into) : parseDot(Into))
    return Failure;
  StringRef Key = Json ? "version" : "heddleversion";
  auto Version = Into.Attributes.find(Key);
  double Number = 0;
  if (Version == Into.Attributes.end() ||
      (to_float(Version->second, Number) && Number == FileFormatVersion))
    return Error::success();
  size_t Where = Into.source().text().find_insensitive(Key);
  return Into.source().errorAt(
      Where, unsupportedVersion(quote(Version->second), FileFormatVersion));
}

Expected<GraphFile> readGraphFile(StringRef Path) {
  Expected<Source> File = Source::open(Path);
  if (!File)
    return File.takeError();
  Document Doc(*File, nullptr);
  if (Error Failure = parse(Doc))
    return Failure;
  Expected<TaskGraph> G = TaskGraph::create(
      std::move(Doc.Tasks), std::move(Doc.Edges),
      Doc.Name.empty() ? sys::path::stem(Path).str() : Doc.Name);
  if (!G)
    return inFile(Path, G.takeError());
  return GraphFile{std::move(*G), std::move(Doc.Attributes)};
}

Expected<TaskGraph> readGraph(StringRef Path) {
  Expected<GraphFile> File = readGraphFile(Path);
  if (!File)
    return File.takeError();
  return std::move(File->Graph);
}

Expected<PlanFile> readPlan(StringRef Path, const TaskGraph &G) {
  Expected<Source> File = Source::open(Path);
  if (!File)
    return File.takeError();
  Document Doc(*File, &G);
  if (Error Failure = parse(Doc))
    return Failure;
  for (auto [T, At] : enumerate(Doc.Placements.Tasks))
    if (At.Processor == NoProcessor)
      return inFile(Path,
                    createStringError(
                        "the plan does not match the graph: it leaves out " +
                        describeTask(G, T)));
  PlanFile Read{std::move(Doc.Placements), std::move(Doc.Attributes)};
  if (Read.Attributes.contains("multiprocessors"))
    if (Error Failure = parseLaunches(File->text(), G).moveInto(Read.Streams))
      return inFile(Path, std::move(Failure));
  return Read;
}

static Error fillProcessors(Machine &M, StringRef List, StringRef What,
                            double Processor::*Member) {
  if (List.empty())
    return Error::success();
  SmallVector<StringRef> Items(split(List, ','));
  if (Items.size() != 1 && Items.size() != M.size())
    return createStringError("there are " + Twine(M.size()) +
                             " processors, but " + Twine(Items.size()) +
                             " values of " + What);
  for (auto [Index, P] : enumerate(M.Processors)) {
    StringRef Item = Items[Index % Items.size()];
    if (Member == &Processor::Memory && Item.trim() == "inf")
      continue;
    if (Error Failure = parseAmount(Item, What).moveInto(P.*Member))
      return Failure;
  }
  return Error::success();
}

Expected<Machine> parseMachine(StringRef Count, StringRef Speeds,
                               StringRef Memories) {
  size_t Size = 1 + std::max(Speeds.count(','), Memories.count(','));
  if ((!Count.empty() && !to_integer(Count.trim(), Size, 10)) || Size == 0 ||
      Size > MaxProcessors)
    return createStringError("the processor count " + quote(Count) +
                             " is not a whole number from 1 to " +
                             Twine(MaxProcessors));
  Machine M = Machine::uniform(Size);
  if (Error Failure = fillProcessors(M, Speeds, "speed", &Processor::Speed))
    return Failure;
  if (Error Failure = fillProcessors(M, Memories, "memory", &Processor::Memory))
    return Failure;
  if (Error Failure = M.validate())
    return Failure;
  return M;
}

Expected<std::optional<Machine>> machineOf(const FileAttributes &Attributes) {
  std::string Count = Attributes.lookup("processors");
  std::string System = Attributes.lookup("targetsystem");
  if (StringRef Rest = System;
      Count.empty() && Rest.consume_front("Homogeneous-"))
    Count = Rest;
  std::string Speeds = Attributes.lookup("speeds");
  if (Count.empty() && Speeds.empty())
    return std::nullopt;
  return parseMachine(Count, Speeds, Attributes.lookup("memories"));
}

Expected<std::vector<std::string>> listGraphFiles(ArrayRef<std::string> Paths) {
  std::vector<std::string> Files;
  for (const std::string &Path : Paths) {
    if (!sys::fs::is_directory(Path)) {
      Files.push_back(Path);
      continue;
    }
    std::vector<std::string> Found;
    std::error_code Code;
    for (sys::fs::directory_iterator Entry(Path, Code), End;
         !Code && Entry != End; Entry.increment(Code))
      if (!sys::path::filename(Entry->path()).starts_with(".") &&
          is_contained({".dot", ".gv", ".json"},
                       sys::path::extension(Entry->path()).lower()))
        Found.push_back(Entry->path());
    if (Code)
      return inFile(Path, errorCodeToError(Code));
    if (Found.empty())
      return inFile(
          Path, createStringError("the folder has no .dot, .gv or .json file"));
    sort(Found);
    append_range(Files, Found);
  }
  return Files;
}

} // namespace heddle
