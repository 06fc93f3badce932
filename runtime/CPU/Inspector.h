// Reads of the program's memory on behalf of a guard. They are speculative, so
// any address may come up; none may fault, and no sanitizer may see them.
#ifndef HEDDLE_RUNTIME_CPU_INSPECTOR_H
#define HEDDLE_RUNTIME_CPU_INSPECTOR_H

#include "Support.h"

#include <algorithm>

namespace heddle::rt {

class Lease;

constexpr int64_t Undefined = INT64_MIN;

struct IntegerType {
  uint8_t Bits;
  bool Signed;

  [[nodiscard]] int64_t bytes() const { return Bits / 8; }
  bool operator==(const IntegerType &) const = default;
};

/// `Count` integers, `Stride` bytes apart.
struct Sequence {
  int64_t Address, Count, Stride;
  IntegerType Type;
  bool Readable; ///< Known beforehand.

  bool operator==(const Sequence &) const = default;
};

struct Extremes {
  int64_t Min = INT64_MAX;
  int64_t Max = INT64_MIN;

  void include(int64_t Value) { include({Value, Value}); }
  void include(Extremes Other) {
    Min = std::min(Min, Other.Min);
    Max = std::max(Max, Other.Max);
  }
};

/// There must be at least one value.
Extremes extremesOf(const int64_t *Values, int64_t Count);

/// Serves one evaluation of one guard, and keeps account of what that costs.
/// Costs are fixed estimates, so that the outcome never depends on timing.
class Inspector {
public:
  /// Long scans are shared out if there is a `Team`.
  Inspector(Cycles Budget, Lease *Team) : Budget(Budget), Team(Team) {}

  /// Returns false, and takes nothing, if the budget has less left.
  bool spend(Cycles Cost) {
    if (Cost > Budget)
      return false;
    Budget -= Cost;
    return true;
  }

  void liftBudget() { Budget = Forever; }

  /// Records that the pages which hold [Begin, End) can be read.
  void assumeReadable(uintptr_t Begin, uintptr_t End);
  bool isReadable(int64_t Address, int64_t Bytes);

  /// Undefined if it cannot be read.
  int64_t load(int64_t Address, IntegerType Type) {
    return isReadable(Address, Type.bytes()) ? loadReadable(Address, Type)
                                             : Undefined;
  }
  static int64_t loadReadable(int64_t Address, IntegerType Type);
  /// No address lies outside `Hull`.
  void loadEach(const int64_t *Addresses, size_t Count, Extremes Hull,
                IntegerType Type, int64_t *Values);

  /// Both extremes are Undefined if any element is. The sequence is not empty.
  Extremes scan(const Sequence &Elements);

private:
  Extremes scanAfresh(const Sequence &Elements);
  Extremes scanSparse(const Sequence &Elements);

  struct PageRange {
    uintptr_t First, Last;
  };
  struct Scan {
    Sequence Elements;
    Extremes Result;
  };
  static constexpr unsigned Remembered = 16;

  Cycles Budget;
  Lease *Team;
  // Two rings, in which the newest entries replace the oldest.
  unsigned RangeCount = 0;
  unsigned ScanCount = 0;
  PageRange Ranges[Remembered];
  union {
    Scan Scans[Remembered];
  };
};

} // namespace heddle::rt

#endif
