// The idle time of one processor.
#ifndef HEDDLE_PASSES_SCHEDULE_TIMELINE_H
#define HEDDLE_PASSES_SCHEDULE_TIMELINE_H

#include <algorithm>
#include <cstdint>
#include <vector>

namespace heddle {

/// Finds the first gap that fits a task in logarithmic time. The gaps form a
/// treap in time order, where each node knows the longest gap under it.
class Timeline {
public:
  struct Slot {
    double Start;
    /// 0 stands for the time after the last task.
    uint32_t Gap;
  };

  /// Forgets all tasks. Gaps shorter than \p ShortestTask will not be kept.
  void reset(double ShortestTask);

  double end() const { return End; }

  Slot find(double Ready, double Duration) const {
    if (Ready + Duration <= LastGapEnd)
      if (uint32_t Found = findUnder(Root, Ready, Duration))
        return {std::max(Ready, Gaps[Found].Begin), Found};
    return {std::max(Ready, End), 0};
  }

  void occupy(Slot At, double Finish);

private:
  struct Gap {
    double Begin = 0, End = 0, Longest = -1;
    uint32_t Left = 0, Right = 0, Parent = 0;
  };

  uint32_t findUnder(uint32_t Node, double Ready, double Duration) const;
  uint32_t insertAfter(uint32_t Previous, double Begin, double Until);
  void rotateUp(uint32_t Node);
  bool refresh(uint32_t Node);
  void refreshUpwards(uint32_t Node);

  std::vector<Gap> Gaps;
  uint32_t Root = 0, Last = 0;
  double End = 0, LastGapEnd = -1, Shortest = 0;
};

} // namespace heddle

#endif
