#include "FindClang.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <cstdlib>

using namespace llvm;

namespace heddle::driver {
namespace {

struct Compiler {
  StringRef Title, Name;
  const char *Variable;
};

/// Recognizes the usual installation without the cost of starting it.
bool hasOwnResourceDir(const Compiler &C, StringRef RealPath) {
  return sys::path::filename(RealPath).starts_with(C.Name) &&
         sys::fs::is_directory(sys::path::parent_path(RealPath) +
                               "/../lib/clang/" + Twine(LLVM_VERSION_MAJOR));
}

std::string askVersion(StringRef Program) {
  SmallString<128> Output;
  if (sys::fs::createTemporaryFile("heddle-version", "txt", Output))
    return {};
  FileRemover Remover(Output);
  if (sys::ExecuteAndWait(Program, {Program, "-dumpversion"}, std::nullopt,
                          {StringRef(), Output.str(), StringRef()}) != 0)
    return {};
  auto Buffer = MemoryBuffer::getFile(Output);
  return Buffer ? (*Buffer)->getBuffer().trim().str() : "";
}

Error unusable(const Compiler &C, const Twine &Problem) {
  return createStringError(
      Problem + formatv(", but Heddle was built for {2} {0}.{1}; install "
                        "{3}-{0} or set {4} to its path",
                        LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR, C.Title, C.Name,
                        C.Variable));
}

std::optional<std::string> locate(StringRef Name) {
  ErrorOr<std::string> Path = sys::findProgramByName(Name);
  if (Path && sys::fs::can_execute(*Path))
    return *Path;
  return std::nullopt;
}

Expected<std::string> checkVersion(const Compiler &C, const std::string &Path) {
  SmallString<128> Real;
  if (!sys::fs::real_path(Path, Real) && hasOwnResourceDir(C, Real))
    return Path;
  if (sys::path::filename(Real).starts_with("heddle-"))
    return unusable(C, "'" + Path + "' is Heddle's own driver");
  std::string Version = askVersion(Path);
  if (Version.empty())
    return unusable(C, "'" + Path + "' does not tell its version");
  if (!Version.starts_with(
          formatv("{0}.{1}.", LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR).str()))
    return unusable(C, "'" + Path + "' is version " + Version);
  return Path;
}

Expected<std::string> find(const Compiler &C) {
  if (const char *Chosen = std::getenv(C.Variable); Chosen && *Chosen) {
    if (auto Path = locate(Chosen))
      return checkVersion(C, *Path);
    return unusable(C, C.Variable + (" is '" + Twine(Chosen)) +
                           "', which is not a program");
  }
  std::string Plain = C.Name.str();
  for (const std::string &Name :
       {HEDDLE_LLVM_BIN "/" + Plain,
        Plain + "-" + std::to_string(LLVM_VERSION_MAJOR), Plain})
    if (auto Path = locate(Name))
      return checkVersion(C, *Path);
  return unusable(C, "there is no " + C.Title + " on PATH");
}

} // namespace

Expected<std::string> findClang() {
  return find({"Clang", "clang", "HEDDLE_CLANG"});
}

Expected<std::string> findFlang() {
  return find({"Flang", "flang", "HEDDLE_FLANG"});
}

bool hasLld(StringRef Compiler) {
  SmallString<128> Real;
  return !sys::fs::real_path(Compiler, Real) &&
         (sys::fs::can_execute(sys::path::parent_path(Real) + "/ld.lld") ||
          locate("ld.lld-" + std::to_string(LLVM_VERSION_MAJOR)));
}

} // namespace heddle::driver
