#include "TileWalk.h"

#include <algorithm>
#include <utility>

namespace heddle::rt {

static int64_t divideDown(int64_t Value, int64_t By) {
  return By == 1 ? Value : (Value / By) - (Value % By < 0);
}

static void widen(Stretch &All, Stretch More) {
  if (!More.isEmpty())
    All = {std::min(All.First, More.First), std::max(All.Last, More.Last)};
}

/// The most that the first axes can add to the limit.
static int64_t atBestCorner(const heddle_limit &Limit, unsigned Axes,
                            const heddle_box &Box) {
  int64_t Most = 0;
  for (unsigned Axis = 0; Axis < Axes; ++Axis)
    Most += std::max(Limit.factors[Axis] * Box.first[Axis],
                     Limit.factors[Axis] * Box.last[Axis]);
  return Most;
}

Stretch BoundNest::reach(const heddle_part &Part, unsigned Axis,
                         const heddle_box &Box) const {
  constexpr Stretch Everything{INT64_MIN, INT64_MAX};
  Stretch All, Piece;
  for (uint32_t Index = Part.first_limit;
       Index < Part.first_limit + Part.limit_count; ++Index) {
    const heddle_limit &Limit = Tables.limits[Index];
    if (Limit.starts_piece) {
      widen(All, Piece);
      Piece = Everything;
    }
    if (std::any_of(Limit.factors + std::min(Axis + 1, Part.axis_count),
                    Limit.factors + Part.axis_count,
                    [](int32_t Factor) { return Factor != 0; }))
      continue;
    int64_t Most = Constants[Index] + atBestCorner(Limit, Axis, Box);
    int64_t Factor = Axis < Part.axis_count ? Limit.factors[Axis] : 0;
    if (Factor > 0)
      Piece.First = std::max(Piece.First, -divideDown(Most, Factor));
    else if (Factor < 0)
      Piece.Last = std::min(Piece.Last, divideDown(Most, -Factor));
    else if (Most < 0)
      Piece = {};
  }
  widen(All, Piece);
  return All;
}

Stretch BoundNest::reach(const heddle_phase &Phase, unsigned Axis,
                         const heddle_box &Box) const {
  Stretch All;
  for (uint32_t Part = 0; Part < Phase.part_count; ++Part)
    widen(All, reach(Tables.parts[Phase.first_part + Part], Axis, Box));
  return All;
}

bool BoundNest::mayHavePoints(const heddle_part &Part,
                              const heddle_box &Box) const {
  bool Meets = false;
  for (uint32_t Index = Part.first_limit;
       Index < Part.first_limit + Part.limit_count; ++Index) {
    const heddle_limit &Limit = Tables.limits[Index];
    if (Limit.starts_piece && std::exchange(Meets, true))
      break;
    Meets = Meets &&
            atBestCorner(Limit, Part.axis_count, Box) + Constants[Index] >= 0;
  }
  return Meets;
}

void TileWalk::cut(Stretch All, unsigned Axis, const heddle_axis &Shape,
                   FunctionRef<void()> Each) {
  if (All.isEmpty())
    return;
  int64_t Size =
      All.length() <= Shape.size
          ? All.length()
          : evenSize(All.length(), divideUp(All.length(), Shape.size),
                     Shape.grain);
  for (int64_t First = All.First; First <= All.Last; First += Size) {
    Box.first[Axis] = First;
    Box.last[Axis] = std::min(First + Size - 1, All.Last);
    Each();
  }
}

void TileWalk::run(const heddle_phase &Phase, unsigned Axis) {
  if (Axis < Phase.axis_count)
    return cut(Nest.reach(Phase, Axis, Box), Axis, Nest.axis(Phase, Axis),
               [&] { run(Phase, Axis + 1); });
  std::copy_n(Box.first, Axis, Box.origin);
  for (uint32_t Part = 0; Part < Phase.part_count; ++Part)
    runPart(Phase.first_part + Part, Axis);
}

void TileWalk::runPart(uint32_t Part, unsigned Axis) {
  const heddle_part &Shape = Nest.Tables.parts[Part];
  if (Axis == Shape.axis_count)
    return runBox(Part);
  cut(Nest.reach(Shape, Axis, Box), Axis, Shape.axes[Axis],
      [&] { runPart(Part, Axis + 1); });
}

void TileWalk::runBox(uint32_t Part) {
  const heddle_part &Shape = Nest.Tables.parts[Part];
  const heddle_part_code &Code = Nest.Tables.code[Part];
  uint32_t Halved =
      Code.quick ? Code.quick(Nest.Context, Nest.Parameters, Arrays, &Box) : 0;
  if (Code.quick && (Halved == 0 || !Nest.mayHavePoints(Shape, Box)))
    return;
  unsigned Longest = 0;
  int64_t Grains = 1;
  for (unsigned Axis = 0; Halved != 0 && Axis < Shape.axis_count; ++Axis) {
    int64_t Own =
        divideUp(Box.last[Axis] - Box.first[Axis] + 1, Shape.axes[Axis].grain);
    if ((Halved >> Axis & 1) != 0 && Own > Grains) {
      Longest = Axis;
      Grains = Own;
    }
  }
  if (Grains == 1) {
    Code.general(Nest.Context, Nest.Parameters, Arrays, &Box);
    return;
  }
  Stretch Whole{Box.first[Longest], Box.last[Longest]};
  int64_t Middle = Whole.First + (Grains / 2 * Shape.axes[Longest].grain);
  for (Stretch Half :
       {Stretch{Whole.First, Middle - 1}, {Middle, Whole.Last}}) {
    Box.first[Longest] = Half.First;
    Box.last[Longest] = Half.Last;
    runBox(Part);
  }
  Box.first[Longest] = Whole.First;
}

} // namespace heddle::rt
