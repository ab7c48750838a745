// Half a round of alternating least squares: a ridge regression for each row of the scores.
#pragma once

#include <vector>

#include "cofirank/core/scores.hpp"
#include "cofirank/core/workers.hpp"

namespace cofirank {

// Row i's x minimises  row_weight_i * sum_j col_weight_j (x . design_j - y_ij)^2 + reg/2 |x|^2.
//
// Three things make it fast. A row that is mostly known subtracts its holes from one shared Gram
// matrix. Rows with the same holes share a factorisation. And kLanes rows are solved at once, one
// in each lane of a packet.
class Ridge {
 public:
  struct Settings {
    Index unknowns;
    Index pinned;  // a coordinate of x that is held at 1 and stored as 0, or negative for none
    double reg;
    const Vector* row_weights;  // null for equal weights
    const Vector* col_weights;
  };

  Ridge(const Scores& scores, Settings settings, Workers& workers);

  // Returns how far the minima lie, in total, below the weighted sum of the squared scores.
  double solve(ConstRows design, Rows solution);

 private:
  struct Batch;
  struct Design;

  bool is_mostly_known(Index row) const { return 2 * scores_.count(row) > scores_.cols; }
  double row_weight(Index row) const {
    return settings_.row_weights ? (*settings_.row_weights)[row] : 1;
  }
  void load_gram(const Design& design, Index row, Matrix& gram) const;
  void factorize(const Design& design, const int* rows, Batch& batch) const;
  void solve_batch(const Design& design, const int* rows, Batch& batch, Rows solution);

  const Scores& scores_;
  const Settings settings_;
  Workers& workers_;
  std::vector<int> order_;    // like rows together, padded to whole batches with the last one
  std::vector<int> pattern_;  // for each row, the first one in order_ with the same columns
  std::vector<int> holes_;    // the unknown columns of each mostly known pattern
  std::vector<Index> first_hole_;
  Vector explained_;
  double nanoseconds_ = 0;
};

}  // namespace cofirank
