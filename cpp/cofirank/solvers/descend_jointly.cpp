#include <algorithm>
#include <cmath>
#include <utility>

#include "cofirank/optimizers/lbfgs.hpp"
#include "cofirank/solvers/solvers.hpp"

namespace cofirank {
namespace {

constexpr int kStepsPerRound = 10;
constexpr double kRoughReg = 3;  // of the least-squares start, for standardised rows

// Each row centred, with the deviation of 1 that a ranking loss's margin suggests.
Scores standardized_rows(Scores scores) {
  for (Index row = 0; row < scores.rows; ++row) {
    auto values = scores.values.segment(scores.starts[row], scores.count(row)).array();
    if (values.size() == 0) continue;
    values -= values.minCoeff();
    if (const double range = values.maxCoeff(); range > 0) {
      values /= range;
      values -= values.mean();
      values /= std::sqrt(values.square().mean());
    }
  }
  return scores;
}

// Starts from a rough least-squares fit, which is cheap and has about the right directions.
void start_from_least_squares(const Problem& problem, Model& model) {
  Options options = problem.options;
  options.loss = LossKind::squared;
  options.graph_kernel = false;
  options.tol = 0.01;
  options.min_iter = 1;
  options.max_iter = 10;
  const bool is_ranking = problem.options.loss != LossKind::squared;
  const Scores standardized = is_ranking ? standardized_rows(problem.scores) : Scores();
  if (is_ranking) {
    const double ratio = std::sqrt(options.row_reg / options.col_reg);
    options.row_reg = kRoughReg * ratio;
    options.col_reg = kRoughReg / ratio;
    options.row_offsets = options.col_offsets = false;
  }
  const Scores& scores = is_ranking ? standardized : problem.scores;
  Model rough(scores.rows, scores.cols, options);
  const Hooks none;
  Progress progress(options, none);
  alternate_ridges({scores, options, scores.longest_row(), problem.workers}, rough, progress);
  model.rows().leftCols(rough.used()) = rough.rows().leftCols(rough.used());
  model.cols().leftCols(rough.used()) = rough.cols().leftCols(rough.used());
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

// The objective, with its gradient in a model of the same shape.
double evaluate(Risk& risk, const Model& model, Model& gradient) {
  const Options& options = risk.problem().options;
  const Matrix rows = model.row_side(risk.problem().scores), cols = model.col_side();
  const double value = risk.of(view(rows), view(cols), gradient.rows().data());
  risk.col_gradient(view(rows), gradient.cols());
  if (options.graph_kernel)
    risk.graph_gradient(view(gradient.rows()), model.rank(), gradient.graph());
  if (options.col_offsets) gradient.rows().col(model.col_offset_slot()).setZero();
  if (options.row_offsets) gradient.cols().col(model.row_offset_slot()).setZero();
  gradient.rows_and_graph() += options.row_reg * model.rows_and_graph();
  gradient.cols() += options.col_reg * model.cols();
  return value + model.penalty();
}

// The inverse of an estimate of the Hessian's diagonal. Rows differ widely in their number of
// scores and in their spread, and components in their size.
Vector step_scales(const Risk& risk, const Model& model) {
  const Scores& scores = risk.problem().scores;
  const Options& options = risk.problem().options;
  const Matrix row_squares = model.row_side(scores).cwiseAbs2(),
               col_squares = model.col_side().cwiseAbs2();
  Model diagonal = model;
  diagonal.rows_and_graph().setConstant(options.row_reg);
  diagonal.cols().setConstant(options.col_reg);
  Eigen::RowVectorXd for_row(model.width()), for_col(model.width());
  for (Index row = 0; row < scores.rows; ++row) {
    const Index count = scores.count(row);
    const int* columns = scores.columns_of(row);
    for_col = risk.curvature(row) * row_squares.row(row);
    for_row.setZero();
    for (Index i = 0; i < count; ++i) {
      for_row += col_squares.row(columns[i]);
      diagonal.cols().row(columns[i]) += for_col;
    }
    for_row *= risk.curvature(row);
    diagonal.rows().row(row) += for_row;
    // A's rows move together, so each takes the whole of its share of the row, not its square.
    for (Index i = 0; i < count && options.graph_kernel; ++i) {
      diagonal.graph().row(columns[i]) += for_row / static_cast<double>(count);
    }
  }
  return flat(diagonal.parameters).cwiseInverse();
}

}  // namespace

void descend_jointly(const Problem& problem, Model& model, Progress& progress) {
  Risk risk(problem, model.width());
  const bool cold = is_cold(model);
  if (cold) start_from_least_squares(problem, model);
  problem.prepare(model);
  if (cold && problem.options.loss != LossKind::squared) choose_scale(risk, model);
  risk.zero_unused(model);
  model.align_axes();

  Model trial = model, gradient = model;
  Lbfgs lbfgs(
      [&](const Vector& point, Vector& slope) {
        flat(trial.parameters) = point;
        const double value = evaluate(risk, trial, gradient);
        slope = flat(gradient.parameters);
        return value;
      },
      flat(model.parameters));
  progress.start(lbfgs.value());
  for (bool go_on = true; go_on; progress.announce(model)) {
    const Vector scales = step_scales(risk, model);
    int steps = 0;
    while (steps < kStepsPerRound && lbfgs.step(scales)) ++steps;
    flat(model.parameters) = lbfgs.point();
    go_on = progress.record(lbfgs.value(), lbfgs.value());
    if (!go_on) {
      // A row with few scores, such as a new one, weighs too little to have held up the stop.
      const Index few = problem.scores.entries() / problem.scores.rows / 2;
      solve_rows_by_bundle(risk, model, {1e-7, 200}, few);
      progress.report.objective = risk.of(model) + model.penalty();
    }
  }
}

}  // namespace cofirank
