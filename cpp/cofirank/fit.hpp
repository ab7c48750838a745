// The library's entry points. Bad input throws std::invalid_argument.
#pragma once

#include <functional>
#include <optional>

#include "cofirank/model.hpp"
#include "cofirank/options.hpp"

namespace cofirank {

enum class StopReason {
  converged,  // a round gained less than the tolerance
  max_iter,
};

struct Report {
  double objective = 0;
  // Bundle solver only: no V lowers the objective by more than this, given the final U.
  std::optional<double> gap;
  int iterations = 0;
  StopReason stop_reason = StopReason::max_iter;
};

// Both run on the calling thread, may be empty, and may throw to abandon the work.
struct Hooks {
  std::function<void()> poll;
  std::function<void(const Model&, const Report&)> on_round;
};

// Minimises the objective, starting from `model`, or from scratch if it is all zeros.
Report fit(const Scores& scores, const Options& options, const Hooks& hooks, Model& model);

// Finds the rows of `model` for new `scores`, and leaves its other parameters as they are.
// `longest_row` is that of the fitted scores, which adaptive regularisation refers to.
void fold_in(const Scores& scores, const Options& options, Index longest_row, const Hooks& hooks,
             Model& model);

}  // namespace cofirank
