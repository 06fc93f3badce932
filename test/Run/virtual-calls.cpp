// RUN: %same-result %s %t --no-tsan --library --flags=-ldl
// Calls through virtual tables, function pointers and std::function.
#include "run.h"
#include <dlfcn.h>
#include <functional>
#include <memory>
#include <string>
#include <vector>

struct Filter {
  virtual ~Filter() = default;
  virtual u32 apply(u32 x) const = 0;
};

#ifdef LIBRARY
// What the program cannot see, and what keeps state.
struct Counting : Filter {
  u32 apply(u32 x) const override { return x + ++calls; }
  mutable u32 calls = 0;
};
extern "C" Filter *make_filter() { return new Counting; }
#else

struct Shifting : Filter {
  u32 apply(u32 x) const override { return churn(x >> by); }
  int by = 3;
};
struct Doubling : Filter {
  u32 apply(u32 x) const override { return churn(churn(x)); }
};

SHARED_BODY void filter(u32 *a, int n, Filter *const *filters) {
  for (int i = 0; i < n; i++)
    a[i] = filters[i % 64 == 63 ? 2 : i % 2]->apply(a[i]);
}
PARALLEL void known_classes(u32 *a, int n, Filter *const *filters) {
  filter(a, n, filters);
}
KERNEL void a_class_from_elsewhere(u32 *a, int n, Filter *const *filters) {
  filter(a, n, filters);
}

struct Body {
  virtual ~Body() = default;
  virtual void step(short by) = 0;
  u32 state = 1;
};
struct Simple : Body {
  void step(short by) override { state = churn(state + by); }
};
struct Recording : Body {
  void step(short by) override {
    history.push_back(state = churn(state + by + history.size()));
  }
  std::vector<u32> history;
};

SHARED_BODY void step_all(const std::vector<Body *> &bodies) {
  for (size_t i = 0; i < bodies.size(); i++)
    bodies[i]->step(i);
}
PARALLEL static void each_body_once(const std::vector<Body *> &bodies) {
  step_all(bodies);
}
SERIAL static void a_body_twice(const std::vector<Body *> &bodies) {
  step_all(bodies);
}

PARALLEL static void shared_owners(u32 *a, int n,
                                   const std::shared_ptr<Filter> &owner) {
  for (int i = 0; i < n; i++)
    a[i] = owner->apply(a[i]);
}

static NOINLINE u32 use_count(std::shared_ptr<Filter> copy) {
  return churn(copy.use_count());
}
SERIAL static void copies_an_owner(u32 *a, int n,
                                   const std::shared_ptr<Filter> &owner) {
  for (int i = 0; i < n; i++)
    a[i] += use_count(owner);
}

PARALLEL static void calls_a_closure(u32 *a, int n,
                                     const std::function<u32(u32)> &f) {
  for (int i = 0; i < n; i++)
    a[i] = f(a[i]);
}
SERIAL static void calls_a_counter(u32 *a, int n,
                                   const std::function<u32(u32)> &f) {
  for (int i = 0; i < n; i++)
    a[i] = f(a[i]);
}

static uint64_t once(uint64_t x) { return churn(x); }
static uint64_t twice(uint64_t x) { return churn(churn(x)); }
PARALLEL static void picks_from_a_table(u32 *a, int n) {
  static uint64_t (*const table[])(uint64_t) = {once, twice, once};
  for (int i = 0; i < n; i++)
    a[i] = table[a[i] % 3](a[i]);
}

int main(int, char **argv) {
  void *library = dlopen((argv[0] + std::string(".so")).c_str(), RTLD_NOW);
  Filter *unseen = ((Filter * (*)()) dlsym(library, "make_filter"))();
  Filter *known[] = {new Shifting, new Doubling, new Shifting};
  Filter *mixed[] = {known[0], known[1], unseen};
  TRY(known_classes(a, N, known));
  TRY(a_class_from_elsewhere(a, N, mixed));

  std::vector<Body *> bodies;
  for (int i = 0; i < 500; i++)
    bodies.push_back(i % 3 ? static_cast<Body *>(new Simple) : new Recording);
  each_body_once(bodies);
  bodies[400] = bodies[3];
  a_body_twice(bodies);
  TRY(for (size_t i = 0; i < bodies.size(); i++) a[i] = bodies[i]->state);

  std::shared_ptr<Filter> owner = std::make_shared<Shifting>();
  TRY(shared_owners(a, N, owner));
  TRY(copies_an_owner(a, N, owner));

  u32 offset = OPAQUE(5), count = 0;
  TRY(calls_a_closure(a, N, [&](u32 x) { return churn(x + offset); }));
  TRY(calls_a_counter(a, N, [&](u32 x) { return count = churn(x + count); }));
  TRY(picks_from_a_table(a, N));
}
#endif
