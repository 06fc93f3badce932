// Finance: values a book of instruments of several classes through a virtual
// function, with a discount curve that is a std::function.
#include "../bench.h"
#include <cmath>
#include <functional>
#include <memory>
#include <vector>

using Curve = std::function<double(double)>;

struct Instrument {
  virtual ~Instrument() = default;
  virtual void revalue(const Curve &discount) = 0;
  double value = 0;
};

struct Bond : Instrument {
  Bond(double coupon, int months) : coupon(coupon), months(months) {}
  void revalue(const Curve &discount) override {
    value = discount(months / 12.0);
    for (int month = 1; month <= months; ++month)
      value += coupon / 12 * discount(month / 12.0);
  }
  double coupon;
  int months;
};

struct AmericanPut : Instrument {
  AmericanPut(double strike, int steps) : strike(strike), steps(steps) {}
  void revalue(const Curve &discount) override {
    double up = std::exp(0.2 / std::sqrt(steps)), each = discount(1.0 / steps);
    double odds = (1 / each - 1 / up) / (up - 1 / up);
    std::vector<double> worth(steps + 2);
    for (int step = steps; step >= 0; --step) {
      double price = std::pow(up, -step);
      for (int i = 0; i <= step; ++i, price *= up * up)
        worth[i] = std::max(strike - price, each * (odds * worth[i + 1] +
                                                    (1 - odds) * worth[i]));
    }
    value = worth[0];
  }
  double strike;
  int steps;
};

int main(int argc, char **argv) {
  uint64_t state = 11;
  std::vector<std::unique_ptr<Instrument>> book;
  for (int left = size_argument(argc, argv, 1, 4000); left > 0; --left) {
    int length = 60 + random_bits(&state) % 120;
    if (random_bits(&state) % 2)
      book.push_back(std::make_unique<Bond>(random_unit(&state) / 10, length));
    else
      book.push_back(
          std::make_unique<AmericanPut>(0.5 + random_unit(&state), length));
  }
  for (int scenario = 0; scenario < 8; ++scenario) {
    double rate = 0.01 + 0.005 * scenario;
    Curve discount = [rate](double years) { return std::exp(-rate * years); };
#pragma omp parallel for schedule(dynamic, 16)
    for (auto &instrument : book)
      instrument->revalue(discount);
    double total = 0;
    for (const auto &instrument : book)
      total += instrument->value;
    printf("%a\n", total);
  }
}
