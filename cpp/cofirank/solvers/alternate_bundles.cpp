#include <algorithm>

#include "cofirank/solvers/solvers.hpp"

namespace cofirank {
namespace {

BundleResult solve_cols(Risk& risk, Model& model, Bundle& bundle) {
  const Matrix rows = model.row_side(risk.problem().scores);
  const Index slot = model.row_offset_slot();
  Matrix cols = model.cols();
  const auto function = [&](const Vector& point, Vector& gradient) {
    flat(cols) = point;
    if (slot != Model::kNoSlot) cols.col(slot).setOnes();
    const double value = risk.of(view(rows), view(cols), nullptr);
    Rows by_col(gradient.data(), cols.rows(), cols.cols());
    risk.col_gradient(view(rows), by_col);
    if (slot != Model::kNoSlot) by_col.col(slot).setZero();
    return value;
  };
  return bundle.minimize(function, risk.problem().options.col_reg, flat(model.cols()));
}

void solve_graph(Risk& risk, Model& model, Bundle& bundle) {
  const Matrix cols = model.col_side();
  Model trial = model;
  Matrix row_gradient = model.rows();
  const auto function = [&](const Vector& point, Vector& gradient) {
    flat(trial.graph()) = point;
    const double value =
        risk.of(view(trial.row_side(risk.problem().scores)), view(cols), row_gradient.data());
    risk.graph_gradient(view(row_gradient), model.rank(),
                        {gradient.data(), cols.rows(), cols.cols()});
    return value;
  };
  bundle.minimize(function, risk.problem().options.row_reg, flat(model.graph()));
}

}  // namespace

void solve_rows_by_bundle(Risk& risk, Model& model, BundleLimits limits, Index max_count) {
  const Problem& problem = risk.problem();
  const Matrix base = model.row_base(problem.scores), cols = model.col_side();
  const Index slot = model.col_offset_slot();
  const double nanoseconds = 10 * (risk.nanoseconds() + 1e3 * static_cast<double>(base.rows()));
  problem.workers.for_each(base.rows(), nanoseconds, [&](Index begin, Index end, int worker) {
    Bundle bundle(model.width(), limits);
    Vector factors(model.width());
    Index row = begin;
    const Function function = [&](const Vector& point, Vector& gradient) {
      problem.workers.checkpoint(worker);
      factors = point + base.row(row).transpose();
      const double value = risk.of_row(row, factors.data(), view(cols), gradient.data(), worker);
      if (slot != Model::kNoSlot) gradient[slot] = 0;
      return value;
    };
    for (; row < end; ++row) {
      if (problem.scores.count(row) > max_count) continue;
      bundle.minimize(function, problem.options.row_reg, flat(model.rows().row(row)));
    }
  });
}

void alternate_bundles(const Problem& problem, Model& model, Progress& progress) {
  BundleLimits limits{problem.options.bundle_tol, problem.options.bundle_max_iter};
  Risk risk(problem, model.width());
  problem.prepare(model);
  risk.zero_unused(model);
  progress.start(risk.of(model) + model.penalty());
  for (bool go_on = true; go_on; progress.announce(model)) {
    Bundle bundle(model.cols().size(), limits);
    solve_rows_by_bundle(risk, model, limits, problem.scores.cols);
    if (problem.options.graph_kernel) solve_graph(risk, model, bundle);
    model.balance();
    const BundleResult last = solve_cols(risk, model, bundle);
    progress.report.gap = last.gap;
    const double objective = last.value + model.row_penalty();
    // A phase that may stop farther from its minimum than a round gains would stall the fit.
    const double gain = progress.report.objective / objective - 1;
    limits.tolerance = std::min(limits.tolerance, std::max(gain, problem.options.tol) / 4);
    go_on = progress.record(objective, objective);
  }
}

}  // namespace cofirank
