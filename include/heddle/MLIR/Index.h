// Sizes and subscripts. They are affine expressions whose dimensions are loops
// that start at 0, and whose symbol 0 is the batch size.
#ifndef HEDDLE_MLIR_INDEX_H
#define HEDDLE_MLIR_INDEX_H

#include "mlir/IR/AffineExpr.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include <optional>

namespace heddle::tensors {

// MLIR has aliases of these, which would make them ambiguous.
using llvm::DenseMap, llvm::DenseSet, llvm::function_ref, llvm::SetVector,
    llvm::StringSwitch;

using Index = mlir::AffineExpr;
using Indices = llvm::SmallVector<Index, 6>;
/// The extent of each loop.
using Extents = llvm::ArrayRef<Index>;

constexpr int64_t MaxBatch = 1 << 20;

/// A sum of multiples of loops, symbols, quotients, remainders and products.
struct Linear {
  llvm::SmallVector<std::pair<Index, int64_t>, 4> Terms;
  int64_t Constant = 0;

  static Linear of(Index E);
  void add(const Linear &Other, int64_t Times = 1);
  [[nodiscard]] Index expr(mlir::MLIRContext *Context) const;
};

/// Drops the divisions that the loops' extents make needless.
Index simplify(Index E, Extents Loops = {});
/// With each loop replaced by an expression over other loops, and simplified.
Index substitute(Index E, llvm::ArrayRef<Index> With, Extents Loops);

enum class End : uint8_t { Least, Most };
/// In terms of the batch size alone.
Index boundOf(Index E, End Which, Extents Loops);
/// Whether it is so at every point and batch size.
bool isNonNegative(Index E, Extents Loops = {});

std::optional<int64_t> asConstant(Index E);
/// Loops that the point lacks, and symbols other than the batch size, are 0.
int64_t valueAt(Index E, int64_t Batch, llvm::ArrayRef<int64_t> Point = {});
/// What E gains at each step of the loop, if that is a constant.
std::optional<int64_t> strideOf(Index E, unsigned Loop);
/// A set of the loops that E mentions.
uint32_t loopsIn(Index E);

Index productOf(llvm::ArrayRef<Index> Factors, mlir::MLIRContext *Context);
/// The loops First, First + 1 and so on.
Indices loopsFrom(unsigned First, unsigned Count, mlir::MLIRContext *Context);

/// A size is at most Factor times this power of the batch size.
struct Growth {
  unsigned Power = 0;
  int64_t Factor = 0;
};
Growth growthOf(Index Size);

} // namespace heddle::tensors

#endif
