// Limited-memory BFGS. With a weak Wolfe line search it also does well on functions with kinks.
#pragma once

#include "cofirank/optimizers/function.hpp"

namespace cofirank {

class Lbfgs {
 public:
  // The function must not be negative.
  Lbfgs(Function function, Vector start);

  // `scales` is a guess at the diagonal of the inverse Hessian, up to a factor. Returns false if
  // it finds no lower value.
  bool step(const Vector& scales);

  const Vector& point() const { return point_; }
  double value() const { return value_; }

 private:
  void choose_direction(const Vector& scales);
  bool search_line();

  static constexpr Index kMemory = 8;
  const Function function_;
  Vector point_, gradient_, direction_, trial_, trial_gradient_;
  double value_;
  Matrix moves_, changes_;  // of the point and of the gradient, a recent step in each row
  Vector curvatures_;       // their products
  Index steps_ = 0;
};

}  // namespace cofirank
