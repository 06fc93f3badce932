// RUN: %same-result %s %t
// State that belongs to the calling thread, and that workers have their own of.
#include "run.h"
#include <errno.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pthread.h>

// Anywhere in the loop, so that some are met by a worker.
#define EACH_PLACE(at) for (int at = 3; at < 8191; at += 1169)

HARNESS double *ones(void) {
  static double values[8191];
  for (int i = 0; i < 8191; i++)
    values[i] = 1;
  return values;
}

// Zero sets ERANGE, and a negative number EDOM.
PARALLEL void logarithms(double *x, int n) {
  for (int i = 0; i < n; i++)
    x[i] = log(x[i] * (churn(i) | 1));
}

HARNESS void last_errno_stays(int range_at, int domain_at) {
  double *x = ones();
  if (range_at >= 0)
    x[range_at] = 0;
  if (domain_at >= 0)
    x[domain_at] = -1;
  errno = EINTR;
  logarithms(x, N);
  printf("errno %d\n", errno);
}

// An error in an earlier iteration stays visible in all later ones.
SERIAL void reads_errno(u32 *seen, double *x, int n) {
  for (int i = 0; i < n; i++) {
    x[i] = log(x[i]);
    seen[i] = churn(errno);
  }
}

SERIAL void reads_errno_by_pointer(u32 *seen, double *x, int n, int *error) {
  for (int i = 0; i < n; i++) {
    x[i] = log(x[i]);
    seen[i] = churn(*error);
  }
}

static NOINLINE double repeated_log(double x, int n) {
  u32 noise = 0;
  for (int i = 0; i < n; i++)
    noise = churn(noise);
  return log(x * (noise | 1));
}

// The first call is the slower, but the second one's errno stays.
PARALLEL_CALLS double two_logs(double x, double y, int n) {
  double first = repeated_log(x, 2 * n);
  return first + repeated_log(y, n);
}

_Thread_local u32 own_salt, own_table[8191];

static NOINLINE u32 salted(u32 x) { return churn(x + own_salt); }

KERNEL void reads_thread_local(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(a[i] + own_salt);
}

KERNEL void callee_reads_thread_local(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = salted(a[i]);
}

KERNEL void writes_thread_local(int n) {
  for (int i = 0; i < n; i++)
    own_table[i] = churn(i);
}

PARALLEL void thread_local_by_pointer(u32 *table, int n) {
  for (int i = 0; i < n; i++)
    table[i] = churn(table[i]);
}

static NOINLINE u32 salted_chain(u32 x, int n) {
  while (n--)
    x = salted(x);
  return x;
}

KERNEL u32 two_thread_local_calls(int n) {
  return salted_chain(1, n) ^ salted_chain(2, n);
}

// pthread_self is declared const, though it differs from thread to thread.
static NOINLINE int is_thread(pthread_t thread, u32 x) {
  return x == 7 || pthread_equal(pthread_self(), thread);
}

KERNEL void asks_which_thread(u32 *a, int n, pthread_t caller) {
  for (int i = 0; i < n; i++)
    a[i] = is_thread(caller, churn(a[i]));
}

PARALLEL void quotients(float *out, int n, float top) {
  for (int i = 0; i < n; i++)
    out[i] = top / (float)(churn(i) % 1000 + 3);
}

static NOINLINE float harmonic(float sum, int n) {
  for (int i = 0; i < n; i++)
    sum += 1 / (float)(churn(i) % 1000 + 3);
  return sum;
}

PARALLEL_CALLS float two_sums(int n) { return harmonic(1, n) * harmonic(2, n); }

SERIAL void changes_rounding(float *out, int n) {
  for (int i = 0; i < n; i++) {
    if (i == 100)
      fesetround(FE_UPWARD);
    out[i] = 1 / (float)(churn(i) % 1000 + 3);
  }
}

PARALLEL void inverses(double *x, int n) {
  for (int i = 0; i < n; i++)
    x[i] = (churn(i) & 1 ? 4.0 : 8.0) / x[i];
}

HARNESS void flags_are_gathered(int at, double value, int raised_before) {
  double *x = ones();
  x[at] = value;
  feclearexcept(FE_ALL_EXCEPT);
  feraiseexcept(raised_before);
  inverses(x, N);
  printf("flags %x\n", fetestexcept(FE_ALL_EXCEPT));
}

SERIAL void reads_flags(u32 *seen, double *x, int n) {
  for (int i = 0; i < n; i++) {
    x[i] = 1 / x[i];
    seen[i] = churn(fetestexcept(FE_DIVBYZERO));
  }
}

HARNESS void flush_to_zero(int on) {
#ifdef __SSE__
  unsigned bits = 0x8040, control = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(on ? control | bits : control & ~bits);
#endif
}

int main(void) {
  // The workers exist before any of the state changes.
  last_errno_stays(-1, -1);
  EACH_PLACE(at) {
    last_errno_stays(at, -1);
    last_errno_stays(at, 4096);
    last_errno_stays(4096, at);
    last_errno_stays(-1, -1);
  }
  double *x = ones();
  TRY(x[50] = -1, errno = 0, reads_errno(a, x, N));
  TRY(x = ones(), x[50] = -1, errno = 0,
      reads_errno_by_pointer(a, x, N, OPAQUE(&errno)));
  for (int i = 0; i < 9; i++)
    TRY_VALUE(errno = EINTR, *b = isnan(two_logs(i / 3 - 1, i % 3 - 1, N)),
              errno);

  own_salt = OPAQUE(77);
  TRY(reads_thread_local(a, N));
  TRY(callee_reads_thread_local(a, N));
  TRY(writes_thread_local(N), show("table", own_table, N));
  TRY(thread_local_by_pointer(own_table, N), show("table", own_table, N));
  TRY_VALUE(two_thread_local_calls(N));
  TRY(asks_which_thread(a, N, pthread_self()));

  int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
  for (int i = 0; i < 8; i++) {
    fesetround(modes[i % 4]);
    TRY(quotients((float *)a, N, 1));
    TRY_VALUE(two_sums(N) * 1024);
  }
  TRY(changes_rounding((float *)a, N), fesetround(FE_TONEAREST));
  for (int i = 1; i <= 4; i++)
    TRY(flush_to_zero(i % 2), quotients((float *)a, N, FLT_MIN));

  EACH_PLACE(at) {
    flags_are_gathered(at, 0, 0);
    flags_are_gathered(at, DBL_MIN, FE_INVALID);
    flags_are_gathered(at, 1, 0);
  }
  TRY(x = ones(), x[50] = 0, feclearexcept(FE_ALL_EXCEPT),
      reads_flags(a, x, N));
}
