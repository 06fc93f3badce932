// It shares no code with the methods: it works on the matrix, and finds no
// eigenvalue.
#include "heddle/Schedule/Text.h"
#include "heddle/Topology/Design.h"
#include <Eigen/Cholesky>

using namespace llvm;

namespace heddle::topology {

constexpr double Rounding = 1e-9;

/// Whether no eigenvalue of the symmetric matrix is as large as that, in size.
static bool isWithin(const Eigen::MatrixXd &M, double Bound) {
  return all_of(std::array{1.0, -1.0}, [&](double Sign) {
    Eigen::MatrixXd Shifted = Sign * M;
    Shifted.diagonal().array() += Bound;
    return Shifted.llt().info() == Eigen::Success;
  });
}

Error verifyDesign(const Network &Net, const Design &Made) {
  auto Size = Eigen::Index(Net.Workers.size());
  Eigen::MatrixXd W(Size, Size);
  for (auto [Number, Row] : enumerate(Made.Weights))
    W.row(Eigen::Index(Number)) =
        Eigen::Map<const Eigen::RowVectorXd>(Row.data(), Size);
  if (!W.allFinite() || W != W.transpose())
    return createStringError("the weights are not symmetric");
  if ((W.rowwise().sum().array() - 1).abs().maxCoeff() > Rounding)
    return createStringError("a row of the weights does not add up to 1");
  Eigen::MatrixXd Unlinked = W;
  Unlinked.diagonal().setZero();
  double Total = 0, Slowest = 0;
  for (auto [Each, Bandwidth] : zip_equal(Net.Links, Made.Bandwidths)) {
    if (!(Bandwidth >= 0))
      return createStringError("a bandwidth is negative");
    Total += Bandwidth;
    if (W(Each.From, Each.To) != 0)
      Slowest = std::max(Slowest, Net.Bits / (Bandwidth * Each.Quality));
    Unlinked(Each.From, Each.To) = Unlinked(Each.To, Each.From) = 0;
  }
  if (!Unlinked.isZero(0))
    return createStringError("two workers that have no link have a weight");
  if (Total > Net.Bandwidth * (1 + Rounding))
    return createStringError("the links take more than the whole bandwidth");
  if (!(std::abs(Slowest - Made.Latency) <= Made.Latency * Rounding))
    return createStringError("the slowest link's latency is " +
                             formatNumber(Slowest));
  W.array() -= 1 / double(Size);
  if (!isWithin(W, 1 - 1e-13))
    return createStringError("averaging would not converge");
  if (!isWithin(W, Made.Rho + Rounding) || isWithin(W, Made.Rho - Rounding))
    return createStringError("rho is not " + formatNumber(Made.Rho));
  return Error::success();
}

} // namespace heddle::topology
