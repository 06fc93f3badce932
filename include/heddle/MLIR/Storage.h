// Where the elements of each tensor lie.
#ifndef HEDDLE_MLIR_STORAGE_H
#define HEDDLE_MLIR_STORAGE_H

#include "heddle/MLIR/Graph.h"

namespace heddle::tensors {

/// A piece is computed where it belongs in the whole, and a scatter works on
/// the tensor that it starts from. Only the remaining nodes, the roots, have
/// memory and a layout of their own.
class Storage {
public:
  explicit Storage(const Graph &G);

  /// Adds the copies that this takes: a tensor can be in only one place.
  static void separate(Graph &G);

  [[nodiscard]] Node *rootOf(const Node *N) const;
  /// The caller's memory, or a constant. Those are row-major.
  [[nodiscard]] bool isExternal(const Node *Root) const;
  /// The same element's subscripts in the root.
  [[nodiscard]] Indices inRoot(const Node *N, llvm::ArrayRef<Index> At) const;
  /// In elements from the start of the root.
  [[nodiscard]] Index addressOf(const Node *N, llvm::ArrayRef<Index> At,
                                Extents Loops) const;
  /// Of the element that a kernel writes.
  [[nodiscard]] Index resultAddress(const Node &Kernel, const Node *As) const;

private:
  const Graph &G;
  llvm::DenseMap<const Node *, Node::Piece> Homes;
};

/// What a root takes in the workspace, in whole cache lines.
Growth bytesFor(const Node &Root);
/// The workspace has a part for each power of the batch size. These are their
/// bytes at a batch size of 1.
std::array<int64_t, 3> workspaceOf(const Graph &G);
/// From the start of a workspace with those parts.
Index offsetOf(const Graph &G, const Node &Root, llvm::ArrayRef<int64_t> Parts);

} // namespace heddle::tensors

#endif
