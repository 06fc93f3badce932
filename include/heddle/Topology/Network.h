// Workers, and the links over which they could average their models.
#ifndef HEDDLE_TOPOLOGY_NETWORK_H
#define HEDDLE_TOPOLOGY_NETWORK_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <array>
#include <optional>

namespace heddle::topology {

constexpr size_t MaxWorkers = 1000, MaxLinks = 20'000;

using Position = std::array<double, 2>;

struct Worker {
  std::string Name;
  /// In metres.
  std::optional<Position> At = std::nullopt;
};

struct Link {
  uint32_t From, To;
  /// Bits a second for each hertz that it is given, in each direction.
  double Quality = 1;
};

struct Network {
  std::vector<Worker> Workers;
  std::vector<Link> Links;
  /// The hertz that all links share.
  double Bandwidth = 20e6;
  /// Of one model. This is LeNet.
  double Bits = 61'706 * 32;

  /// Its latency in seconds, times its bandwidth.
  [[nodiscard]] double demandOf(size_t Number) const {
    return Bits / Links[Number].Quality;
  }
  /// Fails, naming the parts, unless it is connected.
  [[nodiscard]] llvm::Error checkConnected() const;
};

/// How a signal fades with distance.
struct Radio {
  double DecibelsAtOneMetre = 60, Exponent = 3;

  [[nodiscard]] double qualityBetween(Position A, Position B) const;
};

/// Workers at random in a square of 100 metres. The links are the shortest that
/// connect them, and then the shortest others.
llvm::Expected<Network> generateNetwork(size_t Workers, size_t Links,
                                        uint64_t Seed);

/// DOT or JSON, as docs/topologies.md describes them.
llvm::Expected<Network> readNetwork(llvm::StringRef Path);
void writeJson(llvm::raw_ostream &OS, const Network &Net);

} // namespace heddle::topology

#endif
