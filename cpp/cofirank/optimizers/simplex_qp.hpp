// The bundle method's dual problem.
#pragma once

#include <vector>

#include "cofirank/core/matrix.hpp"

namespace cofirank {

// Minimises  w' quadratic w / 2 - linear' w  over weights w >= 0 that sum to 1, with an active-set
// method. The matrix may be singular.
class SimplexQp {
 public:
  explicit SimplexQp(Index capacity);

  // Improves the first `size` weights until the value is within `tolerance` of the minimum, or as
  // near as rounding allows. They must be feasible, and stay so.
  void solve(Index size, double tolerance);

  Matrix quadratic;
  Vector linear, weights;

 private:
  void update_gradient(Index size);
  bool step_within_support();

  std::vector<Index> support_;
  Vector gradient_, direction_, system_;
};

}  // namespace cofirank
