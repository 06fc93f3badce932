// RUN: %same-result %s %t --no-tsan
// Exceptions that are caught: which one, after which destructors, and what the
// handler sees.
#include "containers.h"
#include <exception>
#include <stdexcept>

// Several of these are too large to be an index.
HARNESS Row some_indices(bool bad) {
  Row indices = some_row();
  for (u32 &index : indices)
    index = bad && index % 60 == 0 ? Rows + index % 1000 : index % Rows;
  return indices;
}

PARALLEL void checks_bounds(Row &out, const Row &in, const Row &at) {
  for (size_t i = 0; i < out.size(); i++)
    out[i] += churn(in.at(at[i]));
}

PARALLEL u32 sums_checked(const Row &in, const Row &at) {
  u32 sum = 0;
  for (u32 index : at)
    sum += churn(in.at(index));
  return sum;
}

KERNEL u32 keeps_a_partial_sum(const Row &in, const Row &at) {
  u32 sum = 0;
  try {
    for (u32 index : at)
      sum += churn(in.at(index));
  } catch (const std::out_of_range &) {
    return ~sum;
  }
  return sum;
}

// Its destructor leaves a mark, from a string that points into itself.
struct Witness {
  const std::string &name;
  Row &marks;
  __attribute__((always_inline)) ~Witness() { marks.push_back(name.back()); }
};

// Rows that grow cannot be put back, so later ones may have been written.
PARALLEL size_t unwinds_locals(Table &rows, const Row &in, const Row &at) {
  Row outer(in);
  size_t i = 0;
  try {
    for (; i < rows.size(); i++) {
      std::string name = std::to_string(i);
      Witness witness{name, rows[i]};
      rows[i].push_back(churn(outer.at(at[i])));
    }
  } catch (const std::out_of_range &error) {
    printf("%s, %d in flight\n", error.what(), std::uncaught_exceptions());
  }
  return i;
}

PARALLEL void allocates_too_much(Row &out, const Row &at) {
  for (size_t i = 0; i < out.size(); i++) {
    Row scratch(at[i] < Rows ? 1 + at[i] : size_t(1) << (59 + at[i] % 4), 7);
    out[i] = churn(scratch[out[i] % scratch.size()]);
  }
}

static NOINLINE u32 validated(u32 index) {
  if (index >= Rows) {
    printf("rejecting %u\n", index);
    throw std::invalid_argument("index " + std::to_string(index));
  }
  return churn(index);
}

PARALLEL void throws_its_own(Row &out, const Row &at) {
  for (size_t i = 0; i < out.size(); i++)
    out[i] += validated(at[i]);
}

// Nothing says that this does not return.
static NOINLINE void complain(u32 index) {
  if (OPAQUE(1))
    throw std::domain_error("no " + std::to_string(index));
}

static NOINLINE u32 assumed_valid(u32 index) {
  if (index >= Rows) {
    complain(index);
    __builtin_unreachable();
  }
  return churn(index);
}

KERNEL void throws_before_unreachable(Row &out, const Row &at) {
  for (size_t i = 0; i < out.size(); i++)
    out[i] += assumed_valid(at[i]);
}

// What follows the first bad entry must not even be read.
KERNEL void throws_at_a_marker(u32 *out, const u32 *const *items, int n) {
  for (int i = 0; i < n; i++)
    out[i] = validated(*items[i]);
}

static NOINLINE u32 or_default(const Row &in, u32 index) {
  try {
    return churn(in.at(index));
  } catch (const std::out_of_range &) {
    return 5;
  }
}

PARALLEL void catches_in_a_callee(Row &out, const Row &in, const Row &at) {
  for (size_t i = 0; i < out.size(); i++)
    out[i] = or_default(in, at[i]);
}

static NOINLINE Row walk(const Row &in, const Row &at, u32 x) {
  Row path;
  for (u32 index : at)
    path.push_back(x = churn(x + in.at(index)));
  return path;
}

PARALLEL_CALLS u32 overlaps_calls(const Row &in, const Row &good,
                                  const Row &at) {
  Row first = walk(in, good, 1);
  Row second = walk(in, at, 2);
  Row third = walk(good, at, 3);
  return first.back() + second.back() + third.back();
}

static NOINLINE void grow(Row &row, const Row &in, const Row &at) {
  for (u32 index : at)
    row.push_back(churn(row.back() + in.at(index)));
}

KERNEL void later_call_must_wait(Row &first, Row &second, const Row &in,
                                 const Row &at, const Row &good) {
  grow(first, in, at);
  grow(second, in, good);
}

#define CAUGHT(...)                                                            \
  TRY_ON(                                                                      \
      try { __VA_ARGS__; } catch (const std::exception &error) {               \
        printf("caught %s, %d in flight\n", error.what(),                      \
               std::uncaught_exceptions());                                    \
      })

int main() {
  for (int round = 0; round < 6; round++) {
    Row at = some_indices(round % 3), good = some_indices(false);
    size_t bad = 0;
    while (bad < Rows && at[bad] < Rows)
      bad++;
    CAUGHT(checks_bounds(a, b, at));
    CAUGHT(a[0] = sums_checked(b, at));
    CAUGHT(a[0] = keeps_a_partial_sum(b, at));
    CAUGHT(s.resize(unwinds_locals(s, a, at) + 1));
    CAUGHT(
        try { allocates_too_much(a, at); } catch (...) {
          a.resize(bad);
          throw;
        });
    CAUGHT(throws_its_own(a, at));
    CAUGHT(throws_before_unreachable(a, at));
    std::vector<const u32 *> items(Rows);
    for (size_t i = 0; i < Rows && i <= bad; i++)
      items[i] = &at[i];
    CAUGHT(throws_at_a_marker(a.data(), items.data(), Rows));
    CAUGHT(catches_in_a_callee(a, b, at));
    CAUGHT(a[0] = overlaps_calls(b, good, at));
    CAUGHT(later_call_must_wait(a, b, good, at, good));
  }
}
