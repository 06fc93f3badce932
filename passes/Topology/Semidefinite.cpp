// With L the Laplacian and J the matrix of 1/N, rho is the least s for which
// s I - (I - J - L) and s I + (I - J - L) are both positive semidefinite.
// DSDP maximizes b y subject to C - sum of y_i A_i >= 0, and counts y from 1.
#include "Weights.h"
#include "llvm/ADT/ScopeExit.h"
#include <cmath>
#include <dsdp/dsdp5.h>

using namespace llvm;

namespace heddle::topology {

namespace {
/// An interior point never reaches 0.
constexpr double LeastWeight = 1e-5;

/// DSDP borrows the data, so that lives here.
class Program {
public:
  Program(const Network &Net, const Links &Allowed, ArrayRef<double> Prices)
      : Net(Net), Allowed(Allowed), Prices(Prices),
        Size(int(Net.Workers.size())), Count(int(Allowed.size())),
        Rho(Count + 1), Variables(Rho + (Prices.empty() ? 0 : Count)) {}
  std::optional<Weights> run();

private:
  void boundSpectrum();
  void priceWeights();

  const Network &Net;
  const Links &Allowed;
  ArrayRef<double> Prices;
  /// The variables are the weights, rho, and bounds on the weights' sizes.
  int Size, Count, Rho, Variables;
  DSDP Solver = nullptr;
  int Failed = 0;
  std::vector<double> Centring, Entries;
  std::vector<int> Ends, Rows, Starts;
};

void Program::boundSpectrum() {
  static constexpr std::array<double, 2> Difference{1, -1};
  for (int Row = 0; Row < Size; ++Row)
    for (int Column = 0; Column <= Row; ++Column)
      Centring.push_back((Row == Column) - 1.0 / Size);
  for (uint32_t Each : Allowed) {
    auto [Low, High] = std::minmax(Net.Links[Each].From, Net.Links[Each].To);
    Ends.insert(Ends.end(), {int(Low), int(High)});
  }
  SDPCone Cone = nullptr;
  if ((Failed |= DSDPCreateSDPCone(Solver, 2, &Cone)))
    return;
  for (int Block : {0, 1}) {
    double Sign = Block ? 1 : -1;
    Failed |= SDPConeSetBlockSize(Cone, Block, Size);
    Failed |= SDPConeSetADenseVecMat(Cone, Block, 0, Size, Sign,
                                     Centring.data(), int(Centring.size()));
    for (int Each = 0; Each < Count; ++Each)
      Failed |=
          SDPConeSetARankOneMat(Cone, Block, Each + 1, Size, Sign, 0,
                                &Ends[2 * size_t(Each)], Difference.data(), 2);
    Failed |= SDPConeSetIdentity(Cone, Block, Rho, Size, -1);
  }
  Failed |= DSDPSetDualObjective(Solver, Rho, -1);
  Failed |= DSDPSetY0(Solver, Rho, 2);
}

/// Each bound is at least its weight, and at least the opposite.
void Program::priceWeights() {
  Starts = {0, 0};
  for (int Variable = 1; Variable <= Variables; ++Variable) {
    if (int Each = (Variable - 1) % Rho; Variable != Rho) {
      Rows.insert(Rows.end(), {2 * Each, 2 * Each + 1});
      Entries.insert(Entries.end(), {Variable < Rho ? 1.0 : -1.0, -1.0});
    }
    Starts.push_back(int(Rows.size()));
  }
  LPCone Cone = nullptr;
  if ((Failed |= DSDPCreateLPCone(Solver, &Cone)))
    return;
  Failed |= LPConeSetData(Cone, 2 * Count, Starts.data(), Rows.data(),
                          Entries.data());
  for (auto [Number, Each] : enumerate(Allowed)) {
    Failed |=
        DSDPSetDualObjective(Solver, Rho + 1 + int(Number), -Prices[Each]);
    Failed |= DSDPSetY0(Solver, Rho + 1 + int(Number), 1);
  }
}

std::optional<Weights> Program::run() {
  if (DSDPCreate(Variables, &Solver))
    return std::nullopt;
  scope_exit Destroy([&] { DSDPDestroy(Solver); });
  boundSpectrum();
  if (!Prices.empty())
    priceWeights();
  std::vector<double> Found(Variables);
  // The start is feasible already.
  if (Failed || DSDPSetR0(Solver, 0) || DSDPSetGapTolerance(Solver, 1e-8) ||
      DSDPSetup(Solver) || DSDPSolve(Solver) ||
      DSDPGetY(Solver, Found.data(), Variables))
    return std::nullopt;
  Weights W(Net.Links.size());
  for (auto [Each, Weight] : zip(Allowed, Found))
    W[Each] = std::abs(Weight) < LeastWeight ? 0 : Weight;
  // At the optimum both extremes give the same rho. This removes the last
  // error.
  if (auto [Least, Most] = extremesOf(Net, W); Prices.empty() && Least > 0)
    for (double &Each : W)
      Each *= 2 / (Least + Most);
  return W;
}
} // namespace

bool isSolvable(const Network &Net, size_t LinkCount) {
  return Net.Workers.size() <= 120 && LinkCount <= 500;
}

std::optional<Weights> solve(const Network &Net, const Links &Allowed,
                             ArrayRef<double> Prices) {
  return Program(Net, Allowed, Prices).run();
}

} // namespace heddle::topology
