// The thread's floating-point modes and exception flags, read and written
// directly: <fenv.h> needs libm, is slow, and knows nothing of flush-to-zero.
#ifndef HEDDLE_RUNTIME_CPU_FLOATENV_H
#define HEDDLE_RUNTIME_CPU_FLOATENV_H

#include "Support.h"

namespace heddle::rt {

struct FloatEnv {
  uint64_t Modes;
  uint32_t Flags;

  static FloatEnv current();
  void install() const;
  [[nodiscard]] bool traps() const;
};

#if defined(__x86_64__)

// Modes holds the x87 control word above MXCSR. The two units number their
// flags alike and <fenv.h> reports the union, so all flags go back to MXCSR.
constexpr uint32_t FloatFlagMask = 0x3f;

inline FloatEnv FloatEnv::current() {
  uint32_t Sse = 0;
  uint16_t Control = 0;
  uint16_t Status = 0;
  asm volatile("stmxcsr %0; fnstcw %1; fnstsw %2"
               : "=m"(Sse), "=m"(Control), "=a"(Status));
  return {(uint64_t{Control} << 32) | (Sse & ~FloatFlagMask),
          (Sse | Status) & FloatFlagMask};
}

inline void FloatEnv::install() const {
  FloatEnv Old = current();
  if (Old.Modes == Modes && Old.Flags == Flags)
    return;
  if (Old.Flags & ~Flags)
    asm volatile("fnclex");
  auto Control = static_cast<uint16_t>(Modes >> 32);
  if (Control != Old.Modes >> 32)
    asm volatile("fldcw %0" : : "m"(Control));
  uint32_t Sse = static_cast<uint32_t>(Modes) | Flags;
  asm volatile("ldmxcsr %0" : : "m"(Sse));
}

inline bool FloatEnv::traps() const {
  constexpr uint64_t Masks =
      (uint64_t{FloatFlagMask} << 32) | (FloatFlagMask << 7);
  return (Modes & Masks) != Masks;
}

#elif defined(__aarch64__)

inline FloatEnv FloatEnv::current() {
  uint64_t Control = 0;
  uint64_t Status = 0;
  asm volatile("mrs %0, fpcr; mrs %1, fpsr" : "=r"(Control), "=r"(Status));
  return {Control, static_cast<uint32_t>(Status)};
}

inline void FloatEnv::install() const {
  if (current().Modes != Modes)
    asm volatile("msr fpcr, %0" : : "r"(Modes));
  asm volatile("msr fpsr, %0" : : "r"(uint64_t{Flags}));
}

inline bool FloatEnv::traps() const {
  constexpr uint64_t TrapEnables = 0x9f00;
  return (Modes & TrapEnables) != 0;
}

#else
#error "Heddle's runtime supports x86-64 and AArch64"
#endif

/// Hides from the program what a scope does to errno and to the floating-point
/// environment.
class KeepThreadState : KeepErrno {
public:
  ~KeepThreadState() { Saved.install(); }

private:
  FloatEnv Saved = FloatEnv::current();
};

} // namespace heddle::rt

#endif
