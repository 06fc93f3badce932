/* Tells Heddle what a function of a binary library reads and writes, so that
 * code which calls it can run in parallel. Other compilers ignore it.
 *
 *   double bessel(double x);
 *   HEDDLE_PURE(bessel);
 *
 *   void blur(const float *in, float *out, int n);
 *   HEDDLE_FOOTPRINT(blur, (const float *in, float *out, int n)) {
 *     HEDDLE_READS(in - 1, n + 2);
 *     HEDDLE_WRITES(out, n);
 *     HEDDLE_COST(20 * n);
 *   }
 *
 * Both promise that the function touches no other memory that another call or
 * the program could see, prints nothing, keeps no pointer, always returns, and
 * may run on any thread. Heddle cannot check that. See docs/whole-programs.md.
 */
#ifndef HEDDLE_FOOTPRINT_H
#define HEDDLE_FOOTPRINT_H

#include <stddef.h>

/* The function has no pointer parameters, and its result depends only on its
 * arguments. */
#define HEDDLE_PURE(function) HEDDLE_PURE_(function)

/* Starts a block that describes one call. It is never run. It may have loops,
 * branches and local variables, and may read through the parameters. */
#define HEDDLE_FOOTPRINT(function, parameters)                                 \
  HEDDLE_FOOTPRINT_(function, parameters)

/* The call may read `count` elements from `pointer` on. */
#define HEDDLE_READS(pointer, count)                                           \
  HEDDLE_RANGE_("reads", const void, pointer, count)
/* It may read and write any of them. */
#define HEDDLE_WRITES(pointer, count)                                          \
  HEDDLE_RANGE_("writes", void, pointer, count)
/* It writes all of them, each before it reads it. Threads can then be given
 * their own copies of a workspace. */
#define HEDDLE_FILLS(pointer, count)                                           \
  HEDDLE_RANGE_("fills", void, pointer, count)
/* It takes about this many cycles. Without this, the runtime measures it. */
#define HEDDLE_COST(cycles)                                                    \
  do {                                                                         \
    const ptrdiff_t heddle_cycles_ = HEDDLE_COUNT_(cycles);                    \
    HEDDLE_MARK_("cost", heddle_cycles_, heddle_cycles_);                      \
  } while (0)

/* The rest is not for users. ----------------------------------------------- */

#define HEDDLE_JOIN_(a, b) a##b
#define HEDDLE_NAME_(a, b) HEDDLE_JOIN_(a, b)
#define HEDDLE_UNIQUE_ HEDDLE_NAME_(heddle_footprint_, __COUNTER__)

#ifdef __cplusplus
#define HEDDLE_COUNT_(count) static_cast<ptrdiff_t>(count)
#else
#define HEDDLE_COUNT_(count) ((ptrdiff_t)(count))
#endif

#define HEDDLE_RANGE_(kind, type, pointer, count)                              \
  do {                                                                         \
    type *const heddle_start_ = (pointer);                                     \
    const ptrdiff_t heddle_bytes_ =                                            \
        HEDDLE_COUNT_(count) * HEDDLE_COUNT_(sizeof *(pointer));               \
    if (heddle_bytes_ > 0)                                                     \
      HEDDLE_MARK_(kind, heddle_start_, heddle_bytes_);                        \
  } while (0)

#if defined(__clang__) && __clang_major__ >= 22

#ifdef __cplusplus
extern "C++" {
/* Picks the overload that has the parameters. */
template <class Signature> struct heddle_overload_;
template <class... Parameters> struct heddle_overload_<void(Parameters...)> {
  template <class Result>
  static constexpr auto of(Result (*function)(Parameters...))
      -> Result (*)(Parameters...) {
    return function;
  }
};
}
#define HEDDLE_TARGET_(function, parameters)                                   \
  heddle_overload_<void parameters>::of(function)
#else
#define HEDDLE_TARGET_(function, parameters) &function
#endif

#define HEDDLE_ANNOTATED_(type, target)                                        \
  _Pragma("clang diagnostic push")                                             \
      _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"") static type     \
      __attribute__((used,                                                     \
                     annotate("heddle.footprint", target))) HEDDLE_UNIQUE_     \
          _Pragma("clang diagnostic pop")
#define HEDDLE_PURE_(function) HEDDLE_ANNOTATED_(char, &function)
#define HEDDLE_FOOTPRINT_(function, parameters)                                \
  HEDDLE_ANNOTATED_(void, HEDDLE_TARGET_(function, parameters)) parameters
#define HEDDLE_MARK_(kind, first, second)                                      \
  __asm__ __volatile__("/* heddle " kind " */" : : "r"(first), "r"(second))

#else

#define HEDDLE_PURE_(function) struct HEDDLE_UNIQUE_
#define HEDDLE_MARK_(kind, first, second) (void)(first)
#ifdef __GNUC__
#define HEDDLE_FOOTPRINT_(function, parameters)                                \
  static void __attribute__((unused)) HEDDLE_UNIQUE_ parameters
#else
#define HEDDLE_FOOTPRINT_(function, parameters)                                \
  static inline void HEDDLE_UNIQUE_ parameters
#endif

#endif

#endif
