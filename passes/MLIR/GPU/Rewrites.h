// The parts of chooseTiles that change formulas.
#ifndef HEDDLE_PASSES_MLIR_GPU_REWRITES_H
#define HEDDLE_PASSES_MLIR_GPU_REWRITES_H

#include "heddle/MLIR/Storage.h"

namespace heddle::tensors {

// In Rewrites.cpp.

/// A padded tensor is not stored: its readers test their subscripts instead.
void dropBorders(Graph &G);
/// If threads could not share a scatter, has each element collect its terms.
void gatherInstead(Graph &G, Node &Scatter);
/// The two factors, if the node's Reduce adds up products. Otherwise none.
llvm::ArrayRef<const Term *> factorsOf(const Node &N);

// In Libraries.cpp.

/// For a node that is a sum of products of two tensors, and nothing more.
std::optional<LibraryCall> findLibraryCall(Graph &G, const Node &N,
                                           const Storage &Memory);
/// Gives the sum a node of its own, if a library could then compute it.
void isolateForLibrary(Graph &G, Node &N, const Storage &Memory);

} // namespace heddle::tensors

#endif
