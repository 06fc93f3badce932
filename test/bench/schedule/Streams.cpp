// Tests the bound of balanced groups in the simulator, and compares it with the
// worst cases of greedy launching. Every figure here is simulated.
#include "heddle/Schedule/Generators.h"
#include "heddle/Schedule/StreamScheduler.h"
#include "llvm/Support/FormatVariadic.h"
#include <numeric>

using namespace llvm;
using namespace heddle;

namespace {

bool testBound() {
  constexpr unsigned Graphs = 10'000, Orders = 16;
  unsigned Exceeded = 0;
  for (unsigned Seed = 0; Seed < Graphs; ++Seed) {
    Random Rng(Seed, 1);
    const GraphFamily &Family = Rng.pick(graphFamilies());
    TaskGraph G = generateGraph(Family, Rng.between(5, 150), 0, Rng);
    Gpu On{Rng.between(2, 132), Rng.between(2, MaxStreams), 8 * Rng.unit(),
           Rng.below(2) * Rng.unit(), Rng.below(2) * Rng.unit()};
    for (StringRef Name : {"balanced", "throughput"}) {
      StreamPlan P = cantFail(scheduleStreams(G, On, Name));
      Exceeded += worstSimulated(G, On, P, Orders) >
                  makespanBound(G, On, P) * (1 + 1e-9);
    }
  }
  outs() << formatv(
      "{0} graphs, 2 schedulers, {1} orders: {2} over the bound\n\n", Graphs,
      Orders, Exceeded);
  return Exceeded == 0;
}

void compare(StringRef Label, StringRef Family) {
  // By how much the bound is lower than each baseline.
  std::array<std::vector<double>, 4> Gains;
  for (unsigned Multiprocessors : {8, 16, 32, 64, 108, 132})
    for (unsigned Seed = 0; Seed < 100; ++Seed) {
      Random Rng(Seed, 2);
      TaskGraph G = generateGraph(cantFail(findFamily(Family)),
                                  Rng.between(20, 120), 0, Rng);
      Gpu On{Multiprocessors};
      double Bound =
          makespanBound(G, On, cantFail(scheduleStreams(G, On, "balanced")));
      StreamBaselines Others = streamBaselines(G, On);
      for (auto [Own, Other] :
           zip(Gains, std::array{Others.GreedyWorst, Others.Graham,
                                 Others.OneStream, Others.Greedy}))
        Own.push_back(100 * (1 - Bound / Other));
    }
  outs() << formatv("{0,-10}", Label);
  for (const std::vector<double> &Own : Gains)
    outs() << formatv("{0,12:f1}{1,7:f1}{2,7:f1}",
                      std::reduce(Own.begin(), Own.end()) / double(Own.size()),
                      *max_element(Own), *min_element(Own));
  outs() << '\n';
}

} // namespace

int main() {
  bool Holds = testBound();
  outs() << "The bound is lower by so many percent (mean, best, worst) than:\n"
         << formatv("{0,36}{1,26}{2,26}{3,26}\n", "greedy, worst found",
                    "Graham's bound", "one stream", "greedy, in order");
  for (auto [Label, Family] : {std::pair("random", "layered"),
                               {"Laplace", "wavefront"},
                               {"Gaussian", "gauss"},
                               {"stencil", "stencil"}})
    compare(Label, Family);
  return !Holds;
}
