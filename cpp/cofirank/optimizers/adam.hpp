// Adam with Nesterov's momentum, and steps that shrink to nothing.
#pragma once

#include "cofirank/optimizers/function.hpp"

namespace cofirank {

struct Descent {
  double first, best;  // values
};

// Evaluates `function` `steps` + 1 times, and leaves the best point seen in `point`. At first each
// coordinate moves by about its entry in `strides`.
//
// It has no line search, so it strides over the kinks at which a descent method crawls.
Descent anneal(const Function& function, const Vector& strides, int steps,
               Eigen::Map<Vector> point);

}  // namespace cofirank
