// CENT, after Wang, Liang, Zhu, Thepie Fapi and Dalal, "Joint Consensus Matrix
// Design and Resource Allocation for Decentralized Learning". Its convex steps
// price a link by its weight, not by its use, so a local search follows them.
#include "Weights.h"
#include "heddle/Schedule/Random.h"
#include "llvm/ADT/IntEqClasses.h"
#include <cmath>
#include <set>

using namespace llvm;

namespace heddle::topology {

namespace {
/// In the units of Designer::spend, which take about a nanosecond.
constexpr double SolverBudget = 1.2e10, DescentBudget = 1.2e11;
constexpr unsigned DescentSteps = 40;
/// With no more links, the search starts from each of the convex steps' sets,
/// and from some at random.
constexpr size_t FewLinks = 30, RandomStarts = 40;

struct Candidate {
  Weights W;
  double Objective = INFINITY;
};

class Designer {
public:
  Designer(const Network &Net, function_ref<void(double)> Progress)
      : Net(Net), Progress(Progress),
        IsExact(isSolvable(Net, Net.Links.size())),
        Budget(IsExact ? SolverBudget : DescentBudget) {}
  std::optional<Weights> run();

private:
  void spend(size_t Variables);
  /// The fastest weights on those links. Near has similar ones.
  Candidate evaluate(const Links &Allowed, const Weights &Near);
  bool improves(Candidate &Own, Links Allowed);
  std::vector<Candidate> thin(Candidate Full);
  /// The links in use, those that do least for their demand first. None of them
  /// is needed to stay connected, even if all go.
  [[nodiscard]] Links spareIn(const Weights &W, const Distances &Apart) const;
  bool prune(Candidate &Own, size_t &Batch);
  bool exchange(Candidate &Own);

