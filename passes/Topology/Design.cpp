#include "heddle/Topology/Design.h"
#include "Weights.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>
#include <queue>

using namespace llvm;

namespace heddle::topology {

namespace {
constexpr std::array<StringLiteral, 5> Names{"cent", "fdla", "metropolis",
                                             "max-degree", "best-constant"};
constexpr unsigned FdlaSteps = 400;

/// It is least when each link's bandwidth is in proportion to its demand.
double latencyOf(const Network &Net, const Weights &W) {
  double Demand = 0;
  for (uint32_t Each : usedIn(W))
    Demand += Net.demandOf(Each);
  return Demand / Net.Bandwidth;
}

Weights byDegree(const Network &Net, bool IsLocal, double Extra) {
  Weights W = metropolis(Net, allLinks(Net), Extra);
  return IsLocal ? W : Weights(W.size(), *min_element(W));
}

Expected<Design> finish(const Network &Net, const std::optional<Weights> &W,
                        Design Made) {
  if (!W)
    return createStringError("the solver DSDP failed on this network");
  Made.Rho = rhoOf(Net, *W);
  Made.Latency = latencyOf(Net, *W);
  Made.Weights.assign(Net.Workers.size(),
                      std::vector<double>(Net.Workers.size()));
  for (auto [Number, Row] : enumerate(Made.Weights))
    Row[Number] = 1;
  for (auto [Number, Each, Weight] : enumerate(Net.Links, *W)) {
    for (auto [Own, Other] :
         {std::pair(Each.From, Each.To), {Each.To, Each.From}}) {
      Made.Weights[Own][Other] = Weight;
      Made.Weights[Own][Own] -= Weight;
    }
    Made.Bandwidths.push_back(Weight != 0 ? Net.demandOf(Number) / Made.Latency
                                          : 0);
  }
  if (Error Failure = verifyDesign(Net, Made))
    return createStringError(
        "the design by " + Made.Method +
        " fails its check: " + toString(std::move(Failure)));
  return Made;
}
} // namespace

size_t Design::linksUsed() const { return usedIn(Bandwidths).size(); }

Weights metropolis(const Network &Net, const Links &Used, double Extra) {
  std::vector<double> Degrees(Net.Workers.size(), Extra);
  for (uint32_t Each : Used)
    for (uint32_t End : {Net.Links[Each].From, Net.Links[Each].To})
      ++Degrees[End];
  Weights W(Net.Links.size());
  for (uint32_t Each : Used)
    W[Each] = 1 / std::max(Degrees[Net.Links[Each].From],
                           Degrees[Net.Links[Each].To]);
  return W;
}

double objectiveOf(const Network &Net, const Weights &W) {
  double Gap = 1 - rhoOf(Net, W);
  return Gap > 1e-12 ? latencyOf(Net, W) / Gap : INFINITY;
}

ArrayRef<StringLiteral> methodNames() { return Names; }

Expected<Design> design(const Network &Net, StringRef Method,
                        function_ref<void(double)> Progress) {
  if (!is_contained(Names, Method))
    return createStringError("unknown method " + quote(Method) +
                             "; there are: " + join(Names, ", ") + ", all");
  if (Error Failure = Net.checkConnected())
    return Failure;
  Design Made{Method.str(), {}, {}};
  std::optional<Weights> W;
  if (Method == "cent" || Method == "fdla") {
    bool IsExact = isSolvable(Net, Net.Links.size());
    Made.Note =
        IsExact ? ""
                : "the network is large, so the weights are found by descent";
    W = Method == "cent" ? cent(Net, Progress)
        : IsExact        ? solve(Net, allLinks(Net))
                         : descend(Net, byDegree(Net, true, 1), FdlaSteps);
  } else if (Method == "best-constant") {
    auto [Least, Most] = extremesOf(Net, Weights(Net.Links.size(), 1));
    W.emplace(Net.Links.size(), 2 / (Least + Most));
  } else if (W = byDegree(Net, Method == "metropolis", 0);
             rhoOf(Net, *W) > 1 - 1e-12) {
    Made.Note = "weights of 1 / degree would never converge here, so they are "
                "1 / (1 + degree)";
    W = byDegree(Net, Method == "metropolis", 1);
  }
  return finish(Net, W, std::move(Made));
}

Expected<Design> designExhaustively(const Network &Net) {
  std::optional<Weights> Best;
  for (uint64_t Set = 1; Set >> Net.Links.size() == 0; ++Set) {
    Links Allowed = allLinks(Net);
    erase_if(Allowed, [&](uint32_t Each) { return !(Set >> Each & 1); });
    if (std::optional<Weights> W =
            connects(Net, Allowed) ? solve(Net, Allowed) : std::nullopt;
        W && (!Best || objectiveOf(Net, *W) < objectiveOf(Net, *Best)))
      Best = W;
  }
  return finish(Net, Best, {"exhaustive", {}, {}});
}

double allReduceLatency(const Network &Net) {
  size_t Size = Net.Workers.size();
  std::vector<Links> Around(Size);
  for (auto [Number, Each] : enumerate(Net.Links))
    for (uint32_t End : {Each.From, Each.To})
      Around[End].push_back(Number);
  auto Other = [&](uint32_t Link, uint32_t End) {
    return Net.Links[Link].From + Net.Links[Link].To - End;
  };
  // How many of the ring's hops cross each link, in each direction.
  std::vector<std::array<double, 2>> Hops(Net.Links.size());
  for (uint32_t Start = 0; Start < Size; ++Start) {
    std::vector<std::optional<uint32_t>> Arrivals(Size);
    std::priority_queue<std::tuple<double, uint32_t, uint32_t>> Next;
    for (Next.emplace(0, Start, 0); !Next.empty();) {
      auto [Nearness, At, By] = Next.top();
      Next.pop();
      if (Arrivals[At])
        continue;
      Arrivals[At] = By;
      for (uint32_t Each : Around[At])
        Next.emplace(Nearness - Net.demandOf(Each), Other(Each, At), Each);
    }
    for (uint32_t At = (Start + 1) % Size; At != Start;
         At = Other(*Arrivals[At], At))
      ++Hops[*Arrivals[At]][Net.Links[*Arrivals[At]].To == At];
  }
  double Demand = 0;
  for (auto [Number, Each] : enumerate(Hops))
    Demand += Net.demandOf(Number) * std::max(Each[0], Each[1]);
  return 2 * (1 - 1 / double(Size)) * Demand / Net.Bandwidth;
}

} // namespace heddle::topology
