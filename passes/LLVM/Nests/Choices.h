// The steps that make a tiling, in the order in which they are taken.
#ifndef HEDDLE_PASSES_LLVM_NESTS_CHOICES_H
#define HEDDLE_PASSES_LLVM_NESTS_CHOICES_H

#include "heddle/LLVM/Nests/Tiling.h"

namespace heddle::nests {

/// As many axes as can be found, each along one more loop of the lead.
void findBand(Part &P, Sets &Space);

/// The fastest order that keeps those dependences.
Order chooseOrder(const Members &Statements, llvm::ArrayRef<Link> Links,
                  const Part &P, Sets &Space, const Target &For);

std::optional<Kernel> chooseKernel(const Statement &S, const Part &P,
                                   const Target &For);

/// Adds those that are faster than the general order and suit large boxes.
void findShortcuts(Part &P, Nest &N, const Target &For);
/// States their obstacles and boxes for the axes' final order.
bool placeShortcuts(Part &P, Nest &N);
/// The statement's points that lie in the tile's box.
Set withinBox(const Statement &S, const Part &P, const Sets &Space);
/// What the ends of any box satisfy.
Set anyBox(const Part &P, const Nest &N);

/// Sets the sizes of the axes, and then the part's estimates.
void chooseSizes(Part &P, const Target &For);

/// Fuses the parts, which come in an order that keeps the dependences.
std::vector<Phase> formPhases(std::vector<Part> Parts,
                              llvm::ArrayRef<Link> Links, Sets &Space);
void findWaits(std::vector<Phase> &Phases, llvm::ArrayRef<Link> Links,
               Sets &Space);

/// Lays out the temporary arrays, and gives their references real offsets.
bool layOutBuffers(Nest &N, Tiling &Plan);

} // namespace heddle::nests

#endif
