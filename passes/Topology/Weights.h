// Weights on links. The matrix W is the identity less their Laplacian.
#ifndef HEDDLE_PASSES_TOPOLOGY_WEIGHTS_H
#define HEDDLE_PASSES_TOPOLOGY_WEIGHTS_H

#include "heddle/Topology/Network.h"

namespace heddle::topology {

/// One for each of the network's links. A link that is not used has 0.
using Weights = std::vector<double>;
/// The numbers of some links, in order.
using Links = std::vector<uint32_t>;

Links allLinks(const Network &Net);
Links usedIn(const Weights &W);
/// Each worker's part, counted from 0, if only those links are there.
std::vector<unsigned> partsOf(const Network &Net, const Links &Used);
bool connects(const Network &Net, const Links &Used);

// In Spectrum.cpp.

/// The Laplacian's least and greatest eigenvalue, but for the 0 of agreement.
std::pair<double, double> extremesOf(const Network &Net, const Weights &W);
double rhoOf(const Network &Net, const Weights &W);
/// For each link, used or not: how far apart its ends are in the network of
/// those conductances, as a resistance, and by the slowest modes alone.
struct Distances {
  std::vector<double> Resistance, Slow;
};
Distances distancesIn(const Network &Net, const Weights &W);
/// Positive weights on the same links, with a lower rho. It takes so many
/// eigendecompositions.
Weights descend(const Network &Net, const Weights &Start, unsigned Steps);
/// For drawing a network that has no positions.
std::vector<Position> spectralLayout(const Network &Net);

// In Semidefinite.cpp.

/// Whether the solver would take seconds at most.
bool isSolvable(const Network &Net, size_t LinkCount);
/// Minimizes rho, plus the sum of each weight's size times its price. There is
/// a price for each of the network's links, or none at all.
std::optional<Weights> solve(const Network &Net, const Links &Allowed,
                             llvm::ArrayRef<double> Prices = {});

/// In Cent.cpp.
std::optional<Weights> cent(const Network &Net,
                            llvm::function_ref<void(double)> Progress);

// In Design.cpp.

/// With each degree raised by Extra.
Weights metropolis(const Network &Net, const Links &Used, double Extra);
/// The latency of the best allocation, over 1 - rho.
double objectiveOf(const Network &Net, const Weights &W);

} // namespace heddle::topology

#endif
