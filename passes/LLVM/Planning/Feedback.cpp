// What planning takes from -heddle-profile.
#include "heddle/LLVM/Planning/Places.h"
#include "heddle/Profile/Profile.h"
#include <cmath>

using namespace llvm;

namespace heddle {

namespace {
/// The runtime would learn the same, but only from calls that it is given.
void takeMeasurements(Region &R, const Profile &Measured) {
  constexpr double MostError = 1e4;
  const RegionTotals *Run = Measured.region(R.Key);
  const RegionTotals *Original = Measured.probe(R.Key);
  if (Run && Run->Work >= 1 && Run->WorkTime > 0) {
    double Rate = std::clamp(Run->WorkTime * CyclesPerNanosecond / Run->Work,
                             1 / MostError, MostError);
    R.Rate = std::llround(Rate * HEDDLE_RATE_UNIT);
    R.LeastWork = std::llround(double(R.LeastWork) / Rate);
    R.FirstWork = int32_t(std::min(R.FirstWork / Rate, double(INT32_MAX / 2)));
  } else if (Original && Original->Elapsed * CyclesPerNanosecond >
                             4 * WorthwhileCycles * Original->Runs) {
    R.LeastWork = R.FirstWork = 0;
  }
}
} // namespace

const RegionTotals *Planner::measured(const Instruction &Start,
                                      StringRef Kind) const {
  return Chosen.Measured ? Chosen.Measured->region(keyOf(Start, Kind))
                         : nullptr;
}

void startAtMeasuredSpeeds(FunctionPlan &Plan, const Profile &Measured) {
  FunctionPlan::forEachList(Plan, [&](auto &Regions) {
    // A fixed shape's threshold is part of its result, and tiles have other
    // reasons to run than their length.
    for (auto &R : Regions)
      if (!R.FixedShape && !std::is_same_v<decltype(R), NestRegion &>)
        takeMeasurements(R, Measured);
  });
}

} // namespace heddle
