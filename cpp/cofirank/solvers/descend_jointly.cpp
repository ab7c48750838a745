#include <algorithm>
#include <cmath>

#include "cofirank/optimizers/adam.hpp"
#include "cofirank/optimizers/lbfgs.hpp"
#include "cofirank/solvers/solvers.hpp"

namespace cofirank {
namespace {

constexpr double kStride = 0.3;  // of a typical parameter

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

Vector first_strides(const Model& model) {
  const auto typical = [&](ConstRows side) {
    return side.norm() / std::sqrt(static_cast<double>(side.rows() * model.rank()));
  };
  Model strides = model;
  strides.rows_and_graph().setConstant(kStride * typical(model.rows()));
  strides.cols().setConstant(kStride * typical(model.cols()));
  return flat(strides.parameters);
}

}  // namespace

void descend_jointly(const Problem& problem, Model& model, Progress& progress) {
  Risk risk(problem, model.width());
  const bool cold = is_cold(model), is_ranking = problem.options.loss != LossKind::squared;
  if (cold) {
    start_from_least_squares(risk, model);
  } else {
    problem.prepare(model);
  }
  risk.zero_unused(model);
  model.align_axes();

  Model trial = model, gradient = model;
  const Function objective = [&](const Vector& point, Vector& slope) {
    flat(trial.parameters) = point;
    const double value = evaluate(risk, trial, gradient);
    slope = flat(gradient.parameters);
    return value;
  };
  const auto end_round = [&](double value) {
    const bool go_on = progress.record(value, value);
    // A row with few scores, such as a new one, weighs too little to have held up the stop.
    const Index few = problem.scores.entries() / problem.scores.rows / 2;
    if (!go_on && problem.scores.shortest_row() <= few) {
      solve_rows_by_bundle(risk, model, {1e-7, 200}, few);
      progress.report.objective = risk.of(model) + model.penalty();
    }
    progress.announce(model);
    return go_on;
  };

  if (cold && is_ranking) {
    const int steps = problem.options.loss == LossKind::ndcg ? 30 : 20;  // it has sharper kinks
    const Descent descent = anneal(objective, first_strides(model), steps, flat(model.parameters));
    progress.start(descent.first);
    if (!end_round(descent.best)) return;
  }
  Lbfgs lbfgs(objective, flat(model.parameters));
  progress.start(lbfgs.value());
  do {
    const Vector scales = step_scales(risk, model);
    for (int left = is_ranking ? 5 : 10; left > 0 && lbfgs.step(scales);) --left;
    flat(model.parameters) = lbfgs.point();
  } while (end_round(lbfgs.value()));
}

}  // namespace cofirank
