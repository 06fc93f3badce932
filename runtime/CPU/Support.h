// Small building blocks of the runtime: time, atomics and sanitizer hooks.
//
// The runtime does no floating-point arithmetic, which would raise flags that
// the program can see, and needs nothing from the C++ library at link time.
#ifndef HEDDLE_RUNTIME_CPU_SUPPORT_H
#define HEDDLE_RUNTIME_CPU_SUPPORT_H

#include "ABI.h"

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <ctime>

#define HEDDLE_EXPORT __attribute__((visibility("default")))
#define HEDDLE_TLS __thread __attribute__((tls_model("initial-exec")))

// Compiles a function for each width of vector, and picks one when loaded.
#if defined(__x86_64__)
#define HEDDLE_VECTORIZED                                                      \
  __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define HEDDLE_VECTORIZED
#endif

// Defined when the program runs under ThreadSanitizer.
extern "C" {
HEDDLE_EXPORT __attribute__((weak)) void __tsan_acquire(void *);
HEDDLE_EXPORT __attribute__((weak)) void __tsan_release(void *);
}

namespace heddle::rt {

constexpr size_t CacheLine = 64;
/// No supported system has smaller pages.
constexpr size_t Page = 4096;

/// Time, in cycles of a processor of about 3 GHz: the compiler's unit of work.
using Cycles = int64_t;
constexpr Cycles Microsecond = 1000 * HEDDLE_CYCLES_PER_NANOSECOND;
constexpr Cycles Millisecond = 1000 * Microsecond;
/// Longer than any run, yet safe to add to and to scale a little.
constexpr Cycles Forever = INT64_MAX >> 12;

inline Cycles readClock(clockid_t Clock) {
  timespec Time{};
  clock_gettime(Clock, &Time);
  return (Time.tv_sec * 1000 * Millisecond) +
         (Time.tv_nsec * Microsecond / 1000);
}

inline Cycles now() {
#if defined(__x86_64__)
  return static_cast<Cycles>(__builtin_ia32_rdtsc());
#else
  return readClock(CLOCK_MONOTONIC);
#endif
}

inline void relaxProcessor() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

/// Value * Times / Over, at most Forever. None is negative, and Over is not 0.
inline int64_t scale(int64_t Value, int64_t Times, int64_t Over) {
  int64_t Product = 0;
  __int128 Result = __builtin_mul_overflow(Value, Times, &Product)
                        ? static_cast<__int128>(Value) * Times / Over
                        : Product / Over;
  return Result < Forever ? static_cast<int64_t>(Result) : Forever;
}

constexpr size_t alignUp(size_t Value, size_t Alignment) {
  return (Value + Alignment - 1) / Alignment * Alignment;
}

template <typename T> T *pointerTo(uintptr_t Address) {
  return reinterpret_cast<T *>(Address);
}

/// A value that threads share without ordering. An update may be lost.
template <typename T> class Relaxed {
public:
  operator T() const {
    T Seen;
    __atomic_load(&Value, &Seen, __ATOMIC_RELAXED);
    return Seen;
  }
  Relaxed &operator=(T New) {
    __atomic_store(&Value, &New, __ATOMIC_RELAXED);
    return *this;
  }
  /// Leaves the cache line with its readers if nothing changes.
  void update(T New) {
    if (*this != New)
      *this = New;
  }

private:
  T Value{};
};

/// Tell ThreadSanitizer of an ordering that libomp provides.
inline void announceRelease(const void *Token) {
  if (__tsan_release)
    __tsan_release(const_cast<void *>(Token));
}
inline void announceAcquire(const void *Token) {
  if (__tsan_acquire)
    __tsan_acquire(const_cast<void *>(Token));
}

/// Tell it of an ordering that the runtime's own atomics provide. The
/// instrumented build stays silent, so that its atomics are what gets checked.
#ifdef HEDDLE_INSTRUMENTED
inline void handOver(const void * /*Token*/) {}
inline void takeOver(const void * /*Token*/) {}
#else
inline void handOver(const void *Token) { announceRelease(Token); }
inline void takeOver(const void *Token) { announceAcquire(Token); }
#endif

/// A base for objects whose address or lifetime matters.
struct Pinned {
  Pinned() = default;
  Pinned(const Pinned &) = delete;
  Pinned &operator=(const Pinned &) = delete;
};

/// Hides from the program what happens to errno within a scope.
class KeepErrno : Pinned {
public:
  ~KeepErrno() { errno = Saved; }

private:
  int Saved = errno;
};

/// A borrowed callable.
template <typename Signature> class FunctionRef;
template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
public:
  template <typename Callable>
  FunctionRef(const Callable &Target)
      : Object(&Target), Call([](const void *Erased, Args... Values) -> Result {
          return (*static_cast<const Callable *>(Erased))(Values...);
        }) {}
  [[nodiscard]] const void *target() const { return Object; }
  Result operator()(Args... Values) const { return Call(Object, Values...); }

private:
  const void *Object;
  Result (*Call)(const void *, Args...);
};

} // namespace heddle::rt

#endif
