// heddle-topology-bench paper|small|large [SEEDS]
#include "heddle/Topology/Design.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <chrono>

using namespace llvm;
using namespace heddle::topology;

namespace {

/// Each method's objective over CENT's, which comes first.
void compareMethods(size_t Workers, size_t Links, unsigned Seeds) {
  std::vector<double> Mean(methodNames().size()), Least(Mean.size(), 100);
  double Longest = 0;
  for (unsigned Seed = 1; Seed <= Seeds; ++Seed) {
    Network Net = cantFail(generateNetwork(Workers, Links, Seed));
    double Own = 0;
    outs() << formatv("seed {0,2}:", Seed);
    for (auto [Name, Sum, Worst] : zip(methodNames(), Mean, Least)) {
      auto Start = std::chrono::steady_clock::now();
      Design Made = cantFail(design(Net, Name));
      double Seconds = std::chrono::duration<double>(
                           std::chrono::steady_clock::now() - Start)
                           .count();
      Longest = std::max(Longest, Seconds);
      Own = Own > 0 ? Own : Made.objective();
      Sum += 100 * (1 - Own / Made.objective()) / Seeds;
      Worst = std::min(Worst, 100 * (1 - Own / Made.objective()));
      outs() << formatv("  {0} {1:f2} ({2} links, {3:f1} s)", Name,
                        Made.objective(), Made.linksUsed(), Seconds);
    }
    (outs() << '\n').flush();
  }
  for (auto [Name, Sum, Worst] : drop_begin(zip(methodNames(), Mean, Least)))
    outs() << formatv(
        "cent is below {0} by {1:f1}% in the mean, and {2:f1}% at least\n",
        Name, Sum, Worst);
  outs() << formatv("the longest design took {0:f1} s\n", Longest);
}

void compareWithExhaustive(unsigned Seeds) {
  double Mean = 0, Worst = 0;
  for (unsigned Seed = 1; Seed <= Seeds; ++Seed) {
    Network Net = cantFail(generateNetwork(6 + Seed % 4, 10 + Seed % 3, Seed));
    // Every other one has bare links.
    for (Link &Each : Net.Links)
      Each.Quality = Seed / 4 % 2 ? 1 : Each.Quality;
    double Over = 100 * (cantFail(design(Net, "cent")).objective() /
                             cantFail(designExhaustively(Net)).objective() -
                         1);
    Mean += Over / Seeds;
    Worst = std::max(Worst, Over);
  }
  outs() << formatv(
      "cent is over the optimum by {0:f2}% in the mean, and {1:f2}% at most\n",
      Mean, Worst);
}

} // namespace

int main(int Argc, char **Argv) {
  StringRef Suite = Argc > 1 ? Argv[1] : "";
  unsigned Seeds = Suite == "large" ? 1 : Suite == "small" ? 48 : 20;
  if (!is_contained({"paper", "small", "large"}, Suite) ||
      (Argc > 2 && !to_integer(Argv[2], Seeds))) {
    errs() << "usage: heddle-topology-bench paper|small|large [SEEDS]\n";
    return 2;
  }
  if (Suite == "small")
    compareWithExhaustive(Seeds);
  else
    compareMethods(Suite == "large" ? 500 : 50, Suite == "large" ? 2000 : 200,
                   Seeds);
}
