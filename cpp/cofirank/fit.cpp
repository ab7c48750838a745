#include "cofirank/fit.hpp"

#include <stdexcept>

#include "cofirank/solvers/solvers.hpp"

namespace cofirank {
namespace {

void check(const Scores& scores, const Options& options, const Model& model) {
  options.validate();
  if (model.rows().rows() != scores.rows || model.cols().rows() != scores.cols) {
    throw std::invalid_argument("the factors and the scores differ in shape");
  }
  if (!(model.parameters.squaredNorm() <= 1e180)) {
    throw std::invalid_argument("the given factors must be finite, and within 1e90 of zero");
  }
}

}  // namespace

Report fit(const Scores& scores, const Options& options, const Hooks& hooks, Model& model) {
  check(scores, options, model);
  if (scores.entries() == 0) throw std::invalid_argument("there is no known score to fit");
  Workers workers(options.n_threads, hooks.poll);
  const Problem problem(scores, options, scores.longest_row(), workers);
  Progress progress(options, hooks);
  if (options.solver == Solver::bundle) {
    alternate_bundles(problem, model, progress);
  } else if (options.loss == LossKind::squared && !options.graph_kernel) {
    alternate_ridges(problem, model, progress);
  } else {
    descend_jointly(problem, model, progress);
  }
  return progress.report;
}

void fold_in(const Scores& scores, const Options& options, Index longest_row, const Hooks& hooks,
             Model& model) {
  check(scores, options, model);
  Workers workers(options.n_threads, hooks.poll);
  const Problem problem(scores, options, longest_row, workers);
  if (options.loss == LossKind::squared && options.solver == Solver::automatic) {
    fold_in_by_ridge(problem, model);
  } else {
    Risk risk(problem, model.width());
    solve_rows_by_bundle(risk, model, kExactRows, scores.cols);
  }
}

}  // namespace cofirank
