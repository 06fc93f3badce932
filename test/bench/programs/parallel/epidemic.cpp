// Epidemiology: one outbreak under several policies. A tree of long serial
// integrations that pass structs by value.
#include "../bench.h"
#include <cmath>

struct Population {
  double healthy, ill, immune, day;
};

struct Policy {
  double contacts, vaccination;
};

NOINLINE Population advance(Population p, const Policy &policy, double days,
                            double dt) {
  for (long step = std::lround(days / dt); step > 0; --step) {
    double season = 1 + 0.2 * std::cos(p.day / 58.1);
    double infected = dt * policy.contacts * season * p.healthy * p.ill;
    double recovered = dt * p.ill / 9, waned = dt * p.immune / 200;
    double vaccinated = dt * policy.vaccination * p.healthy;
    p.healthy += waned - infected - vaccinated;
    p.ill += infected - recovered;
    p.immune += recovered + vaccinated - waned;
    p.day += dt;
  }
  return p;
}

static void report(const char *name, const Population &p) {
  printf("%s %a %a %a\n", name, p.healthy, p.ill, p.immune);
}

int main(int argc, char **argv) {
  double dt = 1.0 / size_argument(argc, argv, 1, 20000);
  const Policy open = {0.3, 0}, lockdown = {0.1, 0}, vaccine = {0.3, 0.01};
  Population start = advance({0.999, 0.001, 0, 0}, open, 20, dt);
  Population waited, locked, lateVaccine, lateLockdown, reopened, vaccinated;

#pragma omp parallel
#pragma omp single
  {
#pragma omp task depend(out : waited)
    waited = advance(start, open, 100, dt);
#pragma omp task depend(out : locked)
    locked = advance(start, lockdown, 150, dt);
#pragma omp task depend(in : waited)
    lateVaccine = advance(waited, vaccine, 250, dt);
#pragma omp task depend(in : waited)
    lateLockdown = advance(waited, lockdown, 250, dt);
#pragma omp task depend(in : locked)
    reopened = advance(locked, open, 200, dt);
#pragma omp task depend(in : locked)
    vaccinated = advance(locked, vaccine, 200, dt);
  }
  report("late vaccine", lateVaccine);
  report("late lockdown", lateLockdown);
  report("reopened", reopened);
  report("vaccinated", vaccinated);
}
