// Changes to a kernel's loops that every target wants.
#ifndef HEDDLE_PASSES_MLIR_STAGES_LOOPORDER_H
#define HEDDLE_PASSES_MLIR_STAGES_LOOPORDER_H

#include "heddle/MLIR/Storage.h"

namespace heddle::tensors {

void dropUnitLoops(Graph &G, Node &N);

/// Whether different points of the loop always write different elements.
bool isPrivate(const Node &N, unsigned Loop);

/// Outer loops as the tensor As lies, private ones first, and inner ones as the
/// input does. Across, if it is an inner loop, comes last; it is renumbered.
void sortLoops(Graph &G, const Storage &Memory, Node &Kernel, const Node *As,
               int &Across);

/// Cuts the first inner loop into at most so many parts, or into one for each
/// member of the batch. Returns the new node of the partial sums, or null.
Node *cutSum(Graph &G, Node &N, int64_t Parts);

} // namespace heddle::tensors

#endif
