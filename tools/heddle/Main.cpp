#include "Command.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  setBugReportMsg(
      "This is a bug in Heddle. Please report it with the input.\n");
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "heddle " HEDDLE_VERSION "\n"; });
  cl::ParseCommandLineOptions(
      Argc, Argv, "Plans task graphs, and trains schedulers for them\n",
      nullptr, nullptr, nullptr, /*LongOptionsUseDoubleDash=*/true);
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
