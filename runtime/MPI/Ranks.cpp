#include "Ranks.h"
#include "heddle/Schedule/Text.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <array>
#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace heddle::mpi {

Ranks::Ranks(MPI_Comm Given) {
  MPI_Comm_dup(Given, &Comm);
  MPI_Comm_set_errhandler(Comm, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(Comm, &Own);
  MPI_Comm_size(Comm, &Count);
}

void Ranks::broadcast(std::string &Text, int From) const {
  int Size = int(Text.size());
  MPI_Bcast(&Size, 1, MPI_INT, From, Comm);
  Text.resize(Size);
  MPI_Bcast(Text.data(), Size, MPI_CHAR, From, Comm);
}

Error Ranks::agree(Error Failure) const {
  int First = Failure ? Own : Count;
  std::string Text = toString(std::move(Failure));
  MPI_Allreduce(MPI_IN_PLACE, &First, 1, MPI_INT, MPI_MIN, Comm);
  if (First == Count)
    return Error::success();
  broadcast(Text, First);
  return createStringError(First ? "rank " + std::to_string(First) + ": " + Text
                                 : Text);
}

bool Ranks::allHave(uint64_t Value) const {
  std::array Both{Value, ~Value};
  MPI_Allreduce(MPI_IN_PLACE, Both.data(), 2, MPI_UINT64_T, MPI_BOR, Comm);
  return (Both[0] & Both[1]) == 0;
}

void Ranks::endJob(const Twine &Why) const {
  errs()
      << ("heddle: rank " + Twine(Own) + " ends the job: " + Why + "\n").str();
  MPI_Abort(Comm, 1);
  _exit(1);
}

Error replaceFile(const std::string &Path,
                  function_ref<void(raw_ostream &)> Write) {
  // One name, so that what a killed job leaves is used again.
  std::string Temporary = Path + ".partial",
              Folder(sys::path::parent_path(Path));
  int File =
      open(Temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (File < 0) {
    std::error_code Code = errnoAsErrorCode();
    Write(nulls());
    return inFile(Path, errorCodeToError(Code));
  }
  raw_fd_ostream OS(File, /*shouldClose=*/true);
  Write(OS);
  OS.flush();
  std::error_code Code = fsync(File) ? errnoAsErrorCode() : std::error_code();
  OS.close();
  Code = OS.has_error() ? OS.error() : Code;
  OS.clear_error();
  if (Code || (Code = sys::fs::rename(Temporary, Path))) {
    unlink(Temporary.c_str());
    return inFile(Path, errorCodeToError(Code));
  }
  if (int Parent =
          open(Folder.empty() ? "." : Folder.c_str(), O_RDONLY | O_CLOEXEC);
      Parent >= 0) {
    fsync(Parent);
    close(Parent);
  }
  return Error::success();
}

} // namespace heddle::mpi