  const Network &Net;
  function_ref<void(double)> Progress;
  bool IsExact;
  double Budget, Spent = 0;
  std::set<Links> Tried;
};

void Designer::spend(size_t Variables) {
  auto N = double(Net.Workers.size()), M = double(Variables);
  Spent += IsExact ? 2e6 + 8 * M * M * M + 120 * M * N * N
                   : DescentSteps * (1.5 * N * N * N + 2 * M * N);
  if (Progress)
    Progress(std::min(Spent / Budget, 1.0));
}

Candidate Designer::evaluate(const Links &Allowed, const Weights &Near) {
  if (!connects(Net, Allowed) || !Tried.insert(Allowed).second)
    return {};
  spend(Allowed.size());
  Weights Start(Near.size());
  for (uint32_t Each : Allowed)
    Start[Each] = Near[Each] != 0 ? Near[Each] : 0.1;
  std::optional<Weights> W =
      IsExact ? solve(Net, Allowed) : descend(Net, Start, DescentSteps);
  return W ? Candidate{*W, objectiveOf(Net, *W)} : Candidate();
}

bool Designer::improves(Candidate &Own, Links Allowed) {
  sort(Allowed);
  Candidate New = Spent < Budget ? evaluate(Allowed, Own.W) : Candidate();
  if (New.Objective >= Own.Objective * (1 - 1e-6))
    return false;
  Own = std::move(New);
  return true;
}

/// The paper's steps. A link's price is its latency on an equal share of the
/// bandwidth, over lambda. Lambda starts too low to connect anything, and
/// rises.
std::vector<Candidate> Designer::thin(Candidate Full) {
  constexpr double Step = 1.6;
  double Gap = 1 - rhoOf(Net, Full.W), Paid = 0;
  for (auto [Number, Weight] : enumerate(Full.W))
    Paid += Net.demandOf(Number) * std::abs(Weight);
  std::vector<Candidate> Found{std::move(Full)};
  double Lambda = Paid / Gap / 4;
  for (unsigned Round = 0, Connected = 0;
       Connected < 5 && Round < 20 && Spent < Budget / 2;
       ++Round, Lambda *= Step)
    for (Links Left = allLinks(Net);;) {
      std::vector<double> Prices(Net.Links.size());
      for (uint32_t Each : Left)
        Prices[Each] = Net.demandOf(Each) * double(Left.size()) /
                       double(Prices.size()) / Lambda;
      spend(2 * Left.size());
      std::optional<Weights> W = solve(Net, Left, Prices);
      if (!W || !connects(Net, usedIn(*W)))
        break;
      Connected += Left.size() == Prices.size();
      bool Drops = usedIn(*W).size() < Left.size();
      Left = usedIn(*W);
      Found.push_back(evaluate(Left, *W));
      if (!Drops || Spent > Budget / 2)
        break;
    }
  erase_if(Found, [](const Candidate &Each) { return Each.W.empty(); });
  return Found;
}

Links Designer::spareIn(const Weights &W, const Distances &Apart) const {
  auto Worth = [&](uint32_t Each) {
    // Without it, its ends would move apart by this much more.
    double Own = std::min(std::abs(W[Each]) * Apart.Resistance[Each], 1 - 1e-9);
    return std::pair(std::abs(W[Each]) * Apart.Slow[Each] / (1 - Own) /
                         Net.demandOf(Each),
                     Each);
  };
  Links Used = usedIn(W), Spare;
  sort(Used, [&](uint32_t A, uint32_t B) { return Worth(A) > Worth(B); });
  IntEqClasses Joined(Net.Workers.size());
  for (uint32_t Each : Used) {
    auto [From, To, Quality] = Net.Links[Each];
    if (Joined.findLeader(From) == Joined.findLeader(To))
      Spare.push_back(Each);
    Joined.join(From, To);
  }
  std::ranges::reverse(Spare);
  return Spare;
}

/// Drops a batch of links. One that does not gain is halved.
bool Designer::prune(Candidate &Own, size_t &Batch) {
  Links Spare = spareIn(Own.W, distancesIn(Net, Own.W));
  for (Batch = std::min(Batch, (Spare.size() + 2) / 3); Batch > 0; Batch /= 2) {
    Links Left = usedIn(Own.W);
    erase_if(Left, [&](uint32_t Each) {
      return is_contained(ArrayRef(Spare).take_front(Batch), Each);
    });
    if (improves(Own, Left))
      return true;
  }
  return false;
}

/// Drops a link, adds one, or does both, the most promising first.
bool Designer::exchange(Candidate &Own) {
  Distances Apart = distancesIn(Net, Own.W);
  Links Used = usedIn(Own.W), Drops = spareIn(Own.W, Apart), Adds;
  for (uint32_t Each : allLinks(Net))
    if (!is_contained(Drops, Each))
      (Own.W[Each] != 0 ? Drops : Adds).push_back(Each);
  sort(Adds, [&](uint32_t A, uint32_t B) {
    return std::pair(Apart.Slow[A] / Net.demandOf(A), A) >
           std::pair(Apart.Slow[B] / Net.demandOf(B), B);
  });
  auto Try = [&](ArrayRef<uint32_t> Out, ArrayRef<uint32_t> In) {
    Links Allowed = Used;
    erase_if(Allowed, [&](uint32_t Each) { return is_contained(Out, Each); });
    append_range(Allowed, In);
    return improves(Own, Allowed);
  };
  for (size_t Rank = 0; Rank < Net.Links.size() && Spent < Budget; ++Rank)
    if ((Rank < Drops.size() && Try(Drops[Rank], {})) ||
        (Rank < Adds.size() && Try({}, Adds[Rank])))
      return true;
  for (size_t Sum = 0; Sum < Net.Links.size() && Spent < Budget; ++Sum)
    for (size_t Rank = 0; Rank <= Sum && Rank < Adds.size(); ++Rank)
      if (Sum - Rank < Drops.size() && Try(Drops[Sum - Rank], Adds[Rank]))
        return true;
  return false;
}

std::optional<Weights> Designer::run() {
  Candidate Full = evaluate(allLinks(Net), metropolis(Net, allLinks(Net), 1));
  if (Full.W.empty())
    return std::nullopt;
  std::vector<Candidate> Starts = IsExact ? thin(Full) : std::vector{Full};
  auto Better = [](const Candidate &A, const Candidate &B) {
    return std::tie(A.Objective, A.W) < std::tie(B.Objective, B.W);
  };
  sort(Starts, Better);
  Starts.resize(Net.Links.size() > FewLinks ? 1 : Starts.size());
  Random Rng(1);
  for (size_t Round = 0; Round < RandomStarts && Net.Links.size() <= FewLinks;
       ++Round) {
    Links Order = allLinks(Net), Some;
    Rng.shuffle(Order);
    IntEqClasses Joined(Net.Workers.size());
    for (uint32_t Each : Order) {
      auto [From, To, Quality] = Net.Links[Each];
      if (Joined.findLeader(From) != Joined.findLeader(To) || Rng.chance(0.3))
        Some.push_back(Each);
      Joined.join(From, To);
    }
    sort(Some);
    if (Candidate New = evaluate(Some, Full.W); !New.W.empty())
      Starts.push_back(std::move(New));
  }
  for (Candidate &Each : Starts) {
    for (size_t Batch = Net.Links.size() / 6; prune(Each, Batch);)
      ;
    while (exchange(Each))
      ;
  }
  return min_element(Starts, Better)->W;
}
} // namespace

std::optional<Weights> cent(const Network &Net,
                            function_ref<void(double)> Progress) {
  return Designer(Net, Progress).run();
}

} // namespace heddle::topology
