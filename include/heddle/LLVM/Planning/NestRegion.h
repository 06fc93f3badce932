// A run of loops that is replaced by tiles. See docs/nests.md.
#ifndef HEDDLE_LLVM_PLANNING_NESTREGION_H
#define HEDDLE_LLVM_PLANNING_NESTREGION_H

#include "heddle/LLVM/Planning/Region.h"

namespace heddle {

struct TiledNest;

struct NestRegion : Region {
  static constexpr llvm::StringLiteral Kind = "nest";
  /// As in nests::Span.
  llvm::BasicBlock *Entry = nullptr, *Exit = nullptr;
  llvm::SmallPtrSet<const llvm::BasicBlock *, 16> Blocks;
  std::shared_ptr<TiledNest> Tiles;
  std::string Summary;

  /// As in heddle_nest.
  Expr Suits, Cycles;
  uint32_t CacheBytes = 0;
  bool IsSoleParallel = false;

  [[nodiscard]] bool contains(const llvm::BasicBlock *BB) const {
    return Blocks.contains(BB);
  }
};

void printTiles(llvm::raw_ostream &OS, const NestRegion &R);

} // namespace heddle

#endif
