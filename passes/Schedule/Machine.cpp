#include "heddle/Schedule/Machine.h"
#include "heddle/Schedule/Text.h"

using namespace llvm;

namespace heddle {

Error Machine::validate() const {
  if (Processors.empty() || Processors.size() > MaxProcessors)
    return createStringError("a machine has between 1 and " +
                             Twine(MaxProcessors) + " processors, not " +
                             Twine(Processors.size()));
  for (auto [Index, P] : enumerate(Processors)) {
    if (!(P.Speed >= 1e-30 && P.Speed <= 1e30))
      return createStringError("processor " + Twine(Index) + " has speed " +
                               formatNumber(P.Speed) +
                               "; it must be between 1e-30 and 1e30");
    if (!(P.Memory >= 0))
      return createStringError("processor " + Twine(Index) + " has memory " +
                               formatNumber(P.Memory) +
                               "; it must not be negative");
  }
  return Error::success();
}

} // namespace heddle
