/* Nuclear physics: neutrons through a slab. Each history has its own generator
 * and an unknown length; the tallies are globals. */
#include "../bench.h"
#include <math.h>

enum fate { REFLECTED, ABSORBED, TRANSMITTED };

long reflected, absorbed, transmitted;
double thickness = 8;

static NOINLINE enum fate follow(uint64_t *random) {
  double depth = 0, direction = 1;
  for (;;) {
    depth -= direction * log(1 - random_unit(random));
    if (depth < 0)
      return REFLECTED;
    if (depth > thickness)
      return TRANSMITTED;
    if (random_unit(random) < 0.02)
      return ABSORBED;
    direction = cos(M_PI * random_unit(random));
  }
}

int main(int argc, char **argv) {
  long histories = size_argument(argc, argv, 1, 900000);

#pragma omp parallel for schedule(dynamic, 1024)                               \
    reduction(+ : reflected, absorbed, transmitted)
  for (long h = 0; h < histories; h++) {
    uint64_t random = h * 0x9e3779b97f4a7c15u;
    enum fate fate = follow(&random);
    if (fate == REFLECTED)
      reflected++;
    if (fate == ABSORBED)
      absorbed++;
    if (fate == TRANSMITTED)
      transmitted++;
  }
  printf("reflected %ld absorbed %ld transmitted %ld\n", reflected, absorbed,
         transmitted);
}
