// How finely one thread cuts a flow. It reads no clock, so tests can replay any
// history.
#ifndef HEDDLE_RUNTIME_CPU_FLOWPACE_H
#define HEDDLE_RUNTIME_CPU_FLOWPACE_H

#include "Support.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace heddle::rt {

/// A call that has gone to the serial clone cannot be shared any more, so tasks
/// should be as small as their overhead allows. The thread earns a small part
/// of its working time as credit, and pays for each item that it defers.
/// Running out lowers the reserve, and not needing the credit raises it.
class Pace {
public:
  /// A short recursion has no time to find its grain from far away.
  static Pace ofRecursion(Cycles Expected) {
    int Levels = std::bit_width<uint64_t>(Expected / (8 * Microsecond));
    return {std::clamp(Levels, 3, 8), 48, 6 * Microsecond, 32 * Microsecond};
  }
  /// A loop's tasks have one size. It must be able to fill its window at once.
  static Pace ofLoop(uint32_t Window) {
    return {0, 0, Window * Microsecond, 4 * Microsecond * Window};
  }

  /// A recursive call is expanded while fewer of the thread's frames than this
  /// have work that another thread could take.
  [[nodiscard]] int reserve() const { return Reserve; }

  void earn(Cycles Amount) {
    Credit += Amount;
    if (Credit <= Plenty)
      return;
    int Steps = std::min<int>(std::bit_width<uint64_t>(Credit / Plenty), 4);
    Reserve = std::min(Reserve + Steps, MostReserve);
    Credit = Plenty / 2;
    Shortfalls = 0;
  }

  void spend(Cycles Cost) { Credit -= Cost; }
  [[nodiscard]] bool isOverdrawn() const { return Credit < 0; }

  /// Call when overdrawn. Returns how many items should not be deferred at all.
  int32_t retrench(Cycles ItemCost) {
    Credit = std::min(32 * ItemCost, Plenty / 4);
    if (Reserve > 0) {
      --Reserve;
      return 0;
    }
    Shortfalls = std::min(Shortfalls + 1, 8);
    return 256 << Shortfalls;
  }

  /// How often in a row even the coarsest cut has been too fine.
  [[nodiscard]] int shortfalls() const { return Shortfalls; }

private:
  Pace(int Reserve, int MostReserve, Cycles Credit, Cycles Plenty)
      : Reserve(Reserve), MostReserve(MostReserve), Credit(Credit),
        Plenty(Plenty) {}

  int Reserve, MostReserve;
  Cycles Credit, Plenty;
  int Shortfalls = 0;
};

/// Notices when tasks that could overlap keep taking as long as one thread
/// would.
class GainWatch {
public:
  /// For each item as it retires.
  void note(Cycles Took, uint32_t Window, Cycles (*Clock)()) {
    Done += Took;
    if (++Items < 2 * Window)
      return;
    Cycles Now = Clock(), Elapsed = Now - std::exchange(Since, Now);
    Losses = Done > Elapsed + (Elapsed / 16) ? 0 : Losses + 1;
    Done = Items = 0;
  }

  /// A wavefront starts narrow, and another process may hold a thread up.
  [[nodiscard]] bool isAbsent() const { return Losses > 6; }

private:
  Cycles Since = 0, Done = 0;
  uint32_t Items = 0, Losses = 0;
};

} // namespace heddle::rt

#endif
