#include "cofirank/solvers/problem.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace cofirank {

Problem::Problem(const Scores& known, const Options& chosen, Index longest_row, Workers& threads)
    : scores(known), options(chosen), workers(threads), weights(Vector::Ones(known.rows)) {
  if (options.adaptive_exponent == 0) return;
  const auto longest = static_cast<double>(std::max<Index>(longest_row, 1));
  for (Index row = 0; row < scores.rows; ++row) {
    const auto count = static_cast<double>(std::max<Index>(scores.count(row), 1));
    weights[row] = std::pow(count / longest, options.adaptive_exponent);
  }
}

double Problem::total_squares() const {
  double total = 0;
  for (Index row = 0; row < scores.rows; ++row)
    total += weights[row] * scores.values_of(row).squaredNorm();
  return total;
}

double Problem::typical_energy() const {
  // A balanced component's squared norm is its singular value. Ranking losses want margins near 1.
  const auto entries = static_cast<double>(scores.entries());
  const double mean_square = options.loss == LossKind::squared
                                 ? scores.values.head(scores.entries()).squaredNorm() / entries
                                 : 1;
  const auto cells = static_cast<double>(scores.rows * scores.cols);
  return std::sqrt(mean_square * cells / options.rank * options.row_reg / options.col_reg);
}

bool Problem::prepare(Model& model) const {
  double energy = typical_energy();
  if (!is_cold(model)) {
    energy *= 1e-3;
    // Beside huge scores, a component that matters can be far smaller than is typical.
    if (options.loss == LossKind::squared) energy = std::min(energy, 1e-2 * options.row_reg);
  }
  return model.excite(energy, options.seed);
}

bool Progress::record(double objective, double scale) {
  const double noise = 1e-15 * objective;
  const double gain = std::exchange(report.objective, objective) - objective;
  // Gains that are small but growing mean that the factors are leaving a saddle.
  const bool slowing = gain <= std::max(std::exchange(last_gain_, gain), noise);
  const bool converged = slowing && gain <= options_.tol * scale + noise;
  ++report.iterations;
  if (converged && report.iterations >= options_.min_iter) {
    report.stop_reason = StopReason::converged;
    return false;
  }
  return report.iterations < options_.max_iter;
}

}  // namespace cofirank
