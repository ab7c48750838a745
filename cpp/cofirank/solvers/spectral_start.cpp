#include <algorithm>
#include <cmath>

#include "cofirank/core/kernels.hpp"
#include "cofirank/core/small_algebra.hpp"
#include "cofirank/solvers/solvers.hpp"

namespace cofirank {
namespace {

// result = scores * factors, with unknown scores as zeros
void multiply(const Scores& scores, const Matrix& factors, Workers& workers, Matrix& result) {
  const auto nanoseconds = static_cast<double>(scores.entries() * factors.cols()) / 16;
  workers.for_each(scores.rows, nanoseconds, [&](Index begin, Index end, int) {
    for (Index row = begin; row < end; ++row) {
      combine(view(factors), scores.columns_of(row), scores.values_of(row).data(),
              scores.count(row), &result(row, 0));
    }
  });
}

// Turns the columns into orthonormal principal axes, and returns their former lengths. Those that
// rounding has swallowed become zero.
Vector orthonormalize(Matrix& factors, Index rank) {
  const auto [values, axes] = spectrum_of(gram_of(view(factors)).topLeftCorner(rank, rank));
  Vector lengths = Vector::Zero(rank);
  Matrix whitening = Matrix::Zero(rank, factors.cols());
  for (Index axis = 0; axis < rank; ++axis) {
    const Index source = rank - 1 - axis;
    if (!(values[source] > 1e-14 * values[rank - 1])) break;
    lengths[axis] = std::sqrt(values[source]);
    whitening.col(axis) = axes.col(source) / lengths[axis];
  }
  transform({factors.data(), factors.rows(), factors.cols()}, whitening);
  return lengths;
}

}  // namespace

void start_from_spectrum(const Problem& problem, const Scores& by_column, Model& model) {
  const Scores& scores = problem.scores;
  const Index rank = model.rank();
  model.excite(1, problem.options.seed);
  Matrix rows = model.rows(), cols = model.cols();
  Vector singular_values;

  // A random start has less of the leading directions the more dimensions there are.
  const double dimensions =
      static_cast<double>(std::min(scores.rows, scores.cols)) / static_cast<double>(rank);
  for (double left = std::max(1.0, 0.75 * std::log(dimensions)); left > 0.5; --left) {
    multiply(scores, cols, problem.workers, rows);
    orthonormalize(rows, rank);
    multiply(by_column, rows, problem.workers, cols);
    singular_values = orthonormalize(cols, rank);
  }

  const double density =
      static_cast<double>(scores.entries()) / static_cast<double>(scores.rows * scores.cols);
  const double imbalance = std::sqrt(problem.options.row_reg / problem.options.col_reg);
  for (Index axis = 0; axis < rank; ++axis) {
    model.cols().col(axis) =
        std::sqrt(singular_values[axis] / density * imbalance) * cols.col(axis);
  }
}

}  // namespace cofirank
