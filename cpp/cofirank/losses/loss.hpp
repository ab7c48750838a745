// The losses. A solver sees only a row's value and a subgradient.
#pragma once

#include <memory>

#include "cofirank/core/scores.hpp"
#include "cofirank/options.hpp"

namespace cofirank {

// An instance has scratch space, so it serves one thread. Clones share what was precomputed.
class Loss {
 public:
  virtual ~Loss() = default;
  virtual std::unique_ptr<Loss> clone() const = 0;

  // The loss of finite `predictions` for the row's known entries. Writes a subgradient to `slopes`.
  virtual double evaluate(Index row, const double* predictions, double* slopes) = 0;

  // Predictions that are about the best for a row with curvature, up to a shift and a scale.
  virtual void write_targets(Index row, double* targets) const = 0;

  // Roughly how sharply the loss bends in one prediction; 0 if the row adds nothing to it.
  virtual double curvature(Index row) const = 0;

  // Roughly what one entry costs to evaluate.
  virtual double nanoseconds() const = 0;
};

// Gives values that are not all equal a mean of 0 and a deviation of 1.
void standardize(Eigen::Map<Vector> values);

// These refer to `scores`, which must outlive them.
std::unique_ptr<Loss> make_loss(const Scores& scores, const ModelOptions& options);
std::unique_ptr<Loss> make_ordinal_loss(const Scores& scores);
std::unique_ptr<Loss> make_ndcg_loss(const Scores& scores, const ModelOptions& options);

}  // namespace cofirank
