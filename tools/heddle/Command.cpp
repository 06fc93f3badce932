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

MachineOptions::MachineOptions(Command &Owner)
    : Count("processors", cl::sub(Owner), cl::value_desc("count"),
            cl::desc("How many processors there are")),
      Speeds("speeds", cl::sub(Owner), cl::value_desc("s0,s1,..."),
             cl::desc("Each processor's speed (default 1)")),
      Memories(
          "memory", cl::sub(Owner), cl::value_desc("m0,m1,..."),
          cl::desc("Each processor's memory, or one for all (default inf)")) {}

Expected<std::optional<Machine>>
MachineOptions::resolve(StringRef Path,
                        const FileAttributes &Attributes) const {
  std::optional<Machine> Stated;
  bool Counted = Count.getNumOccurrences() || StringRef(Speeds).contains(',') ||
                 StringRef(Memories).contains(',');
  if (Error Failure = machineOf(Attributes).moveInto(Stated)) {
    if (!Counted)
      return inFile(Path, std::move(Failure));
    consumeError(std::move(Failure));
  }
  if (!Counted && !Stated)
    return std::nullopt;
  Expected<Machine> M =
      parseMachine(Counted ? Count.getValue() : std::to_string(Stated->size()),
                   Speeds, Memories);
  if (M && Stated && Stated->size() == M->size())
    for (auto [Result, FromFile] : zip(M->Processors, Stated->Processors)) {
      if (Speeds.empty())
        Result.Speed = FromFile.Speed;
      if (Memories.empty())
        Result.Memory = FromFile.Memory;
    }
  return M;
}

} // namespace heddle
