// heddle-cc, heddle-c++ and heddle-flang: replace this process with Clang or
// Flang, plus Heddle.
#include "Command.h"
#include "FindClang.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace heddle::driver;

static Error systemError(const Twine &What) {
  std::error_code Code = errnoAsErrorCode();
  return createStringError(Code, What + ": " + Code.message());
}

/// Returns an argument that stands for all of \p Args. The response file lives
/// in memory, so there is nothing to remove after exec.
static Expected<std::string> spill(ArrayRef<std::string> Args) {
  int File = memfd_create("heddle-arguments", 0);
  if (File < 0)
    return systemError("cannot create a response file");
  raw_fd_ostream Stream(File, /*shouldClose=*/false);
  for (const std::string &Arg : Args) {
    sys::printArg(Stream, Arg, /*Quote=*/true);
    Stream << '\n';
  }
  return "@/proc/self/fd/" + std::to_string(File);
}

/// Returns only on failure.
static Error execute(const std::string &Program, ArrayRef<std::string> Args) {
  std::vector<const char *> Argv = {Program.c_str()};
  for (const std::string &Arg : Args)
    Argv.push_back(Arg.c_str());
  Argv.push_back(nullptr);
  execv(Program.c_str(), const_cast<char *const *>(Argv.data()));
  return systemError("cannot run '" + Program + "'");
}

static Error run(StringRef Self, ArrayRef<const char *> Given) {
  StringRef Name = sys::path::filename(Self);
  bool Fortran = Name.contains("flang");
  Expected<std::string> Clang = Fortran ? findFlang() : findClang();
  if (!Clang)
    return Clang.takeError();

  BumpPtrAllocator Allocator;
  SmallVector<const char *> Args(Given);
  cl::ExpansionContext Expander(Allocator, cl::TokenizeGNUCommandLine);
  if (Error E = Expander.expandResponseFiles(Args))
    return E;
  if (!Args.empty() &&
      StringRef(Args.front()).starts_with(Fortran ? "-fc1" : "-cc1"))
    return execute(*Clang,
                   std::vector<std::string>(Given.begin(), Given.end()));

  StringRef Prefix = sys::path::parent_path(sys::path::parent_path(Self));
  Command C = buildCommand(Args, {Prefix.str(), Fortran, hasLld(*Clang)});
  for (const std::string &File : C.Needs)
    if (!sys::fs::exists(File))
      return createStringError("Heddle's installation lacks '" + File + "'");
  if (!C.Note.empty())
    errs() << Name << ": " << C.Note << '\n';
  if (Name.contains("++"))
    C.Args.insert(C.Args.begin(), "--driver-mode=g++");

  SmallVector<StringRef> Words(C.Args.begin(), C.Args.end());
  if (sys::commandLineFitsWithinSystemLimits(*Clang, Words))
    return execute(*Clang, C.Args);
  Expected<std::string> ResponseFile = spill(C.Args);
  return ResponseFile ? execute(*Clang, {*ResponseFile})
                      : ResponseFile.takeError();
}

int main(int Argc, const char **Argv) {
  static int Anchor;
  std::string Self = sys::fs::getMainExecutable(Argv[0], &Anchor);
  Error Failure = run(Self, ArrayRef(Argv, Argc).drop_front());
  errs() << sys::path::filename(Self)
         << ": error: " << toString(std::move(Failure)) << '\n';
  return 1;
}
