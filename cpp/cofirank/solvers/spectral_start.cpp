// Subspace iteration. Its time goes to fetching rows of factors, so they are in single precision,
// a cache line at a time. The columns to spare in that line make it converge in fewer passes.

#include <algorithm>
#include <cmath>
#include <vector>

#include "cofirank/core/kernels.hpp"
#include "cofirank/core/random.hpp"
#include "cofirank/core/small_algebra.hpp"
#include "cofirank/solvers/solvers.hpp"

namespace cofirank {
namespace {

constexpr int kLine = 16;
struct alignas(64) Line {
  Eigen::Array<float, kLine, 1> values;
};

Line combine_lines(const Line* lines, const int* picks, const float* weights, Index count) {
  constexpr int kChains = 4;
  Line sums[kChains];
  for (Line& sum : sums) sum.values.setZero();
  Index i = 0;
  for (; i + kChains <= count; i += kChains) {
    for (int chain = 0; chain < kChains; ++chain)
      sums[chain].values += weights[i + chain] * lines[picks[i + chain]].values;
  }
  for (; i < count; ++i) sums[0].values += weights[i] * lines[picks[i]].values;
  return {sums[0].values + sums[1].values + sums[2].values + sums[3].values};
}

// result = scores / unit * factors, with unknown scores as zeros
void multiply(const Scores& scores, double unit, const Matrix& factors, Workers& workers,
              Matrix& result) {
  std::vector<Line> lines(factors.rows());
  const auto nanoseconds = static_cast<double>(scores.entries()) / 2;
  for (Index first = 0; first < factors.cols(); first += kLine) {
    for (Index i = 0; i < factors.rows(); ++i)
      lines[i].values = factors.row(i).segment<kLine>(first).cast<float>();
    workers.for_each(scores.rows, nanoseconds, [&](Index begin, Index end, int) {
      std::vector<float> weights;
      for (Index row = begin; row < end; ++row) {
        const Index count = scores.count(row);
        weights.resize(std::max<std::size_t>(weights.size(), count));
        Eigen::VectorXf::Map(weights.data(), count) =
            (scores.values_of(row) * (1 / unit)).cast<float>();
        result.row(row).segment<kLine>(first) =
            combine_lines(lines.data(), scores.columns_of(row), weights.data(), count)
                .values.cast<double>();
      }
    });
  }
}

// Gram-Schmidt, worked on the Gram matrix. A column that rounding has swallowed becomes zero.
void orthonormalize(Matrix& factors) {
  const Index width = factors.cols();
  Matrix gram = gram_of(view(factors)), mixes = Matrix::Identity(width, width);
  const Vector noise = 1e-13 * gram.diagonal().array() + 1e-100;
  for (Index i = 0; i < width; ++i) {
    const double scale = gram(i, i) > noise[i] ? 1 / std::sqrt(gram(i, i)) : 0;
    gram.row(i) *= scale;
    mixes.row(i) *= scale;
    for (Index later = i + 1; later < width; ++later) {
      gram.row(later) -= gram(i, later) * gram.row(i);
      mixes.row(later) -= gram(i, later) * mixes.row(i);
    }
  }
  transform({factors.data(), factors.rows(), width}, mixes.transpose());
}

}  // namespace

void start_from_spectrum(const Problem& problem, const Scores& by_column, Model& model) {
  const Scores& scores = problem.scores;
  const Index rank = model.rank(), width = (rank + kLine - 1) / kLine * kLine;
  const double unit = std::max(scores.values.head(scores.entries()).norm(), 1e-150);
  Matrix rows(scores.rows, width), cols(scores.cols, width);
  std::mt19937_64 generator(problem.options.seed);
  std::generate_n(cols.data(), cols.size(), [&] { return draw(generator); });

  // A random start has less of the leading directions the more dimensions there are.
  const double dimensions =
      static_cast<double>(std::min(scores.rows, scores.cols)) / static_cast<double>(rank);
  const double pace = width - rank >= kLanes ? 0.35 : 0.6;
  multiply(scores, unit, cols, problem.workers, rows);
  for (double left = 1 + pace * std::log(std::max(dimensions, 1.0)); left > 0.5; --left) {
    orthonormalize(rows);
    multiply(by_column, unit, rows, problem.workers, cols);
    orthonormalize(cols);
    multiply(scores, unit, cols, problem.workers, rows);
  }

  // Now the scores are about unit * rows * cols'. The two sides share each singular value.
  const auto [squares, axes] = spectrum_of(gram_of(view(rows)));
  const double density =
      static_cast<double>(scores.entries()) / static_cast<double>(scores.rows * scores.cols);
  const double imbalance = std::sqrt(problem.options.row_reg / problem.options.col_reg);
  Matrix for_rows = Matrix::Zero(width, width), for_cols = for_rows;
  for (Index axis = 0, source = width - 1; axis < rank; ++axis, --source) {
    if (!(squares[source] > 1e-13 * squares[width - 1])) break;
    const double length = std::sqrt(unit * std::sqrt(squares[source]) / density * imbalance);
    for_cols.col(axis) = length * axes.col(source);
    for_rows.col(axis) = unit / density / length * axes.col(source);
  }
  transform({rows.data(), rows.rows(), width}, for_rows);
  transform({cols.data(), cols.rows(), width}, for_cols);
  const double mean_count = density * static_cast<double>(scores.cols);
  for (Index row = 0; row < scores.rows; ++row) {
    // A row's sums grow with its number of scores, and its factors should not.
    const auto count = static_cast<double>(std::max<Index>(scores.count(row), 1));
    model.rows().row(row).head(rank) = mean_count / count * rows.row(row).head(rank);
  }
  model.cols().leftCols(rank) = cols.leftCols(rank);
}

}  // namespace cofirank
