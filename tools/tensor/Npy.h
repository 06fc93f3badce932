// NumPy's .npy files.
#ifndef HEDDLE_TOOLS_TENSOR_NPY_H
#define HEDDLE_TOOLS_TENSOR_NPY_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace heddle::tensors {

struct Scalar {
  /// As NumPy has it: 'f', 'i', 'u', 'b' or 'c'.
  char Kind = 'f';
  unsigned Bytes = 4;

  bool operator==(const Scalar &) const = default;
  /// Such as "float32".
  [[nodiscard]] std::string name() const;
};

/// Row-major, and aligned to a cache line.
struct Array {
  Scalar Element;
  std::vector<int64_t> Shape;
  std::unique_ptr<llvm::WritableMemoryBuffer> Data;

  /// Its elements are not set.
  static llvm::Expected<Array> make(Scalar Element, std::vector<int64_t> Shape);
};

/// As Python prints it: "(3,)".
std::string shapeText(llvm::ArrayRef<int64_t> Shape);

llvm::Expected<Array> readNpy(llvm::StringRef Path);
void writeNpy(llvm::raw_ostream &OS, const Array &Values);

} // namespace heddle::tensors

#endif
