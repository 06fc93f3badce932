// Engineering: fire shots with random errors, drawn from one Mersenne Twister,
// and keep the mean and the spread of their ranges.
#include "../bench.h"
#include <cmath>
#include <random>
#include <vector>

static double range(double speed, double angle, double wind) {
  double x = 0, y = 0;
  double vx = speed * std::cos(angle), vy = speed * std::sin(angle);
  while (y >= 0) {
    double drag = 0.0004 * std::sqrt((vx - wind) * (vx - wind) + vy * vy);
    vx -= 0.05 * drag * (vx - wind);
    vy -= 0.05 * (drag * vy + 9.81);
    x += 0.05 * vx;
    y += 0.05 * vy;
  }
  return x;
}

int main(int argc, char **argv) {
  int shots = size_argument(argc, argv, 1, 50000);
  std::mt19937 generator(5);
  std::normal_distribution<double> speeds(220, 6), winds(0, 4);
  std::uniform_real_distribution<double> angles(0.4, 0.6);
  double mean = 0, squares = 0;
#ifdef _OPENMP
  std::vector<double> drawn, ranges(shots);
  for (int shot = 0; shot < shots; shot++) {
    drawn.push_back(speeds(generator));
    drawn.push_back(angles(generator));
    drawn.push_back(winds(generator));
  }
#pragma omp parallel for schedule(dynamic, 64)
  for (int shot = 0; shot < shots; shot++)
    ranges[shot] =
        range(drawn[3 * shot], drawn[3 * shot + 1], drawn[3 * shot + 2]);
#endif
  for (int shot = 0; shot < shots; shot++) {
#ifdef _OPENMP
    double x = ranges[shot];
#else
    double speed = speeds(generator), angle = angles(generator);
    double x = range(speed, angle, winds(generator));
#endif
    double step = x - mean;
    mean += step / (shot + 1);
    squares += step * (x - mean);
  }
  printf("%a %a %lu\n", mean, squares, generator());
}
