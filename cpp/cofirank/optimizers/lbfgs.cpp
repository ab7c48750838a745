#include "cofirank/optimizers/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cofirank {

Lbfgs::Lbfgs(Function function, Vector start)
    : function_(std::move(function)),
      point_(std::move(start)),
      gradient_(point_.size()),
      trial_gradient_(point_.size()),
      value_(function_(point_, gradient_)),
      moves_(kMemory, point_.size()),
      changes_(kMemory, point_.size()),
      curvatures_(kMemory) {}

bool Lbfgs::step(const Vector& scales) {
  choose_direction(scales);
  if (!search_line()) {
    if (std::exchange(steps_, 0) == 0) return false;
    return step(scales);
  }
  const double curvature = (trial_ - point_).dot(trial_gradient_ - gradient_);
  if (curvature > 0) {
    const Index slot = steps_++ % kMemory;
    moves_.row(slot) = trial_ - point_;
    changes_.row(slot) = trial_gradient_ - gradient_;
    curvatures_[slot] = curvature;
  }
  point_.swap(trial_);
  gradient_.swap(trial_gradient_);
  return true;
}

void Lbfgs::choose_direction(const Vector& scales) {
  const Index oldest = std::max<Index>(steps_ - kMemory, 0);
  Vector shares(kMemory);
  direction_ = -gradient_;
  for (Index step = steps_ - 1; step >= oldest; --step) {
    const Index slot = step % kMemory;
    shares[slot] = moves_.row(slot).dot(direction_) / curvatures_[slot];
    direction_ -= shares[slot] * changes_.row(slot);
  }
  direction_.array() *= scales.array();
  if (steps_ == 0) {
    // No step can gain more than the value itself.
    direction_ *= std::min(1.0, -0.1 * value_ / direction_.dot(gradient_));
  } else {
    const Index slot = (steps_ - 1) % kMemory;
    direction_ *= curvatures_[slot] / changes_.row(slot).cwiseAbs2().dot(scales);
  }
  for (Index step = oldest; step < steps_; ++step) {
    const Index slot = step % kMemory;
    direction_ +=
        (shares[slot] - changes_.row(slot).dot(direction_) / curvatures_[slot]) * moves_.row(slot);
  }
}

// Brackets a step that lowers the value enough, and after which the slope has flattened.
bool Lbfgs::search_line() {
  constexpr int kMaxTrials = 30;
  const double slope = direction_.dot(gradient_);
  if (!(slope < 0)) return false;
  double too_short = 0, too_long = 0, length = 1;
  for (int trials = 1;; ++trials) {
    trial_ = point_ + length * direction_;
    const double value = function_(trial_, trial_gradient_);
    if (!(value < value_ + 1e-4 * length * slope)) {
      too_long = length;
    } else if (direction_.dot(trial_gradient_) < 0.9 * slope && trials < kMaxTrials) {
      too_short = length;
    } else {
      value_ = value;
      return true;
    }
    if (trials > kMaxTrials || (trials == kMaxTrials && too_short == 0)) return false;
    if (trials == kMaxTrials) {
      length = too_short;
    } else if (too_long == 0) {
      length *= 3;
    } else {
      length = too_short > 0 ? (too_short + too_long) / 2 : too_long / 3;
    }
  }
}

}  // namespace cofirank
