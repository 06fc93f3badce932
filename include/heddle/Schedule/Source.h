// The text of an input file.
#ifndef HEDDLE_SCHEDULE_SOURCE_H
#define HEDDLE_SCHEDULE_SOURCE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace heddle {

/// UTF-8 with Unix line ends and no byte-order mark, however it was saved.
class Source {
public:
  static llvm::Expected<Source> open(llvm::StringRef Path);

  llvm::StringRef text() const { return Text; }
  /// A zero byte follows the text, and there is none in it.
  const char *terminatedText() const { return Text.begin(); }
  size_t lineAt(size_t Offset) const {
    return 1 + Text.take_front(Offset).count('\n');
  }
  /// \p Message, after the file's name and the line of \p Offset.
  llvm::Error errorAt(size_t Offset, const llvm::Twine &Message) const;
  /// \p Message, after the file's name.
  llvm::Error error(const llvm::Twine &Message) const;

private:
  void replaceText(llvm::StringRef New);
  llvm::Error decode();

  std::string Path;
  std::unique_ptr<llvm::MemoryBuffer> Buffer;
  llvm::StringRef Text;
};

/// For the small files that are read as a whole. It refuses one whose tree
/// would exhaust the stack or the memory.
llvm::Expected<llvm::json::Value> parseJsonTree(llvm::StringRef Text);

} // namespace heddle

#endif
