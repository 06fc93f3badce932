// Who averages with whom, with what weights, and on how much bandwidth.
#ifndef HEDDLE_TOPOLOGY_DESIGN_H
#define HEDDLE_TOPOLOGY_DESIGN_H

#include "heddle/Topology/Network.h"

namespace heddle::topology {

constexpr unsigned FormatVersion = 1;

struct Design {
  std::string Method;
  /// The matrix W, row by row.
  std::vector<std::vector<double>> Weights;
  /// For each link. One that is not used has none.
  std::vector<double> Bandwidths;
  /// Each averaging step shrinks the workers' differences by this factor.
  double Rho = 0;
  /// Of the slowest link in use, in seconds.
  double Latency = 0;
  /// Where the method had to depart from its definition.
  std::string Note = {};

  [[nodiscard]] double objective() const { return Latency / (1 - Rho); }
  [[nodiscard]] size_t linksUsed() const;
};

llvm::ArrayRef<llvm::StringLiteral> methodNames();

/// The result has passed verifyDesign. Progress hears the share that is done.
llvm::Expected<Design> design(const Network &Net, llvm::StringRef Method,
                              llvm::function_ref<void(double)> Progress = {});

/// The best of all sets of links, each with its fastest weights. For tests: it
/// takes time exponential in the links.
llvm::Expected<Design> designExhaustively(const Network &Net);

/// Checks every constraint, and the figures, by other means than they were
/// found.
llvm::Error verifyDesign(const Network &Net, const Design &Made);

/// Of a plain all-reduce round the workers in their order, along the cheapest
/// paths, with the bandwidth shared out for that.
double allReduceLatency(const Network &Net);

void writeJson(llvm::raw_ostream &OS, const Network &Net,
               llvm::ArrayRef<Design> All);
void writeTable(llvm::raw_ostream &OS, const Network &Net,
                llvm::ArrayRef<Design> All);
void writeSvg(llvm::raw_ostream &OS, const Network &Net,
              llvm::ArrayRef<Design> All);

} // namespace heddle::topology

#endif
