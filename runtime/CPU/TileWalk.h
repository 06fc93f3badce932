// The geometry of a nest: where its points lie, and the way through them box by
// box on one thread.
#ifndef HEDDLE_RUNTIME_CPU_TILEWALK_H
#define HEDDLE_RUNTIME_CPU_TILEWALK_H

#include "ABI.h"
#include "Support.h"

namespace heddle::rt {

/// Inclusive.
struct Stretch {
  int64_t First = INT64_MAX, Last = INT64_MIN;
  [[nodiscard]] bool isEmpty() const { return Last < First; }
  [[nodiscard]] int64_t length() const {
    return isEmpty() ? 0 : Last - First + 1;
  }
};

inline int64_t divideUp(int64_t Value, int64_t By) {
  return (Value + By - 1) / By;
}

/// The size that cuts `Length` into about so many pieces.
inline int64_t evenSize(int64_t Length, int64_t Pieces, int64_t Grain) {
  return divideUp(divideUp(Length, Pieces), Grain) * Grain;
}

/// A nest with the values that its tables have for one call.
struct BoundNest {
  const heddle_nest &Tables;
  void *Context;
  const int64_t *Parameters;
  const int64_t *Constants; ///< By limit.

  /// Covers the points on that axis, among those that lie within the box on the
  /// axes before it.
  [[nodiscard]] Stretch reach(const heddle_part &Part, unsigned Axis,
                              const heddle_box &Box) const;
  [[nodiscard]] Stretch reach(const heddle_phase &Phase, unsigned Axis,
                              const heddle_box &Box) const;
  /// False only if the box has no point.
  [[nodiscard]] bool mayHavePoints(const heddle_part &Part,
                                   const heddle_box &Box) const;
  [[nodiscard]] const heddle_axis &axis(const heddle_phase &Phase,
                                        unsigned Axis) const {
    return Tables.parts[Phase.first_part].axes[Axis];
  }
};

class TileWalk {
public:
  TileWalk(const BoundNest &Nest, void *const *Arrays)
      : Nest(Nest), Arrays(Arrays) {}

  /// Runs what lies within `Box` on the axes before this one.
  void run(const heddle_phase &Phase, unsigned Axis);

  heddle_box Box{};

private:
  void cut(Stretch All, unsigned Axis, const heddle_axis &Shape,
           FunctionRef<void()> Each);
  void runPart(uint32_t Part, unsigned Axis);
  void runBox(uint32_t Part);

  const BoundNest &Nest;
  void *const *Arrays;
};

} // namespace heddle::rt

#endif
