#include "heddle/Schedule/Source.h"
#include "heddle/Schedule/Text.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace heddle {

constexpr size_t MaxFileBytes = size_t(2) << 30;

/// Reads in pieces, so that an endless stream of zeros or text is refused too.
static Expected<std::unique_ptr<MemoryBuffer>>
readStream(sys::fs::file_t File) {
  std::string Bytes;
  std::vector<char> Piece(1 << 20);
  for (;;) {
    Expected<size_t> Count = sys::fs::readNativeFile(File, Piece);
    if (!Count)
      return Count.takeError();
    StringRef New(Piece.data(), *Count);
    Bytes += New;
    if (Bytes.size() > MaxFileBytes)
      return createStringError("the input is over the limit of 2 GiB");
    if (New.empty() || New.contains(StringRef("\0\0\0\0", 4)))
      return MemoryBuffer::getMemBufferCopy(Bytes);
  }
}

static Expected<std::unique_ptr<MemoryBuffer>> readBytes(StringRef Path) {
  if (Path == "-")
    return readStream(sys::fs::getStdinHandle());
  sys::fs::file_status Status;
  if (std::error_code Code = sys::fs::status(Path, Status))
    return errorCodeToError(Code);
  if (Status.getSize() > MaxFileBytes)
    return createStringError("the file is over the limit of 2 GiB");
  if (is_regular_file(Status))
    return errorOrToExpected(MemoryBuffer::getFile(Path));
  Expected<sys::fs::file_t> File = sys::fs::openNativeFileForRead(Path);
  if (!File)
    return File.takeError();
  auto Bytes = readStream(*File);
  if (std::error_code Code = sys::fs::closeFile(*File); Code && Bytes)
    return errorCodeToError(Code);
  return Bytes;
}

void Source::replaceText(StringRef New) {
  Buffer = MemoryBuffer::getMemBufferCopy(New);
  Text = Buffer->getBuffer();
}

/// Graphviz too falls back on Latin-1 for what is not UTF-8.
static std::string fromLatin1(StringRef Text) {
  std::string Result;
  for (unsigned char C : Text) {
    if (C >= 0x80)
      Result += static_cast<char>(0xc0 | C >> 6);
    Result += static_cast<char>(C >= 0x80 ? C & 0xbf : C);
  }
  return Result;
}

static std::string withUnixLineEnds(StringRef Text) {
  std::string Result;
  for (auto [I, C] : enumerate(Text))
    if (C != '\r' || !Text.substr(I + 1).starts_with("\n"))
      Result += C == '\r' ? '\n' : C;
  return Result;
}

Error Source::decode() {
  Text = Buffer->getBuffer();
  if (ArrayRef Bytes(Text.data(), Text.size()); hasUTF16ByteOrderMark(Bytes)) {
    std::string Converted;
    if (!convertUTF16ToUTF8String(Bytes, Converted))
      return errorAt(0, "the file is truncated or is not valid UTF-16");
    replaceText(Converted);
  }
  Text.consume_front("\xef\xbb\xbf");
  if (size_t Zero = Text.find('\0'); Zero != StringRef::npos)
    return errorAt(Zero, "a zero byte: this is not DOT or JSON text in UTF-8");
  if (!json::isUTF8(Text))
    replaceText(fromLatin1(Text));
  if (Text.contains('\r'))
    replaceText(withUnixLineEnds(Text));
  if (Text.trim().empty())
    return errorAt(0, "the file is empty");
  return Error::success();
}

Expected<Source> Source::open(StringRef Path) {
  Source File;
  File.Path = Path;
  if (Error Failure = readBytes(Path).moveInto(File.Buffer))
    return inFile(Path, std::move(Failure));
  if (Error Failure = File.decode())
    return Failure;
  return File;
}

Error Source::errorAt(size_t Offset, const Twine &Message) const {
  return inFile(Path, createStringError(Message), lineAt(Offset));
}

Error Source::error(const Twine &Message) const {
  return inFile(Path, createStringError(Message));
}

Expected<json::Value> parseJsonTree(StringRef Text) {
  // The parser calls itself for each level, and takes 4 KiB for each object.
  constexpr size_t MaxDepth = 100, MaxObjects = 100'000, MaxValues = 10'000'000;
  size_t Depth = 0, Objects = 0, Values = 0;
  for (size_t At = 0; At < Text.size(); ++At) {
    char C = Text[At];
    if (C == '"')
      for (++At; At < Text.size() && Text[At] != '"'; ++At)
        At += Text[At] == '\\';
    Depth += C == '[' || C == '{';
    Depth -= Depth > 0 && (C == ']' || C == '}');
    Objects += C == '{';
    Values += C == ',' || C == '[';
    if (Depth > MaxDepth)
      return createStringError("the JSON is nested more than 100 levels deep");
    if (Objects > MaxObjects || Values > MaxValues)
      return createStringError("the JSON is too large: the limit is 100,000 "
                               "objects and 10 million values");
  }
  Expected<json::Value> Tree = json::parse(Text);
  if (!Tree)
    return createStringError("truncated or not valid JSON: " +
                             toString(Tree.takeError()));
  return Tree;
}

} // namespace heddle
