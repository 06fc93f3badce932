#include "Streams.h"

#include <cstring>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

namespace heddle::rt {
namespace {

struct Source {
  /// Equal for two streams that share their buffer. Null if nothing is known.
  const void *Identity = nullptr;
  FILE *File = nullptr;
  int Descriptor = -1;
  bool IsString = false;
  /// What has been fetched and not yet read.
  const char *Next = nullptr, *End = nullptr;
};

/// The start of libstdc++'s stream buffers, whose layout is ABI.
struct StreamBuffer {
  const char *const *const *Table;
  const char *Begin, *Next, *End;
  const void *PutAreaAndLocale[4];
};
struct SyncedBuffer : StreamBuffer {
  FILE *File;
};
struct FileBuffer : StreamBuffer {
  pthread_mutex_t Lock;
  FILE *File;
};

} // namespace

static Source ofFile(FILE *File) {
#ifdef __GLIBC__
  if (File)
    return {File,
            File,
            fileno_unlocked(File),
            false,
            File->_IO_read_ptr,
            File->_IO_read_end};
#endif
  return {};
}

static const StreamBuffer *bufferOf(intptr_t Stream) {
  constexpr int VirtualBaseEntry = -3, BufferOffset = 232;
  const intptr_t *Table = *pointerTo<const intptr_t *>(Stream);
  return *pointerTo<const StreamBuffer *>(Stream + Table[VirtualBaseEntry] +
                                          BufferOffset);
}

// A class of the program's own could do anything when it is read or written.
static Source ofCxxStream(intptr_t Stream) {
  const StreamBuffer *Buffer = bufferOf(Stream);
  const char *const *TypeInfo = Buffer ? Buffer->Table[-1] : nullptr;
  auto Is = [&](const char *Name) {
    return TypeInfo && strcmp(TypeInfo[1], Name) == 0;
  };
  if (Is("N9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE"))
    return ofFile(static_cast<const SyncedBuffer *>(Buffer)->File);
  if (Is("NSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEEE"))
    return {.Identity = Buffer, .IsString = true};
  if (!Is("St13basic_filebufIcSt11char_traitsIcEE") &&
      !Is("N9__gnu_cxx13stdio_filebufIcSt11char_traitsIcEEE"))
    return {};
  FILE *File = static_cast<const FileBuffer *>(Buffer)->File;
  return {Buffer, nullptr,      File ? fileno_unlocked(File) : -1,
          false,  Buffer->Next, Buffer->End};
}

static Source sourceOf(intptr_t Handle, int Kind, bool Writes) {
  if (Kind == HEDDLE_STREAM_DESCRIPTOR)
    return {pointerTo<void>(~Handle), nullptr, static_cast<int>(Handle)};
  if (Kind == HEDDLE_STREAM_CXX)
    return ofCxxStream(Handle);
  return ofFile(Writes && Handle == 0 ? stdout : inputFile(Handle));
}

/// The loop need not ever use a stream that it names, so it may be none.
static Source declared(const heddle_stream &Stream, Guard &Values) {
  constexpr int64_t ObjectBytes = 64;
  int64_t Handle = Values.value(Stream.handle);
  bool IsObject = Stream.kind == HEDDLE_STREAM_CXX ||
                  (Stream.kind == HEDDLE_STREAM_FILE && Handle != 0);
  if (Handle == Undefined ||
      (IsObject && !Values.inspector().isReadable(Handle, ObjectBytes)))
    return {};
  return sourceOf(Handle, Stream.kind, Stream.writes);
}

static bool isRegularFile(const Source &From, struct stat &Status) {
  return From.Descriptor >= 0 && fstat(From.Descriptor, &Status) == 0 &&
         S_ISREG(Status.st_mode);
}

/// Whether seeking takes back all that reading does.
static bool isRewindable(const Source &From) {
#ifdef __GLIBC__
  return From.File && !From.File->_IO_save_base;
#else
  return false;
#endif
}

static bool feeds(const Source &Out, const Source &In) {
  struct stat Written{}, Read{};
  return Out.Identity == In.Identity ||
         (isRegularFile(Out, Written) && isRegularFile(In, Read) &&
          Written.st_dev == Read.st_dev && Written.st_ino == Read.st_ino);
}

Reading judgeStreams(const heddle_pipeline &Pipeline, Guard &Values) {
  KeepErrno Keep;
  const heddle_stream *Begin = Pipeline.streams;
  const heddle_stream *End = Begin + Pipeline.stream_count;
  bool Prints = std::any_of(Begin, End, [](auto &S) { return S.writes; });
  Reading Verdict = Reading::Free;
  for (const heddle_stream *Stream = Begin; Stream != End; ++Stream) {
    Source Own = declared(*Stream, Values);
    // A FILE without a descriptor is memory of the program's, or its code.
    bool IsCustom = Own.Descriptor < 0 && !Own.IsString;
    if (!Own.Identity || (Stream->writes && IsCustom))
      return Reading::Unfit;
    if (Stream->writes)
      continue;
    if (std::any_of(Begin, End, [&](const heddle_stream &Other) {
          return Other.writes && feeds(declared(Other, Values), Own);
        }))
      return Reading::Unfit;
    struct stat Status{};
    bool IsPrompt = Own.IsString || isRegularFile(Own, Status);
    if (((Pipeline.flags & HEDDLE_PIPELINE_FILES_ONLY) && !IsPrompt) ||
        ((Pipeline.flags & HEDDLE_PIPELINE_UNDOABLE) && !isRewindable(Own)))
      return Reading::Unfit;
    if (!IsPrompt && (Prints || IsCustom))
      Verdict = Reading::Careful;
  }
  return Verdict;
}

static bool holdsWords(const char *Next, const char *End, int64_t Count) {
  for (bool InWord = false; Next != End && Count > 0; ++Next) {
    bool Blank = *Next == ' ' || (*Next >= '\t' && *Next <= '\r');
    Count -= InWord && Blank;
    InWord = !Blank;
  }
  return Count <= 0;
}

bool mayWait(intptr_t Handle, heddle_stream_kind Kind, heddle_lookahead Looks,
             int64_t Amount) {
  KeepErrno Keep;
  Source From = sourceOf(Handle, Kind, /*Writes=*/false);
  int64_t Fetched = From.End - From.Next;
  if (From.IsString || (Looks == HEDDLE_LOOKS_AT_BYTES && Fetched >= Amount) ||
      (Looks == HEDDLE_LOOKS_AT_LINE && Fetched > 1 &&
       memchr(From.Next, static_cast<int>(Amount), Fetched - 1)) ||
      (Looks == HEDDLE_LOOKS_AT_WORDS &&
       holdsWords(From.Next, From.End, Amount)))
    return false;
  if (From.Descriptor < 0)
    return true;
  pollfd Watch{From.Descriptor, POLLIN, 0};
  if (poll(&Watch, 1, 0) == 1 && (Watch.revents & POLLHUP))
    return false;
  int Queued = 0;
  return Looks != HEDDLE_LOOKS_AT_BYTES ||
         ioctl(From.Descriptor, FIONREAD, &Queued) != 0 ||
         Fetched + Queued < (Kind == HEDDLE_STREAM_DESCRIPTOR ? 1 : Amount);
}

} // namespace heddle::rt
