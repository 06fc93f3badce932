// RUN: %same-result %s %t --no-tsan
// Vectors that belong to one iteration, and those that only seem to.
#include "containers.h"

PARALLEL void local_vector(Row &out) {
  for (size_t i = 0; i < out.size(); i++) {
    Row steps;
    for (u32 x = out[i]; x % 8 != 0; x = churn(x))
      steps.push_back(x);
    out[i] = steps.empty() ? 0 : steps[steps.size() / 2];
  }
}

SERIAL void shared_vector(Row &out, const Row &in) {
  for (size_t i = 0; i < in.size(); i++)
    if (in[i] % 3 == 0)
      out.push_back(in[i]);
}

static NOINLINE Table triangle(u32 x) {
  Table rows(1 + x % 5);
  for (size_t row = 0; row < rows.size(); row++)
    for (size_t k = 0; k <= row; k++)
      rows[row].push_back(x = churn(x));
  return rows;
}

PARALLEL void moves_results_in(Table &out, const Row &in) {
  for (size_t i = 0; i < out.size(); i++)
    out[i] = std::move(triangle(in[i]).back());
}

PARALLEL void grows_each_row(Table &rows) {
  for (Row &row : rows)
    row.push_back(churn(row.front()));
}

SERIAL void grows_any_row(Table &rows, const Row &which) {
  for (size_t i = 0; i < which.size(); i++)
    rows[which[i] % 7].push_back(churn(i));
}

SHARED_BODY void mix(Table &to, const Table &from) {
  for (size_t i = 1; i < to.size(); i++)
    for (u32 &x : to[i])
      for (u32 y : from[i - 1])
        x = churn(x + y);
}
PARALLEL void from_another_table(Table &to, const Table &from) {
  mix(to, from);
}
SERIAL void from_the_same_table(Table &to, const Table &from) { mix(to, from); }

SHARED_BODY void gather(Row &out, const Row &in, const Table &neighbours) {
  for (size_t i = 0; i < neighbours.size(); i++) {
    u32 sum = 0;
    for (u32 other : neighbours[i])
      sum += churn(in[other % Rows]);
    out[i] = sum;
  }
}
PARALLEL void gathers(Row &out, const Row &in, const Table &neighbours) {
  gather(out, in, neighbours);
}
SERIAL void gathers_in_place(Row &out, const Row &in, const Table &neighbours) {
  gather(out, in, neighbours);
}
SERIAL void gathers_into_a_row(Row &out, const Row &in, const Table &lists) {
  gather(out, in, lists);
}

SERIAL void passes_rows_along(Table &rows) {
  for (size_t i = 1; i < rows.size(); i++) {
    rows[i].swap(rows[i - 1]);
    rows[i][0] = churn(rows[i][0]);
  }
}

SERIAL void writes_the_row_before(Table &rows) {
  u32 *before = rows[0].data();
  for (size_t i = 1; i < rows.size(); i++) {
    *before = churn(*before);
    before = rows[i].data();
    *before = churn(*before + 1);
  }
}

// A local object that has a vector of its own, and refers to a shared one.
struct Tally {
  Row seen;
  Row *shared;
  NOINLINE void see(u32 x) { seen.push_back(churn(x) + shared->front()); }
  NOINLINE void publish() { shared->front() = seen.back(); }
};

PARALLEL void reads_through_a_local(Row &out, Row &shared) {
  for (size_t i = 0; i < out.size(); i++) {
    Tally tally{{}, &shared};
    tally.see(out[i]);
    out[i] = tally.seen.back();
  }
}

SERIAL void writes_through_a_local(Row &out, Row &shared) {
  for (size_t i = 0; i < out.size(); i++) {
    Tally tally{{}, &shared};
    tally.see(out[i]);
    tally.publish();
  }
}

static NOINLINE void update(const std::vector<u32 *> &places, u32 by) {
  for (u32 *place : places)
    *place = churn(*place + by);
}

SERIAL void keeps_shared_pointers(Row &out) {
  for (size_t i = 0; i < out.size(); i++) {
    u32 own = 0;
    std::vector<u32 *> places;
    for (u32 k = 0; k < 2 + out[i] % 3; k++)
      places.push_back(k % 2 ? &out[k] : &own);
    update(places, i);
  }
}

// The pointer was the local's, and is now a row's.
KERNEL void writes_what_was_moved(Table &rows) {
  Row moved = some_row();
  u32 *data = moved.data();
  rows[Rows - 1] = std::move(moved);
  for (int i = 0; i < Rows; i++)
    for (u32 x : rows[Rows - 1 - i])
      data[i] += churn(x);
}

SERIAL void sets_bits(std::vector<bool> &bits, const Row &in) {
  for (size_t i = 0; i < in.size(); i++)
    bits[i] = churn(in[i]) % 2;
}

PARALLEL void local_bits(Row &out) {
  for (u32 &x : out) {
    std::vector<bool> seen(40 + x % 50);
    while (!seen[x % seen.size()]) {
      seen[x % seen.size()] = true;
      x = churn(x);
    }
  }
}

int main() {
  TRY_ON(local_vector(a));
  TRY_ON(shared_vector(a, b));
  TRY_ON(moves_results_in(s, a));
  TRY_ON(grows_each_row(s));
  TRY_ON(grows_any_row(s, a));
  TRY_ON(from_another_table(s, t));
  TRY_ON(from_the_same_table(s, s));
  TRY_ON(gathers(a, b, s));
  TRY_ON(gathers_in_place(a, a, s));
  TRY_ON(s[200] = a; gathers_into_a_row(s[200], b, s));
  TRY_ON(passes_rows_along(s));
  TRY_ON(writes_the_row_before(s));
  TRY_ON(reads_through_a_local(a, b));
  TRY_ON(writes_through_a_local(a, b));
  TRY_ON(keeps_shared_pointers(a));
  TRY_ON(writes_what_was_moved(s));
  TRY_ON(std::vector<bool> bits(Rows); sets_bits(bits, a); a[0] = digest(bits));
  TRY_ON(local_bits(a));
}
