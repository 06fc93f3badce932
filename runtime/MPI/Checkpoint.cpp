// A checkpoint is a header, a record for each rank, and after each of those its
// XXH3 hash. docs/training.md has the format.
#include "Trainer.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace heddle::mpi {

namespace {
constexpr uint64_t Version = 1, MostState = 1 << 28;
constexpr StringRef Magic = "HEDDLECK";
constexpr size_t HashBytes = 8;

static_assert(endianness::native == endianness::little);
struct Header {
  std::array<char, 8> Start;
  uint64_t Format, RankCount, Model, Floats, StateBytes, Steps;

  [[nodiscard]] size_t recordBytes() const {
    return 2 * Floats * sizeof(float) + StateBytes;
  }
};

template <typename T> StringRef bytesOf(ArrayRef<T> Values) {
  return {reinterpret_cast<const char *>(Values.data()),
          Values.size() * sizeof(T)};
}

void writeHashed(raw_ostream &OS, StringRef Bytes) {
  support::endian::write<uint64_t>(OS << Bytes, xxh3_64bits(Bytes),
                                   endianness::little);
}

/// Takes so many bytes and their hash. Empty if they are missing or damaged.
StringRef takeHashed(StringRef &Rest, size_t Count) {
  StringRef Own = Rest.take_front(Count), Hash = Rest.substr(Count, HashBytes);
  Rest = Rest.substr(Count + HashBytes);
  return Hash.size() == HashBytes &&
                 support::endian::read64le(Hash.data()) == xxh3_64bits(Own)
             ? Own
             : "";
}

/// Gives Wanted its steps, and finds the records.
Error parse(StringRef File, Header &Wanted, std::vector<StringRef> &Records) {
  Header Has{};
  if (!File.starts_with(Magic) || File.size() < sizeof Has)
    return createStringError("this is not a checkpoint");
  memcpy(&Has, File.data(), sizeof Has);
  if (Has.Format != Version)
    return createStringError(unsupportedVersion(Twine(Has.Format), Version));
  if (takeHashed(File, sizeof Has).empty())
    return createStringError("its header is damaged");
  if (Has.RankCount != Wanted.RankCount)
    return createStringError("it was saved by " + Twine(Has.RankCount) +
                             " ranks, but there are " +
                             Twine(Wanted.RankCount));
  if (Has.Model != Wanted.Model || Has.Floats != Wanted.Floats)
    return createStringError("it is of another model, with " +
                             Twine(Has.Floats) + " parameters");
  if (Has.StateBytes != Wanted.StateBytes)
    return createStringError("it has " + Twine(Has.StateBytes) +
                             " bytes of state, not " +
                             Twine(Wanted.StateBytes));
  while (Records.size() < Has.RankCount)
    if (Records.emplace_back(takeHashed(File, Has.recordBytes())).empty())
      return createStringError("the part of rank %zu is damaged or cut short",
                               Records.size() - 1);
  Wanted.Steps = Has.Steps;
  return Error::success();
}

Expected<Header> headerFor(const Ranks &All, const heddle_model &Model,
                           size_t Floats, size_t StateBytes) {
  if (!All.allHave(StateBytes) || StateBytes > MostState)
    return createStringError(
        "the state must have one size on all ranks, up to 256 MiB");
  Header Made{{},         Version, uint64_t(All.Count), Model.identity, Floats,
              StateBytes, 0};
  copy(Magic, Made.Start.begin());
  return Made;
}
} // namespace

Error Trainer::save(const std::string &Path, StringRef State) {
  Expected<Header> Head =
      headerFor(All, Model, Velocities.size(), State.size());
  if (!Head)
    return Head.takeError();
  Head->Steps = Counts.steps;
  std::string Record;
  for (const Parameter &Each : Parameters)
    Record += bytesOf<float>(Each.Values);
  (Record += bytesOf<float>(Velocities)) += State;
  if (All.Own) {
    MPI_Ssend(Record.data(), int(Record.size()), MPI_CHAR, 0, 0, All.Comm);
    return All.agree(Error::success());
  }
  return All.agree(replaceFile(Path, [&](raw_ostream &OS) {
    writeHashed(OS, bytesOf<Header>(*Head));
    for (int Rank = 0; Rank < All.Count; ++Rank) {
      if (Rank)
        MPI_Recv(Record.data(), int(Record.size()), MPI_CHAR, Rank, 0, All.Comm,
                 MPI_STATUS_IGNORE);
      writeHashed(OS, Record);
    }
  }));
}

Expected<bool> Trainer::restore(const std::string &Path,
                                MutableArrayRef<char> State) {
  Expected<Header> Head =
      headerFor(All, Model, Velocities.size(), State.size());
  if (!Head)
    return Head.takeError();
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = std::unique_ptr<MemoryBuffer>();
  if (All.Own == 0)
    File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                 /*RequiresNullTerminator=*/false);
  int IsMissing = File.getError() == std::errc::no_such_file_or_directory;
  MPI_Bcast(&IsMissing, 1, MPI_INT, 0, All.Comm);
  if (IsMissing)
    return false;
  std::vector<StringRef> Records;
  if (Error Failure =
          All.agree(File && *File ? parse((*File)->getBuffer(), *Head, Records)
                                  : errorCodeToError(File.getError())))
    return inFile(Path, std::move(Failure));
  MPI_Bcast(&Head->Steps, 1, MPI_UINT64_T, 0, All.Comm);
  std::string Record =
      All.Own ? std::string(Head->recordBytes(), 0) : Records[0].str();
  for (size_t Rank = 1; Rank < Records.size(); ++Rank)
    MPI_Send(Records[Rank].data(), int(Record.size()), MPI_CHAR, int(Rank), 0,
             All.Comm);
  if (All.Own)
    MPI_Recv(Record.data(), int(Record.size()), MPI_CHAR, 0, 0, All.Comm,
             MPI_STATUS_IGNORE);
  const char *Next = Record.data();
  auto Take = [&](auto Into) {
    size_t Bytes = Into.size() * sizeof Into[0];
    std::copy_n(std::exchange(Next, Next + Bytes), Bytes,
                reinterpret_cast<char *>(Into.data()));
  };
  for (const Parameter &Each : Parameters)
    Take(Each.Values);
  Take(MutableArrayRef(Velocities));
  Take(State);
  Counts.steps = Head->Steps;
  return true;
}

} // namespace heddle::mpi
