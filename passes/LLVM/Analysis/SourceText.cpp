#include "heddle/LLVM/Analysis/SourceText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace heddle {

namespace {
constexpr size_t MaxQuote = 48;

struct SourceFile {
  std::unique_ptr<MemoryBuffer> Text;
  SmallVector<StringRef, 0> Lines;
};

/// The instruction's line, cut at its column.
std::pair<StringRef, StringRef> lineAround(const Instruction &I) {
  const DILocation *At = I.getDebugLoc();
  if (!At || At->getLine() == 0 || At->getColumn() == 0)
    return {};
  SmallString<128> Path(At->getFilename());
  sys::path::make_absolute(At->getDirectory(), Path);
  static thread_local StringMap<SourceFile> Files;
  auto [Known, New] = Files.try_emplace(Path);
  SourceFile &File = Known->second;
  // Opening a pipe could wait for ever.
  if (New && sys::fs::is_regular_file(Path))
    if (auto Read = MemoryBuffer::getFile(Path)) {
      File.Text = std::move(*Read);
      File.Text->getBuffer().split(File.Lines, '\n');
    }
  if (At->getLine() > File.Lines.size())
    return {};
  StringRef Line = File.Lines[At->getLine() - 1];
  return {Line.take_front(At->getColumn() - 1),
          Line.substr(At->getColumn() - 1)};
}

/// How many of the characters make up names, members and subscripts.
template <typename Range>
size_t operandLength(const Range &Characters, StringRef Opening,
                     StringRef Closing) {
  SmallString<64> Text(Characters.begin(), Characters.end());
  size_t Length = 0;
  for (unsigned Depth = 0; Length < Text.size(); ++Length) {
    char C = Text[Length];
    if (StringRef Two = Text.substr(Length, 2); Two == "->" || Two == ">-")
      ++Length;
    else if (Opening.contains(C))
      ++Depth;
    else if (Closing.contains(C) && Depth > 0)
      --Depth;
    else if (Depth == 0 && !isAlnum(C) && C != '_' && C != '.')
      break;
  }
  return Length;
}

StringRef operandEnding(StringRef Text) {
  size_t Length = operandLength(reverse(Text), "])", "[(");
  return Text.take_back(Length + Text.drop_back(Length).ends_with("*"));
}

std::string quotable(const std::string &Text) {
  return Text.size() <= MaxQuote && all_of(Text, isPrint) &&
                 any_of(Text, isAlpha)
             ? Text
             : "";
}
} // namespace

std::string accessedText(const Instruction &I) {
  auto [Before, After] = lineAround(I);
  if (After.empty() || !isa<LoadInst, StoreInst>(I))
    return "";
  // The column is that of the operand, of its last member, or of the operator
  // that assigns to it.
  bool Dereference = After.starts_with("*") && !After.starts_with("*=");
  if (!Dereference && !isAlpha(After[0]) && After[0] != '_')
    return quotable(operandEnding(Before.rtrim()).str());
  StringRef Rest = After.take_front(
      Dereference + operandLength(After.drop_front(Dereference), "[(", "])"));
  bool Member = Before.ends_with(".") || Before.ends_with("->");
  return quotable(((Member ? operandEnding(Before) : "") + Rest).str());
}

std::string assignedText(const Instruction &I) {
  auto [Before, After] = lineAround(I);
  StringRef Operator = After.take_while(
      [](char C) { return StringRef("+-*/%&|^<>=").contains(C); });
  if (Operator.ends_with("=") || Operator == "++" || Operator == "--")
    return quotable(operandEnding(Before.rtrim()).str());
  size_t Equals = Before.rfind("= ");
  if (Equals == StringRef::npos)
    return "";
  return quotable(
      operandEnding(Before.take_front(Equals).rtrim("+-*/%&|^ ")).str());
}

} // namespace heddle
