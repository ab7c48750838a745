// What a caller may choose about a fit.
#pragma once

#include <cstdint>

namespace cofirank {

enum class LossKind { squared, ordinal, ndcg };
enum class Solver { automatic, bundle };

// The objective: the sum of the rows' losses, plus row_reg/2 |U|^2 + col_reg/2 |V|^2.
struct ModelOptions {
  LossKind loss = LossKind::squared;
  int rank = 10;
  double row_reg = 5;
  double col_reg = 5;
  bool row_offsets = false;
  bool col_offsets = false;
  bool graph_kernel = false;
  // A row's loss is weighted by (its entries / the most entries of a row) to this power.
  double adaptive_exponent = 0;
  int ndcg_k = 10;  // 0 means all
  double ndcg_exponent = -0.25;
  bool ndcg_rescale = true;  // map each row onto relevance 0 to 5
};

// How the objective is minimised.
struct SolverOptions {
  Solver solver = Solver::automatic;
  double tol = 1e-5;  // stop at a round that lowers the objective by less than this fraction
  int min_iter = 1;
  int max_iter = 100;
  double bundle_tol = 0.01;  // the relative gap at which one convex problem counts as solved
  int bundle_max_iter = 70;
  std::uint64_t seed = 0;
  int n_threads = 1;
};

struct Options : ModelOptions, SolverOptions {
  // Throws std::invalid_argument, naming the option that is out of range.
  void validate() const;
};

}  // namespace cofirank
