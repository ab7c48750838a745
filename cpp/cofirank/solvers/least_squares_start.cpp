#include <cmath>
#include <utility>

#include "cofirank/solvers/solvers.hpp"

namespace cofirank {
namespace {

constexpr double kRoughReg = 3;  // for rows with a deviation near 1

// What the loss would like each row's predictions to be, with the deviation near 1 that its margin
// suggests. A row that weighs more in the objective gets more, so that the fit favours it too.
Scores targets_of(Risk& risk) {
  Scores targets = risk.problem().scores;
  Vector curvatures(targets.rows);
  for (Index row = 0; row < targets.rows; ++row)
    curvatures[row] = risk.curvature(row) * static_cast<double>(targets.count(row));
  const double typical = curvatures.mean();
  for (Index row = 0; row < targets.rows; ++row) {
    Eigen::Map<Vector> values(targets.values.data() + targets.starts[row], targets.count(row));
    if (curvatures[row] > 0) {
      risk.loss().write_targets(row, values.data());
      standardize(values);
      values *= std::pow(curvatures[row] / typical, 0.25);
    } else {
      values.setZero();
    }
  }
  return targets;
}

// Doubles or halves the predictions while that helps, but never so far as to start at a saddle.
void choose_scale(Risk& risk, Model& model) {
  double best = risk.of(model) + model.penalty();
  for (const auto& [factor, limit] : {std::pair{std::sqrt(2.0), 20}, {std::sqrt(0.5), 5}}) {
    int steps = 0;
    for (; steps < limit; ++steps) {
      Model scaled = model;
      scaled.parameters *= factor;
      const double value = risk.of(scaled) + scaled.penalty();
      if (!(value < best)) break;
      best = value;
      model = std::move(scaled);
    }
    if (steps > 0) return;
  }
}

}  // namespace

void start_from_least_squares(Risk& risk, Model& model) {
  const Problem& problem = risk.problem();
  Options options = problem.options;
  options.loss = LossKind::squared;
  options.graph_kernel = false;
  options.tol = 0.01;
  options.min_iter = 1;
  options.max_iter = 10;
  const bool is_ranking = problem.options.loss != LossKind::squared;
  const Scores targets = is_ranking ? targets_of(risk) : Scores();
  if (is_ranking) {
    const double ratio = std::sqrt(options.row_reg / options.col_reg);
    options.row_reg = kRoughReg * ratio;
    options.col_reg = kRoughReg / ratio;
    options.row_offsets = options.col_offsets = false;
  }
  const Scores& scores = is_ranking ? targets : problem.scores;
  Model rough(scores.rows, scores.cols, options);
  const Hooks none;
  Progress progress(options, none);
  alternate_ridges({scores, options, scores.longest_row(), problem.workers}, rough, progress);
  model.rows().leftCols(rough.used()) = rough.rows().leftCols(rough.used());
  model.cols().leftCols(rough.used()) = rough.cols().leftCols(rough.used());
  problem.prepare(model);
  if (is_ranking) choose_scale(risk, model);
}

}  // namespace cofirank
