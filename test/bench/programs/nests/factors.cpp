// Circuits: Gaussian elimination without pivoting, in a matrix class.
#include "../bench.h"
#include <vector>

class Matrix {
public:
  Matrix(size_t rows, size_t columns)
      : rows(rows), columns(columns), cells(rows * columns) {}
  double &operator()(size_t i, size_t j) { return cells[i * columns + j]; }

  size_t rows, columns;
  std::vector<double> cells;
};

NOINLINE void eliminate(Matrix &m) {
  for (size_t k = 0; k < m.rows; k++)
    for (size_t i = k + 1; i < m.rows; i++) {
      double factor = m(i, k) / m(k, k);
      for (size_t j = k; j < m.columns; j++)
        m(i, j) -= factor * m(k, j);
    }
}

int main(int argc, char **argv) {
  size_t n = size_argument(argc, argv, 1, 1300);
  Matrix m(n, n + 1);
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j <= n; j++)
      m(i, j) = i == j ? 2.0 * n : 0.1 * ((i * 5 + j * 3) % 11);
  eliminate(m);
  print_checksum("triangle", m.cells.data(), sizeof(double) * m.cells.size());
}
