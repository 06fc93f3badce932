#include "Command.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/WithColor.h"
#include <unistd.h>

using namespace llvm;

/// Loading MLIR or LAPACK takes longer than planning a small graph, so the
/// commands that need them are in programs of their own.
static int forward(const char *Name, char **Argv) {
  SmallString<128> Program(sys::fs::getMainExecutable(Argv[0], nullptr));
  sys::path::remove_filename(Program);
  sys::path::append(Program, Name);
  execv(Program.c_str(), Argv);
  WithColor::error(errs(), "heddle")
      << "cannot run " << Program << ": " << strerror(errno) << '\n';
  return 1;
}

int main(int Argc, char **Argv) {
  if (const auto *Named = heddle::Command::named(Argc > 1 ? Argv[1] : "");
      Named && !Named->Run)
    return forward(Named->Program, Argv);
  InitLLVM Init(Argc, Argv);
  setBugReportMsg(
      "This is a bug in Heddle. Please report it with the input.\n");
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "heddle " HEDDLE_VERSION "\n"; });
  cl::ParseCommandLineOptions(
      Argc, Argv, "Plans task graphs, and compiles tensor graphs\n", nullptr,
      nullptr, nullptr, /*LongOptionsUseDoubleDash=*/true);
  const heddle::Command *Chosen = heddle::Command::chosen();
  Error Failure =
      Chosen
          ? Chosen->Run()
          : createStringError("name a subcommand; 'heddle --help' lists them");
  if (!Failure)
    return 0;
  WithColor::error(errs(), "heddle") << toString(std::move(Failure)) << '\n';
  return 1;
}
