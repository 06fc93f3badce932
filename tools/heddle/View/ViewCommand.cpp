#include "Page.h"
#include "heddle/Schedule/Text.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace heddle;

static Error run();

namespace {

Command This("view", "Show a program or a task graph as one HTML page", run);
cl::list<std::string>
    Paths(cl::Positional, cl::sub(This),
          cl::desc("[DUMP-FOLDER...] [GRAPH [PLAN]...] [TRACE]"));
MachineOptions Target(This);
cl::opt<std::string> TracePath("trace", cl::sub(This), cl::value_desc("file"),
                               cl::desc("What HEDDLE_TRACE recorded"));
cl::opt<std::string>
    SourceFolder("sources", cl::sub(This), cl::value_desc("folder"),
                 cl::desc("Where the source files are now, if they moved"));
cl::opt<std::string>
    OutputPath("o", cl::sub(This), cl::init("heddle.html"),
               cl::value_desc("file"),
               cl::desc("Write here instead of to heddle.html"));

} // namespace

static void warnOfMismatch(const view::Inputs &All) {
  for (const view::SourceFile &File : All.Sources)
    if (!File.Problem.empty())
      WithColor::warning(errs(), "heddle")
          << printable(File.Path) << ": " << File.Problem << '\n';
  const std::vector<Finding> &Findings = All.Compiled.Findings;
  if (All.Run && !Findings.empty() && !All.Run->Totals.Regions.empty() &&
      none_of(Findings, [&](const Finding &Each) {
        return All.Run->Totals.region(Each.Key) ||
               All.Run->Totals.probe(Each.Key);
      }))
    WithColor::warning(errs(), "heddle")
        << "the trace is of another build than the reports\n";
}

static Error run() {
  std::vector<std::string> Given(Paths.begin(), Paths.end());
  if (!TracePath.empty())
    Given.push_back(TracePath);
  if (Given.empty())
    return createStringError(
        "name a folder from -heddle-dump, a trace or a graph");
  for (const std::string &Path : Given)
    if (sys::fs::equivalent(Path, OutputPath))
      return inFile(Path, createStringError("the page would replace it"));
  Expected<view::Inputs> All = view::readInputs(Given, Target, SourceFolder);
  if (!All)
    return All.takeError();
  if (!TracePath.empty() && !All->Run)
    return inFile(TracePath, createStringError("this is not a trace"));
  warnOfMismatch(*All);
  if (sys::Process::StandardErrIsDisplayed() && !All->Graphs.empty())
    errs() << "planning for 2 to 64 cores...\n";
  StringRef Title =
      All->Run ? StringRef(All->Run->Totals.Program) : StringRef(Given[0]);
  Expected<std::string> Page =
      view::renderPage(*All, sys::path::filename(Title.rtrim('/')));
  if (!Page)
    return Page.takeError();
  if (Error Failure =
          writeOutput(OutputPath, [&](raw_ostream &OS) { OS << *Page; }))
    return Failure;
  if (OutputPath != "-")
    outs() << "wrote " << printable(OutputPath) << '\n';
  return Error::success();
}
