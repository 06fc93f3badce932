/* Web search: ranks over a CSR graph. Indirect reads, rows of very different
 * lengths and a floating-point maximum. */
#include "../bench.h"
#include <math.h>

struct graph {
  size_t pages;
  size_t *first_link; /* pages + 1 offsets into source */
  unsigned *source;
  unsigned *out_degree;
};

static void make_graph(struct graph *g, size_t pages) {
  uint64_t seed = 3;
  g->pages = pages;
  g->first_link = calloc(pages + 1, sizeof *g->first_link);
  g->out_degree = calloc(pages, sizeof *g->out_degree);
  for (size_t p = 0; p < pages; p++)
    g->first_link[p + 1] =
        g->first_link[p] + 4 + (size_t)(2 / (random_unit(&seed) + 0.002));
  g->source = malloc(g->first_link[pages] * sizeof *g->source);
  for (size_t k = 0; k < g->first_link[pages]; k++) {
    g->source[k] = (unsigned)(random_unit(&seed) * pages);
    g->out_degree[g->source[k]]++;
  }
}

double update(const struct graph *g, double *rank, double *share) {
  double change = 0;
#pragma omp parallel
  {
#pragma omp for
    for (size_t p = 0; p < g->pages; p++)
      share[p] = g->out_degree[p] ? rank[p] / g->out_degree[p] : 0;

#pragma omp for schedule(dynamic, 1024) reduction(max : change) nowait
    for (size_t p = 0; p < g->pages; p++) {
      double sum = 0;
      for (size_t k = g->first_link[p]; k < g->first_link[p + 1]; k++)
        sum += share[g->source[k]];
      double fresh = 0.15 / g->pages + 0.85 * sum;
      if (fabs(fresh - rank[p]) > change)
        change = fabs(fresh - rank[p]);
      rank[p] = fresh;
    }
  }
  return change;
}

int main(int argc, char **argv) {
  struct graph g;
  make_graph(&g, size_argument(argc, argv, 1, 80000));
  double *rank = malloc(g.pages * sizeof *rank);
  double *share = malloc(g.pages * sizeof *share);
  for (size_t p = 0; p < g.pages; p++)
    rank[p] = 1.0 / g.pages;
  for (int round = 0; round < 150; round++) {
    double change = update(&g, rank, share);
    if (round % 50 == 0)
      printf("change %a\n", change);
  }
  print_checksum("rank", rank, g.pages * sizeof *rank);
}
