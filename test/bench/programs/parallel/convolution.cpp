// Machine learning: convolution layers. Six loops deep, with symbolic bounds
// and flattened indices behind an accessor.
#include "../bench.h"

struct Tensor {
  int channels, rows, columns;
  float *data;

  Tensor(int c, int r, int w, uint64_t seed)
      : channels(c), rows(r), columns(w), data(new float[size()]) {
    for (int i = 0; i < size(); ++i)
      data[i] = float(random_unit(&seed) - 0.5) / 4;
  }
  Tensor(const Tensor &) = delete;
  ~Tensor() { delete[] data; }

  int size() const { return channels * rows * columns; }
  float &at(int c, int y, int x) const {
    return data[(c * rows + y) * columns + x];
  }
};

void convolve(const Tensor &in, const Tensor &weights, Tensor &out) {
#pragma omp parallel for collapse(2)
  for (int o = 0; o < out.channels; ++o)
    for (int y = 0; y < out.rows; ++y)
      for (int x = 0; x < out.columns; ++x) {
        float sum = 0;
        for (int c = 0; c < in.channels; ++c)
          for (int dy = 0; dy < weights.rows; ++dy)
            for (int dx = 0; dx < weights.columns; ++dx)
              sum += in.at(c, y + dy, x + dx) *
                     weights.at(o * in.channels + c, dy, dx);
        out.at(o, y, x) = sum > 0 ? sum : 0;
      }
}

int main(int argc, char **argv) {
  int side = size_argument(argc, argv, 1, 110);
  int width = size_argument(argc, argv, 2, 32);
  int taps = size_argument(argc, argv, 3, 3);
  Tensor image(width, side, side, 1);
  Tensor first(width * width, taps, taps, 2);
  Tensor second(width * width, taps, taps, 3);
  Tensor hidden(width, side - taps + 1, side - taps + 1, 4);
  Tensor features(width, hidden.rows - taps + 1, hidden.columns - taps + 1, 5);
  convolve(image, first, hidden);
  convolve(hidden, second, features);
  print_checksum("features", features.data, features.size() * sizeof(float));
}
