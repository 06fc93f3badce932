#include "Weights.h"
#include <Eigen/Eigenvalues>
#include <deque>

using Eigen::MatrixXd, Eigen::VectorXd;

namespace heddle::topology {

namespace {
/// The Laplacian's eigenvalues in order, and its eigenvectors, without the mode
/// in which all workers agree.
struct Spectrum {
  Spectrum(const Network &Net, const Weights &W, bool WithModes);

  /// For those links: the sum over the modes of each one's factor, times the
  /// square of its difference between the link's ends.
  [[nodiscard]] VectorXd across(const Network &Net, const Links &Some,
                                const VectorXd &Factors) const;

  VectorXd Values;
  /// A column for each worker.
  MatrixXd Modes;
};

Spectrum::Spectrum(const Network &Net, const Weights &W, bool WithModes) {
  auto Size = Eigen::Index(Net.Workers.size());
  MatrixXd L = MatrixXd::Zero(Size, Size);
  for (auto [Each, Weight] : llvm::zip(Net.Links, W)) {
    L(Each.From, Each.To) = L(Each.To, Each.From) = -Weight;
    L(Each.From, Each.From) += Weight;
    L(Each.To, Each.To) += Weight;
  }
  // This lifts that mode above all others, even if some weights are negative.
  L.array() +=
      (2 * L.cwiseAbs().rowwise().sum().maxCoeff() + 1e-9) / double(Size);
  Eigen::SelfAdjointEigenSolver<MatrixXd> Solver(
      L, WithModes ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  Values = Solver.eigenvalues().head(Size - 1);
  if (WithModes)
    Modes = Solver.eigenvectors().leftCols(Size - 1).transpose();
}

VectorXd Spectrum::across(const Network &Net, const Links &Some,
                          const VectorXd &Factors) const {
  VectorXd Sums(Some.size());
  for (auto [Sum, Each] : llvm::zip(Sums, Some))
    Sum = (Modes.col(Net.Links[Each].From) - Modes.col(Net.Links[Each].To))
              .cwiseAbs2()
              .dot(Factors);
  return Sums;
}

/// The logarithm of the ratio of the extreme eigenvalues, with each extreme
/// smoothed into a norm, at the logarithms of the weights.
struct Point {
  Point(const Network &Net, const Links &Used, VectorXd Logarithms,
        double Power)
      : At(std::move(Logarithms)), W(Net.Links.size()) {
    for (auto [Each, Logarithm] : llvm::zip(Used, At))
      W[Each] = std::exp(Logarithm);
    Spectrum Own(Net, W, /*WithModes=*/true);
    Eigen::ArrayXd Values = Own.Values.array().max(1e-300);
    double Least = Values.minCoeff(), Most = Values.maxCoeff();
    Eigen::ArrayXd Low = (Least / Values).pow(Power),
                   High = (Values / Most).pow(Power);
    Ratio = Most / Least;
    Value = std::log(Ratio) + std::log(Low.sum() * High.sum()) / Power;
    Slope =
        Own.across(Net, Used, (High / High.sum() - Low / Low.sum()) / Values)
            .cwiseProduct(At.array().exp().matrix());
    for (double &Each : W)
      Each *= 2 / (Least + Most);
  }

  VectorXd At, Slope;
  /// Scaled so that both extremes give the same rho.
  Weights W;
  double Value, Ratio;
};

/// L-BFGS, from the latest steps and the changes that they made to the slope.
VectorXd directionFrom(VectorXd Slope,
                       const std::deque<std::pair<VectorXd, VectorXd>> &Past) {
  if (Past.empty())
    return -0.3 * Slope / std::max(Slope.cwiseAbs().maxCoeff(), 1e-12);
  std::vector<double> Shares;
  for (const auto &[Step, Change] : Past)
    Slope -= Shares.emplace_back(Step.dot(Slope) / Step.dot(Change)) * Change;
  Slope *= Past[0].first.dot(Past[0].second) / Past[0].second.squaredNorm();
  for (size_t Each = Past.size(); Each-- > 0;) {
    const auto &[Step, Change] = Past[Each];
    Slope += (Shares[Each] - Change.dot(Slope) / Step.dot(Change)) * Step;
  }
  return -Slope / std::max(1.0, Slope.cwiseAbs().maxCoeff() / 2);
}
} // namespace

std::pair<double, double> extremesOf(const Network &Net, const Weights &W) {
  Spectrum Own(Net, W, /*WithModes=*/false);
  return {Own.Values.minCoeff(), Own.Values.maxCoeff()};
}

double rhoOf(const Network &Net, const Weights &W) {
  auto [Least, Most] = extremesOf(Net, W);
  return std::max(1 - Least, Most - 1);
}

Distances distancesIn(const Network &Net, const Weights &W) {
  Spectrum Own(Net, W, /*WithModes=*/true);
  VectorXd Inverses = Own.Values.cwiseMax(1e-12).cwiseInverse();
  VectorXd Resistance = Own.across(Net, allLinks(Net), Inverses);
  VectorXd Slow =
      Own.across(Net, allLinks(Net), (Inverses / Inverses[0]).array().pow(3));
  return {{Resistance.begin(), Resistance.end()}, {Slow.begin(), Slow.end()}};
}

Weights descend(const Network &Net, const Weights &Start, unsigned Steps) {
  constexpr size_t Remembered = 12;
  Links Used = usedIn(Start);
  VectorXd At(Used.size());
  for (auto [Logarithm, Each] : llvm::zip(At, Used))
    Logarithm = std::log(std::max(std::abs(Start[Each]), 1e-3));
  std::optional<Point> Best;
  for (double Power : {12, 100}) {
    Point Now(Net, Used, At, Power);
    std::deque<std::pair<VectorXd, VectorXd>> Past;
    double Length = 1;
    for (unsigned Step = 0; Step < Steps / 2; ++Step) {
      if (!Best || Now.Ratio < Best->Ratio)
        Best = Now;
      VectorXd Move = Length * directionFrom(Now.Slope, Past);
      Point Next(Net, Used, Now.At + Move, Power);
      bool Gains = Next.Value <= Now.Value + 1e-4 * Move.dot(Now.Slope);
      Length = Gains ? 1 : Length / 3;
      if (!Gains)
        continue;
      if (Move.dot(Next.Slope - Now.Slope) > 1e-18)
        Past.emplace_front(Move, Next.Slope - Now.Slope);
      Past.resize(std::min(Past.size(), Remembered));
      Now = std::move(Next);
    }
    At = Now.At;
  }
  return Best->W;
}

std::vector<Position> spectralLayout(const Network &Net) {
  Spectrum Own(Net, Weights(Net.Links.size(), 1), /*WithModes=*/true);
  std::vector<Position> All;
  // A little of a circle parts those that the two modes put together.
  double Radius = 0.25 * Own.Modes.row(0).cwiseAbs().maxCoeff();
  for (auto Column : Own.Modes.colwise()) {
    double Angle = 2 * M_PI * double(All.size()) / double(Net.Workers.size());
    All.push_back({Column[0] + Radius * std::cos(Angle),
                   Column[Column.size() > 1] + Radius * std::sin(Angle)});
  }
  return All;
}

} // namespace heddle::topology
