// The weighted sum of the rows' losses, as a function of the factors.
#pragma once

#include <memory>
#include <vector>

#include "cofirank/losses/loss.hpp"
#include "cofirank/solvers/problem.hpp"

namespace cofirank {

// `rows` and `cols` are a model's row_side() and col_side(). Predictions that overflow give an
// infinite risk.
class Risk {
 public:
  Risk(const Problem& problem, Index width);

  const Problem& problem() const { return problem_; }
  const Loss& loss() const { return *workspaces_[0].loss; }
  double curvature(Index row) const { return problem_.weights[row] * loss().curvature(row); }
  double nanoseconds() const { return nanoseconds_; }  // of one pass

  // One row's share. Writes the gradient for its `factors`, unless that is null.
  double of_row(Index row, const double* factors, ConstRows cols, double* gradient, int worker);

  // Writes the gradient for `rows`, unless that is null.
  double of(ConstRows rows, ConstRows cols, double* row_gradient);
  double of(const Model& model);

  // The gradients of the latest evaluation of all rows: for V, and for A given that for `rows`.
  void col_gradient(ConstRows rows, Rows gradient);
  void graph_gradient(ConstRows row_gradient, Index rank, Rows gradient);

  // Zeroes the parameters that no loss depends on. That is their optimum, which an iterative
  // solver would only approach, leaving noise that ranks the columns at random.
  void zero_unused(Model& model) const;

 private:
  struct Workspace {
    std::unique_ptr<Loss> loss;
    Vector buffer;
  };

  void index_columns();
  double* buffer(int worker, Index size);

  const Problem& problem_;
  std::vector<Workspace> workspaces_;
  Vector slopes_, row_losses_;
  Scores by_column_;  // its values are the entries' positions in the scores
  double product_nanoseconds_, nanoseconds_;
};

}  // namespace cofirank
