#include "cofirank/core/small_algebra.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

namespace cofirank {

Spectrum spectrum_of(const Matrix& symmetric) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Matrix product(const Matrix& left, const Matrix& right) { return left.lazyProduct(right); }

// Eigen's Cholesky gives up on a singular matrix, and allocates; this runs in inner loops.
void solve_positive(Rows positive, Eigen::Map<Vector> right) {
  const Index size = right.size();
  for (Index i = 0; i < size; ++i) {
    double* row = &positive(i, 0);  // becomes a row of the factor, with its diagonal inverted
    double pivot = row[i];
    for (Index j = 0; j < i; ++j) {
      const double* above = &positive(j, 0);
      double sum = row[j];
      for (Index k = 0; k < j; ++k) sum -= row[k] * above[k];
      row[j] = sum * above[j];
      pivot -= row[j] * row[j];
      right[i] -= row[j] * right[j];
    }
    row[i] = 1 / std::sqrt(std::max({pivot, 1e-13 * row[i], 1e-150}));
    right[i] *= row[i];
  }
  for (Index i = size - 1; i >= 0; --i) {
    right[i] *= positive(i, i);
    for (Index j = 0; j < i; ++j) right[j] -= positive(i, j) * right[i];
  }
}

}  // namespace cofirank
