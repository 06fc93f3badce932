// RUN: %same-result %s %t --flags=-fopenmp
// The user's own OpenMP code around, beside and inside Heddle's regions.
#include "run.h"
#include <omp.h>

SHARED_BODY void work(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(a[i]);
}
PARALLEL void outside(u32 *a, int n) { work(a, n); }
KERNEL void inside(u32 *a, int n) { work(a, n); }

KERNEL void from_a_team(u32 *a, int n) {
#pragma omp parallel for num_threads(3)
  for (int part = 0; part < 4; part++)
    inside(a + part * n, n);
}

KERNEL void from_tasks(u32 *a, int n) {
#pragma omp parallel num_threads(3)
#pragma omp single
  for (int part = 0; part < 4; part++) {
#pragma omp task
    inside(a + part * n, n);
  }
}

KERNEL void from_a_critical_section(u32 *a, int n) {
#pragma omp parallel num_threads(3)
#pragma omp critical
  inside(a, n);
}

// Sequential code sees no team, though these functions only read.
KERNEL void asks_about_the_team(u32 *a, int n) {
  for (int i = 0; i < n; i++)
    a[i] = churn(omp_get_thread_num() + 8 * omp_in_parallel());
}

// The user's region gets all its threads between two of Heddle's.
PARALLEL int alternating(u32 *a, int n, int steps) {
  int members = 0;
  for (int step = 0; step < steps; step++) {
    work(a, n);
    members += 100 * omp_get_level();
#pragma omp parallel num_threads(3)
#pragma omp atomic
    members++;
  }
  return members;
}

int main(void) {
  TRY(outside(a, N));
  TRY(from_a_team(a, N));
  TRY(from_tasks(a, N));
  TRY(from_a_critical_section(a, N));
  TRY(asks_about_the_team(a, N));
  TRY_VALUE(alternating(a, N, OPAQUE(4)));
  TRY_VALUE(omp_set_num_threads(5), outside(a, N), omp_get_max_threads());
}
