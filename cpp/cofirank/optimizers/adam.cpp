#include "cofirank/optimizers/adam.hpp"

#include <algorithm>
#include <cmath>

namespace cofirank {

Descent anneal(const Function& function, const Vector& strides, int steps,
               Eigen::Map<Vector> point) {
  constexpr double kMomentum = 0.7, kMemory = 5;  // short, as there are few steps
  Vector trial = point, gradient(point.size());
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(point.size()), velocity = squares, push;
  const double first = function(trial, gradient);
  double best = first;
  for (int step = 0; step < steps && std::isfinite(gradient.squaredNorm()); ++step) {
    squares += (gradient.array().square() - squares) / std::min(step + 1.0, kMemory);
    push = (1 - kMomentum) * gradient.array() / (squares + 1e-300).sqrt();
    velocity = kMomentum * velocity + push;
    const double left = 1 - static_cast<double>(step) / steps;
    trial.array() -= left * strides.array() * (push + kMomentum * velocity);
    if (const double value = function(trial, gradient); value < best) {
      best = value;
      point = trial;
    }
  }
  return {first, best};
}

}  // namespace cofirank
