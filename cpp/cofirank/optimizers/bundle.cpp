#include "cofirank/optimizers/bundle.hpp"

#include <algorithm>
#include <cmath>

namespace cofirank {
namespace {

// A point in n dimensions rests on at most n + 1 planes; some spare ones speed up the search.
Index capacity_for(Index size, BundleLimits limits) {
  return std::min({Index{limits.max_iterations} + 1, 3 * size + 8, Index{100}});
}

}  // namespace

Bundle::Bundle(Index size, BundleLimits limits)
    : limits_(limits),
      slopes_(capacity_for(size, limits), size),
      dual_(slopes_.rows()),
      idle_(slopes_.rows()),
      gradient_(size) {}

BundleResult Bundle::minimize(const Function& risk, double reg, Eigen::Map<Vector> point) {
  // The first plane says that the risk is not negative.
  planes_ = 0;
  gradient_.setZero();
  add_plane(0, reg);
  dual_.weights[0] = 1;

  double best = INFINITY, bound = 0, reach = 0.3;
  int iterations = 0;
  trial_ = point;
  while (iterations < limits_.max_iterations) {
    const double loss = risk(trial_, gradient_);
    const double value = loss + reg / 2 * trial_.squaredNorm();
    if (iterations++ > 0) {
      const bool still_falling = (gradient_ + reg * trial_).dot(trial_ - point) < 0;
      if (!(value < best)) {
        reach *= value < 2 * best ? 0.5 : 0.1;
      } else if (still_falling) {
        reach = std::min(1.5 * reach, 1.0);
      }
      reach = std::max(reach, 1e-12);
    }
    if (value < best) {
      best = value;
      point = trial_;
    }
    if (std::isfinite(value + gradient_.squaredNorm() / reg))
      add_plane(loss - gradient_.dot(trial_), reg);

    dual_.solve(planes_, 0.01 * (best - bound));
    target_.setZero(point.size());
    for (Index plane = 0; plane < planes_; ++plane) {
      const double weight = dual_.weights[plane];
      idle_[plane] = weight > 0 ? 0 : idle_[plane] + 1;
      if (weight > 0) target_ -= weight / reg * slopes_.row(plane);
    }
    // Any weights on the simplex give a true bound, however well the dual was solved.
    const double offset = dual_.weights.head(planes_).dot(dual_.linear.head(planes_));
    bound = std::max(bound, offset - reg / 2 * target_.squaredNorm());
    if (best - bound <= limits_.tolerance * best) break;
    trial_ = point + reach * (target_ - point);
  }
  return {best, std::max(best - bound, 0.0), iterations};
}

void Bundle::add_plane(double offset, double reg) {
  const Index plane = planes_ < slopes_.rows() ? planes_++ : free_slot(reg);
  slopes_.row(plane) = gradient_;
  dual_.linear[plane] = offset;
  dual_.weights[plane] = 0;
  idle_[plane] = 0;
  refresh_products(plane, reg);
}

void Bundle::refresh_products(Index plane, double reg) {
  for (Index other = 0; other < planes_; ++other) {
    dual_.quadratic(plane, other) = dual_.quadratic(other, plane) =
        slopes_.row(plane).dot(slopes_.row(other)) / reg;
  }
}

// Drops the plane that has been idle longest. If all are in use, the lightest is merged into its
// neighbour, which keeps the bound.
Index Bundle::free_slot(double reg) {
  Index slot;
  if (idle_.maxCoeff(&slot) > 0) return slot;
  const double light = dual_.weights.minCoeff(&slot);
  const Index kept = (slot + 1) % planes_;
  dual_.weights[kept] += light;
  const double share = light / dual_.weights[kept];
  slopes_.row(kept) += share * (slopes_.row(slot) - slopes_.row(kept));
  dual_.linear[kept] += share * (dual_.linear[slot] - dual_.linear[kept]);
  refresh_products(kept, reg);
  return slot;
}

}  // namespace cofirank
