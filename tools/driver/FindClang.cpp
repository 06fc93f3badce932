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

/// Recognizes the usual installation without the cost of starting it.
bool hasOwnResourceDir(StringRef RealPath) {
  return sys::path::filename(RealPath).starts_with("clang") &&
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

Error unusable(const Twine &Problem) {
  return createStringError(
      Problem + formatv(", but Heddle was built for Clang {0}.{1}; install "
                        "clang-{0} or set HEDDLE_CLANG to its path",
                        LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR));
}

std::optional<std::string> locate(StringRef Name) {
  ErrorOr<std::string> Path = sys::findProgramByName(Name);
  if (Path && sys::fs::can_execute(*Path))
    return *Path;
  return std::nullopt;
}

Expected<std::string> checkVersion(const std::string &Path) {
  SmallString<128> Real;
  if (!sys::fs::real_path(Path, Real) && hasOwnResourceDir(Real))
    return Path;
  if (sys::path::filename(Real).starts_with("heddle-"))
    return unusable("'" + Path + "' is Heddle's own driver");
  std::string Version = askVersion(Path);
  if (Version.empty())
    return unusable("'" + Path + "' does not tell its version");
  if (!Version.starts_with(
          formatv("{0}.{1}.", LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR).str()))
    return unusable("'" + Path + "' is version " + Version);
  return Path;
}

} // namespace

Expected<std::string> findClang() {
  if (const char *Chosen = std::getenv("HEDDLE_CLANG"); Chosen && *Chosen) {
    if (auto Path = locate(Chosen))
      return checkVersion(*Path);
    return unusable("HEDDLE_CLANG is '" + Twine(Chosen) +
                    "', which is not a program");
  }
  std::string Versioned = "clang-" + std::to_string(LLVM_VERSION_MAJOR);
  for (const char *Name : {HEDDLE_DEFAULT_CLANG, Versioned.c_str(), "clang"})
    if (auto Path = locate(Name))
      return checkVersion(*Path);
  return unusable("there is no Clang on PATH");
}

} // namespace heddle::driver
