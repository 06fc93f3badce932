// The processors that a plan is made for.
#ifndef HEDDLE_SCHEDULE_MACHINE_H
#define HEDDLE_SCHEDULE_MACHINE_H

#include "llvm/Support/Error.h"
#include <cstdint>
#include <limits>
#include <vector>

namespace heddle {

using ProcessorId = uint32_t;

constexpr size_t MaxProcessors = 65'536;
constexpr double Unlimited = std::numeric_limits<double>::infinity();

struct Processor {
  /// A task takes its cost divided by this.
  double Speed = 1;
  /// The memory needs of the tasks placed here may add up to this.
  double Memory = Unlimited;

  bool operator==(const Processor &) const = default;
};

/// Fully connected processors, whose transfers do not contend.
struct Machine {
  std::vector<Processor> Processors;

  static Machine uniform(size_t Count) {
    return {std::vector<Processor>(Count)};
  }

  ProcessorId size() const { return Processors.size(); }
  double duration(double Cost, ProcessorId P) const {
    return Cost / Processors[P].Speed;
  }
  /// Fails without processors, with too many, or on a bad speed or memory.
  llvm::Error validate() const;
};

} // namespace heddle

#endif
