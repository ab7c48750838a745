#include "cofirank/optimizers/simplex_qp.hpp"

#include <algorithm>
#include <cmath>

#include "cofirank/core/small_algebra.hpp"

namespace cofirank {

SimplexQp::SimplexQp(Index capacity)
    : quadratic(capacity, capacity),
      linear(capacity),
      weights(capacity),
      gradient_(capacity),
      direction_(capacity),
      system_(capacity * capacity) {}

void SimplexQp::solve(Index size, double tolerance) {
  support_.clear();
  for (Index i = 0; i < size; ++i) {
    if (weights[i] > 0) support_.push_back(i);
  }
  update_gradient(size);
  for (Index pivots = 0; pivots < size; ++pivots) {
    Index entering;
    const double steepest = gradient_.head(size).minCoeff(&entering);
    if (!(weights.head(size).dot(gradient_.head(size)) - steepest > tolerance)) return;
    const bool is_new = weights[entering] == 0;
    if (is_new) support_.push_back(entering);
    for (bool blocked = true; blocked; update_gradient(size)) blocked = step_within_support();
    if (!is_new || weights[entering] == 0) return;  // only rounding error is left to gain
  }
}

void SimplexQp::update_gradient(Index size) {
  gradient_.head(size) = -linear.head(size);
  for (const Index i : support_) gradient_.head(size) += weights[i] * quadratic.row(i).head(size);
}

// A Newton step that keeps the sum. Returns true if a weight reached zero and left the support.
bool SimplexQp::step_within_support() {
  // The largest weight makes up for the changes of the others.
  std::swap(support_.back(),
            *std::max_element(support_.begin(), support_.end(),
                              [&](Index a, Index b) { return weights[a] < weights[b]; }));
  const Index base = support_.back(), others = static_cast<Index>(support_.size()) - 1;
  Rows system(system_.data(), others, others);
  for (Index a = 0; a < others; ++a) {
    const Index i = support_[a];
    direction_[a] = gradient_[base] - gradient_[i];
    const double shared = quadratic(base, base) - quadratic(base, i);
    for (Index b = 0; b <= a; ++b) {
      system(a, b) = quadratic(i, support_[b]) - quadratic(base, support_[b]) + shared;
    }
  }
  solve_positive(system, {direction_.data(), others});
  direction_[others] = -direction_.head(others).sum();
  if (!std::isfinite(direction_[others])) return false;

  double length = 1;
  Index blocking = -1;
  for (Index a = 0; a <= others; ++a) {
    if (weights[support_[a]] + length * direction_[a] >= 0) continue;
    length = -weights[support_[a]] / direction_[a];
    blocking = a;
  }
  double sum = 0;
  for (Index a = 0; a <= others; ++a) {
    double& weight = weights[support_[a]];
    weight = a == blocking ? 0 : std::max(weight + length * direction_[a], 0.0);
    sum += weight;
  }
  for (const Index i : support_) weights[i] /= sum;
  support_.erase(
      std::remove_if(support_.begin(), support_.end(), [&](Index i) { return weights[i] == 0; }),
      support_.end());
  return blocking >= 0;
}

}  // namespace cofirank
