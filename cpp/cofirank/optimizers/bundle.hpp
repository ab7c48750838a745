// The bundle method for regularised risk minimisation.
#pragma once

#include "cofirank/optimizers/function.hpp"
#include "cofirank/optimizers/simplex_qp.hpp"

namespace cofirank {

struct BundleLimits {
  double tolerance;  // of the gap, relative to the value
  int max_iterations;
};

struct BundleResult {
  double value;
  double gap;  // the minimum is certainly not below value - gap
  int iterations;
};

// Minimises  risk(x) + reg/2 |x|^2  for a convex risk that is never negative.
//
// Each evaluation gives a plane below the risk. The maximum of the planes plus the regulariser is
// minimised through its dual, whose value bounds the true minimum from below. The next evaluation
// is part of the way from the best point to that minimiser, which damps the method's zigzag.
//
// An instance keeps its buffers from one problem to the next, but no state.
class Bundle {
 public:
  Bundle(Index size, BundleLimits limits);

  // `point` is the start, and becomes the best point evaluated.
  BundleResult minimize(const Function& risk, double reg, Eigen::Map<Vector> point);

 private:
  void add_plane(double offset, double reg);
  void refresh_products(Index plane, double reg);
  Index free_slot(double reg);

  const BundleLimits limits_;
  Matrix slopes_;  // a plane in each row
  SimplexQp dual_;
  Eigen::VectorXi idle_;  // how long each plane has had no weight
  Index planes_ = 0;
  Vector trial_, gradient_, target_;
};

}  // namespace cofirank
