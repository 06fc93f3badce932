#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include <array>
#include <charconv>
#include <cmath>

using namespace llvm;

namespace heddle {

std::string formatNumber(double Value) {
  if (std::abs(Value) < 1e15 && Value == std::floor(Value))
    return std::to_string(static_cast<int64_t>(Value));
  std::array<char, 32> Buffer{};
  return {
      Buffer.data(),
      std::to_chars(Buffer.data(), Buffer.data() + Buffer.size(), Value).ptr};
}

std::string printable(StringRef Text) {
  std::string Result;
  for (unsigned char C : Text) {
    if (C >= ' ' && C != 0x7f)
      Result += static_cast<char>(C);
    else
      Result += "\\x" + utohexstr(C, /*LowerCase=*/true, /*Width=*/2);
  }
  return Result;
}

std::string validText(StringRef Text) {
  return json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
}

std::string quote(StringRef Text) {
  size_t Length = std::min<size_t>(Text.size(), 120);
  while (Length > 0 && Length < Text.size() && (Text[Length] & 0xc0) == 0x80)
    --Length;
  return "'" + printable(Text.take_front(Length)) +
         (Length < Text.size() ? "...'" : "'");
}

std::string unsupportedVersion(const Twine &Has, int64_t Reads) {
  return ("format version " + Has +
          " is not supported; this Heddle reads version " + Twine(Reads))
      .str();
}

std::string describeTask(const TaskGraph &G, TaskId T) {
  const std::string &Name = G.task(T).Name;
  return "task " + (Name.empty() ? std::to_string(T) : quote(Name));
}

Error inFile(StringRef Path, Error Failure, size_t Line) {
  return createStringError(printable(Path) + (Line ? ":" + utostr(Line) : "") +
                           ": " + toString(std::move(Failure)));
}

} // namespace heddle
