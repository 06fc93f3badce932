#include "Inputs.h"
#include "heddle/Schedule/Scheduler.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace heddle::view {
namespace {

constexpr size_t MaxShownTasks = 1'000'000, MaxSourceBytes = 32 << 20;
constexpr unsigned DefaultProcessors = 8;

class Reader {
public:
  Reader(const MachineOptions &Target, StringRef SourceFolder)
      : Target(Target), SourceFolder(SourceFolder) {}

  Error add(StringRef Path);
  Expected<Inputs> finish();

private:
  Error addFolder(StringRef Path);
  Error addReport(StringRef Path, const Source &File);
  Error addGraph(StringRef Path, StringRef Key = "");
  Error takePlan(StringRef Path);
  Error planLast();
  void addSource(StringRef Path, sys::TimePoint<> Compiled);

  const MachineOptions &Target;
  StringRef SourceFolder;
  Inputs All;
  StringMap<size_t> FindingOfKey;
  StringSet<> Sources, Reports;
  /// The last graph's file, while the next file may be its plan.
  std::string OpenPath;
  FileAttributes OpenAttributes;
};

/// Tries ever shorter ends of the path under the folder.
std::string locate(StringRef Path, StringRef Folder) {
  for (StringRef Rest = Path; !Folder.empty() && !Rest.empty();
       Rest = Rest.split('/').second)
    if (std::string Moved = (Folder + "/" + Rest).str();
        sys::fs::is_regular_file(Moved))
      return Moved;
  return Path.str();
}

void Reader::addSource(StringRef Path, sys::TimePoint<> Compiled) {
  if (Path.empty() || !Sources.insert(Path).second)
    return;
  SourceFile &New = All.Sources.emplace_back(SourceFile{Path.str(), "", ""});
  std::string Found = locate(Path, SourceFolder);
  sys::fs::file_status Status;
  if (sys::fs::status(Found, Status) || !is_regular_file(Status))
    New.Problem = "The file is not there. Name its folder with --sources.";
  else if (Status.getSize() > MaxSourceBytes)
    New.Problem = "The file is over the limit of 32 MiB.";
  else if (Expected<Source> File = Source::open(Found); !File)
    New.Problem = toString(File.takeError());
  else if (New.Text = File->text();
           Found == Path && Status.getLastModificationTime() > Compiled)
    New.Problem = "The file has changed since it was compiled.";
}

Error Reader::addReport(StringRef Path, const Source &File) {
  SmallString<128> Real;
  sys::fs::file_status Status;
  if (sys::fs::real_path(Path, Real) || sys::fs::status(Path, Status) ||
      !Reports.insert(Real).second)
    return Error::success();
  Expected<Report> Read = Report::parse(File);
  if (!Read)
    return Read.takeError();
  All.Compiled.Counted |= Read->Counted;
  All.Compiled.SerialCycles += Read->SerialCycles;
  std::vector<Finding> &Findings = All.Compiled.Findings;
  for (Finding &Each : Read->Findings) {
    auto [Known, IsNew] = FindingOfKey.try_emplace(Each.Key, Findings.size());
    if (!IsNew && !Each.Key.empty()) {
      Findings[Known->second].Cycles += Each.Cycles;
      continue;
    }
    addSource(Each.File, Status.getLastModificationTime());
    if (!Each.Graph.empty()) {
      SmallString<128> Beside(sys::path::parent_path(Path));
      sys::path::append(Beside, sys::path::filename(Each.Graph));
      if (Error Failure = addGraph(Beside, Each.Key))
        return Failure;
    }
    Findings.push_back(std::move(Each));
  }
  return planLast();
}

Error Reader::addGraph(StringRef Path, StringRef Key) {
  if (Error Failure = planLast())
    return Failure;
  Expected<GraphFile> File = readGraphFile(Path);
  if (!File)
    return File.takeError();
  if (File->Graph.size() > MaxShownTasks)
    return inFile(Path,
                  createStringError("a page can show at most a million tasks"));
  All.Graphs.push_back({std::move(File->Graph), {}, {}, Key.str()});
  OpenPath = Path;
  OpenAttributes = std::move(File->Attributes);
  return Error::success();
}

Error Reader::takePlan(StringRef Path) {
  PlannedGraph &Last = All.Graphs.back();
  Expected<PlanFile> File = readPlan(Path, Last.Graph);
  if (!File)
    return File.takeError();
  if (File->Streams)
    return inFile(Path, createStringError("a plan for a GPU cannot be shown; "
                                          "give its graph alone"));
  if (Error Failure = Target.resolve(Path, *File).moveInto(Last.Processors))
    return Failure;
  if (Error Failure = verifyPlan(Last.Graph, Last.Processors, File->Placements))
    return inFile(Path, createStringError("illegal plan: " +
                                          toString(std::move(Failure))));
  Last.Placements = std::move(File->Placements);
  OpenPath.clear();
  return Error::success();
}

/// Gives the last graph, if it has no plan yet, its file's or else a new one.
Error Reader::planLast() {
  if (OpenPath.empty())
    return Error::success();
  std::string Path = std::exchange(OpenPath, "");
  if (!Target.isGiven() && !errorToBool(takePlan(Path)))
    return Error::success();
  Expected<std::optional<Machine>> M = Target.resolve(Path, OpenAttributes);
  if (!M)
    return M.takeError();
  PlannedGraph &Last = All.Graphs.back();
  Last.Processors = M->value_or(Machine::uniform(DefaultProcessors));
  return schedule(Last.Graph, Last.Processors).moveInto(Last.Placements);
}

Error Reader::addFolder(StringRef Path) {
  std::vector<std::string> Files;
  std::error_code Code;
  for (sys::fs::directory_iterator Entry(Path, Code), End;
       !Code && Entry != End; Entry.increment(Code))
    if (StringRef(Entry->path()).ends_with(ReportExtension))
      Files.push_back(Entry->path());
  if (Code)
    return inFile(Path, errorCodeToError(Code));
  llvm::sort(Files);
  if (Files.empty())
    if (errorToBool(listGraphFiles({Path.str()}).moveInto(Files)))
      return inFile(Path, createStringError(
                              "the folder has no report or graph; compile with "
                              "-O2 -mllvm -heddle-dump=FOLDER"));
  for (const std::string &File : Files)
    if (Error Failure = add(File))
      return Failure;
  return Error::success();
}

Error Reader::add(StringRef Path) {
  if (sys::fs::is_directory(Path))
    return addFolder(Path);
  if (Path == "-" || (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path)))
    return inFile(Path, createStringError("a pipe or a device cannot be read "
                                          "twice; save it in a file"));
  Expected<Source> File = Source::open(Path);
  if (!File)
    return File.takeError();
  StringRef Text = File->text().ltrim();
  auto Has = [&](StringRef Key) {
    for (size_t At = 0; (At = Text.find(Key, At)) != StringRef::npos; ++At)
      if (Text.substr(At + Key.size()).ltrim().starts_with(":"))
        return Text.starts_with("{");
    return false;
  };
  if (Path.ends_with(ReportExtension) || Has("\"serial_cycles\""))
    return addReport(Path, *File);
  if (Has("\"traceEvents\"") || (Has("\"metadata\"") && Has("\"heddle\""))) {
    if (All.Run)
      return File->error("a page shows one trace, and this is the second");
    return parseTrace(*File).moveInto(All.Run);
  }
  if (OpenPath.empty())
    return addGraph(Path);
  Error NoPlan = takePlan(Path);
  if (!NoPlan || errorToBool(readGraph(Path).takeError()))
    return NoPlan;
  consumeError(std::move(NoPlan));
  return addGraph(Path);
}

Expected<Inputs> Reader::finish() {
  if (Error Failure = planLast())
    return Failure;
  return std::move(All);
}

} // namespace

Expected<Inputs> readInputs(ArrayRef<std::string> Paths,
                            const MachineOptions &Target,
                            StringRef SourceFolder) {
  Reader All(Target, SourceFolder);
  for (const std::string &Path : Paths)
    if (Error Failure = All.add(Path))
      return Failure;
  return All.finish();
}

} // namespace heddle::view
