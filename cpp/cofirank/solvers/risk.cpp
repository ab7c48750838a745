#include "cofirank/solvers/risk.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "cofirank/core/kernels.hpp"

namespace cofirank {

Risk::Risk(const Problem& problem, Index width)
    : problem_(problem),
      workspaces_(problem.workers.size()),
      slopes_(problem.scores.entries()),
      row_losses_(problem.scores.rows) {
  auto& loss = workspaces_[0].loss = make_loss(problem.scores, problem.options);
  for (std::size_t i = 1; i < workspaces_.size(); ++i) workspaces_[i].loss = loss->clone();
  const auto entries = static_cast<double>(problem.scores.entries());
  product_nanoseconds_ = entries * static_cast<double>(width) / 12;
  nanoseconds_ = 2 * product_nanoseconds_ + entries * loss->nanoseconds();
}

double Risk::of_row(Index row, const double* factors, ConstRows cols, double* gradient,
                    int worker) {
  const Scores& scores = problem_.scores;
  const Index count = scores.count(row);
  const double weight = problem_.weights[row];
  Eigen::Map<Vector> predictions(buffer(worker, count), count);
  auto slopes = slopes_.segment(scores.starts[row], count);

  project(cols, scores.columns_of(row), count, factors, predictions.data());
  double loss = std::numeric_limits<double>::infinity();
  if (predictions.squaredNorm() < 1e250) {
    loss = workspaces_[worker].loss->evaluate(row, predictions.data(), slopes.data());
  } else {
    slopes.setZero();
  }
  if (weight != 1) slopes *= weight;
  if (gradient) combine(cols, scores.columns_of(row), slopes.data(), count, gradient);
  return weight * loss;
}

double Risk::of(ConstRows rows, ConstRows cols, double* row_gradient) {
  problem_.workers.for_each(rows.rows(), nanoseconds_, [&](Index begin, Index end, int worker) {
    for (Index row = begin; row < end; ++row) {
      double* gradient = row_gradient ? row_gradient + row * rows.cols() : nullptr;
      row_losses_[row] = of_row(row, rows.row(row).data(), cols, gradient, worker);
    }
  });
  return row_losses_.sum();
}

double Risk::of(const Model& model) {
  return of(view(model.row_side(problem_.scores)), view(model.col_side()), nullptr);
}

void Risk::col_gradient(ConstRows rows, Rows gradient) {
  index_columns();
  problem_.workers.for_each(
      gradient.rows(), 2 * product_nanoseconds_, [&](Index begin, Index end, int worker) {
        for (Index col = begin; col < end; ++col) {
          const auto positions = by_column_.values_of(col);
          double* slopes = buffer(worker, positions.size());
          for (Index i = 0; i < positions.size(); ++i)
            slopes[i] = slopes_[static_cast<Index>(positions[i])];
          combine(rows, by_column_.columns_of(col), slopes, positions.size(), &gradient(col, 0));
        }
      });
}

void Risk::graph_gradient(ConstRows row_gradient, Index rank, Rows gradient) {
  index_columns();
  Matrix shares = Matrix::Zero(row_gradient.rows(), row_gradient.cols());
  for (Index row = 0; row < shares.rows(); ++row) {
    const auto count = static_cast<double>(std::max<Index>(problem_.scores.count(row), 1));
    shares.row(row).head(rank) = row_gradient.row(row).head(rank) / count;
  }
  const Vector ones = Vector::Ones(shares.rows());
  problem_.workers.for_each(gradient.rows(), product_nanoseconds_,
                            [&](Index begin, Index end, int) {
                              for (Index col = begin; col < end; ++col) {
                                combine(view(shares), by_column_.columns_of(col), ones.data(),
                                        by_column_.count(col), &gradient(col, 0));
                              }
                            });
}

void Risk::zero_unused(Model& model) const {
  const Scores& scores = problem_.scores;
  std::vector<bool> used(scores.cols);
  for (Index row = 0; row < scores.rows; ++row) {
    if (curvature(row) == 0) {
      model.rows().row(row).setZero();
      continue;
    }
    for (Index i = 0; i < scores.count(row); ++i) used[scores.columns_of(row)[i]] = true;
  }
  for (Index col = 0; col < scores.cols; ++col) {
    if (!used[col]) model.cols().row(col).setZero();
  }
}

void Risk::index_columns() {
  if (by_column_.rows > 0) return;
  Scores positions = problem_.scores;
  std::iota(positions.values.begin(), positions.values.end(), 0.0);
  by_column_ = positions.transposed();
}

double* Risk::buffer(int worker, Index size) {
  Vector& buffer = workspaces_[worker].buffer;
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

}  // namespace cofirank
