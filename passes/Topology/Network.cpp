#include "Weights.h"
#include "heddle/Schedule/Random.h"
#include "heddle/Schedule/Text.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/StringExtras.h"
#include <cmath>
#include <numeric>

using namespace llvm;

namespace heddle::topology {

Links allLinks(const Network &Net) {
  Links All(Net.Links.size());
  std::iota(All.begin(), All.end(), 0);
  return All;
}

Links usedIn(const Weights &W) {
  Links Used;
  for (auto [Number, Weight] : enumerate(W))
    if (Weight != 0)
      Used.push_back(Number);
  return Used;
}

std::vector<unsigned> partsOf(const Network &Net, const Links &Used) {
  IntEqClasses Joined(Net.Workers.size());
  for (uint32_t Each : Used)
    Joined.join(Net.Links[Each].From, Net.Links[Each].To);
  Joined.compress();
  std::vector<unsigned> Parts(Net.Workers.size());
  for (auto [Number, Part] : enumerate(Parts))
    Part = Joined[Number];
  return Parts;
}

bool connects(const Network &Net, const Links &Used) {
  return all_equal(partsOf(Net, Used));
}

Error Network::checkConnected() const {
  constexpr size_t Shown = 8;
  if (Workers.size() < 2)
    return createStringError("a network needs at least two workers");
  std::vector<std::vector<std::string>> Parts;
  for (auto [Part, Each] : zip(partsOf(*this, allLinks(*this)), Workers)) {
    Parts.resize(std::max<size_t>(Parts.size(), Part + 1));
    Parts[Part].push_back(quote(Each.Name));
  }
  auto Some = [&](ArrayRef<std::string> All) {
    return join(All.take_front(Shown), ", ") +
           (All.size() > Shown ? " and " + utostr(All.size() - Shown) + " more"
                               : "");
  };
  std::vector<std::string> Texts;
  Texts.reserve(Parts.size());
  for (const auto &Each : Parts)
    Texts.push_back("{" + Some(Each) + "}");
  if (Parts.size() == 1)
    return Error::success();
  return createStringError("the network is disconnected; its " +
                           Twine(Parts.size()) + " parts are " + Some(Texts));
}

static double distanceBetween(Position A, Position B) {
  return std::hypot(A[0] - B[0], A[1] - B[1]);
}

double Radio::qualityBetween(Position A, Position B) const {
  double Ratio = std::pow(10, DecibelsAtOneMetre / 10) /
                 std::pow(std::max(distanceBetween(A, B), 1.0), Exponent);
  return std::log1p(Ratio) / std::log(2);
}

Expected<Network> generateNetwork(size_t Workers, size_t Count, uint64_t Seed) {
  if (Workers < 2 || Workers > MaxWorkers)
    return createStringError("there must be from 2 to %zu workers", MaxWorkers);
  if (size_t Most = std::min(Workers * (Workers - 1) / 2, MaxLinks);
      Count < Workers - 1 || Count > Most)
    return createStringError("%zu workers take from %zu to %zu links", Workers,
                             Workers - 1, Most);
  Network Net;
  Random Rng(Seed);
  std::vector<std::tuple<double, uint32_t, uint32_t>> Pairs;
  for (uint32_t New = 0; New < Workers; ++New) {
    Position At{100 * Rng.unit(), 100 * Rng.unit()};
    for (auto [Old, Each] : enumerate(Net.Workers))
      Pairs.emplace_back(distanceBetween(*Each.At, At), Old, New);
    Net.Workers.push_back({utostr(New), At});
  }
  sort(Pairs);
  IntEqClasses Joined(Workers);
  size_t Spare = Count - (Workers - 1);
  for (auto [Length, From, To] : Pairs) {
    bool IsNeeded = Joined.findLeader(From) != Joined.findLeader(To);
    if (!IsNeeded && !Spare)
      continue;
    Spare -= !IsNeeded;
    Joined.join(From, To);
    Net.Links.push_back(
        {From, To,
         Radio().qualityBetween(*Net.Workers[From].At, *Net.Workers[To].At)});
  }
  return Net;
}

} // namespace heddle::topology
