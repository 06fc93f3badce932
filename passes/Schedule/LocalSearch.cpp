#include "Bounds.h"
#include "Search.h"
#include "Sweep.h"
#include <array>

using namespace llvm;

namespace heddle {

static double sweepEffort(const Problem &Input) {
  return passEffort(Input, 60, 6, 7);
}

/// A sweep multiplies by slowness where everything else divides by speed, so
/// its times are worked out again.
static Candidate restore(const Problem &Input, const Candidate &Saved,
                         bool Reversed) {
  return Reversed
             ? turnAround(Input, Saved)
             : retime(Input, startOrder(Input.G, Saved.Tasks), Saved.Tasks);
}

namespace {

/// Short runs of simulated annealing, each with its own seed and heat: no one
/// setting suits both graphs bound by work and graphs bound by transfers.
class Annealer {
public:
  Annealer(const Problem &Input, double GoodEnough)
      : Input(Input), GoodEnough(GoodEnough), Rng(Input.G.size()),
        Walk(Input, Rng), MeanTask(Input.meanDuration()),
        MeanEdge(Input.meanTransfer()) {}

  /// Replaces \p Best if it meets a shorter plan.
  void run(const Candidate &Seed, double Heat, Candidate &Best, Budget &Effort);
  void restart(ArrayRef<Candidate> Seeds, Candidate &Best, Budget &Effort) {
    static constexpr std::array Heats = {0.25, 0.5, 1.0, 1.0, 2.0, 4.0};
    const Candidate &Seed = Rng.chance(0.5) ? Best : Rng.pick(Seeds);
    run(Seed, Rng.pick(Heats), Best, Effort);
  }

private:
  const Problem &Input;
  double GoodEnough;
  Random Rng;
  Sweeper Walk;
  double MeanTask, MeanEdge;
  Candidate Saved;
};

} // namespace

void Annealer::run(const Candidate &Seed, double Heat, Candidate &Best,
                   Budget &Effort) {
  double PerSweep = sweepEffort(Input);
  auto Sweeps = static_cast<unsigned>(
      std::min(6.0 * Input.G.size(), Effort.left() / PerSweep));
  double Cold = 0.01 * MeanTask;
  // A run too short to cool down again stays cool.
  double Hot =
      Heat * (0.1 * MeanTask + 0.025 * MeanEdge) * std::min(1.0, Sweeps / 30.0);
  double Margin = MeanTask * (0.25 + (1.75 * Rng.unit()));
  double Shortest = Best.Length;
  bool Reversed = false;
  Walk.load(Seed);
  for (unsigned I = 1; I <= Sweeps && !meetsBound(Shortest, GoodEnough); ++I) {
    Effort.charge(PerSweep);
    double Left = 1 - (double(I) / Sweeps);
    double Length =
        Walk.sweep({Cold + (Hot * Left * Left * Left), Shortest - Margin});
    if (!meetsBound(Shortest, Length)) {
      Shortest = Length;
      Reversed = Walk.save(Saved);
    }
  }
  if (Shortest < Best.Length)
    if (Candidate Found = restore(Input, Saved, Reversed);
        Found.Length < Best.Length)
      Best = std::move(Found);
}

Candidate searchLocally(const Problem &Input, ArrayRef<Candidate> Seeds,
                        double GoodEnough, Budget &Effort) {
  Candidate Best = Seeds.front();
  auto GoesOn = [&] {
    double PerSweep = sweepEffort(Input);
    return !meetsBound(Best.Length, GoodEnough) &&
           Effort.left() >= 4 * PerSweep && Effort.afford(2 * PerSweep);
  };
  if (!GoesOn())
    return Best;
  Annealer Search(Input, GoodEnough);
  Search.run(Best, 1, Best, Effort);
  while (GoesOn())
    Search.restart(Seeds, Best, Effort);
  return Best;
}

void packProcessors(const Problem &Input, Candidate &Best, Budget &Effort) {
  if (!Effort.afford(5 * sweepEffort(Input)))
    return;
  Random Rng(0);
  Sweeper Walk(Input, Rng);
  Walk.load(Best);
  for (unsigned I = 0; I < 2; ++I)
    Walk.sweep({0, Best.Length, /*Pack=*/true});
  Candidate Packed;
  bool Reversed = Walk.save(Packed);
  Packed = restore(Input, Packed, Reversed);
  if (Packed.Length <= Best.Length &&
      processorUse(*Input.M, {Packed.Tasks}).Used <
          processorUse(*Input.M, {Best.Tasks}).Used)
    Best = std::move(Packed);
}

} // namespace heddle
