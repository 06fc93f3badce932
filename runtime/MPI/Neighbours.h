// One rank's part in a design.
#ifndef HEDDLE_RUNTIME_MPI_NEIGHBOURS_H
#define HEDDLE_RUNTIME_MPI_NEIGHBOURS_H

#include "Ranks.h"

namespace heddle::mpi {

/// In place of a rank: the sum over all of them.
constexpr int Everyone = -1;

struct Neighbour {
  int Rank;
  float Weight;
};

struct Neighbourhood {
  float OwnWeight = 0;
  /// By rank. With all-reduce, there is only Everyone.
  std::vector<Neighbour> Others;
  /// Of each link, on the bandwidth that the design gives it.
  double SecondsPerBit = 0;
};

llvm::Expected<Neighbourhood>
findNeighbours(const Ranks &All, const heddle_trainer_options &Options);

} // namespace heddle::mpi

#endif
