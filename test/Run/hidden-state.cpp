// RUN: %same-result %s %t
// State that a call keeps out of sight, and accesses whose order is the point.
#include "run.h"
#include <atomic>
#include <cmath>
#include <memory>

SERIAL void c_random(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(rand());
}

SERIAL void posix_random(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(u32(drand48() * 1e9));
}

SERIAL void tokens(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(strlen(strtok(nullptr, " ")));
}

PARALLEL void lengths(u32 *__restrict a, int n, const char *text) {
  for (int i = 0; i < n; i++)
    a[i] = churn(strlen(text + i % 5));
}

// lgamma leaves the sign in a global, unlike tgamma.
KERNEL int sign_of_gamma(double *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = lgamma(i == n - 1 ? -0.5 : churn(i) % 100 + 0.5);
  return signgam;
}

PARALLEL void plain_gamma(double *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = tgamma(churn(i) % 100 + 0.5);
}

SERIAL void printing(const u32 *a, int n) {
  for (int i = 0; i < n; i++)
    if (churn(a[i]) % 500 == 0)
      printf("%d\n", i);
}

static NOINLINE u32 next_ticket() {
  static u32 ticket;
  return ticket = churn(ticket);
}

SERIAL void static_local(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = next_ticket();
}

static NOINLINE u32 relative_to_first(u32 value) {
  static const u32 first = churn(value);
  return churn(value) - first;
}

SERIAL void initialized_on_first_use(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = relative_to_first(a[i]);
}

struct Curve {
  u32 salt;
  mutable u32 key, value;

  NOINLINE u32 cached(u32 x) const {
    if (x != key) {
      key = x;
      value = churn(x + salt);
    }
    return value;
  }
  NOINLINE u32 computed(u32 x) const { return churn(x + salt); }
};

SERIAL void mutable_cache(u32 *a, int n, const Curve &curve) {
  for (int i = 0; i < n; i++)
    a[i] = curve.cached(a[i] % 3);
}

PARALLEL void const_method(u32 *a, int n, const Curve &curve) {
  for (int i = 0; i < n; i++)
    a[i] = curve.computed(a[i] % 3);
}

static NOINLINE u32 with_owner(std::shared_ptr<u32> owner, u32 x) {
  return churn(x + *owner) + owner.use_count();
}

SERIAL void shared_pointer(u32 *a, int n, const std::shared_ptr<u32> &owner) {
  for (int i = 0; i < n; i++)
    a[i] = with_owner(owner, a[i]);
}

static NOINLINE void retain(u32 *count) { ++*count; }
static NOINLINE bool release(u32 *count) { return --*count == 0; }

SERIAL void own_reference_count(u32 *a, int n, u32 *count) {
  for (int i = 0; i < n; i++) {
    retain(count);
    a[i] = churn(a[i]);
    a[i] += release(count);
  }
}

SERIAL void volatile_store(volatile u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(i);
}

SERIAL void volatile_load(u32 *a, int n, const volatile u32 *port) {
  for (int i = 0; i < n; i++)
    a[i] = churn(*port);
}

SERIAL void atomic_ticket(u32 *a, int n, std::atomic<u32> &next) {
  for (int i = 0; i < n; i++)
    a[i] = churn(next.fetch_add(1, std::memory_order_relaxed));
}

// Another thread that sees the progress may read everything before it.
SERIAL void published_progress(u32 *a, int n, std::atomic<u32> &done) {
  for (int i = 0; i < n; i++) {
    a[i] = churn(a[i]);
    done.store(i, std::memory_order_release);
  }
}

SERIAL void volatile_assembly(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    asm volatile("");
    a[i] = churn(a[i]);
  }
}

SERIAL void assembly_on_memory(u32 *a, int n) {
  for (int i = 0; i < n; i++) {
    a[i] = churn(a[i]);
    asm("" : "+m"(a[i + 1]));
  }
}

int main() {
  static char text[4000];
  for (int i = 0; i < 3999; i++)
    text[i] = churn(i) % 3 ? 'x' : ' ';
  Curve curve = {OPAQUE(1u), 9, 0};
  std::atomic<u32> counter{0};

  TRY(c_random(a, N));
  TRY(posix_random(a, N));
  TRY(lengths(a, N, text));
  TRY(strtok(text, " "), tokens(a, OPAQUE(700)));
  TRY_VALUE(sign_of_gamma((double *)a, N));
  TRY(plain_gamma((double *)a, N));
  TRY(printing(a, N));
  TRY(static_local(a, N));
  TRY(initialized_on_first_use(a, N));
  TRY(mutable_cache(a, N, curve));
  TRY(const_method(a, N, curve));
  TRY(shared_pointer(a, N, std::make_shared<u32>(3)));
  TRY(*b = 1, own_reference_count(a, N, b));
  TRY(volatile_store(a, N));
  TRY(volatile_load(a, N, b));
  TRY(atomic_ticket(a, N, counter));
  TRY_VALUE(published_progress(a, N, counter), counter);
  TRY(volatile_assembly(a, N));
  TRY(assembly_on_memory(a, N));
}
