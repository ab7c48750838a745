#include "cofirank/optimizers/anderson.hpp"

#include <algorithm>

#include "cofirank/core/small_algebra.hpp"

namespace cofirank {

Anderson::Anderson(Index size)
    : results_(kDepth, size), moves_(kDepth, size), products_(kDepth, kDepth) {}

bool Anderson::extrapolate(const Vector& before, Eigen::Map<Vector> after) {
  const Index slot = seen_++ % kDepth, count = std::min(seen_, kDepth);
  results_.row(slot) = after;
  moves_.row(slot) = after - before;
  for (Index i = 0; i < count; ++i)
    products_(i, slot) = products_(slot, i) = moves_.row(i).dot(moves_.row(slot));
  if (count == 1) return false;

  // The weights that sum to 1 and give the shortest mix of the moves.
  Matrix system = products_.topLeftCorner(count, count);
  system.diagonal() *= 1 + 1e-8;
  Vector weights = Vector::Ones(count);
  solve_positive({system.data(), count, count}, flat(weights));
  weights /= weights.sum();
  if (!weights.allFinite()) return false;
  after.setZero();
  for (Index i = 0; i < count; ++i) after += weights[i] * results_.row(i);

  // A mix that turns back is heading for a saddle that the iteration is leaving. Press on instead.
  if ((after.transpose() - results_.row(slot)).dot(moves_.row(slot)) < 0) {
    after = 2 * results_.row(slot) - results_.row((seen_ - 2) % kDepth);
  }
  return true;
}

void Anderson::retract(Eigen::Map<Vector> after) {
  after = results_.row((seen_ - 1) % kDepth);
  seen_ = 0;
}

}  // namespace cofirank
