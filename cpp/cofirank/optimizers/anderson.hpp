// Anderson acceleration of a fixed-point iteration.
#pragma once

#include "cofirank/core/matrix.hpp"

namespace cofirank {

class Anderson {
 public:
  explicit Anderson(Index size);

  // The iteration took `before` to `after`. Replaces `after` by the mix of recent results that
  // promises the smallest next move. Returns false, and leaves it, if it has no past to go by.
  bool extrapolate(const Vector& before, Eigen::Map<Vector> after);

  // Restores what the last extrapolation replaced, and forgets the past.
  void retract(Eigen::Map<Vector> after);

 private:
  static constexpr Index kDepth = 6;
  Matrix results_, moves_, products_;
  Index seen_ = 0;
};

}  // namespace cofirank
