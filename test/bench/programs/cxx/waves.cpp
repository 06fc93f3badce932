// Physics: a quantum wave packet on a grid of nested vectors of complex numbers,
// stepped by a member function.
#include "../bench.h"
#include <complex>
#include <vector>

class Packet {
  using Amplitude = std::complex<double>;
  using Grid = std::vector<std::vector<Amplitude>>;

public:
  explicit Packet(size_t side)
      : now(side, std::vector<Amplitude>(side)), before(now) {
    for (size_t y = 0; y < side; ++y)
      for (size_t x = 0; x < side; ++x) {
        double dx = x - side / 2.0, dy = y - side / 2.0;
        before[y][x] = now[y][x] =
            std::polar(std::exp(-(dx * dx + dy * dy) / 4000), 0.4 * dx);
      }
  }

  NOINLINE void step(double dt) {
    const Amplitude turn(0, dt);
#pragma omp parallel for
    for (size_t y = 1; y < now.size() - 1; ++y)
      for (size_t x = 1; x + 1 < now[y].size(); ++x)
        before[y][x] += turn * (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] +
                                now[y][x + 1] - 4.0 * now[y][x]);
    now.swap(before);
  }

  void print() const {
    const auto &row = now[now.size() / 2];
    print_checksum("middle", row.data(), row.size() * sizeof(Amplitude));
  }

private:
  Grid now, before;
};

int main(int argc, char **argv) {
  Packet packet(size_argument(argc, argv, 1, 200));
  for (int step = 0; step < 3000; ++step)
    packet.step(0.05);
  packet.print();
}
