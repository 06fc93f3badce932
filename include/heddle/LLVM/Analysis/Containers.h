// What type-based alias information says of libstdc++'s containers.
//
// A std::vector or std::string is a header that owns a buffer. No two headers
// own the same buffer, so comparing the addresses of headers settles questions
// about whole buffers, at no cost and whatever the indices are.
#ifndef HEDDLE_LLVM_ANALYSIS_CONTAINERS_H
#define HEDDLE_LLVM_ANALYSIS_CONTAINERS_H

#include "llvm/ADT/StringRef.h"
#include <optional>

namespace llvm {
class Instruction;
class MDNode;
class Module;
class Value;
} // namespace llvm

namespace heddle {

/// A pointer in a header.
struct OwningField {
  /// Equal for headers of one type.
  const llvm::MDNode *Header;
  unsigned Offset, HeaderBytes;
  /// A short string keeps its characters in its header.
  bool IsString;
  /// The elements' name for alias analysis, if they are numbers.
  llvm::StringRef Scalar;
};
inline constexpr unsigned StringBytes = 32;

/// The field that a load or store accesses, if it is such a pointer.
std::optional<OwningField> owningField(const llvm::Instruction &I);
/// Whether a load or store accesses any of the pointers that hold a container
/// together. Nothing ever copies these as plain bytes.
bool accessesLink(const llvm::Instruction &I);
/// Whether the pointer leads to the nodes or buckets of a map, set or list. It
/// may also lead to their header, but whatever changes that changes those too.
bool isNodePointer(const llvm::Value &Pointer);

/// The type that a tag says is accessed: "int", "p1 double". Empty if any type
/// may be.
llvm::StringRef accessedType(const llvm::MDNode *Tag);
bool isPointerType(llvm::StringRef Accessed);

/// `begin()` and `end()` read the header through a reference, which loses the
/// field's name. This restores it, and must precede inlining.
bool nameIteratorFields(llvm::Module &M);

} // namespace heddle

#endif
