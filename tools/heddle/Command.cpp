#include "Command.h"
#include "heddle/Schedule/Text.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace heddle {

static std::vector<const Command *> &allCommands() {
  static std::vector<const Command *> Commands;
  return Commands;
}

Command::Command(StringRef Name, StringRef Summary, Error (*Run)())
    : SubCommand(Name, Summary), Run(Run) {
  allCommands().push_back(this);
}

Command::Command(StringRef Name, StringRef Summary, const char *Program)
    : SubCommand(Name, Summary), Program(Program) {
  allCommands().push_back(this);
}

const Command *Command::named(StringRef Name) {
  for (const Command *Candidate : allCommands())
    if (Candidate->getName() == Name)
      return Candidate;
  return nullptr;
}

const Command *Command::chosen() {
  for (const Command *Candidate : allCommands())
    if (*Candidate)
      return Candidate;
  return nullptr;
}

static Error writeAndCheck(raw_fd_ostream &OS,
                           function_ref<void(raw_ostream &)> Write) {
  Write(OS);
  OS.flush();
  std::error_code Code = OS.error();
  OS.clear_error();
  return errorCodeToError(Code);
}

static Error writeFile(StringRef Path,
                       function_ref<void(raw_ostream &)> Write) {
  // A pipe or a device cannot be replaced.
  if (Path == "-" ||
      (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path))) {
    std::error_code Code;
    raw_fd_ostream OS(Path, Code);
    return Code ? errorCodeToError(Code) : writeAndCheck(OS, Write);
  }
  SmallString<128> Target;
  if (sys::fs::real_path(Path, Target))
    Target = Path;
  // LLVM's TempFile would rewrite any "%" in the path.
  SmallString<128> Temporary(Target);
  Temporary += ".tmp" + std::to_string(sys::Process::getProcessId());
  std::error_code Code;
  raw_fd_ostream OS(Temporary, Code, sys::fs::CD_CreateNew);
  if (Code)
    return errorCodeToError(Code);
  FileRemover Leftover(Temporary);
  sys::RemoveFileOnSignal(Temporary);
  Error Failure = writeAndCheck(OS, Write);
  if (!Failure)
    Failure = errorCodeToError(sys::fs::rename(Temporary, Target));
  sys::DontRemoveFileOnSignal(Temporary);
  return Failure;
}

Error writeOutput(StringRef Path, function_ref<void(raw_ostream &)> Write) {
  if (Error Failure = writeFile(Path, Write))
    return inFile(Path, std::move(Failure));
  return Error::success();
}

} // namespace heddle
