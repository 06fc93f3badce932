// Nests over containers and matrix classes.
// RUN: %same-result %s %t --tiles=always --flags=-std=c++17
#include "nests.h"
#include <algorithm>
#include <string>
#include <vector>

using Row = std::vector<double>;
using Rows = std::vector<Row>;

struct Matrix {
  size_t Height, Width;
  Row Cells;
  Matrix(size_t H, size_t W, const double *From)
      : Height(H), Width(W), Cells(From, From + H * W) {}
  double &operator()(size_t I, size_t J) { return Cells[I * Width + J]; }
  double operator()(size_t I, size_t J) const { return Cells[I * Width + J]; }
};

PARALLEL_NEST void multiply(Matrix &C, const Matrix &A, const Matrix &B) {
  for (size_t I = 0; I < A.Height; ++I)
    for (size_t J = 0; J < B.Width; ++J)
      for (size_t K = 0; K < A.Width; ++K)
        C(I, J) += A(I, K) * B(K, J);
}

SHARED_BODY void nested(Rows &C, const Rows &A, const Rows &B) {
  size_t Size = A.size();
  for (size_t I = 0; I < Size; ++I)
    for (size_t J = 0; J < Size; ++J)
      for (size_t K = 0; K < Size; ++K)
        C[I][J] += A[I][K] * B[K][J] / 256;
}
PARALLEL_NEST void apart(Rows &C, const Rows &A) { nested(C, A, A); }
SERIAL_NEST void same(Rows &C, const Rows &A) { nested(C, A, A); }

PARALLEL_NEST int common(const std::string &X, const std::string &Y) {
  std::vector<std::vector<int>> Best(X.size() + 1,
                                     std::vector<int>(Y.size() + 1));
  for (size_t I = 1; I <= X.size(); ++I)
    for (size_t J = 1; J <= Y.size(); ++J)
      Best[I][J] = X[I - 1] == Y[J - 1]
                       ? Best[I - 1][J - 1] + 1
                       : std::max(Best[I - 1][J], Best[I][J - 1]);
  return Best.back().back();
}

HARNESS void run(int Size, double *From) {
  Matrix A(Size, Size + 3, From), B(Size + 3, Size + 1, From + 9),
      C(Size, Size + 1, From + 5);
  multiply(C, A, B);
  show("class", C.Cells.data(), 2 * C.Cells.size());

  Rows U, V;
  std::string X, Y;
  for (int I = 0; I < Size; ++I) {
    U.emplace_back(From + 7 * I, From + 7 * I + Size);
    V.emplace_back(From + 9 * I, From + 9 * I + Size);
    X += char('a' + 4 * From[I]);
    Y.append(2, char('a' + 4 * From[Size + I]));
  }
  apart(U, V);
  same(V, *OPAQUE(&V));
  for (int I = 0; I < Size; ++I) {
    show("apart", U[I].data(), 2 * Size);
    show("same", V[I].data(), 2 * Size);
  }
  printf("%d\n", common(X, Y));
}

int main() { TRY_SIZES(run(n, a)); }
