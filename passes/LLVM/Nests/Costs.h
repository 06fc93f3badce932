// Estimates of the cycles that a point takes. They need only rank the choices.
#ifndef HEDDLE_PASSES_LLVM_NESTS_COSTS_H
#define HEDDLE_PASSES_LLVM_NESTS_COSTS_H

#include "heddle/LLVM/Nests/Tiling.h"
#include <cmath>

namespace heddle::nests {

enum class Stride : uint8_t { None, Unit, Backward, Near, Far };
/// How the address moves at a step of the sweep, or of one loop.
Stride strideOf(const Reference &R, const Statement &S, const Sweep &Way);
inline Stride strideOf(const Reference &R, const Statement &S, unsigned Loop) {
  return strideOf(R, S, Sweep{int(Loop)});
}
uint64_t bytesOf(const llvm::Type *T);

/// The share of a cycle that an operation other than a read takes, in a stream
/// of independent ones.
double throughputOf(const Operation &Op);

/// Completes a sweep whose direction and independence are set. IsShort says
/// that a tile can cut it.
void estimate(Sweep &Way, const Statement &S, bool IsShort, const Target &For);

/// For an estimated sweep along an axis, within that other loop.
void tryJamming(Sweep &Way, unsigned Outer, const Statement &S,
                const Target &For);

/// How much memory some statements touch.
class Reach {
public:
  explicit Reach(const Members &Statements);

  /// The length of each loop of a statement.
  using Lengths = llvm::function_ref<double(const Statement &, unsigned Loop)>;
  /// While their loops run so far. With Moved, what goes to and from a cache.
  [[nodiscard]] double bytes(Lengths Of, bool Moved = false) const;

private:
  struct Pattern {
    const Statement *By;
    const Array *In;
    /// A set of loops, and the bytes from one of their steps to the next.
    llvm::SmallVector<std::pair<unsigned, double>, 3> Dimensions;
    bool Written;
    double Copies = 1;
    bool operator==(const Pattern &) const = default;
  };
  std::vector<Pattern> Patterns;
};

/// Computing and waiting for so many bytes from beyond the core's own cache.
double withTraffic(double Cycles, double Bytes);

Tiling::Estimate estimateOriginal(Nest &N, llvm::ArrayRef<Link> Links,
                                  const Target &For);

} // namespace heddle::nests

#endif
