#include <algorithm>
#include <limits>
#include <utility>

#include "cofirank/core/kernels.hpp"
#include "cofirank/optimizers/anderson.hpp"
#include "cofirank/solvers/ridge.hpp"
#include "cofirank/solvers/solvers.hpp"

namespace cofirank {
namespace {

const Vector* unequal_weights(const Problem& problem) {
  return problem.options.adaptive_exponent == 0 ? nullptr : &problem.weights;
}

}  // namespace

void alternate_ridges(const Problem& problem, Model& model, Progress& progress) {
  const Scores& scores = problem.scores;
  const Scores by_column = scores.transposed();
  const Vector* weights = unequal_weights(problem);
  Ridge rows(scores,
             {model.used(), model.col_offset_slot(), problem.options.row_reg, weights, nullptr},
             problem.workers);
  Ridge cols(by_column,
             {model.used(), model.row_offset_slot(), problem.options.col_reg, nullptr, weights},
             problem.workers);

  const double total = problem.total_squares();
  const auto solve_rows = [&] {
    const double objective =
        total - rows.solve(view(model.col_side()), model.rows()) + model.col_penalty();
    if (objective > 1e-6 * total) return objective;
    // The fit is so close that the difference above has lost its digits.
    return Risk(problem, model.width()).of(model) + model.penalty();
  };

  const bool cold = is_cold(model);
  if (cold) start_from_spectrum(problem, by_column, model);
  // A round starts from U. The spectral start has one, though not the best for its V.
  bool is_rough = !problem.prepare(model) && cold;
  progress.start(is_rough ? std::numeric_limits<double>::infinity() : solve_rows());
  Anderson anderson(model.cols().size());
  Vector before;
  for (bool go_on = true; go_on; progress.announce(model)) {
    before = flat(model.cols());
    cols.solve(view(model.row_side(scores)), model.cols());
    model.balance();
    const bool extrapolated =
        !std::exchange(is_rough, false) && anderson.extrapolate(before, flat(model.cols()));
    double objective = solve_rows();
    if (extrapolated && !(objective <= progress.report.objective)) {
      anderson.retract(flat(model.cols()));
      objective = solve_rows();
    }
    // Scores far from zero have a large penalty that no round can lower, so it does not count.
    go_on = progress.record(objective, std::max(objective - model.penalty(), 0.0));
  }
}

void fold_in_by_ridge(const Problem& problem, Model& model) {
  const Matrix base = model.row_base(problem.scores), cols = model.col_side();
  Scores rest = problem.scores;  // what the offsets and the graph kernel leave to explain
  Vector given(rest.longest_row());
  for (Index row = 0; row < rest.rows; ++row) {
    const Index count = rest.count(row);
    project(view(cols), rest.columns_of(row), count, &base(row, 0), given.data());
    rest.values.segment(rest.starts[row], count) -= given.head(count);
  }
  Matrix design = cols;
  if (model.col_offset_slot() != Model::kNoSlot) design.col(model.col_offset_slot()).setZero();
  Ridge(rest,
        {model.used(), Model::kNoSlot, problem.options.row_reg, unequal_weights(problem), nullptr},
        problem.workers)
      .solve(view(design), model.rows());
}

}  // namespace cofirank
